package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"failshut/agents"
	"failshut/internal/hosts"
	"failshut/internal/terminal"
	"failshut/modes"
	"failshut/payloadlog"
	"failshut/status"
)

type statusCmd struct {
	JSON bool `help:"Print JSON."`
}

func (*statusCmd) Help() string {
	return `A hook is failing when its latest run failed, and dead when the agent's own transcripts show
calls that it was not started for. The exit code is 1 for either, and 2 when something could not
be checked.

Examples:

	failshut status
	failshut status --json | jq '.hooks[] | select(.state == "dead")'`
}

func (c *statusCmd) Run(a *app) error {
	log, err := a.openLog()
	if err != nil {
		return err
	}
	report := status.Check(a.env, log)
	if c.JSON {
		err = a.out.JSON(statusAsJSON(report))
	} else {
		statusScreen{a, report}.print()
	}
	return cmp.Or(err, map[status.Severity]error{status.Problem: errFound, status.Unchecked: errUnchecked}[report.Worst()])
}

type statusScreen struct {
	*app
	*status.Report
}

var (
	severityStyles = map[status.Severity]terminal.Style{
		status.Problem: terminal.Red, status.Unchecked: terminal.Yellow, status.Warning: terminal.Yellow,
	}
	stateStyles = map[status.State]terminal.Style{
		status.Dead: terminal.Red, status.Failing: terminal.Red, status.OK: terminal.Green, status.Unwrapped: terminal.Dim,
	}
)

func (s statusScreen) print() {
	for _, severity := range []status.Severity{status.Problem, status.Unchecked, status.Warning} {
		s.printNotes(severity)
	}
	if len(s.Hooks) == 0 && len(s.Notes) == 0 {
		s.out.Say(terminal.Plain, "No hooks are configured. Looked in:")
		for _, path := range s.Looked {
			s.out.Item(terminal.Plain, "  ", s.env.Short(path))
		}
	}
	s.printTables()
	s.printSummary()
}

// hookNote is a note, with the hooks of which it is told. It has none if it is about the whole report.
type hookNote struct {
	status.Note
	hooks []*status.Hook
}

// printNotes tells a cause once, however many hooks it has struck.
func (s statusScreen) printNotes(severity status.Severity) {
	var groups [][]hookNote
	add := func(note status.Note, hooks ...*status.Hook) {
		if note.Severity != severity {
			return
		}
		at := slices.IndexFunc(groups, func(g []hookNote) bool { return g[0].Cause == note.Cause && g[0].Fix == note.Fix })
		if at < 0 {
			at, groups = len(groups), append(groups, nil)
		}
		if same := slices.IndexFunc(groups[at], func(n hookNote) bool { return n.Note == note }); same >= 0 {
			groups[at][same].hooks = append(groups[at][same].hooks, hooks...)
		} else {
			groups[at] = append(groups[at], hookNote{note, hooks})
		}
	}
	for _, hook := range s.Hooks {
		for _, note := range hook.Notes {
			add(note, hook)
		}
	}
	for _, note := range s.Notes {
		add(note)
	}
	for _, group := range groups {
		for _, note := range group {
			s.out.Say(severityStyles[severity], "%s", s.headline(note))
			s.out.Item(terminal.Plain, "  ", note.Text)
		}
		if cause := group[0].Cause; cause != "" {
			s.out.Item(terminal.Plain, "  Cause: ", cause)
		}
		if fix := group[0].Fix; fix != "" {
			s.out.Item(terminal.Plain, "  Fix:   ", fix)
		}
		s.out.Blank()
	}
}

func (s statusScreen) headline(note hookNote) string {
	label := note.Severity.String()
	if len(note.hooks) == 0 {
		return label
	}
	first := note.hooks[0]
	if note.Severity == status.Problem {
		label = string(first.State)
	}
	if len(note.hooks) == 1 {
		return fmt.Sprintf("%s: %s (%s, %s:%d)", label, first.Name, agents.Find(first.Agent).Title, s.env.Short(first.File.Path), first.Line)
	}
	var names []string
	for _, hook := range note.hooks {
		names = append(names, hook.Name)
	}
	return fmt.Sprintf("%s (%d hooks): %s", label, len(names), strings.Join(names, ", "))
}

func (s statusScreen) printTables() {
	var files []*hosts.File
	byFile := map[*hosts.File][]*status.Hook{}
	for _, hook := range s.Hooks {
		if byFile[hook.File] == nil {
			files = append(files, hook.File)
		}
		byFile[hook.File] = append(byFile[hook.File], hook)
	}
	for _, file := range files {
		title := agents.Find(file.Agent).Title
		if file.Scope == hosts.Plugin || file.Scope == hosts.Managed {
			title += ", " + strings.TrimSpace(string(file.Scope)+" "+file.Plugin)
		}
		s.out.Say(terminal.Bold, "%s: %s", title, s.env.Short(file.Path))
		table := terminal.Table{Header: []string{"HOOK", "MODE", "STATE", "LAST RUN", "LAST REFUSAL", "RUNS", "REFUSED", "FAILED"}}
		for i, hook := range byFile[file] {
			if i == 0 || trigger(hook) != trigger(byFile[file][i-1]) {
				table.Rows = append(table.Rows, []terminal.Cell{{Text: trigger(hook), Style: terminal.Cyan}})
			}
			table.Rows = append(table.Rows, s.row(hook))
		}
		s.out.Table(table)
		s.out.Blank()
	}
}

func trigger(hook *status.Hook) string {
	return strings.TrimSpace(hook.Event + " " + hook.Matcher.Text)
}

func (s statusScreen) row(hook *status.Hook) []terminal.Cell {
	row := terminal.Cells("  " + hook.Name)
	state := terminal.Cell{Text: string(hook.State), Style: stateStyles[hook.State]}
	if hook.State == status.Unwrapped {
		return append(row, terminal.Cell{Text: "-"}, state)
	}
	mode, refusal := terminal.Cell{Text: string(hook.Mode)}, terminal.Cell{Text: terminal.Ago(hook.LastRefusal(), s.Time)}
	if !hook.SnoozedUntil.IsZero() {
		mode = terminal.Cell{Text: "snoozed", Style: terminal.Yellow}
	}
	if hook.Unproven() {
		refusal = terminal.Cell{Text: "never: unproven", Style: terminal.Yellow}
	}
	row = append(row, mode, state, terminal.Cell{Text: terminal.Ago(hook.LastRun(), s.Time)}, refusal)
	for _, count := range []int{hook.Runs(), hook.Counts[payloadlog.Refused], hook.Counts[payloadlog.Failed]} {
		row = append(row, terminal.Cell{Text: strconv.Itoa(count)})
	}
	return row
}

// printSummary comes last, where it stays in sight however long the tables are.
func (s statusScreen) printSummary() {
	count := func(is func(*status.Hook) bool) int {
		return len(slices.DeleteFunc(slices.Clone(s.Hooks), func(h *status.Hook) bool { return !is(h) }))
	}
	var states []string
	for _, state := range status.States {
		if n := count(func(h *status.Hook) bool { return h.State == state }); n > 0 {
			states = append(states, strconv.Itoa(n)+" "+string(state))
		}
	}
	if len(states) > 0 {
		ending := map[status.Severity]string{status.Unchecked: " Not everything could be checked: see the top.", status.Warning: " See the warnings at the top."}
		s.out.Say(terminal.Bold, "%s: %s.%s", terminal.Count(len(s.Hooks), "hook"), strings.Join(states, ", "), ending[s.Worst()])
	}
	if count(func(h *status.Hook) bool { return h.Runs() > 0 }) > 0 {
		s.out.Say(terminal.Plain, "Runs are counted over the last %d days.", status.CountedDays)
	}
	if canary := s.Canary; canary != nil {
		last := "has not run yet"
		if !canary.LastRun.IsZero() {
			last = "last ran " + terminal.Ago(canary.LastRun, s.Time) + ": " + string(canary.Result)
		}
		s.out.Say(terminal.Plain, "The scheduled canary %s.", last)
	}
	if count((*status.Hook).Unproven) > 0 {
		s.out.Say(terminal.Plain, "An unproven guard has never been seen to refuse. `failshut canary` tries it.")
	}
	if count((*status.Hook).CanBeWrapped) > 0 {
		s.out.Say(terminal.Plain, "Nothing records the runs of an unwrapped hook. `failshut wrap` changes that.")
	}
	if count(func(h *status.Hook) bool { return h.State == status.Failing || h.State == status.Dead }) > 0 {
		s.out.Say(terminal.Plain, "A hook that you have mended shows as ok after its next run.")
	}
	if count(func(h *status.Hook) bool {
		return h.State == status.Failing && h.Mode == modes.Block && h.SnoozedUntil.IsZero()
	}) > 0 {
		s.out.Say(terminal.Bold, "Locked out? `failshut snooze 2h` makes every failing guard only warn for two hours.")
	}
}
