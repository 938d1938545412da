package shim

import "failshut/agents"

// Meaning says what a hook intends by one key and value of its answer, in any agent's dialect
// or in none.
func Meaning(key, value string) agents.Decision {
	return intentReader{gate: true}.pair(key, value).decision
}
