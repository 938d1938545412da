// Package audit tells, from files alone, which hooks and rules of a coding agent fail open. It
// runs nothing and writes nothing.
//
// Run is the whole of it. Each rule is one file, and returns findings; text, JSON and SARIF are
// views of the Report.
package audit

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"failshut/internal/hosts"
	"failshut/internal/hosts/opencode"
	"failshut/internal/hosts/registry"
)

// Severity says what becomes of a call.
type Severity string

// The severities, in the order of a report.
const (
	FailOpen Severity = "FAIL_OPEN" // the agent lets through what the user meant to stop
	FailShut Severity = "FAIL_SHUT" // a fault makes the agent refuse, or refuse to start
	AtRisk   Severity = "AT_RISK"   // it holds today, or files can't tell
)

var severities = []Severity{FailOpen, FailShut, AtRisk}

// Finding is one fault.
type Finding struct {
	ID       string   `json:"id"`
	Harness  string   `json:"harness"`
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Evidence string   `json:"evidence"`
	Fix      string   `json:"fix"`
	Severity Severity `json:"severity"`
	Versions []string `json:"versions,omitempty"`

	hook *hook // the one that it is about, if any
}

// Report is what an audit found. Its JSON is an interface that scripts depend on.
type Report struct {
	Project        string    `json:"project"`
	Configured     bool      `json:"configured"`
	Message        string    `json:"message,omitempty"`
	Findings       []Finding `json:"findings"`
	FailOpen       int       `json:"fail_open"`
	FailShut       int       `json:"fail_shut"`
	AtRisk         int       `json:"at_risk"`
	ConfigsScanned int       `json:"configs_scanned"`
	// Protections counts the guards, deny and ask rules and safety settings that were judged.
	Protections int `json:"protections"`
	// Unreadable says which files could not be read, and why. With any, the report is incomplete.
	Unreadable []string `json:"unreadable,omitempty"`
}

// Rule is one kind of fault. Its ID heads its section of docs/audit.md.
type Rule struct {
	ID      string
	Summary string
	check   func(*subject) []Finding
}

// Rules lists every rule. hook-unwrapped comes last, as it speaks only of guards that the others pass.
var Rules = []Rule{
	configIgnored, hookMissing, dependencyMissing, hookNeverRuns, hookCannotRefuse, hookReadsNothing,
	denyIgnored, permissionUnknown, ruleShadowed, delegationEscalate, pathTraversalConfig,
	askVsEffective, askAutoAllow, hookUnwrapped,
}

// Run audits every agent's configuration in one place. now tells whether a snooze has ended.
func Run(env hosts.Env, now time.Time) *Report {
	report := &Report{Project: env.Project, Findings: []Finding{}}
	for _, host := range registry.All {
		report.add(loadSubject(host, env, now))
	}
	report.add(&subject{config: &hosts.Config{}, policy: opencode.Policy(env)})
	slices.SortStableFunc(report.Findings, bySeverity)
	counts := map[Severity]int{}
	for _, finding := range report.Findings {
		counts[finding.Severity]++
	}
	report.FailOpen, report.FailShut, report.AtRisk = counts[FailOpen], counts[FailShut], counts[AtRisk]
	if report.Configured = report.ConfigsScanned+len(report.Unreadable)+len(report.Findings) > 0; !report.Configured {
		report.Message = fmt.Sprintf("Nothing is configured: no settings of Claude Code, Codex, Gemini CLI or OpenCode apply to %s.", env.Project)
	}
	return report
}

func bySeverity(a, b Finding) int {
	return cmp.Compare(slices.Index(severities, a.Severity), slices.Index(severities, b.Severity))
}

func (r *Report) add(s *subject) {
	for _, file := range slices.Concat(s.config.Files, s.policy.Files) {
		if file.Err != nil {
			r.Unreadable = append(r.Unreadable, file.Err.Error())
		} else {
			r.ConfigsScanned++
		}
	}
	r.Protections += s.policy.Rules + len(s.guards())
	rules := Rules
	if s.refusesToStart() {
		rules = []Rule{configIgnored} // nothing else of this agent can fail open
	}
	type sameFinding struct {
		id, file, evidence string
		line               int
	}
	seen := map[sameFinding]bool{}
	for _, rule := range rules {
		found := rule.check(s)
		slices.SortStableFunc(found, bySeverity)
		for _, finding := range found {
			finding.ID, finding.Harness, finding.Line = rule.ID, s.policy.Agent, max(finding.Line, 1)
			if finding.hook != nil && finding.Severity != AtRisk {
				finding.hook.faulty = true
			}
			if key := (sameFinding{rule.ID, finding.File, finding.Evidence, finding.Line}); !seen[key] ||
				finding.Versions != nil {
				seen[key] = true
				r.Findings = append(r.Findings, finding)
			}
		}
	}
}
