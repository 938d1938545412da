package main

import (
	"fmt"
	"time"

	"failshut/internal/terminal"
	"failshut/payloadlog"
)

type payloadsCmd struct {
	List   payloadsListCmd   `cmd:"" default:"withargs" help:"List the newest hook runs (the default)."`
	Show   payloadsShowCmd   `cmd:"" help:"Show one run's payload, and the hook's answer."`
	Export payloadsExportCmd `cmd:"" help:"Write recorded payloads as fixtures that can be committed."`
	Replay payloadsReplayCmd `cmd:"" help:"Run fixtures through the hooks as now configured."`
	Drift  payloadsDriftCmd  `cmd:"" help:"Say how the payloads' shapes have changed."`
	Prune  payloadsPruneCmd  `cmd:"" help:"Bring the log within its limits now."`
}

func (*payloadsCmd) Help() string {
	return `Examples:

	failshut payloads --outcome failed --since 2d
	failshut payloads show last
	failshut payloads export --to tests/hooks && failshut payloads replay tests/hooks

Run "failshut payloads list --help" for the filters.`
}

// thisProject chooses the current project's records.
func (a *app) thisProject() payloadlog.Query {
	return payloadlog.Query{Project: payloadlog.InProject(a.env.Project, a.env.Home)}
}

// findRecord takes an id, the start of one, or "last" for this project's newest record.
func (a *app) findRecord(reader *payloadlog.Reader, id string) (payloadlog.Record, error) {
	if id != "last" {
		return reader.Find(id)
	}
	for record := range reader.Select(a.thisProject()) {
		return record, nil
	}
	return payloadlog.Record{}, fmt.Errorf("no hook run is recorded in %s\n"+
		"Run `failshut payloads --all-projects` to see those of other projects", a.env.Project)
}

// recordJSON is a record as --json prints it.
type recordJSON struct {
	ID         string             `json:"id"`
	Time       time.Time          `json:"time"`
	Agent      string             `json:"agent"`
	Event      string             `json:"event"`
	Tool       string             `json:"tool"`
	Hook       string             `json:"hook"`
	Mode       string             `json:"mode"`
	Project    string             `json:"project"`
	Outcome    payloadlog.Outcome `json:"outcome"`
	Failure    *string            `json:"failure"`
	Detail     string             `json:"detail"`
	Exit       *int               `json:"exit"`
	DurationMS int64              `json:"duration_ms"`
	Bytes      int                `json:"bytes"`
}

func newRecordJSON(record payloadlog.Record) recordJSON {
	view := recordJSON{
		ID: record.ID, Time: record.Time, Agent: record.Agent, Event: record.Event, Tool: record.Tool,
		Hook: record.Hook, Mode: string(record.Mode), Project: record.Project, Outcome: record.Outcome,
		Detail: record.Detail, DurationMS: record.Duration.Round(time.Millisecond).Milliseconds(), Bytes: record.Bytes,
	}
	if record.Failure != "" {
		view.Failure = new(string(record.Failure))
	}
	if record.Exit != payloadlog.NoExit {
		view.Exit = new(record.Exit)
	}
	return view
}

var outcomeStyles = map[payloadlog.Outcome]terminal.Style{
	payloadlog.Approved: terminal.Green,
	payloadlog.Asked:    terminal.Cyan,
	payloadlog.Refused:  terminal.Yellow,
	payloadlog.Failed:   terminal.Red,
}
