package hosts

import (
	"strings"
	"time"

	"failshut/internal/document"
)

// Hook is one handler in a settings file.
type Hook struct {
	Agent string
	File  *File
	Line  int
	Node  *document.Node // the handler itself
	// GroupNode holds the matcher. It is nil when the handler stands in no group.
	GroupNode *document.Node
	Group     int // its group's place in the event's list
	Index     int // its own place in that group

	Event   string
	Matcher Matcher
	If      string // a permission rule that narrows the matcher

	Type      string   // "command", "http", "prompt", "agent"…
	Command   string   // shell text as written or, with Args, a program
	Args      []string // not nil, though perhaps empty, in the form that uses no shell
	Shell     string   // the entry's own choice of shell, if any
	URL       string   // of an http hook
	Label     string   // the entry's own "name", if any
	OnFailure string
	Async     bool

	Timeout    time.Duration // as the agent reads it; see HasTimeout
	HasTimeout bool          // false when the agent's default for the event applies
	Untimed    bool          // the agent lets the hook run on past any timeout

	// Vars is what the agent adds to the hook's environment, as NAME=value, the strongest last:
	// "env" from the settings and the entry, the project's folder, the plugin's root.
	Vars []string
	// Pasted names those of Vars that the agent itself also puts into Command and Args.
	Pasted []string

	Off  *Reason // why the agent does not start it; nil when it does
	Flaw *Reason // the first fault of the entry itself, even when Off gives its file's
	Twin *Hook   // the equal hook that runs in its place, when the Cause is Duplicate

	// Admits, which a host sets when there is an If, judges a call by it.
	Admits func(call Call) Answer
}

// Call is a tool call, as a hook's payload describes it.
type Call struct {
	Tool  string
	Input []byte // tool_input, in JSON
}

// Answer is what files alone can tell.
type Answer int

// The answers.
const (
	No Answer = iota
	Maybe
	Yes
)

// IsCommand reports whether the hook runs a program, and so can be wrapped.
func (h *Hook) IsCommand() bool { return h.Type == "command" && h.Command != "" }

// Paste returns a word of the args form as the agent hands it over, with the Pasted variables in it.
func (h *Hook) Paste(word string, env Env) string {
	var pairs []string
	for _, name := range h.Pasted {
		if value, set := env.Lookup(name); set {
			pairs = append(pairs, "${"+name+"}", value)
		}
	}
	return strings.NewReplacer(pairs...).Replace(word)
}

// Matches reports whether the matcher covers a tool, or whatever else the event matches on.
func (h *Hook) Matches(tool string) bool { return h.Matcher.Matches(tool) }

// Covers reports whether the matcher and the If both select a call. It does not consult Off.
func (h *Hook) Covers(call Call) Answer {
	switch {
	case !h.Matches(call.Tool):
		return No
	case h.Admits != nil:
		return h.Admits(call)
	default:
		return Yes
	}
}

// SwitchOff records why the agent does not start the hook. The first reason stands.
func (h *Hook) SwitchOff(reason *Reason) {
	if h.Off == nil {
		h.Off = reason
	}
}

// Fault switches the hook off for a cause that stands in its own entry.
func (h *Hook) Fault(cause Cause, detail, fix string) {
	if h.Flaw == nil {
		h.Flaw = &Reason{Cause: cause, Detail: detail, Fix: fix, Path: h.File.Path, Line: h.Line}
	}
	h.SwitchOff(h.Flaw)
}
