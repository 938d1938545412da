package shim

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"

	"failshut/agents"
	"failshut/agents/judge"
	"failshut/modes"
	"failshut/payloadlog"
)

// reply tells the agent, and returns the exit code.
func (c *call) reply(verdict judge.Verdict, streams Streams) int {
	answer := c.answerFor(verdict)
	_ = writeAny(streams.Stderr, answer.Stderr) // no decision rests on stderr alone with exit 0
	lost := writeAny(streams.Stdout, answer.Stdout) != nil
	if lost && c.event.CanRefuse() && (c.Mode == modes.Block || verdict.Decision >= agents.Ask) {
		return agents.ExitRefuse
	}
	return answer.Exit
}

func writeAny(to io.Writer, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	_, err := to.Write(data)
	return err
}

func (c *call) answerFor(verdict judge.Verdict) agents.Answer {
	refusal := agents.Refusal{Reason: cmp.Or(verdict.Reason, c.name()+" refused this without giving a reason."), EndTurn: verdict.EndTurn}
	if verdict.Failure == nil {
		switch {
		case verdict.Restate:
			return c.agent.Refuse(c.event, refusal)
		case verdict.Invalid && c.refusesInvalid():
			return agents.Answer{Stderr: c.answer.Stderr}
		}
		return *c.answer
	}
	incident := modes.Incident{
		Failure: *verdict.Failure, Hook: c.name(), Mode: c.Mode, Event: c.event.Name,
		CanRefuse: c.event.CanRefuse(), IsCall: c.event.Role >= agents.GatesPermission,
	}
	if c.started.Before(c.WarnUntil) {
		incident.SnoozedUntil = c.WarnUntil
	}
	if verdict.Decision == agents.Refuse && c.event.CanRefuse() {
		refusal.Reason = incident.Restate(refusal.Reason)
		return c.agent.Refuse(c.event, refusal)
	}
	switch action, message := incident.Respond(); action {
	case modes.Refuse:
		return c.agent.Refuse(c.event, agents.Refusal{Reason: message})
	case modes.Decline:
		return c.agent.Decline(message)
	default:
		return c.agent.Warn(c.event, message)
	}
}

// refusesInvalid reports whether the agent would refuse the call over an answer that it ignores
// from a bare hook, such as {"decision":"allow"}. That is what the onFailure of a block-mode entry
// does, so the answer is held back. Other programs that run the hook may well understand it.
func (c *call) refusesInvalid() bool {
	return c.Mode == modes.Block && c.payload.Event == c.event.Name && c.agent.RefusesInvalid(os.LookupEnv)
}

func (c *call) name() string {
	switch scripts := c.scripts(); {
	case c.Name != "":
		return c.Name
	case len(scripts) > 0:
		return strings.TrimSuffix(filepath.Base(scripts[0]), filepath.Ext(scripts[0]))
	case len(c.Command) == 0:
		return "(unnamed)"
	case c.Shell:
		return "inline-" + payloadlog.Digest(c.Command)[:6]
	}
	return filepath.Base(c.Command[0])
}
