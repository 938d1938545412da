package audit

import "failshut/internal/hosts"

var askVsEffective = Rule{
	ID:      "ask-vs-effective",
	Summary: "The effective approval policy or sandbox is looser than the user asked for.",
	check:   func(s *subject) []Finding { return s.gaps(hosts.Loosened) },
}
