// Package judge reads what a hook gave back. It tells a refusal from a breakdown, and finds the
// refusal in an answer that the agent would ignore. It runs nothing.
//
// Start from [Run].
package judge

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"syscall"
	"unicode"

	"failshut/agents"
	"failshut/modes"
	"failshut/payloadlog"
)

// Exit codes as a shell gives them.
const (
	exitCannotRun = 126
	// ExitNotFound is the code of a command that is not there.
	ExitNotFound = 127
	// ExitSignalBase plus a signal's number is the code of a process that the signal killed.
	ExitSignalBase = 128
	highestSignal  = 64
)

// Ran is a hook that was started, and what came of it.
type Ran struct {
	Agent    *agents.Agent
	Event    agents.Event
	Payload  []byte
	Answer   agents.Answer  // with 128+n as the exit code for signal n
	Failure  *modes.Failure // set if the run was cut short
	Command  []string
	Scripts  []string
	Optional []string // programs whose absence is no failure
}

// Verdict is what a run amounts to.
type Verdict struct {
	// Decision is the hook's own. Beside a failure it is Refuse or Silent: approvals are dropped.
	Decision agents.Decision
	Reason   string
	EndTurn  bool
	Failure  *modes.Failure
	// Restate marks a sound refusal that not every version of the agent would honour as it is.
	Restate bool
	// Invalid marks a harmless answer that the agent throws away as malformed.
	Invalid bool
}

// Outcome returns the verdict as the log names it.
func (v Verdict) Outcome() payloadlog.Outcome {
	switch {
	case v.Failure != nil:
		return payloadlog.Failed
	case v.Decision == agents.Refuse:
		return payloadlog.Refused
	case v.Decision == agents.Ask:
		return payloadlog.Asked
	case v.Decision == agents.Approve:
		return payloadlog.Approved
	}
	return payloadlog.Passed
}

// Detail returns the failure's cause, or else the start of the hook's reason, as one line.
func (v Verdict) Detail() string {
	if v.Failure != nil {
		return v.Failure.Detail
	}
	return excerpt(v.Reason)
}

// Run compares what a hook meant with what the agent would make of its answer, and looks for
// signs that it gave up.
func Run(ran Ran) Verdict {
	answer := ran.Answer
	echo := &echoes{payload: ran.Payload}
	reading := ran.Agent.Read(ran.Event, answer)
	meant := readIntent(answer, ran.Event, echo)
	failure := cmp.Or(ran.Failure, breakdown(ran, reading, meant, echo))
	if failure == nil && answer.Exit == agents.ExitRefuse && exitTwoRefuses(ran) {
		meant.decision = agents.Refuse
		meant.flaw = cmp.Or(meant.flaw, "this exit 2 alone")
	}
	verdict := Verdict{Failure: failure, EndTurn: meant.endTurn}
	switch {
	case failure != nil:
		if meant.decision == agents.Refuse {
			verdict.Decision, verdict.Reason = agents.Refuse, meant.reason
		}
		return verdict
	case reading.Decision == agents.Refuse:
		// Exit 1 beside a refusal would be taken for a crash by the command's tail.
		verdict.Decision, verdict.Restate = agents.Refuse, reading.Fragile || answer.Exit == 1 && !refusesByExit(ran, 1)
	case meant.decision == agents.Refuse:
		verdict.Decision = agents.Refuse
		verdict.Failure = modes.Fail(modes.BadAnswer, "it refused, but %s ignores %s", ran.Agent.Title, meant.flaw)
	case meant.decision == agents.Ask && reading.Decision != agents.Ask:
		return Verdict{Failure: modes.Fail(modes.BadAnswer, "it asked for confirmation, but %s ignores %s", ran.Agent.Title, meant.flaw)}
	case meant.unclear != "" && reading.Decision != agents.Ask:
		return Verdict{Failure: modes.Fail(modes.BadAnswer, "its decision can't be told: %s", meant.unclear)}
	default:
		verdict.Decision, verdict.Invalid = reading.Decision, reading.Invalid && answer.Exit == 0
	}
	if verdict.Decision >= agents.Ask {
		verdict.Reason = cmp.Or(meant.reason, plainText(answer.Stderr), plainText(answer.Stdout))
	}
	return verdict
}

// refusesByExit reports whether the agent takes an exit code with some text for a refusal.
func refusesByExit(ran Ran, exit int) bool {
	return ran.Agent.Effect(ran.Event, agents.Answer{Stderr: []byte("no"), Exit: exit}) == agents.Refuse
}

// exitTwoRefuses reports whether a hook that exits 2 means to refuse. On a permission prompt it
// does, even where the agent doesn't listen.
func exitTwoRefuses(ran Ran) bool {
	return ran.Event.Role >= agents.GatesPermission || refusesByExit(ran, agents.ExitRefuse)
}

// breakdown returns why the hook can't be said to have judged the call, or nil.
func breakdown(ran Ran, reading agents.Reading, meant intent, echo *echoes) *modes.Failure {
	exit := ran.Answer.Exit
	saidNo := reading.Decision >= agents.Ask && meant.decision == reading.Decision
	switch {
	case saidNo && (exit == 0 || reading.Decision == agents.Refuse && exit <= agents.ExitRefuse):
		return nil // whatever else went wrong, it got as far as its answer
	case exit == agents.ExitRefuse && (exitTwoRefuses(ran) || ran.Event.Role == agents.Observes):
		return accidentalRefusal(ran, echo)
	}
	if failure := gaveUp(ran, echo); failure != nil {
		return failure
	}
	switch {
	case exit == 0, exit < exitCannotRun && reading.Decision == agents.Refuse && refusesByExit(ran, exit):
		return nil
	case exit == exitCannotRun:
		return modes.Fail(modes.HookMissing, "something that it runs can't be executed (exit 126)%s", lastWords(ran.Answer))
	case exit > ExitSignalBase && exit <= ExitSignalBase+highestSignal:
		return modes.Fail(modes.Crashed, "it was killed by %s%s", SignalName(syscall.Signal(exit-ExitSignalBase)), lastWords(ran.Answer))
	}
	return modes.Fail(modes.Crashed, "it crashed with exit code %d%s", exit, lastWords(ran.Answer))
}

// lastWords quotes the end of stderr, to follow a clause.
func lastWords(answer agents.Answer) string {
	text := bytes.TrimSpace(answer.Stderr)
	if len(text) == 0 {
		return ""
	}
	return fmt.Sprintf(" (%s)", excerpt(string(text[bytes.LastIndexByte(text, '\n')+1:])))
}

// plainText returns output that can serve as a reason.
func plainText(output []byte) string {
	const longest = 8 << 10
	text := bytes.TrimSpace(output)
	if bytes.Contains(text, []byte(`ecision"`)) {
		return "" // the answer itself
	}
	return strings.ToValidUTF8(string(text[:min(len(text), longest)]), "")
}

// excerpt makes a hook's text fit into one line of a message.
func excerpt(text string) string {
	const longest = 240
	if len(text) > longest {
		text = text[:longest] + "…"
	}
	isGap := func(c rune) bool { return unicode.IsSpace(c) || unicode.IsControl(c) }
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, ""), isGap), " ")
}
