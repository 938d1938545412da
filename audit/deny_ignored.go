package audit

import "failshut/internal/hosts"

var denyIgnored = Rule{
	ID:      "deny-ignored",
	Summary: "A deny or ask rule's pattern can never match what it plainly means, and no other rule covers it.",
	check:   func(s *subject) []Finding { return s.gaps(hosts.DeadPattern) },
}
