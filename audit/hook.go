package audit

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"failshut/agents"
	"failshut/internal/hookscript"
	"failshut/internal/hosts"
	"failshut/internal/wrapped"
	"failshut/modes"
)

// hook is a configured hook, with what the rules ask about it again and again.
type hook struct {
	*wrapped.Entry
	subject *subject
	role    agents.Role // of the event that it is meant for, however that is spelt
	isGuard bool
	hasShim bool // it is wrapped, and the shim is installed
	faulty  bool // an earlier rule has found that it fails open or shut
}

// Where a hook can't be read, its name is all that tells a guard from a convenience.
var (
	guardName       = regexp.MustCompile(`(?i)guard|block|deny|protect|prevent|secur|safe|polic|enforc|forbid|restrict|secret|danger|firewall|gate`)
	convenienceName = regexp.MustCompile(`(?i)(^|[^a-z])(log(ger|ging)?|notif\w*|telemetry|metrics|track(er|ing)?|trace|sound|progress|format(ter)?|observe\w*|remind\w*|suggest\w*)($|[^a-z])`)
	outerSwallow    = regexp.MustCompile(`(\|\||;)\s*(true|:|exit 0)\s*$`)
)

func newHook(entry *wrapped.Entry, s *subject) *hook {
	h := &hook{Entry: entry, subject: s, role: entry.Event.Role}
	if _, known := entry.Agent.Event(entry.Event.Name); !known {
		h.role = roleMeant(entry.Event.Name)
	}
	h.isGuard = h.meansToRefuse()
	if h.Wrapped != nil {
		_, h.hasShim = h.findShim()
	}
	return h
}

// roleMeant returns the role of the event that a name is a slip for, or is on another agent.
func roleMeant(name string) agents.Role {
	for _, agent := range agents.All {
		for _, event := range agent.Events {
			if event.Role >= agents.GatesPermission && hosts.Resembles(name, []string{event.Name}) != "" {
				return event.Role
			}
		}
	}
	return agents.Observes
}

func (h *hook) meansToRefuse() bool {
	if h.IsGuard() && (h.Hook.OnFailure == "block" || h.Wrapped != nil && h.Mode() == modes.Block) {
		return true
	}
	if h.role < agents.GatesPermission {
		return false
	}
	facts := h.Facts()
	conduct, evidence := facts.Conduct()
	givesVerdict := slices.ContainsFunc(facts.Exits, func(e hookscript.Exit) bool { return e.Code > 0 && !e.OnError })
	switch {
	case conduct == hookscript.Refuses && (!evidence.Guess || givesVerdict):
		return true
	case h.role != agents.GatesCall || h.Hook.Command != "" && len(facts.Unreadable) == 0:
		return false
	case guardName.MatchString(h.Name):
		return true
	}
	return !h.Hook.Async && !convenienceName.MatchString(h.Name) && (h.Wrapped == nil || h.Mode() != modes.AutoAllow)
}

// findShim returns the shim as a wrapped command names it, and whether it can be started.
func (h *hook) findShim() (name string, found bool) {
	name = strings.Join(h.Expand(h.Wrapped.Shim), " ")
	if filepath.Base(name) == name {
		_, found = h.Env.LookPath(name)
		return name, found
	}
	_, err := exec.LookPath(h.resolve(name))
	return name, err == nil
}

func (h *hook) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(h.Env.Project, path)
}

// runs reports whether the hook's own command is started, which a missing shim may prevent.
func (h *hook) runs() bool { return h.Wrapped == nil || h.hasShim || h.Wrapped.RunBare }

func (h *hook) isSnoozed() bool { return h.WarnUntil().After(h.subject.now) }

// shimBlocks reports whether a failure that the shim sees becomes a refusal.
func (h *hook) shimBlocks() bool {
	swallowed := h.Wrapped != nil && outerSwallow.MatchString(h.Hook.Command)
	return h.hasShim && h.Mode() == modes.Block && !h.isSnoozed() && !swallowed
}

// agentRefuses reports whether the agent stops the call on an answer that reaches it.
func (h *hook) agentRefuses(answer agents.Answer) bool {
	return h.Event.CanRefuse() && (h.Agent.Effect(h.Event, answer) == agents.Refuse || h.failureBlocks(answer))
}

// failureBlocks reports whether the entry's onFailure turns an answer into a refusal.
func (h *hook) failureBlocks(answer agents.Answer) bool {
	return h.Hook.OnFailure == "block" && (answer.Exit != 0 || h.Agent.Read(h.Event, answer).Invalid)
}

// breakdown reports a hook that can't do its work, and then exits with a code. flagged says that
// the shim has been told to look for this very thing.
func (h *hook) breakdown(what, fix string, code int, flagged bool) Finding {
	severity := FailOpen
	switch {
	case h.shimBlocks() && (flagged || code != 0):
		severity = FailShut
	case h.shimBlocks():
		return h.finding(AtRisk, what+"; the shim has not been told to look for that, and may not notice", fix+", and run `failshut wrap` again")
	case h.hasShim:
	case code == hookscript.UnknownCode && h.Hook.OnFailure == "block":
		severity = FailShut
	case code > 0 && h.agentRefuses(agents.Answer{Stderr: []byte(what), Exit: code}):
		severity = FailShut
	}
	switch {
	case severity == FailShut:
		what += ", so all that it matches is refused"
	case h.isGuard && h.role == agents.GatesCall:
		what += ", so calls go ahead unchecked"
	}
	return h.finding(severity, what, fix)
}

// finding reports on the hook's entry. Only a guard fails open, and not one that answers a
// permission prompt: without its answer, the user is asked.
func (h *hook) finding(severity Severity, evidence, fix string) Finding {
	return Finding{
		File: h.Hook.File.Path, Line: h.Hook.Line, Severity: h.limit(severity), hook: h,
		Evidence: fmt.Sprintf("%s (%s): %s", h.Name, h.Event.Name, evidence), Fix: fix,
	}
}

func (h *hook) limit(severity Severity) Severity {
	if severity == FailOpen && (!h.isGuard || h.role == agents.GatesPermission) {
		return AtRisk
	}
	return severity
}

// at names a place in a script, to follow what stands there.
func at(pos hookscript.Pos) string {
	if pos.File == "" {
		return ""
	}
	return fmt.Sprintf(" (%s:%d)", filepath.Base(pos.File), pos.Line)
}

// matchedTools lists the built-in tools that the hook's matcher selects.
func (h *hook) matchedTools() []string {
	return slices.DeleteFunc(h.subject.tools.Names(), func(tool string) bool { return !h.Hook.Matches(tool) })
}

// hasStandIn reports whether the agent does start the same command for the same tools.
func (h *hook) hasStandIn() bool {
	return h.Hook.IsCommand() && slices.ContainsFunc(h.subject.hooks, func(other *hook) bool {
		return other != h && other.Hook.Off == nil && other.Original.Equal(h.Original) && other.role == h.role &&
			(other.Hook.Matcher.MatchesAll() || other.Hook.Matcher.Text == h.Hook.Matcher.Text)
	})
}
