// Command failshut wraps coding agents' hooks so that they fail the right way, and proves that
// they are alive. Each command is one file here, which parses and prints and does nothing else.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/alecthomas/kong"

	"failshut/internal/terminal"
	"failshut/shim"
)

const (
	exitFine    = 0
	exitFound   = 1 // something was found
	exitTrouble = 2 // bad usage, or it could not check
)

// exitStatus ends a command that has already printed what it has to say.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

const (
	errFound     = exitStatus(exitFound)
	errUnchecked = exitStatus(exitTrouble)
)

// cli is the command line. Each command has a method Run(*app) error, and a Help with an example.
type cli struct {
	Project string           `help:"Work on this project instead of the current one." placeholder:"DIR"`
	Version kong.VersionFlag `help:"Print the version."`

	Wrap       wrapCmd       `cmd:"" help:"Put the shim in front of your hooks, so that they fail the right way."`
	Unwrap     unwrapCmd     `cmd:"" help:"Take the shim away again, and give back the original entries."`
	Status     statusCmd     `cmd:"" help:"Show which hooks are failing or dead, and how to mend them."`
	Snooze     snoozeCmd     `cmd:"" help:"Keep working: make failing guards only warn for a while."`
	Payloads   payloadsCmd   `cmd:"" help:"Show what the agents sent to your hooks, and turn it into tests."`
	Canary     canaryCmd     `cmd:"" help:"Prove that each guard still refuses, by trying."`
	Audit      auditCmd      `cmd:"" help:"Say from the files alone which hooks and rules fail open."`
	MCP        mcpCmd        `cmd:"" help:"Serve the audit to an agent, as a read-only MCP server on stdio."`
	Completion completionCmd `cmd:"" help:"Print the script that completes failshut's commands and flags."`
}

const firstSteps = `failshut makes coding agents' hooks fail the right way, and proves that they are alive.

In a project that has hooks, start here:

  failshut audit            what fails open today (reads only)
  failshut wrap --dry-run   what wrapping would change
  failshut wrap             put the shim in front of each hook
  failshut canary           check that each guard still refuses

If a call was refused because a guard is broken, run failshut status.
For all commands, run failshut --help.
`

func main() {
	os.Exit(run(os.Args[1:]))
}

func run(args []string) int {
	out, errOut := terminal.NewScreen(os.Stdout, os.Getenv), terminal.NewScreen(os.Stderr, os.Getenv)
	err := errors.Join(execute(args, out, errOut), out.Flush())
	status, said := errors.AsType[exitStatus](err)
	if err != nil && !said {
		errOut.Say(terminal.Plain, "failshut: %v", err)
		status = exitTrouble
	}
	_ = errOut.Flush() // nowhere is left to report it
	return int(status)
}

func execute(args []string, out, errOut *terminal.Screen) error {
	var flags cli
	parser, err := kong.New(&flags,
		kong.Name("failshut"),
		kong.Description("Make coding agents' hooks fail the right way, and prove that they are alive."),
		kong.Vars{"version": "failshut " + shim.Version()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, WrapUpperBound: terminal.MaxWidth}),
	)
	if err != nil {
		return err
	}
	if os.Getenv("COMP_LINE") != "" {
		return complete(parser, out)
	}
	if len(args) == 0 {
		_, err := out.WriteString(firstSteps)
		return err
	}
	parsed, err := parser.Parse(args)
	if err != nil {
		return usageError(err)
	}
	app, err := newApp(flags.Project, out, errOut)
	if err != nil {
		return err
	}
	return parsed.Run(app)
}

// usageError points to the help of the command that was meant, as far as that can be told.
func usageError(err error) error {
	words := []string{"--help"}
	if misparsed, ok := errors.AsType[*kong.ParseError](err); ok && misparsed.Context != nil {
		for node := misparsed.Context.Selected(); node != nil && node.Parent != nil; node = node.Parent {
			words = append([]string{node.Name}, words...)
		}
	}
	return fmt.Errorf("%w\nFor the usage, run: failshut %s", err, strings.Join(words, " "))
}
