package audit

import (
	"path/filepath"
	"strings"

	"failshut/internal/hosts"
)

var pathTraversalConfig = Rule{
	ID:      "path-traversal-config",
	Summary: `A ".." leaves the project, and what lies there has a say in the policy.`,
	check: func(s *subject) []Finding {
		return append(s.gaps(hosts.OutsideProject), s.eachRunning(checkGuardOutside)...)
	},
}

// checkGuardOutside finds a project's guard that works today, but that another folder's owner controls.
func checkGuardOutside(h *hook) []Finding {
	if !h.isGuard || h.faulty || h.Hook.File.Scope != hosts.Project {
		return nil
	}
	for _, script := range h.Facts().Scripts {
		way, err := filepath.Rel(h.Env.Project, script.Path)
		if strings.Contains(script.Source, "..") && !script.Nested && err == nil && !filepath.IsLocal(way) {
			return []Finding{h.finding(AtRisk, "its script, "+script.Path+", lies outside the project",
				"keep the script in the project")}
		}
	}
	return nil
}
