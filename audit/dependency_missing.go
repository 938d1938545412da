package audit

import (
	"path/filepath"
	"slices"

	"failshut/internal/hookscript"
)

var dependencyMissing = Rule{
	ID:      "dependency-missing",
	Summary: "A program or package that a guard needs is not installed.",
	check:   func(s *subject) []Finding { return s.eachRunning(checkDependencies) },
}

// lacksDependency tells a package, or a program that a script names by its path, from the guard's own files.
func lacksDependency(script hookscript.Script) bool {
	isProgram := script.Nested && script.Direct && filepath.Base(filepath.Dir(script.Path)) == "bin" && filepath.Ext(script.Path) == ""
	return script.State == hookscript.NoLibrary || isProgram && script.State == hookscript.Absent
}

func checkDependencies(h *hook) []Finding {
	if !h.runs() || h.faulty {
		return nil
	}
	if f := brokenScript(h, lacksDependency); f != nil {
		return []Finding{h.breakdown(f)}
	}
	needs := slices.Concat(h.Facts().Needs, h.Facts().Judges)
	for _, name := range h.flagValues("needs") {
		if !slices.Contains(hookscript.Names(needs), name) {
			needs = append(needs, hookscript.Program{Name: name, Installed: h.Env.HasProgram(name)})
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
