package audit

import (
	"fmt"
	"slices"

	"failshut/internal/hookscript"
)

var dependencyMissing = Rule{
	ID:      "dependency-missing",
	Summary: "A program that a guard needs is not installed.",
	check:   func(s *subject) []Finding { return s.eachRunning(checkDependencies) },
}

func checkDependencies(h *hook) []Finding {
	if !h.runs() || h.faulty {
		return nil
	}
	needs := slices.Clone(h.Facts().Needs)
	for _, name := range h.flagValues("needs") {
		if _, installed := h.Env.LookPath(name); !slices.Contains(hookscript.Names(needs), name) {
			needs = append(needs, hookscript.Program{Name: name, Installed: installed})
		}
	}
	var found []Finding
	for _, program := range needs {
		if program.Installed || slices.Contains(hookscript.Names(h.Facts().Programs), program.Name) {
			continue
		}
		what := fmt.Sprintf("it needs %s%s, which is not on PATH", program.Name, at(program.Pos))
		found = append(found, h.breakdown(what, "install "+program.Name, program.FailsWith, h.flags("needs", program.Name)))
	}
	return found
}
