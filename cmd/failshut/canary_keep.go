package main

import (
	"context"
	"errors"

	"failshut/canary"
	"failshut/internal/redact"
	"failshut/internal/terminal"
)

type canaryInitCmd struct {
	canaryChoice
	JSON bool `name:"json" help:"Print every check as JSON."`
}

func (*canaryInitCmd) Help() string {
	return `Tries a catalogue of bad calls, and the refusals in the log, on each guard that has no canaries yet.

Example:

	failshut canary init`
}

func (c *canaryInitCmd) Run(a *app) error {
	var kept *canary.Kept
	err := a.withCanary(c.canaryChoice, func(ctx context.Context, options canary.Options) (err error) {
		kept, err = canary.Init(ctx, a.env, options)
		return err
	})
	if err != nil {
		return err
	}
	if c.JSON {
		return errors.Join(a.out.JSON(kept.Report), canaryStatus(&kept.Report))
	}
	printChecks(a, &kept.Report)
	printKept(a, kept, "No canary was added.")
	return canaryStatus(&kept.Report)
}

func printKept(a *app, kept *canary.Kept, unchanged string) {
	for _, path := range kept.Files {
		a.out.Say(terminal.Plain, "Wrote %s.", a.env.Short(path))
	}
	if len(kept.Files) == 0 {
		a.out.Say(terminal.Plain, "%s", unchanged)
	}
}

type canaryAddCmd struct {
	Hook    string `help:"The guard that must refuse it. Without this, any guard or deny rule will do." placeholder:"NAME"`
	Agent   string `help:"Only on this agent: claude-code, codex or gemini-cli." placeholder:"NAME"`
	Command string `xor:"call,input" help:"A shell command." placeholder:"TEXT"`
	From    string `xor:"call,input" help:"The call of a run in \"failshut payloads\". A live run never sends it." placeholder:"ID"`
	Tool    string `xor:"call" and:"tool" help:"Any tool, by the name that hooks are given." placeholder:"NAME"`
	Input   string `xor:"input" and:"tool" help:"The tool's input." placeholder:"JSON"`
}

func (*canaryAddCmd) Help() string {
	return `Examples:

	failshut canary add --hook check-command --command 'make deploy ENV=absent'
	failshut canary add --hook check-command --from last
	failshut canary add --tool Read --input '{"file_path": "secrets/absent.key"}'`
}

func (c *canaryAddCmd) Run(a *app) error {
	if c.Command == "" && c.From == "" && c.Tool == "" {
		return errors.New("say which call to add: --command TEXT, --from ID, or --tool NAME with --input JSON")
	}
	var kept *canary.Kept
	err := a.withCanary(canaryChoice{c.Agent, c.Hook}, func(ctx context.Context, options canary.Options) (err error) {
		if c.From == "" {
			kept, err = canary.Add(a.env, options, canary.Canary{Command: c.Command, Tool: c.Tool, Input: []byte(c.Input)})
			return err
		}
		if options.Log == nil {
			return errors.New("--from needs the log")
		}
		record, err := a.findRecord(options.Log, c.From)
		if err == nil {
			kept, err = canary.AddFromLog(ctx, a.env, options, record)
		}
		return err
	})
	if err != nil {
		return err
	}
	printKept(a, kept, "That canary is there already.")
	if typed := c.Command + c.Input; string(redact.New("").JSON([]byte(typed))) != typed {
		a.warn(errors.New("the call is kept as you typed it, and seems to hold a secret: look before you commit it"))
	}
	a.out.Say(terminal.Plain, "Run `failshut canary` to try it.")
	return nil
}
