package audit

import "failshut/internal/hosts"

var ruleShadowed = Rule{
	ID:      "rule-shadowed",
	Summary: "A later or stronger allow covers the whole of a deny or ask rule.",
	check:   func(s *subject) []Finding { return s.gaps(hosts.Shadowed) },
}
