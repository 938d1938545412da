package main

import (
	"cmp"
	"fmt"

	"failshut/internal/terminal"
	"failshut/payloadlog"
	"failshut/payloadlog/fixtures"
)

type payloadsReplayCmd struct {
	Dir  string `arg:"" help:"A folder that \"payloads export\" wrote."`
	JSON bool   `help:"Print JSON."`
}

func (*payloadsReplayCmd) Help() string {
	return `It needs no log and no agent. It exits 1 when an outcome has changed.

Example:

	failshut payloads replay tests/hooks`
}

func (c *payloadsReplayCmd) Run(a *app) error {
	ctx, stop := untilInterrupted()
	defer stop()
	results, err := fixtures.Replay(ctx, a.env, c.Dir)
	if err != nil {
		return err
	}
	counts := map[fixtures.State]int{}
	for _, result := range results {
		counts[result.State]++
	}
	if c.JSON {
		err = printReplayJSON(a.out, results)
	} else {
		for _, result := range results {
			printReplayed(a.out, result)
		}
		a.out.Blank()
		a.out.Say(terminal.Bold, "%s: %d ok, %d changed, %d unchecked.", terminal.Count(len(results), "fixture"),
			counts[fixtures.Same], counts[fixtures.Changed], counts[fixtures.Unchecked])
	}
	switch {
	case err != nil:
		return err
	case counts[fixtures.Changed] > 0:
		return errFound
	case counts[fixtures.Unchecked] > 0:
		return errUnchecked
	}
	return nil
}

func printReplayed(out *terminal.Screen, result fixtures.Replayed) {
	style := map[fixtures.State]terminal.Style{fixtures.Changed: terminal.Red, fixtures.Unchecked: terminal.Yellow}[result.State]
	out.Item(style, fmt.Sprintf("%-11s", result.State), terminal.Safe(result.Path))
	line := func(label, text string) {
		if text != "" {
			out.Item(terminal.Plain, fmt.Sprintf("  %-9s", label), terminal.Safe(text))
		}
	}
	explained := func(decision fixtures.Decision) string {
		if decision.Detail == "" {
			return decision.String()
		}
		return decision.String() + ": " + decision.Detail
	}
	switch result.State {
	case fixtures.Same:
	case fixtures.Unchecked:
		line("because", result.Problem)
	case fixtures.Changed:
		call := payloadlog.Record{Agent: result.Agent, Event: result.Event, Tool: result.Tool, Project: result.Project}
		line("hook", fmt.Sprintf("%s, on %s's %s", result.Hook, result.Agent, cmp.Or(result.Tool, result.Event)))
		line("call", payloadlog.Summary(call, result.Payload))
		line("expected", explained(result.Decision))
		if result.Got != nil {
			line("got", explained(*result.Got))
		} else {
			line("got", "no run: "+result.Problem)
		}
	}
}

func printReplayJSON(out *terminal.Screen, results []fixtures.Replayed) error {
	type replayedJSON struct {
		Fixture  string             `json:"fixture"`
		Hook     string             `json:"hook"`
		State    fixtures.State     `json:"state"`
		Expected fixtures.Decision  `json:"expected"`
		Got      *fixtures.Decision `json:"got"`
		Problem  string             `json:"problem"`
	}
	views := make([]replayedJSON, len(results))
	for i, r := range results {
		views[i] = replayedJSON{r.Path, r.Hook, r.State, r.Decision, r.Got, r.Problem}
	}
	return out.JSON(views)
}
