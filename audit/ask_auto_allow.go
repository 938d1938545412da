package audit

import (
	"fmt"
	"slices"

	"failshut/agents"
	"failshut/internal/hookscript"
)

var askAutoAllow = Rule{
	ID:      "ask-auto-allow",
	Summary: "A hook's `ask`, or its refusal of a prompt, is answered by another hook and not by the user.",
	check:   checkAutoAllow,
}

func checkAutoAllow(s *subject) []Finding {
	approvers := slices.DeleteFunc(slices.Clone(s.hooks), func(h *hook) bool {
		return h.Hook.Off != nil || h.Event.Role != agents.GatesPermission || !h.runs() || h.Hook.Async ||
			!h.answers(agents.Approve)
	})
	return s.eachRunning(func(h *hook) []Finding {
		for _, approver := range approvers {
			if h == approver || !h.isGuard || !overlap(h, approver) {
				continue
			}
			who := fmt.Sprintf("the %s hook %s (%s)", approver.Event.Name, approver.Name,
				approver.Hook.File.Place(approver.Hook.Line))
			switch {
			case h.role == agents.GatesCall && h.answers(agents.Ask) && approver.approvesAll():
				return []Finding{h.finding(FailOpen, "when it asks, "+who+" says yes and the user is not asked",
					"refuse instead of asking, or narrow that hook")}
			case h.role == agents.GatesCall && h.answers(agents.Ask):
				return []Finding{h.finding(AtRisk, "when it asks, "+who+" may say yes before the user sees it",
					"refuse instead of asking")}
			case h.role == agents.GatesPermission:
				return []Finding{h.finding(AtRisk, "its refusal may come later than the approval of "+who,
					"refuse before the call, on "+h.Agent.ToolGate().Name)}
			}
		}
		return nil
	})
}

// answers reports whether the hook prints something that the agent takes for a decision.
func (h *hook) answers(decision agents.Decision) bool {
	return slices.ContainsFunc(h.Facts().Answers, func(printed hookscript.Answer) bool {
		answer := agents.Answer{Stdout: []byte(printed.JSON), Exit: max(printed.Exit, 0)}
		return printed.Stream == hookscript.Stdout && h.Agent.Effect(h.Event, answer) == decision
	})
}

// approvesAll reports whether the hook approves without looking at the tool's input.
func (h *hook) approvesAll() bool {
	facts := h.Facts()
	looks := slices.ContainsFunc(facts.Fields, func(f hookscript.Field) bool {
		return f.Path != "hook_event_name" && f.Path != "session_id"
	})
	return h.Hook.If == "" && !looks && !facts.SearchesRaw && len(facts.Refusals)+len(facts.Unreadable) == 0
}

func overlap(a, b *hook) bool {
	return a.Hook.Matcher.Text == b.Hook.Matcher.Text || b.Hook.Matcher.MatchesAll() ||
		slices.ContainsFunc(a.matchedTools(), b.Hook.Matches)
}
