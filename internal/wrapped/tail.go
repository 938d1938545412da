package wrapped

import (
	"regexp"
	"strings"

	"failshut/agents"
	"failshut/modes"
)

const (
	refusingTail = " || exit 2"
	// A shell gives 126 and above for a program that is absent or was killed.
	forgivingTail = " || exit $(($? > 125 ? 0 : $?))"
	missingShim   = "failshut: refused, because failshut-shim is not installed or was killed."
)

// knownTail matches every tail that Tail writes, whatever its message.
var knownTail = regexp.MustCompile(`\s*\|\|\s*(exit 2|exit \$\(\(\$\? > 125 \? 0 : \$\?\)\)|\{ \[ \$\? = 2 \] .*; \})\s*$`)

// Tail returns the shell text that makes a missing shim fail as the mode says, and leaves the
// shim's own refusal, exit 2, as it is.
func Tail(agent *agents.Agent, event agents.Event, mode modes.Mode, quoting Quoting) string {
	refuses := func(answer agents.Answer) bool { return agent.Effect(event, answer) == agents.Refuse }
	absenceRefuses := refuses(agents.Answer{Stderr: []byte("not found"), Exit: 127})
	switch blocks := mode == modes.Block && event.CanRefuse(); {
	case !blocks && absenceRefuses:
		return forgivingTail
	case !blocks:
		return ""
	case absenceRefuses || refuses(agents.Answer{Exit: agents.ExitRefuse}):
		return refusingTail
	}
	refusal := agent.Refuse(event, agents.Refusal{Reason: missingShim})
	if refusal.Exit == agents.ExitRefuse {
		// The agent needs text, and zsh prints none for a program that was killed.
		return " || { [ $? = 2 ] || echo " + quoting.quote(missingShim) + " >&2; exit 2; }"
	}
	return " || { [ $? = 2 ] && exit 2; echo " + quoting.quote(strings.TrimSpace(string(refusal.Stdout))) + "; }"
}
