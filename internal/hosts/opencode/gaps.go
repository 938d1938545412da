package opencode

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"failshut/agents"
	"failshut/internal/hosts"
)

// mentionsPolicy is all that can be asked of a file that does not parse.
var mentionsPolicy = regexp.MustCompile(`(?is)\b(deny|ask|plugins?)\b["']?\s*([:,}\n]|$)|\btools\b.*\bfalse\b`)

// ruleGaps tries, for each restriction that the user wrote, the calls that it means to stop.
func (s *setup) ruleGaps(all []*layer) []hosts.Gap {
	var gaps []hosts.Gap
	for _, l := range all {
		isRead := slices.Contains(s.layers, l)
		if l.unparsable != nil && isRead {
			gaps = append(gaps, s.unparsableGap(l))
		}
		for _, r := range l.rules {
			lost := r.lost[s.version]
			if !isRead {
				lost = new(l.file.Reason(hosts.NeverRead, 0, "this file is not read",
					"move its rules to the project's or the global opencode.json"))
			}
			if r.paste != nil && r.paste.outside != "" && lost == nil {
				gaps = append(gaps, outsideGap(r))
			}
			if r.effect > agents.Approve {
				gaps = append(gaps, s.restrictionGaps(r, lost)...)
			}
		}
	}
	return gaps
}

func (s *setup) unparsableGap(l *layer) hosts.Gap {
	gap := hosts.Gap{Reason: *l.unparsable, Doubtful: !mentionsPolicy.Match(l.file.Data)}
	gap.Detail += ", so all of it is skipped without a word"
	if len(l.agents) > 0 && s.agents[l.agents[0].name] == nil {
		gap.StopsAgent = !gap.Doubtful
	}
	return gap
}

func outsideGap(r *rule) hosts.Gap {
	detail := fmt.Sprintf("%s comes from %s, outside the project", r, r.paste.outside)
	return hosts.Gap{
		Reason: r.layer.file.Reason(hosts.OutsideProject, r.line, detail,
			"write the rule in the config, or keep that file in the project"),
		Doubtful: r.effect > agents.Approve,
	}
}

func (s *setup) restrictionGaps(r *rule, lost *hosts.Reason) []hosts.Gap {
	// A top-level rule is judged by itself first: no agent's built-in rules may stand in for it.
	subject := &agent{}
	if r.agent != "" {
		subject = s.agents[r.agent]
	}
	switch {
	case subject != nil:
	case lost == nil:
		return nil // the agent is disabled
	case s.version == v2: // asked for an agent that it lacks, v2 will not start; v1 takes the default
		gap := hosts.Gap{Reason: *lost}
		gap.StopsAgent = true
		return []hosts.Gap{gap}
	default:
		subject = &agent{}
	}
	meant := s.intentOf(r)
	var loosest active
	var missed call
	for _, c := range meant.calls {
		if answer := s.decide(subject, c); missed == nil || answer.effect < loosest.effect {
			loosest, missed = answer, c
		}
	}
	if loosest.effect >= r.effect {
		return s.overriddenByAgents(r, meant)
	}
	if loosest.from != nil && loosest.from.paste != nil && loosest.from.paste.outside != "" {
		return nil // reported as outsideGap
	}
	return []hosts.Gap{{Reason: s.blame(r, lost, meant, missed, loosest), Doubtful: loosest.effect == agents.Ask}}
}

// blame says why a call that r means to stop is settled by a looser rule.
func (s *setup) blame(r *rule, lost *hosts.Reason, meant intent, missed call, winner active) hosts.Reason {
	outcome := "the call runs"
	if winner.effect == agents.Ask {
		outcome = "the user is only asked"
	}
	reason := func(cause hosts.Cause, why, fix string) hosts.Reason {
		return r.layer.file.Reason(cause, r.line, fmt.Sprintf("%s %s, so %s", r, why, outcome), fix)
	}
	applied := s.activate(r)
	switch {
	case lost != nil:
		whole := *lost
		whole.Detail += ", so what it forbids is not enforced"
		return whole
	case applied.name != meant.name:
		return reason(hosts.UnknownTool, "names no tool that OpenCode knows", fmt.Sprintf("name it %q", meant.name))
	case !slices.ContainsFunc(missed, applied.matches):
		if r.paste != nil {
			meant.advice = "correct the pattern"
		}
		return reason(hosts.DeadPattern, "misses what it means: "+cmp.Or(meant.mistake, "it matches nothing"), meant.advice)
	case winner.from == nil || !s.comesAfter(winner.from, r):
		return reason(hosts.Shadowed, "is erased when a later value for its key is merged over it",
			"state it again in the later place")
	}
	return reason(hosts.Shadowed, "is overridden by "+winner.from.describeFrom(r),
		"put it after that rule, or narrow that rule: the last match wins")
}

// comesAfter reports whether a rule wins over another by order, or by taking its place in a merge.
func (s *setup) comesAfter(winner, loser *rule) bool {
	list := s.top
	if a := s.agents[loser.agent]; a != nil {
		list = a.own
	}
	return winner.name == loser.name || slices.ContainsFunc(list, func(a active) bool { return a.from == loser })
}

func (r *rule) describeFrom(other *rule) string {
	if r.layer == other.layer {
		return fmt.Sprintf("%s on line %d", r, r.line)
	}
	return fmt.Sprintf("%s at %s", r, r.layer.file.Place(r.line))
}

// overriddenByAgents finds agents whose catch-all undoes a top-level restriction. One that allows
// a permission by name makes a deliberate exception.
func (s *setup) overriddenByAgents(r *rule, meant intent) []hosts.Gap {
	if r.agent != "" || strings.Contains(r.name, "*") {
		return nil
	}
	var gaps []hosts.Gap
	for _, name := range slices.Sorted(maps.Keys(s.agents)) {
		a := s.agents[name]
		if !slices.ContainsFunc(a.own, func(own active) bool { return own.name == "*" }) {
			continue
		}
		if winner := s.decide(a, meant.calls[0]); winner.effect == agents.Approve && winner.name == "*" && winner.from != nil {
			detail := fmt.Sprintf("%s is overridden by %s, so that agent's call runs", r, winner.from.describeFrom(r))
			gaps = append(gaps, hosts.Gap{Reason: r.layer.file.Reason(hosts.Shadowed, r.line, detail,
				"allow that agent its tools by name")})
		}
	}
	return gaps
}
