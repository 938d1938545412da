package audit

import (
	"fmt"
	"time"

	"failshut/agents"
	"failshut/internal/hosts"
	"failshut/modes"
)

var hookUnwrapped = Rule{
	ID:      "hook-unwrapped",
	Summary: "A working guard would fail open if it broke, or is snoozed.",
	check:   func(s *subject) []Finding { return s.eachRunning(checkUnwrapped) },
}

func checkUnwrapped(h *hook) []Finding {
	atRisk := func(evidence, fix string) []Finding { return []Finding{h.finding(AtRisk, evidence, fix)} }
	switch {
	case h.isSnoozed():
		return atRisk(fmt.Sprintf("it is snoozed until %s, and only warns if it breaks", h.WarnUntil().Format(time.RFC3339)),
			"run `failshut snooze 0`")
	case !h.isGuard || h.faulty || h.role != agents.GatesCall:
		return nil
	case h.Hook.Type == "http" && h.Hook.OnFailure != "block":
		return atRisk("if its server is down or slow, the call goes ahead", `add "onFailure": "block"`)
	case !h.Hook.IsCommand() || h.Garbled != nil:
		return nil
	case h.Wrapped != nil && h.Mode() != modes.Block:
		return atRisk(fmt.Sprintf("it is wrapped in %s mode, so the call goes ahead if it breaks", h.Mode()),
			fmt.Sprintf("run `failshut wrap --hook %s --mode block`", h.Name))
	case h.Wrapped != nil:
		return nil
	}
	fix := "run `failshut wrap`"
	if scope := h.Hook.File.Scope; scope == hosts.Plugin || scope == hosts.Managed {
		fix = fmt.Sprintf("run `failshut wrap %s`", h.Hook.File.Path)
	}
	if h.Hook.OnFailure == "block" {
		return atRisk("onFailure does not see it fail with exit 0, as when jq is missing or a field is renamed", fix)
	}
	return atRisk("if it crashes, hangs or can't read its input, the call goes ahead", fix)
}
