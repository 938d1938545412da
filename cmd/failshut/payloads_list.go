package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"failshut/agents"
	"failshut/internal/hosts/registry"
	"failshut/internal/terminal"
	"failshut/internal/timetext"
	"failshut/internal/wrapped"
	"failshut/modes"
	"failshut/payloadlog"
)

const tableRows = 20

type payloadsListCmd struct {
	Hook        string `help:"Only runs of the hook with this name." placeholder:"NAME"`
	Agent       string `help:"Only runs under this agent." placeholder:"NAME"`
	Event       string `help:"Only runs on this event, such as PreToolUse." placeholder:"NAME"`
	Tool        string `help:"Only calls of this tool, such as Bash." placeholder:"NAME"`
	Outcome     string `help:"Only passed, approved, asked, refused or failed runs." placeholder:"OUTCOME"`
	Since       string `help:"Only runs in the last 90m or 7d, or since 2026-05-01 or an RFC 3339 time." placeholder:"WHEN"`
	Limit       *int   `help:"List at most N runs; 0 lists all. The default is 20, and all with --json." placeholder:"N"`
	AllProjects bool   `help:"List the runs of every project."`
	JSON        bool   `help:"Print JSON."`
}

func (*payloadsListCmd) Help() string {
	return "Example:\n\n\tfailshut payloads --tool Bash --outcome refused --since 7d"
}

func (c *payloadsListCmd) Run(a *app) error {
	query, err := c.query(a)
	if err != nil {
		return err
	}
	limit := tableRows
	switch {
	case c.Limit != nil && *c.Limit < 0:
		return errors.New("--limit takes a number from 0 up")
	case c.Limit != nil:
		limit = *c.Limit
	case c.JSON:
		limit = 0
	}
	reader, err := a.readLog()
	if err != nil {
		return err
	}
	defer reader.Close()

	var records []payloadlog.Record
	for record := range reader.Select(query) {
		if records = append(records, record); len(records) == limit {
			break
		}
	}
	switch {
	case c.JSON:
		views := make([]recordJSON, len(records))
		for i, record := range records {
			views[i] = newRecordJSON(record)
		}
		return a.out.JSON(views)
	case len(records) == 0:
		c.explainNone(a, reader)
	default:
		a.out.Table(c.table(reader, records))
		if c.Limit == nil && len(records) == limit {
			a.errOut.Say(terminal.Dim, "These are the newest %d. Add --limit 0 to list all.", limit)
		}
	}
	return nil
}

func (c *payloadsListCmd) query(a *app) (query payloadlog.Query, err error) {
	if !c.AllProjects {
		query = a.thisProject()
	}
	query.Hook, query.Agent, query.Event, query.Tool = c.Hook, c.Agent, c.Event, c.Tool
	query.Outcome = payloadlog.Outcome(c.Outcome)
	if c.Outcome != "" && !slices.Contains(payloadlog.Outcomes, query.Outcome) {
		return query, fmt.Errorf("--outcome %q is not passed, approved, asked, refused or failed", c.Outcome)
	}
	if c.Agent != "" && agents.Find(c.Agent) == nil {
		var names []string
		for _, agent := range agents.All {
			names = append(names, agent.Name)
		}
		return query, fmt.Errorf("--agent %q is not one of %s", c.Agent, strings.Join(names, ", "))
	}
	if c.Since != "" {
		if query.Since, err = timetext.Past(c.Since, time.Now()); err != nil {
			return query, fmt.Errorf("--since %w", err)
		}
	}
	return query, nil
}

func (c *payloadsListCmd) explainNone(a *app, reader *payloadlog.Reader) {
	for range reader.Records() {
		if c.AllProjects {
			a.out.Say(terminal.Plain, "No recorded hook run matches.")
		} else {
			a.out.Say(terminal.Plain, "No recorded hook run in %s matches. Add --all-projects to look in the others.", a.env.Project)
		}
		return
	}
	next := "Run `failshut wrap`, and then use your agent."
	for _, config := range registry.Load(a.env) {
		if slices.ContainsFunc(wrapped.Describe(a.env, config.Hooks()), func(e *wrapped.Entry) bool { return e.Wrapped != nil }) {
			next = "Your hooks are wrapped, so restart your agent and use it. If you have, run `failshut status`."
		}
	}
	a.out.Say(terminal.Plain, "No hook run is recorded yet. %s", next)
}

// table leaves out the columns that would tell nothing, to keep room for the call.
func (c *payloadsListCmd) table(reader *payloadlog.Reader, records []payloadlog.Record) terminal.Table {
	hidden := map[string]bool{"PROJECT": !c.AllProjects, "AGENT": true, "EVENT": true}
	for _, record := range records {
		agent := agents.Find(record.Agent)
		hidden["AGENT"] = hidden["AGENT"] && record.Agent == records[0].Agent
		hidden["EVENT"] = hidden["EVENT"] && agent != nil && record.Event == agent.ToolGate().Name
	}
	now := time.Now()
	columns := []struct {
		name string
		text func(payloadlog.Record) string
	}{
		{"ID", func(r payloadlog.Record) string { return r.ID }},
		{"WHEN", func(r payloadlog.Record) string { return terminal.Ago(r.Time, now) }},
		{"PROJECT", func(r payloadlog.Record) string { return filepath.Base(r.Project) }},
		{"AGENT", func(r payloadlog.Record) string { return r.Agent }},
		{"HOOK", func(r payloadlog.Record) string { return r.Hook }},
		{"EVENT", func(r payloadlog.Record) string { return r.Event }},
		{"TOOL", func(r payloadlog.Record) string { return cmp.Or(r.Tool, "-") }},
		{"OUTCOME", func(r payloadlog.Record) string { return string(r.Outcome) }},
		{"CALL", func(r payloadlog.Record) string { return describeCall(reader, r) }},
	}
	table := terminal.Table{Rows: make([][]terminal.Cell, len(records)), CutLast: true}
	for _, column := range columns {
		if hidden[column.name] {
			continue
		}
		table.Header = append(table.Header, column.name)
		for i, record := range records {
			cell := terminal.Cell{Text: column.text(record)}
			if column.name == "OUTCOME" {
				cell.Style = outcomeStyles[record.Outcome]
			}
			table.Rows[i] = append(table.Rows[i], cell)
		}
	}
	return table
}

// describeCall gives a run's command or path, after the kind of failure if there was one.
func describeCall(reader *payloadlog.Reader, record payloadlog.Record) string {
	if record.Failure == modes.UnreadableInput {
		return string(record.Failure) + ": " + record.Detail
	}
	var call string
	switch body, err := reader.Body(record); {
	case errors.Is(err, payloadlog.ErrNoBody):
		call = "(payload not kept)"
	case err != nil:
		call = "(payload damaged)"
	default:
		call = payloadlog.Summary(record, body.Payload)
	}
	if record.Failure != "" {
		return string(record.Failure) + ": " + cmp.Or(call, record.Detail)
	}
	return call
}
