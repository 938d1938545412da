// Package modes decides what a hook's failure turns into, and words it. It does no I/O.
//
// Start from [Incident.Respond].
package modes

import (
	"fmt"
	"strings"
	"time"
)

// Mode says how a hook fails.
type Mode string

// The modes.
const (
	Block     Mode = "block"      // refuse
	Warn      Mode = "warn"       // go ahead, and say so
	AutoAllow Mode = "auto-allow" // give no decision, so that the normal prompt appears
)

// All lists the modes.
var All = []Mode{Block, Warn, AutoAllow}

// Parse returns the mode with this name.
func Parse(name string) (Mode, error) {
	for _, mode := range All {
		if string(mode) == name {
			return mode, nil
		}
	}
	return "", fmt.Errorf("%q is not block, warn or auto-allow", name)
}

// Kind is one of the ways in which a hook fails.
type Kind string

// The kinds of failure.
const (
	UnreadableInput   Kind = "unreadable-input"
	HookMissing       Kind = "hook-missing"
	DependencyMissing Kind = "dependency-missing"
	Crashed           Kind = "crashed"
	TimedOut          Kind = "timed-out"
	BadAnswer         Kind = "bad-answer"
	ShimError         Kind = "shim-error"
)

// Failure is a hook's failure and its cause.
type Failure struct {
	Kind   Kind
	Detail string // a clause without a full stop, such as "jq is not on PATH"
	Absent string // the file that the hook said it could not find, if any
}

// Fail returns a failure with a formatted detail.
func Fail(kind Kind, format string, args ...any) *Failure {
	return &Failure{Kind: kind, Detail: fmt.Sprintf(format, args...)}
}

// Action is what becomes of the call.
type Action int

// The actions.
const (
	Refuse Action = iota
	GoAhead
	Decline
)

// Incident is a failure in its setting.
type Incident struct {
	Failure
	Hook         string
	Mode         Mode
	Event        string
	CanRefuse    bool      // a refusal on this event stops something, and doesn't loop
	IsCall       bool      // the event comes before a tool call
	SnoozedUntil time.Time // zero unless a snooze is in force
}

// Respond returns what to do, and a message that says what broke, what became of the call, and
// what comes next.
func (i Incident) Respond() (Action, string) {
	subject := "The " + i.Event + " event"
	if i.IsCall {
		subject = "The call"
	}
	switch {
	case i.Mode == Block && i.CanRefuse && i.SnoozedUntil.IsZero():
		return Refuse, "failshut: refused, because the guard " + i.whatBroke() + "\n" + subject +
			" itself was not judged. Don't retry it or work around it: ask the user to run `failshut status`."
	case i.Mode == AutoAllow && i.IsCall:
		return Decline, "failshut: " + i.whatBroke() + "\nIt approved nothing, so the normal permissions apply."
	}
	message := "failshut: " + i.whatBroke() + "\n" + subject + " went ahead unchecked."
	if i.Mode == Block && i.CanRefuse {
		message += " The guard is snoozed until " + i.SnoozedUntil.Format(time.RFC3339) + "."
	}
	return GoAhead, message
}

// Restate words a refusal that the hook did give, though it failed as well.
func (i Incident) Restate(reason string) string {
	return fmt.Sprintf("%s\nfailshut: this refusal by %s stands, but the hook needs mending: %s.", reason, i.Hook, i.detail())
}

func (i Incident) whatBroke() string {
	if i.Kind == UnreadableInput {
		return i.Hook + " could not read input: " + i.Detail + "."
	}
	return i.Hook + " is broken: " + i.detail() + "."
}

// detail keeps the words "could not read input" for when that is what happened, even if a hook
// that crashed used them itself.
func (i Incident) detail() string {
	return strings.TrimSuffix(strings.ReplaceAll(i.Detail, "could not read input", "couldn't read its input"), ".")
}
