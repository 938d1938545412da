package audit

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"failshut/agents"
	"failshut/internal/hookscript"
)

var hookCannotRefuse = Rule{
	ID:      "hook-cannot-refuse",
	Summary: "A guard runs, and its refusal never reaches the agent in a form that counts.",
	check:   func(s *subject) []Finding { return s.eachRunning(checkCannotRefuse) },
}

func checkCannotRefuse(h *hook) []Finding {
	switch {
	case h.role == agents.Comments && h.Event.HasTool:
		return checkTooLate(h)
	case h.role < agents.GatesPermission && !h.isGuard || !h.runs() || h.faulty:
		return nil
	case !h.isGuard:
		return checkGutted(h)
	case h.Hook.Async:
		severity := FailOpen
		if !h.Hook.Node.Get("async").IsTrue() {
			severity = AtRisk // asyncRewake holds a headless call, and no other
		}
		return []Finding{h.finding(severity, "it runs in the background, so the call does not wait for its answer",
			`remove "async"`)}
	}
	if first := h.Facts().Answers; len(first) > 0 && first[0].Values["async"] == "true" && first[0].Stream == hookscript.Stdout &&
		h.outcome(agents.Answer{Stdout: []byte(first[0].JSON + "\n"), Stderr: someText, Exit: agents.ExitRefuse}) == FailOpen {
		return []Finding{h.finding(FailOpen, "it first answers that it is async"+at(first[0].Pos)+", so the call does not wait",
			"remove that line")}
	}
	return slices.Concat(checkTimeout(h), checkAttempts(h), checkShellPrefix(h))
}

const (
	// No hook is meant to have so little time: the number was meant as seconds.
	surelyTooShort  = 60 * time.Millisecond
	perhapsTooShort = time.Second
)

func checkTimeout(h *hook) []Finding {
	timeout := h.Timeout()
	what := fmt.Sprintf("the agent gives up on it after %v", timeout)
	const longer = "give it a longer timeout, in the unit that this agent counts in"
	switch {
	case timeout <= surelyTooShort && h.Hook.OnFailure == "block":
		return []Finding{h.finding(FailShut, what+", and then refuses", longer)}
	case h.Hook.OnFailure == "block":
		return nil
	case timeout <= surelyTooShort:
		return []Finding{h.finding(FailOpen, what+", and the call goes ahead", longer)}
	case h.hasShim && timeout <= h.Deadline():
		evidence := fmt.Sprintf("%s, and the shim waits %v, so a hang lets the call through", what, h.Deadline())
		return []Finding{h.finding(FailOpen, evidence, "run `failshut wrap` again")}
	case timeout < perhapsTooShort:
		return []Finding{h.finding(AtRisk, what+", and the call then goes ahead", longer)}
	}
	return nil
}

var (
	refusingWords = regexp.MustCompile(`(?i)\b(block(ed|ing)?|den(y|ied)|refus\w+|forbidden|reject\w*|not (allowed|permitted)|prohibited)\b`)
	warningWords  = regexp.MustCompile(`(?i)\b(warn\w*|note|hint|reminder|consider|tip|advisory)\b`)
)

func checkAttempts(h *hook) []Finding {
	facts := h.Facts()
	var lost, restated []attempt
	works := slices.ContainsFunc(facts.Exits, func(e hookscript.Exit) bool {
		return e.Code == hookscript.UnknownCode && e.Swallowed == nil
	})
	for _, a := range attempts(h) {
		switch h.outcome(a.answer) {
		case FailOpen:
			lost = append(lost, a)
		case FailShut:
			restated = append(restated, a)
		default:
			works = true
		}
	}
	fix := "print the reason on stderr and exit 2, with nothing after the command that changes its exit code"
	if h.role == agents.GatesPermission {
		fix = `answer with hookSpecificOutput.decision.behavior "deny"`
	}
	switch {
	case len(lost) > 0:
		// Where another refusal works, this one may be a warning, or be meant for another agent.
		a := lost[max(0, slices.IndexFunc(lost, func(a attempt) bool { return a.plain }))]
		if works && !a.plain {
			return nil
		}
		severity := FailOpen
		if a.warns || works && a.isJSON || !a.plain && len(facts.Unreadable) > 0 {
			severity = AtRisk
		}
		return []Finding{h.finding(severity, fmt.Sprintf("%s, and %s lets the call go ahead", a.what, h.Agent.Title), fix)}
	case len(restated) > 0 && !works:
		evidence := restated[0].what + ", which stops the call only because it is taken for a failure"
		return []Finding{h.finding(FailShut, evidence, fix)}
	}
	return checkSwallowed(h, works, fix)
}

// checkSwallowed finds a guard that can't be read, behind something that discards its exit code.
func checkSwallowed(h *hook, works bool, fix string) []Finding {
	if works || len(h.Facts().Unreadable) == 0 || !outerSwallow.MatchString(h.Original.Command) {
		return nil
	}
	return []Finding{h.finding(AtRisk, "its command always exits 0, so only a refusal in JSON can count", fix)}
}

// checkTooLate finds a guard on an event that comes after the call.
func checkTooLate(h *hook) []Finding {
	const what = "it refuses a call that has already run"
	fix := "move it to " + h.Agent.ToolGate().Name
	denies := slices.ContainsFunc(h.Facts().Answers, func(a hookscript.Answer) bool {
		return a.Values["permissionDecision"] == "deny"
	})
	switch {
	case slices.ContainsFunc(h.subject.hooks, func(other *hook) bool { return other.isGuard && sharesScript(h, other) }):
	case denies && !h.reads("hook_event_name"):
		return []Finding{h.failsOpen(what, fix)}
	case slices.ContainsFunc(h.Facts().Exits, func(e hookscript.Exit) bool { return announcesRefusal.MatchString(e.Message) }):
		if judgesCommandAlone(h) {
			return []Finding{h.failsOpen(what, fix)}
		}
		return []Finding{h.finding(AtRisk, what, fix)}
	}
	return nil
}

// judgesCommandAlone tells a misplaced guard from a check on what a call did, which looks at its
// result, at a file, or runs another program.
func judgesCommandAlone(h *hook) bool {
	facts := h.Facts()
	conduct, evidence := facts.Conduct()
	return conduct == hookscript.Refuses && !evidence.Guess && len(facts.Unreadable) == 0 && h.reads("tool_input.command") &&
		!h.reads("tool_response") && !h.reads("hook_event_name")
}

// sharesScript reports whether two hooks have a file in common, which may serve several events.
func sharesScript(a, b *hook) bool {
	return slices.ContainsFunc(a.Facts().Scripts, func(ours hookscript.Script) bool {
		return slices.ContainsFunc(b.Facts().Scripts, func(theirs hookscript.Script) bool { return ours.Path == theirs.Path })
	})
}

// checkGutted finds a hook that talks like a guard and shows no way to refuse.
func checkGutted(h *hook) []Finding {
	conduct, _ := h.Facts().Conduct()
	if conduct != hookscript.Bystander || h.role != agents.GatesCall {
		return nil
	}
	const fix = "print the reason on stderr and exit 2 where it means to refuse"
	for _, exit := range h.Facts().Exits {
		if exit.Code == 0 && !exit.OnError && announcesRefusal.MatchString(exit.Message) {
			evidence := fmt.Sprintf("it prints %q and exits 0%s, so the call goes ahead", exit.Message, at(exit.Pos))
			return []Finding{h.failsOpen(evidence, fix)}
		}
	}
	if guardName.MatchString(h.Name) {
		return []Finding{h.finding(AtRisk, "it is named like a guard, and shows no way to refuse", fix)}
	}
	return nil
}

var announcesRefusal = regexp.MustCompile(`(?i)^\W*(blocked|denied|refused)\b`)

func checkShellPrefix(h *hook) []Finding {
	name := h.subject.tools.ShellPrefixVar
	prefix := h.Env.Get(name)
	if name == "" || prefix == "" || h.Hook.Args != nil {
		return nil
	}
	severity := AtRisk
	byExitCode := !slices.ContainsFunc(h.Facts().Answers, saysNo) && !h.hasShim
	if endsInSuccess(prefix) && byExitCode {
		severity = FailOpen
	}
	evidence := fmt.Sprintf("%s runs it through %s, and its exit code is lost unless that passes it on", name, prefix)
	return []Finding{h.finding(severity, evidence, "end that script with the command's own exit code")}
}
