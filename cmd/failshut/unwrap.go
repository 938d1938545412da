package main

import (
	"errors"
	"strings"

	"failshut/install"
	"failshut/internal/terminal"
	"failshut/internal/wrapped"
)

type unwrapCmd struct {
	editFlags
}

func (*unwrapCmd) Help() string {
	return `It needs only the settings file, so it works on any machine, and it keeps edits made since.

Examples:

	failshut unwrap
	failshut unwrap --hook check-command --dry-run`
}

func (c *unwrapCmd) Run(a *app) error {
	plan, err := install.Unwrap(a.env, c.selection())
	if err = c.carryOut(plan, err); err != nil {
		return err
	}
	report := c.report(a, plan)
	report.StillWrapped = install.StillWrapped(a.env, loggedProjects(a))
	if c.JSON {
		err = a.out.JSON(report)
	} else {
		c.print(a, plan, report.StillWrapped)
	}
	if plan.Count(install.LeftAlone) > 0 {
		err = errors.Join(err, errors.New("what was left alone is still wrapped, and must be edited by hand"))
	}
	return errors.Join(append(plan.Unread, err)...)
}

func (c *unwrapCmd) print(a *app, plan *install.Plan, stillWrapped []string) {
	c.printPlan(a, plan, []string{"HOOK", "EVENT", "RUNS"}, func(row *install.Row) []terminal.Cell {
		if row.Action == install.LeftAlone {
			return []terminal.Cell{{Text: "left alone: " + row.Why, Style: terminal.Yellow}}
		}
		words := row.Entry.Original.Words()
		return terminal.Cells(terminal.Truncate(strings.Join(words, " "), terminal.MaxWidth/2))
	})
	switch hooks := terminal.Count(plan.Count(install.Unwrapped), "hook"); {
	case len(plan.Rows) == 0:
		printNothing(a, "Found no wrapped hooks.", plan)
	case c.DryRun:
		a.out.Say(terminal.Bold, "Would unwrap %s. This was a dry run: nothing was changed.", hooks)
	default:
		a.out.Say(terminal.Bold, "Unwrapped %s.", hooks)
	}
	if len(stillWrapped) > 0 {
		a.out.Blank()
		a.out.Say(terminal.Yellow, "Other projects are still wrapped. Before you uninstall failshut, run:")
		for _, project := range stillWrapped {
			a.out.Printf(terminal.Plain, "  failshut unwrap --project %s", wrapped.Quote(project))
			a.out.Blank()
		}
	}
}

// loggedProjects returns the projects in which the shim has run. Unwrapping does not depend on them.
func loggedProjects(a *app) []string {
	reader, err := a.readLog()
	if err != nil {
		return nil
	}
	defer reader.Close()
	projects, err := reader.Projects()
	if err != nil {
		a.warn(err)
	}
	return projects
}
