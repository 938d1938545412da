package main

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"failshut/install"
	"failshut/internal/hosts"
	"failshut/internal/terminal"
	"failshut/internal/wrapped"
	"failshut/modes"
)

// editFlags are what wrap and unwrap have in common.
type editFlags struct {
	Files  []string `arg:"" optional:"" name:"file" help:"Settings files to edit, in place of yours and the project's." sep:"none"`
	Scope  string   `help:"Whose settings to edit: all, user or project." enum:"all,user,project" default:"all"`
	Hook   string   `help:"Edit only the hooks with this name." placeholder:"NAME"`
	DryRun bool     `help:"Print a diff, and change nothing."`
	JSON   bool     `help:"Print JSON."`
}

func (f *editFlags) selection() install.Selection {
	selection := install.Selection{Files: f.Files, Hook: f.Hook}
	if f.Scope != "all" {
		selection.Scope = hosts.Scope(f.Scope)
	}
	return selection
}

// carryOut writes a plan, unless making it failed or this is a dry run.
func (f *editFlags) carryOut(plan *install.Plan, err error) error {
	if err == nil && !f.DryRun {
		err = plan.Apply()
	}
	if err != nil {
		return fmt.Errorf("%w.\nNothing was changed.", err) //nolint:revive,staticcheck // sentences for the user
	}
	return nil
}

// fileArguments repeats the named files, for a command that the user may copy.
func (f *editFlags) fileArguments() string {
	var text strings.Builder
	for _, file := range f.Files {
		text.WriteString(" " + wrapped.Quote(file))
	}
	return text.String()
}

// printPlan prints a dry run's diff, a table for each file, and the notes.
func (f *editFlags) printPlan(a *app, plan *install.Plan, header []string, cells func(*install.Row) []terminal.Cell) {
	if f.DryRun && len(plan.Changes) > 0 {
		printDiff(a, plan)
	}
	table := terminal.Table{Indent: "  ", Header: header}
	for i, row := range plan.Rows {
		hook := row.Entry.Hook
		event := hook.Event
		if !hook.Matcher.MatchesAll() {
			event += " " + hook.Matcher.Text
		}
		const eventWidth = 28
		table.Rows = append(table.Rows, append(terminal.Cells(row.Entry.Name, terminal.Truncate(event, eventWidth)), cells(row)...))
		if i+1 == len(plan.Rows) || plan.Rows[i+1].Entry.Hook.File != hook.File {
			a.out.Say(terminal.Bold, "%s (%s)", a.env.Short(hook.File.Path), row.Entry.Agent.Title)
			a.out.Table(table)
			a.out.Blank()
			table.Rows = nil
		}
	}
	styles := map[install.NoteKind]terminal.Style{install.Broken: terminal.Red, install.NotRunning: terminal.Red, install.Trust: terminal.Green}
	for _, note := range plan.Notes {
		style, special := styles[note.Kind]
		if !special {
			style = terminal.Yellow
		}
		a.out.Item(style, strings.ReplaceAll(string(note.Kind), "-", " ")+": ", note.Text)
	}
	if len(plan.Notes) > 0 {
		a.out.Blank()
	}
}

func diff(a *app, change *install.Change) string {
	name := a.env.Short(change.Path)
	return udiff.Unified(name, name, string(change.Old), string(change.New))
}

func printDiff(a *app, plan *install.Plan) {
	styles := map[byte]terminal.Style{'+': terminal.Green, '-': terminal.Red, '@': terminal.Cyan}
	for _, change := range plan.Changes {
		for line := range strings.Lines(diff(a, change)) {
			a.out.Printf(styles[line[0]], "%s", strings.TrimRight(line, "\r\n"))
			a.out.Blank()
		}
	}
	a.out.Blank()
}

func printNothing(a *app, headline string, plan *install.Plan) {
	a.out.Say(terminal.Bold, "%s Looked in:", headline)
	for _, path := range plan.Looked {
		a.out.Item(terminal.Plain, "  ", a.env.Short(path))
	}
}

type editReport struct {
	DryRun       bool           `json:"dry_run"`
	Hooks        []editedHook   `json:"hooks"`
	Files        []editedFile   `json:"files"`
	Notes        []install.Note `json:"notes"`
	Looked       []string       `json:"looked"`
	StillWrapped []string       `json:"still_wrapped,omitempty"`
}

type editedHook struct {
	Name    string         `json:"name"`
	Agent   string         `json:"agent"`
	File    string         `json:"file"`
	Line    int            `json:"line"`
	Event   string         `json:"event"`
	Matcher string         `json:"matcher"`
	Action  install.Action `json:"action"`
	Mode    modes.Mode     `json:"mode,omitempty"`
	Reason  string         `json:"reason,omitempty"`
	Guess   bool           `json:"guess"`
}

type editedFile struct {
	Path string `json:"path"`
	Diff string `json:"diff,omitempty"`
}

func (f *editFlags) report(a *app, plan *install.Plan) editReport {
	report := editReport{
		DryRun: f.DryRun, Hooks: []editedHook{}, Files: []editedFile{},
		Notes: append([]install.Note{}, plan.Notes...), Looked: plan.Looked,
	}
	for _, row := range plan.Rows {
		hook := row.Entry.Hook
		report.Hooks = append(report.Hooks, editedHook{
			Name: row.Entry.Name, Agent: hook.Agent, File: hook.File.Path, Line: hook.Line, Event: hook.Event,
			Matcher: hook.Matcher.Text, Action: row.Action, Mode: row.Mode, Reason: row.Why, Guess: row.Guess,
		})
	}
	for _, change := range plan.Changes {
		file := editedFile{Path: change.Path}
		if f.DryRun && f.JSON {
			file.Diff = diff(a, change)
		}
		report.Files = append(report.Files, file)
	}
	return report
}
