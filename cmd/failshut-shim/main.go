// Command failshut-shim runs one hook of a coding agent, and fails as the hook's mode says.
// `failshut wrap` puts it in front of each hook.
package main

import (
	"fmt"
	"os"

	"failshut/shim"
	"failshut/shim/metaschemas"
)

func main() {
	os.Exit(run(os.Args[1:]))
}

func run(args []string) int {
	// Among other arguments these are mistakes, since exit 0 would let a call through.
	if len(args) == 1 {
		switch args[0] {
		case "--version", "-version":
			fmt.Println("failshut-shim", shim.Version())
			return 0
		case "--help", "-help", "-h":
			printUsage(os.Stdout)
			return 0
		}
	}
	config := parseFlags(args)
	if len(config.Schemas) > 0 {
		metaschemas.Load()
	}
	return shim.Run(config, shim.Streams{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr})
}
