package hookscript

import (
	"slices"

	"failshut/agents"
)

// consult notes that code from a file runs here, if the hook uses its answer.
func (s scope) consult(file string) {
	if !s.bestEffort && (s.tested || s.stdout.captures) {
		add(&s.consulted, file)
	}
}

func (a *analysis) settleDeciders() {
	for i, script := range a.facts.Scripts {
		refuses := slices.ContainsFunc(a.facts.Refusals, func(e Evidence) bool { return e.File == script.Path })
		saysNo := slices.ContainsFunc(a.exits, func(e *exit) bool { return e.File == script.Path && e.Code == agents.ExitRefuse })
		a.facts.Scripts[i].Decides = refuses || saysNo || slices.Contains(a.consulted, script.Path)
	}
}
