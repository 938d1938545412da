package opencode

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"failshut/agents"
	"failshut/internal/hosts"
)

// delegationGaps finds agents that can hand what their own rules forbid to a subagent, which gets
// the top-level rules and its own but never its caller's. Each agent is reported once.
func (s *setup) delegationGaps() []hosts.Gap {
	var gaps []hosts.Gap
	for _, name := range slices.Sorted(maps.Keys(s.agents)) {
		caller := s.agents[name]
		if caller.mode == subagent || len(caller.own) == 0 {
			continue
		}
		helpers := s.reachableFrom(caller)
		for _, effect := range []agents.Decision{agents.Refuse, agents.Ask} {
			if gap, found := s.escalation(caller, helpers, effect); found {
				gaps = append(gaps, gap)
				break
			}
		}
	}
	return gaps
}

// reachableFrom lists the subagents that an agent can set to work with no question asked.
func (s *setup) reachableFrom(caller *agent) []*agent {
	var reached []*agent
	names := slices.Sorted(maps.Keys(s.agents))
	for level, callers := 0, []*agent{caller}; level < s.depth && len(callers) > 0; level++ {
		known := len(reached)
		for _, from := range callers {
			for _, name := range names {
				helper := s.agents[name]
				if helper.mode != primary && !slices.Contains(reached, helper) &&
					s.decide(from, call{{delegateName[s.version], name}}).effect == agents.Approve {
					reached = append(reached, helper)
				}
			}
		}
		callers = slices.Clone(reached[known:])
	}
	return reached
}

func (s *setup) escalation(caller *agent, helpers []*agent, effect agents.Decision) (hosts.Gap, bool) {
	for _, own := range caller.own {
		if own.effect != effect || own.name == delegateName[s.version] || slices.Contains(otherNames, own.name) {
			continue
		}
		for _, c := range s.callsUnder(own) {
			i := slices.IndexFunc(helpers, func(helper *agent) bool { return s.decide(helper, c).effect == agents.Approve })
			if i < 0 || s.decide(caller, c).effect < effect {
				continue
			}
			r := own.from
			detail := fmt.Sprintf("%s does not bind the subagent %s, which it may launch and which is allowed that", r,
				helpers[i].name)
			fix := fmt.Sprintf(`give agent %s the rule "task": "deny", or state the rule at the top level`, caller.name)
			if r.syntax == nativeList {
				fix = fmt.Sprintf(`deny agent %s the action "subagent", or state the rule at the top level`, caller.name)
			}
			return hosts.Gap{Reason: r.layer.file.Reason(hosts.Delegated, r.line, detail, fix), Doubtful: effect == agents.Ask},
				true
		}
	}
	return hosts.Gap{}, false
}

// callsUnder returns samples of what a rule stops, tool by tool if its name is a wildcard.
func (s *setup) callsUnder(own active) []call {
	calls := s.intentOf(own.from).calls
	if !strings.Contains(own.name, "*") {
		return calls
	}
	for _, name := range guardedNames[s.version] {
		if name != delegateName[s.version] && hosts.Wildcard(own.name, name, '?') {
			calls = append(calls, s.intentFor(name, own.pattern, own.from.layer).calls...)
		}
	}
	return calls
}
