package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"failshut/agents"
	"failshut/modes"
	"failshut/shim"
)

func newFlags(config *shim.Config) *flag.FlagSet {
	flags := flag.NewFlagSet("failshut-shim", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Usage = func() {}
	list := func(name, usage string, values *[]string) {
		flags.Func(name, usage+" (repeatable)", func(value string) error {
			*values = append(*values, value)
			return nil
		})
	}
	flags.Func("mode", "`MODE` is block (the default), warn or auto-allow", func(name string) error {
		mode, err := modes.Parse(name)
		config.Mode = cmp.Or(mode, modes.Block)
		return err
	})
	flags.Func("agent", "`AGENT` is claude-code (the default), codex or gemini-cli", func(name string) error {
		if config.Agent = agents.Find(name); config.Agent == nil {
			return errors.New("no agent has this name")
		}
		return nil
	})
	flags.Func("event", "reply as on `EVENT` when the payload names no known event", func(name string) error {
		if !slices.ContainsFunc(agents.All, func(agent *agents.Agent) bool { _, known := agent.EventLike(name); return known }) {
			return errors.New("no event has this name")
		}
		config.Event = name
		return nil
	})
	flags.StringVar(&config.Name, "name", "", "the hook's `NAME` in messages and the log")
	flags.Func("timeout", "give up after `DURATION` (default: just before the agent would)", func(text string) error {
		timeout, err := time.ParseDuration(text)
		if err != nil || timeout <= 0 {
			return errors.New("it must be a duration with a unit, such as 9s")
		}
		config.Timeout = timeout
		return nil
	})
	list("script", "the command runs `PATH`, which must exist and not be empty", &config.Scripts)
	list("needs", "`PROGRAM` must be on PATH", &config.Needs)
	list("optional", "the hook can do without `PROGRAM`", &config.Optional)
	list("require", "the payload must have the gjson path `FIELD`", &config.Require)
	list("schema", "also accept payloads that fit the JSON Schema in `FILE`", &config.Schemas)
	flags.Func("warn-until", "until `TIME` (RFC 3339), block mode only warns", func(text string) (err error) {
		if config.WarnUntil, err = time.Parse(time.RFC3339, text); err != nil {
			return errors.New("it must be a time such as 2030-01-31T17:00:00Z")
		}
		return nil
	})
	flags.BoolVar(&config.Shell, "shell", false, "COMMAND is shell text, to be run as the agent would")
	flags.String("added", "", "inert: the `KEYS` that wrap added to the entry")
	return flags
}

// parseFlags reads on past a mistake, since a later flag may tell the mode or the agent.
func parseFlags(args []string) shim.Config {
	config := shim.Config{Mode: modes.Block}
	if dashes := slices.Index(args, "--"); dashes >= 0 {
		args, config.Command = args[:dashes], args[dashes+1:]
	}
	for flags := newFlags(&config); len(args) > 0; {
		err := flags.Parse(args)
		rest := flags.Args()
		switch {
		case err == nil && len(rest) > 0:
			err, rest = fmt.Errorf("%q stands before --, where only flags belong", rest[0]), rest[1:]
		case err != nil:
			rest = args[max(len(args)-len(rest), 1):]
			err = explain(err, args[len(args)-len(rest)-1], flags)
		}
		config.BadFlags, args = cmp.Or(config.BadFlags, err), rest
	}
	switch {
	case len(config.Command) == 0 || config.Command[0] == "":
		config.BadFlags = cmp.Or(config.BadFlags, errors.New("no command follows -- (see failshut-shim --help)"))
	case config.Shell && len(config.Command) > 1:
		config.BadFlags = cmp.Or(config.BadFlags, errors.New("--shell takes the command as one word"))
	}
	return config
}

// explain rewords an error of package flag, given the last argument that it read.
func explain(err error, last string, flags *flag.FlagSet) error {
	name, _, _ := strings.Cut(last, "=")
	if unknown := flags.Lookup(strings.TrimLeft(name, "-")) == nil; unknown && strings.HasPrefix(name, "--") || errors.Is(err, flag.ErrHelp) {
		return fmt.Errorf("failshut-shim %s has no flag %s: correct it, or upgrade failshut", shim.Version(), name)
	}
	return fmt.Errorf("failshut-shim %s has a bad flag: %s", shim.Version(), strings.Replace(err.Error(), "flag -", "--", 1))
}

func printUsage(to io.Writer) {
	text := "Usage: failshut-shim [FLAG]... -- COMMAND [ARG]...\n\n" +
		"Runs a coding agent's hook on the payload from stdin, and fails as the hook's mode says.\n" +
		"`failshut wrap` writes these commands for you.\n\n"
	newFlags(&shim.Config{}).VisitAll(func(f *flag.Flag) {
		value, usage := flag.UnquoteUsage(f)
		text += fmt.Sprintf("  %-22s%s\n", "--"+f.Name+" "+value, usage)
	})
	_, _ = fmt.Fprint(to, text, "\nExample:\n  failshut-shim --mode block --timeout 9s --needs jq -- ./guard.sh <payload.json\n")
}
