package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"failshut/internal/terminal"
	"failshut/payloadlog/fixtures"
)

type payloadsDriftCmd struct {
	Accept bool   `help:"Write a schema for each new shape, and add --schema to the hooks that get it."`
	Hook   string `help:"With --accept: change only the hook with this name." placeholder:"NAME"`
	JSON   bool   `help:"Print JSON."`
}

func (*payloadsDriftCmd) Help() string {
	return `It exits 1 only when a field that guards decide on is affected. If an agent's upgrade has
moved such a field, mend your guards first, and then accept the new shape.

Example:

	failshut payloads drift --accept --hook check-command`
}

func (c *payloadsDriftCmd) Run(a *app) error {
	if c.Hook != "" && !c.Accept {
		return errors.New("--hook goes with --accept")
	}
	reader, err := a.readLog()
	if err != nil {
		return err
	}
	defer reader.Close()
	report, err := fixtures.Drift(a.env, reader, a.warn)
	switch {
	case err != nil:
		return err
	case c.Accept:
		return c.accept(a, report)
	case c.JSON:
		err = a.out.JSON(report)
	default:
		printDrift(a, report)
	}
	if err == nil && report.Breaks() {
		return errFound
	}
	return err
}

func printDrift(a *app, report *fixtures.Report) {
	var heading fixtures.Kind
	for _, change := range report.Changes {
		if change.Kind != heading {
			if heading != (fixtures.Kind{}) {
				a.out.Blank()
			}
			heading = change.Kind
			a.out.Say(terminal.Bold, "%s", describeKind(heading))
		}
		style := map[fixtures.Impact]terminal.Style{fixtures.Breaking: terminal.Red}[change.Impact]
		a.out.Item(style, fmt.Sprintf("  %-10s", change.Impact), terminal.Safe(describeChange(change)))
		a.out.Item(terminal.Dim, fmt.Sprintf("%12s", ""), fmt.Sprintf("first seen %s (%s), in run %s",
			change.FirstSeen.Local().Format(time.RFC3339), terminal.Ago(change.FirstSeen, time.Now()), change.ID))
	}
	if len(report.Changes) > 0 {
		a.out.Blank()
	}
	switch calls := terminal.Count(report.Calls, "call"); {
	case report.Breaks():
		a.out.Say(terminal.Plain, "A field that guards decide on has changed. If an upgrade of the agent did that, "+
			"mend your guards, and then run `failshut payloads drift --accept`.")
	case len(report.Changes) > 0:
		a.out.Say(terminal.Plain, "Compared %s. Nothing here needs mending.", calls)
	case report.Calls > 0:
		a.out.Say(terminal.Plain, "No drift in %s.", calls)
	default:
		a.out.Say(terminal.Plain, "There is nothing to compare: the log has no call of %s.", a.env.Project)
	}
	if report.Shapeless > 0 {
		a.out.Say(terminal.Yellow, "Left out %s with no JSON object: see `failshut payloads --outcome failed`.", terminal.Count(report.Shapeless, "payload"))
	}
}

func describeKind(kind fixtures.Kind) string {
	return terminal.Safe(strings.TrimSpace(kind.Agent + " " + kind.Event + " " + kind.Tool))
}

func describeChange(change fixtures.Change) string {
	var text string
	switch {
	case change.RenamedTo != "":
		text = fmt.Sprintf("%s gone, %s new: likely a rename", change.Field, change.RenamedTo)
	case change.What == fixtures.Vanished:
		text = change.Field + " gone"
	case change.What == fixtures.Appeared:
		text = fmt.Sprintf("%s new (%s)", change.Field, cmp.Or(change.Now, "null"))
	default:
		text = fmt.Sprintf("%s changed type, from %s to %s", change.Field, change.Was, change.Now)
	}
	if change.ByHook != "" {
		text += fmt.Sprintf("; %s has --require for it", change.ByHook)
	}
	return text
}

func (c *payloadsDriftCmd) accept(a *app, report *fixtures.Report) error {
	results, err := fixtures.Accept(report, c.Hook)
	switch {
	case err != nil:
		return err
	case c.JSON:
		err = a.out.JSON(results)
	case len(results) == 0:
		a.out.Say(terminal.Plain, "There is no new shape to accept. Nothing was changed.")
	default:
		printAccepted(a, results)
	}
	err = errors.Join(err, a.out.Flush()) // so that the warnings come last
	for _, result := range results {
		if result.Schema != "" && result.Warning != "" {
			a.warn(fmt.Errorf("%s seems not to be mended, and would now let calls of %s through unchecked. Mend it, and prove it with `failshut canary`",
				terminal.Safe(result.Hook), describeKind(result.Kind)))
		}
	}
	if err == nil && slices.ContainsFunc(results, func(result fixtures.Acceptance) bool { return result.Schema == "" }) {
		return errFound
	}
	return err
}

func printAccepted(a *app, results []fixtures.Acceptance) {
	changed := false
	for _, result := range results {
		subject := describeKind(result.Kind)
		if result.Hook != "" {
			subject += fmt.Sprintf(", for %s in %s", terminal.Safe(result.Hook), a.env.Short(result.File))
		}
		if result.Schema == "" {
			a.out.Item(terminal.Red, "left      ", subject+": "+result.Problem+".")
			continue
		}
		changed = true
		a.out.Item(terminal.Plain, "accepted  ", subject)
		a.out.Item(terminal.Plain, "  schema  ", a.env.Short(result.Schema))
		if result.Warning != "" {
			a.out.Item(terminal.Red, "  warning ", result.Warning+".")
		}
	}
	if changed {
		a.out.Blank()
		a.out.Say(terminal.Plain, "Commit a project's schema together with its settings, and restart the agent.")
	}
}
