// Package opencode reads OpenCode's configuration as each of its two major versions does, and
// evaluates its permission rules. It never starts OpenCode, which would rewrite the files and run
// the project's plugins. Start with Policy.
package opencode

import (
	"path/filepath"
	"regexp"
	"slices"

	"failshut/agents"
	"failshut/internal/hosts"
)

// Name is the agent's name in a report.
const Name = "opencode"

// version is a major version: 1.19.5 and 2.2.5 were measured.
type version string

const (
	v1 version = "v1"
	v2 version = "v2"
)

var versions = []version{v1, v2}

// Policy judges the user's rules and plugins by both versions. Where files show which one is
// installed, a gap in the other is doubtful.
func Policy(env hosts.Env) *hosts.Policy {
	place := locate(env)
	found := discover(place)
	policy := &hosts.Policy{Agent: Name}
	for _, l := range found.all {
		policy.Files = append(policy.Files, l.file)
		policy.Rules += len(l.restrictions())
	}
	if len(found.all) == 0 && len(found.pluginFiles) == 0 {
		return policy
	}
	plugins := findPlugins(found)
	for _, p := range plugins {
		if p.file != nil {
			policy.Files = append(policy.Files, p.file)
		}
		if p.isGuard() {
			policy.Rules++
		}
	}
	present := installed(env)
	type sameGap struct {
		hosts.Reason
		doubtful bool
	}
	seen := map[sameGap]int{}
	for _, v := range versions {
		absent := len(present) > 0 && !present[v]
		for _, gap := range gapsIn(v, place, found, plugins, present[v]) {
			if absent && gap.StopsAgent {
				continue
			}
			gap.Doubtful = gap.Doubtful || absent
			key := sameGap{gap.Reason, gap.Doubtful}
			if _, known := seen[key]; !known {
				seen[key] = len(policy.Gaps)
				policy.Gaps = append(policy.Gaps, gap)
			}
			if merged := &policy.Gaps[seen[key]]; !slices.Contains(merged.Versions, string(v)) {
				merged.Versions = append(merged.Versions, string(v))
			}
		}
	}
	return policy
}

func gapsIn(v version, place place, found *discovery, plugins []*plugin, isInstalled bool) []hosts.Gap {
	if v == v1 {
		if refusals, stops := refusalsOfV1(found.read[v1], isInstalled); stops {
			return refusals
		}
	}
	s := load(v, place, found.read[v])
	return slices.Concat(s.ruleGaps(found.all), s.delegationGaps(), s.pluginGaps(plugins))
}

// refusalsOfV1 says whether and why v1 will not start. Sound v2 syntax is a choice and no fault,
// unless v1 is the one that is installed.
func refusalsOfV1(layers []*layer, isInstalled bool) (gaps []hosts.Gap, stops bool) {
	for _, l := range layers {
		stops = stops || l.invalid != nil || l.onlyV2 != nil
		reason := l.invalid
		if reason == nil && isInstalled {
			reason = l.onlyV2
		}
		if reason != nil {
			gap := hosts.Gap{Reason: *reason}
			gap.StopsAgent = true
			gaps = append(gaps, gap)
		}
	}
	return gaps, stops
}

var (
	packageOf      = map[string]version{"opencode-ai": v1, "@opencode/cli": v2}
	platformFolder = regexp.MustCompile(`/node_modules/(opencode-ai/|opencode-(?:linux|darwin|windows)-|@opencode/cli)|/opencode[^/]*/v?([12])\.\d`)
)

// installed finds the versions that npm or a package manager with versioned folders has put on
// PATH or in the project. A bare binary tells nothing without being run.
func installed(env hosts.Env) map[version]bool {
	present := map[version]bool{}
	roots := []string{env.Project}
	for _, name := range []string{"opencode", "opencode2"} {
		path, found := env.LookPath(name)
		if !found {
			continue
		}
		roots = append(roots, filepath.Dir(path)) // on Windows npm's launcher is no link
		switch parts := platformFolder.FindStringSubmatch(filepath.ToSlash(agents.RealPath(path))); {
		case parts == nil:
		case parts[1] == "@opencode/cli" || parts[2] == "2":
			present[v2] = true
		default:
			present[v1] = true
		}
	}
	for _, root := range roots {
		for name, v := range packageOf {
			if exists(filepath.Join(root, "node_modules", name, "package.json")) {
				present[v] = true
			}
		}
	}
	return present
}
