package audit

import (
	"cmp"
	"fmt"
	"slices"

	"failshut/agents"
	"failshut/agents/judge"
	"failshut/internal/hookscript"
)

// attempt is one way in which a hook says no, as it leaves the hook's command.
type attempt struct {
	what   string
	answer agents.Answer
	isJSON bool
	warns  bool // its text calls itself a warning
	plain  bool // it can't be taken for a mere warning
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
		if exit.OnError || exit.Code <= 0 || answered[exit.Code] && exit.Code != agents.ExitRefuse ||
			isTranslated(exit, facts.Exits) {
			continue
		}
		a := attempt{what: fmt.Sprintf("it says no with exit %d%s", exit.Code,
			at(exit.Pos)), plain: saysBlocked || exit.Code == agents.ExitRefuse}
		a.warns = !a.plain && warningWords.MatchString(exit.Opening+" "+exit.Message) && !announcesRefusal.MatchString(exit.Opening)
		if a.answer.Exit = exit.Code; exit.Stdout {
			a.answer.Stdout = printedBefore(exit, facts.Answers)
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

// printedBefore returns what is on stdout at an exit. JSON there may count for more than the code.
func printedBefore(exit hookscript.Exit, answers []hookscript.Answer) []byte {
	for _, answer := range slices.Backward(answers) {
		if answer.Exit == exit.Code && answer.Stream == hookscript.Stdout && answer.JSON != "" && answer.File == exit.File &&
			answer.Line <= exit.Line {
			return []byte(answer.JSON)
		}
	}
	return someText
}

// isTranslated reports whether a caller looks at an exit code, and then gives a refusal of its own.
func isTranslated(exit hookscript.Exit, all []hookscript.Exit) bool {
	return exit.Swallowed != nil && slices.ContainsFunc(all, func(other hookscript.Exit) bool {
		return other.Swallowed == nil && other.Code != 0 && other.File == exit.Swallowed.File &&
			other.Line >= exit.Swallowed.Line
	})
}

func saysNo(answer hookscript.Answer) bool {
	for key, value := range answer.Values {
		if judge.Meaning(key, value) >= agents.Ask {
			return true
		}
	}
	return false
}

func answerAttempt(h *hook, printed hookscript.Answer) attempt {
	a := attempt{what: "it refuses in a shape that is not understood" + at(printed.Pos), isJSON: true, plain: true}
	if printed.JSON == "" {
		a.answer = h.Agent.Refuse(h.Event, agents.Refusal{Reason: "no"}) // in doubt, it is taken to work
		return a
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
