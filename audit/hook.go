package audit

import (
	"fmt"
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
	checkerName     = regexp.MustCompile(`(?i)(check|validate|verify)($|[^a-z])`)
	silenced        = regexp.MustCompile(`([2&]> ?/dev/null|/dev/null 2>&1)\s*$`)
	outerSwallow    = regexp.MustCompile(`(\|\||;)\s*(true|:|exit 0)\s*$`)
)

func newHook(entry *wrapped.Entry, s *subject) *hook {
	h := &hook{Entry: entry, subject: s, role: entry.Event.Role}
	if _, known := entry.Agent.Event(entry.Event.Name); !known {
		h.role = roleMeant(entry.Event.Name)
	}
	h.isGuard = h.meansToRefuse()
	h.hasShim = h.Wrapped != nil && h.ShimPath() != ""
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
	case conduct == hookscript.Refuses && (!evidence.Guess || givesVerdict), slices.ContainsFunc(facts.Answers, saysNo):
		return true
	case h.role != agents.GatesCall || h.Hook.Command != "" && len(facts.Unreadable) == 0:
		return false
	case guardName.MatchString(h.Name):
		return true
	}
	isConvenience := convenienceName.MatchString(h.Name) && !checkerName.MatchString(h.Name)
	return !h.Hook.Async && !isConvenience && (h.Wrapped == nil || h.Mode() != modes.AutoAllow)
}

// shimPath returns the shim as a wrapped command names it.
func (h *hook) shimPath() string { return strings.Join(h.Expand(h.Wrapped.Shim), " ") }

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

// failure is something that keeps a hook from doing its work.
type failure struct {
	what, fix string
	exit      int  // the code that the hook's command then ends with
	shimSees  bool // the shim notices it, whatever that code is
	partial   bool // the hook goes on, and may still refuse
}

// breakdown says what becomes of a call when the hook fails so.
func (h *hook) breakdown(f *failure) Finding {
	var refuses bool
	switch {
	case f.partial:
		return h.finding(AtRisk, f.what+", and the hook may go on all the same", f.fix)
	case h.shimBlocks() && !f.shimSees && f.exit == 0:
		return h.finding(AtRisk, f.what+"; the shim has not been told to look for that, and may not notice",
			f.fix+", and run `failshut wrap` again")
	case h.hasShim:
		refuses = h.shimBlocks()
	case f.exit == hookscript.UnknownCode:
		refuses = h.Hook.OnFailure == "block"
	default:
		refuses = f.exit != 0 && h.agentRefuses(h.complaint(f.exit))
	}
	switch {
	case refuses:
		return h.finding(FailShut, f.what+", so all that it matches is refused", f.fix)
	case h.limit(FailOpen) == FailOpen:
		return h.finding(FailOpen, f.what+", so calls go ahead unchecked", f.fix)
	}
	return h.finding(AtRisk, f.what, f.fix)
}

// complaint is what the agent gets from a hook that breaks down. To some, a code without text is no refusal.
func (h *hook) complaint(code int) agents.Answer {
	if silenced.MatchString(h.Hook.Command) {
		return agents.Answer{Exit: code}
	}
	return agents.Answer{Stderr: someText, Exit: code}
}

// finding reports on the hook's entry. Only a guard fails open, and not one that answers a
// permission prompt: without its answer, the user is asked.
func (h *hook) finding(severity Severity, evidence, fix string) Finding {
	return Finding{
		File: h.Hook.File.Path, Line: h.Hook.Line, Severity: h.limit(severity), hook: h,
		Evidence: fmt.Sprintf("%s (%s): %s", h.Name, h.Event.Name, evidence), Fix: fix,
	}
}

// failsOpen is for evidence that itself shows the hook to be meant as a guard.
func (h *hook) failsOpen(evidence, fix string) Finding {
	finding := h.finding(FailOpen, evidence, fix)
	finding.Severity = FailOpen
	return finding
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

// reads reports whether the hook takes a field of the payload, or one inside it.
func (h *hook) reads(path string) bool {
	return slices.ContainsFunc(h.Facts().Fields, func(f hookscript.Field) bool { return strings.HasPrefix(f.Path+".", path+".") })
}

// hasStandIn reports whether the agent does start the same command for the same tools.
func (h *hook) hasStandIn() bool {
	return h.Hook.IsCommand() && slices.ContainsFunc(h.subject.hooks, func(other *hook) bool {
		return other != h && other.Hook.Off == nil && other.Original.Equal(h.Original) && other.role == h.role &&
			(other.Hook.Matcher.MatchesAll() || other.Hook.Matcher.Text == h.Hook.Matcher.Text)
	})
}

// flagValues returns the values of one of the shim's flags, as the shim receives them.
func (h *hook) flagValues(name string) []string {
	if !h.hasShim {
		return nil
	}
	return h.Expand(h.Wrapped.Words(name)...)
}

// flags reports whether the shim is told to look for a program or path.
func (h *hook) flags(name, value string) bool {
	return slices.ContainsFunc(h.flagValues(name), func(given string) bool {
		return given == value || h.Env.InProject(given) == value
	})
}
