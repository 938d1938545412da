package audit

import (
	"slices"

	"failshut/internal/hookscript"
)

var dependencyMissing = Rule{
	ID:      "dependency-missing",
	Summary: "A program or package that a guard needs is not installed.",
	check:   func(s *subject) []Finding { return s.eachRunning(checkDependencies) },
}

func checkDependencies(h *hook) []Finding {
	if !h.runs() || h.faulty {
		return nil
	}
	if f := brokenScript(h, func(state hookscript.State) bool { return state == hookscript.NoLibrary }); f != nil {
		return []Finding{h.breakdown(f)}
	}
	needs := slices.Clone(h.Facts().Needs)
	for _, name := range h.flagValues("needs") {
		if !slices.Contains(hookscript.Names(needs), name) {
			needs = append(needs, hookscript.Program{Name: name, Installed: h.isInstalled(name)})
		}
	}
	var found []Finding
	for _, program := range needs {
		if program.Installed || slices.Contains(hookscript.Names(h.Facts().Programs), program.Name) {
			continue
		}
		found = append(found, h.breakdown(missingProgram(h, program)))
	}
	return found
}
