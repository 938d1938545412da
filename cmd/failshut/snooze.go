package main

import (
	"errors"
	"fmt"
	"time"

	"failshut/internal/terminal"
	"failshut/internal/timetext"
	"failshut/status"
)

type snoozeCmd struct {
	Duration string `arg:"" help:"How long, such as 30m, 2h or 1d. 0 ends the snooze now."`
	Hook     string `help:"Only the guard of this name, failing or not." placeholder:"NAME"`
	JSON     bool   `help:"Print JSON."`
}

func (*snoozeCmd) Help() string {
	return `It writes --warn-until into each failing guard's entry. Until then, a call that the guard fails
to judge goes ahead with a warning; what the guard itself refuses is still refused. Afterwards it
blocks again by itself.

Examples:

	failshut snooze 2h
	failshut snooze 30m --hook check-command
	failshut snooze 0`
}

func (c *snoozeCmd) Run(a *app) error {
	duration, err := timetext.Duration(c.Duration)
	if err != nil {
		return err
	}
	log, err := a.openLog()
	if err != nil {
		return err
	}
	var until time.Time
	if duration > 0 { // the flag has whole seconds
		until = time.Now().Add(duration).Add(time.Second - 1).Truncate(time.Second).UTC()
	}
	hooks, err := status.Snooze(a.env, log, c.Hook, until)
	if c.JSON {
		return errors.Join(err, a.out.JSON(snoozeAsJSON(hooks, until)))
	}
	switch guards := terminal.Count(len(hooks), "guard"); {
	case len(hooks) > 0 && until.IsZero():
		a.out.Say(terminal.Bold, "Ended the snooze of %s.", guards)
	case len(hooks) > 0:
		a.out.Say(terminal.Bold, "Snoozed %s until %s. A failure only warns until then.", guards, status.Clock(until))
	case err != nil:
		return err
	case until.IsZero():
		a.out.Say(terminal.Plain, "No guard is snoozed.")
		return nil
	default:
		a.out.Say(terminal.Plain, "No guard is failing, so nothing was changed. To snooze one anyway, name it with --hook.")
		return nil
	}
	table := terminal.Table{Indent: "  "}
	for _, hook := range hooks {
		table.Rows = append(table.Rows, terminal.Cells(hook.Name, fmt.Sprintf("%s:%d", a.env.Short(hook.File.Path), hook.Line)))
	}
	a.out.Table(table)
	a.out.Say(terminal.Plain, "Restart any agent that is running: most keep the hooks that they started with.")
	if !until.IsZero() {
		a.out.Say(terminal.Plain, "To end it sooner: failshut snooze 0")
	}
	return err
}

type snoozeJSON struct {
	Until *time.Time    `json:"until"`
	Hooks []snoozedJSON `json:"hooks"`
}

type snoozedJSON struct {
	Name  string `json:"name"`
	Agent string `json:"agent"`
	File  string `json:"file"`
}

func snoozeAsJSON(hooks []*status.Hook, until time.Time) snoozeJSON {
	result := snoozeJSON{Until: nullIfZero(until), Hooks: []snoozedJSON{}}
	for _, hook := range hooks {
		result.Hooks = append(result.Hooks, snoozedJSON{hook.Name, hook.Agent, hook.File.Path})
	}
	return result
}
