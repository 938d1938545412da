package audit

import "failshut/internal/hosts"

var permissionUnknown = Rule{
	ID:      "permission-unknown",
	Summary: "A rule names a tool that the agent doesn't know by that name.",
	check:   func(s *subject) []Finding { return s.gaps(hosts.UnknownTool) },
}
