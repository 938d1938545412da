package audit

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"failshut/agents"
	"failshut/agents/judge"
	"failshut/internal/hookscript"
)

var hookCannotRefuse = Rule{
	ID:      "hook-cannot-refuse",
	Summary: "A guard runs, and its refusal never reaches the agent in a form that counts.",
	check:   func(s *subject) []Finding { return s.eachRunning(checkCannotRefuse) },
}

func checkCannotRefuse(h *hook) []Finding {
	switch {
	case h.role < agents.GatesPermission && !h.isGuard || !h.runs() || h.faulty:
		return nil
	case !h.isGuard:
		return checkGutted(h)
	case h.Hook.Async:
		severity := FailOpen
		if !h.Hook.Node.Get("async").IsTrue() {
			severity = AtRisk // asyncRewake holds a headless call, and no other
		}
		return []Finding{h.finding(severity, "it runs in the background, so the call does not wait for its answer", `remove "async"`)}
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
		return []Finding{h.finding(FailOpen, fmt.Sprintf("%s, and the shim waits %v, so a hang lets the call through", what, h.Deadline()), "run `failshut wrap` again")}
	case timeout < perhapsTooShort:
		return []Finding{h.finding(AtRisk, what+", and the call then goes ahead", longer)}
	}
	return nil
}

// attempt is one way in which a hook says no, as it leaves the hook's command.
type attempt struct {
	what   string
	answer agents.Answer
	plain  bool // it can't be taken for a mere warning
}

var (
	refusingWords = regexp.MustCompile(`(?i)\b(block(ed|ing)?|den(y|ied)|refus\w+|forbidden|reject\w*|not (allowed|permitted)|prohibited)\b`)
	warningWords  = regexp.MustCompile(`(?i)\b(warn\w*|note|hint|reminder|consider|tip|advisory)\b`)
)

func checkAttempts(h *hook) []Finding {
	facts := h.Facts()
	var lost, restated []attempt
	works := slices.ContainsFunc(facts.Exits, func(e hookscript.Exit) bool { return e.Code == hookscript.UnknownCode && e.Swallowed == nil })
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
		isWarning := !a.plain && warningWords.Match(a.answer.Stderr)
		if works && !a.plain {
			return nil
		}
		severity := FailOpen
		if isWarning || works && len(a.answer.Stdout) > len(someText) || !a.plain && len(facts.Unreadable) > 0 {
			severity = AtRisk
		}
		return []Finding{h.finding(severity, fmt.Sprintf("%s, and %s lets the call go ahead", a.what, h.Agent.Title), fix)}
	case len(restated) > 0 && !works:
		return []Finding{h.finding(FailShut, restated[0].what+", which stops the call only because it is taken for a failure", fix)}
	}
	return checkSwallowed(h, works, fix)
}

// outcome returns FailOpen for an answer that is lost, FailShut for one that stops the call as a
// failure, and "" for one that is understood.
func (h *hook) outcome(answer agents.Answer) Severity {
	if !h.hasShim {
		switch {
		case h.Agent.Effect(h.Event, answer) >= agents.Ask:
			return ""
		case h.failureBlocks(answer):
			return FailShut
		}
		return FailOpen
	}
	switch verdict := judge.Run(judge.Ran{Agent: h.Agent, Event: h.Event, Answer: answer}); {
	case verdict.Decision >= agents.Ask:
		return ""
	case verdict.Failure != nil && h.shimBlocks():
		return FailShut
	}
	return FailOpen
}

var someText = []byte("text\n")

func attempts(h *hook) []attempt {
	facts := h.Facts()
	var all []attempt
	answered := map[int]bool{}
	for _, answer := range facts.Answers {
		if saysNo(answer) {
			all = append(all, answerAttempt(h, answer))
			answered[answer.Exit] = true
		}
	}
	for _, exit := range facts.Exits {
		saysBlocked := refusingWords.MatchString(exit.Message) && !warningWords.MatchString(exit.Message)
		if exit.OnError || exit.Code <= 0 || answered[exit.Code] && exit.Code != agents.ExitRefuse || isTranslated(exit, facts.Exits) {
			continue
		}
		a := attempt{what: fmt.Sprintf("it says no with exit %d%s", exit.Code, at(exit.Pos)), plain: saysBlocked || exit.Code == agents.ExitRefuse}
		if a.answer.Exit = exit.Code; exit.Stdout {
			a.answer.Stdout = someText
		}
		if exit.Stderr {
			a.answer.Stderr = []byte(cmp.Or(exit.Message, string(someText)))
		} else if exit.Code == agents.ExitRefuse && exit.Swallowed == nil {
			a.what += " and nothing on stderr"
		}
		if exit.Swallowed != nil {
			a.answer.Exit, a.what = 0, fmt.Sprintf("%s, but %s swallows that code", a.what, exit.Swallowed.What)
		}
		if !answered[a.answer.Exit] || exit.Swallowed == nil && exit.Stderr {
			all = append(all, a)
		}
	}
	return all
}

// isTranslated reports whether a caller looks at an exit code, and then gives a refusal of its own.
func isTranslated(exit hookscript.Exit, all []hookscript.Exit) bool {
	return exit.Swallowed != nil && slices.ContainsFunc(all, func(other hookscript.Exit) bool {
		return other.Swallowed == nil && other.Code != 0 && other.File == exit.Swallowed.File && other.Line >= exit.Swallowed.Line
	})
}

func saysNo(answer hookscript.Answer) bool {
	for key, value := range answer.Values {
		decides := slices.Contains([]string{"decision", "permissiondecision", "permission_decision", "permission", "behavior", "action"}, strings.ToLower(key))
		if decides && (refusingWords.MatchString(value) || strings.EqualFold(value, "ask")) ||
			value == "false" && (key == "continue" || key == "allow" || key == "approve") || value == "true" && (key == "block" || key == "deny") {
			return true
		}
	}
	return false
}

func answerAttempt(h *hook, printed hookscript.Answer) attempt {
	a := attempt{what: "it refuses in a shape that is not understood" + at(printed.Pos), plain: true}
	if printed.JSON == "" || printed.Exit == hookscript.UnknownCode {
		a.answer = h.Agent.Refuse(h.Event, agents.Refusal{Reason: "no"}) // in doubt, it is taken to work
		if printed.JSON == "" {
			return a
		}
	}
	text := []byte(printed.JSON)
	if printed.AfterText {
		text, a.what = slices.Concat(someText, text), "it prints other text before its refusal"+at(printed.Pos)
	}
	a.answer = agents.Answer{Exit: max(printed.Exit, 0)}
	switch printed.Stream {
	case hookscript.Stdout:
		a.answer.Stdout = text
	case hookscript.Stderr:
		a.answer.Stderr, a.what = text, "it prints its refusal on stderr"+at(printed.Pos)
	case hookscript.Discarded:
		a.what = "the refusal that it prints" + at(printed.Pos) + " is thrown away"
	}
	if printed.Values["permissionDecision"] == "ask" && printed.Stream == hookscript.Stdout && !printed.AfterText {
		a.what = "it asks for confirmation in a way that is not understood" + at(printed.Pos)
	}
	return a
}

// checkSwallowed finds a guard that can't be read, behind something that discards its exit code.
func checkSwallowed(h *hook, works bool, fix string) []Finding {
	if works || len(h.Facts().Unreadable) == 0 || !outerSwallow.MatchString(h.Original.Command) {
		return nil
	}
	return []Finding{h.finding(AtRisk, "its command always exits 0, so only a refusal in JSON can count", fix)}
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
			finding := h.finding(AtRisk, fmt.Sprintf("it prints %q and exits 0%s, so the call goes ahead", exit.Message, at(exit.Pos)), fix)
			finding.Severity = FailOpen
			return []Finding{finding}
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
	return []Finding{h.finding(severity, fmt.Sprintf("%s runs it through %s, and its exit code is lost unless that passes it on", name, prefix),
		"end that script with the command's own exit code")}
}
