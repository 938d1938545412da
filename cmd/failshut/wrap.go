package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"failshut/install"
	"failshut/internal/terminal"
	"failshut/modes"
)

type wrapCmd struct {
	editFlags
	Mode      *modes.Mode        `help:"How to fail: block, warn or auto-allow. By default it is chosen for each hook." enum:"block,warn,auto-allow" placeholder:"MODE"`
	Shim      string             `help:"Name failshut-shim by this path." placeholder:"PATH"`
	IfMissing *install.IfMissing `help:"On a machine without the shim: refuse (the default) or run-bare." enum:"refuse,run-bare" placeholder:"WHAT"`
}

func (*wrapCmd) Help() string {
	return `Only the hooks' entries change, and "failshut unwrap" gives back the same bytes. Wrap again after you
change a hook's script or timeout.

Examples:

	failshut wrap --dry-run
	failshut wrap --hook lint-warning --mode warn
	failshut wrap --scope project --if-missing run-bare`
}

func (c *wrapCmd) Run(a *app) error {
	options := install.Options{Selection: c.selection(), Shim: c.Shim}
	if c.Mode != nil {
		options.Mode = *c.Mode
	}
	if c.IfMissing != nil {
		options.IfMissing = *c.IfMissing
	}
	if self, err := os.Executable(); err == nil {
		options.Beside = filepath.Dir(self)
	}
	plan, err := install.Wrap(a.env, options)
	if err = c.carryOut(plan, err); err != nil {
		return err
	}
	if c.JSON {
		return a.out.JSON(c.report(a, plan))
	}
	c.printPlan(a, plan, []string{"HOOK", "EVENT", "MODE", "WHY"}, wrapCells)
	c.printSummary(a, plan)
	return nil
}

func wrapCells(row *install.Row) []terminal.Cell {
	styles := map[modes.Mode]terminal.Style{modes.Block: terminal.Green, modes.AutoAllow: terminal.Cyan}
	mode := terminal.Cell{Text: string(row.Mode), Style: styles[row.Mode]}
	if row.Action == install.LeftAlone {
		mode = terminal.Cell{Text: "left alone", Style: terminal.Yellow}
	}
	return []terminal.Cell{mode, {Text: row.Why}}
}

func (c *wrapCmd) printSummary(a *app, plan *install.Plan) {
	if len(plan.Rows) == 0 {
		printNothing(a, "Found no hooks to wrap.", plan)
		return
	}
	var counts []string
	for _, action := range []install.Action{install.Wrapped, install.Updated, install.Unchanged, install.LeftAlone} {
		if count := plan.Count(action); count > 0 {
			counts = append(counts, fmt.Sprint(count, " ", strings.ReplaceAll(string(action), "-", " ")))
		}
	}
	summary := terminal.Count(len(plan.Rows), "hook") + ": " + strings.Join(counts, ", ") + "."
	switch {
	case c.DryRun:
		a.out.Say(terminal.Bold, "%s This was a dry run: nothing was changed.", summary)
	case len(plan.Changes) == 0:
		a.out.Say(terminal.Bold, "%s Nothing was changed.", summary)
	default:
		a.out.Say(terminal.Bold, "%s Restart any agent that is running.", summary)
		if log, err := a.openLog(); err == nil && !log.NoPayloads {
			a.out.Say(terminal.Plain, "Payloads, which can hold secrets, will be kept in %s, for you alone to read.", a.env.Short(log.Dir))
		}
		a.out.Say(terminal.Plain, "To change a mode: failshut wrap%s --hook NAME --mode MODE", c.fileArguments())
		a.out.Say(terminal.Plain, "To undo:          failshut unwrap%s", c.fileArguments())
	}
}
