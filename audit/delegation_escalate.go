package audit

import "failshut/internal/hosts"

var delegationEscalate = Rule{
	ID:      "delegation-escalate",
	Summary: "An agent that is denied something can launch a subagent that is allowed it.",
	check:   func(s *subject) []Finding { return s.gaps(hosts.Delegated) },
}
