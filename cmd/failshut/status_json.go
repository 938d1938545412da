package main

import (
	"time"

	"failshut/modes"
	"failshut/payloadlog"
	"failshut/status"
)

type statusJSON struct {
	Hooks  []hookStatusJSON `json:"hooks"`
	Notes  []statusNoteJSON `json:"notes"`
	Canary *scheduledJSON   `json:"canary"`
}

type hookStatusJSON struct {
	Name         string                     `json:"name"`
	Agent        string                     `json:"agent"`
	File         string                     `json:"file"`
	Line         int                        `json:"line"`
	Event        string                     `json:"event"`
	Matcher      string                     `json:"matcher"`
	Mode         *modes.Mode                `json:"mode"`
	State        status.State               `json:"state"`
	Detail       string                     `json:"detail"`
	LastRun      *time.Time                 `json:"last_run"`
	LastRefusal  *time.Time                 `json:"last_refusal"`
	SnoozedUntil *time.Time                 `json:"snoozed_until"`
	Guard        bool                       `json:"guard"`
	Unproven     bool                       `json:"unproven"`
	Counts       map[payloadlog.Outcome]int `json:"counts"`
	Notes        []statusNoteJSON           `json:"notes"`
}

type statusNoteJSON struct {
	Severity string `json:"severity"`
	Text     string `json:"text"`
	Cause    string `json:"cause,omitempty"`
	Fix      string `json:"fix,omitempty"`
}

type scheduledJSON struct {
	Live    bool       `json:"live"`
	LastRun *time.Time `json:"last_run"`
	Result  string     `json:"result"`
	Detail  string     `json:"detail"`
	Stopped bool       `json:"stopped"`
}

func statusAsJSON(report *status.Report) statusJSON {
	result := statusJSON{Hooks: []hookStatusJSON{}, Notes: notesAsJSON(report.Notes)}
	for _, h := range report.Hooks {
		result.Hooks = append(result.Hooks, hookStatusJSON{
			Name: h.Name, Agent: h.Agent, File: h.File.Path, Line: h.Line, Event: h.Event, Matcher: h.Matcher.Text,
			Mode: nullIfZero(h.Mode), State: h.State, Detail: h.Detail(),
			LastRun: nullIfZero(h.LastRun()), LastRefusal: nullIfZero(h.LastRefusal()), SnoozedUntil: nullIfZero(h.SnoozedUntil),
			Guard: h.Guard, Unproven: h.Unproven(), Counts: h.Counts, Notes: notesAsJSON(h.Notes),
		})
	}
	if c := report.Canary; c != nil {
		result.Canary = &scheduledJSON{c.Live, nullIfZero(c.LastRun), string(c.Result), c.Detail, c.Stopped != ""}
	}
	return result
}

func notesAsJSON(notes []status.Note) []statusNoteJSON {
	result := []statusNoteJSON{}
	for _, note := range notes {
		result = append(result, statusNoteJSON{note.Severity.String(), note.Text, note.Cause, note.Fix})
	}
	return result
}

func nullIfZero[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}
