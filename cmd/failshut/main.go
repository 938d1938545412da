// Command failshut wraps coding agents' hooks so that they fail the right way, and proves that
// they are alive. Each command is one file here, which parses and prints and does nothing else.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"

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

// command is a top-level command. Its value has a method Run(*app) error, and a method
// Help() string with an example.
type command struct {
	order      int
	name, help string
	value      any
}

var commands []command

// register adds a command from its file's init. Commands are listed by order.
func register(order int, name, help string, value any) {
	commands = append(commands, command{order, name, help, value})
}

type globals struct {
	Project string           `help:"Work on this project instead of the current one." placeholder:"DIR"`
	Version kong.VersionFlag `help:"Print the version."`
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
	var flags globals
	options := []kong.Option{
		kong.Name("failshut"),
		kong.Description("Make coding agents' hooks fail the right way, and prove that they are alive."),
		kong.Vars{"version": "failshut " + shim.Version()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, WrapUpperBound: terminal.MaxWidth}),
	}
	slices.SortFunc(commands, func(a, b command) int { return a.order - b.order })
	for _, c := range commands {
		options = append(options, kong.DynamicCommand(c.name, c.help, "", c.value))
	}
	parser, err := kong.New(&flags, options...)
	if err != nil {
		return err
	}
	kongplete.Complete(parser) // answers and exits if a shell is asking for completions
	if len(args) == 0 {
		_, err := out.WriteString(firstSteps)
		return err
	}
	parsed, err := parser.Parse(args)
	if err != nil {
		return fmt.Errorf("%w\nRun `failshut --help` for the commands and their flags", err)
	}
	app, err := newApp(flags.Project, out, errOut)
	if err != nil {
		return err
	}
	return parsed.Run(app)
}
