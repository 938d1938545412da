package audit

import (
	"regexp"
	"slices"

	"failshut/internal/hosts"
)

var configIgnored = Rule{
	ID:      "config-ignored",
	Summary: "The agent drops, or never reads, the file or key that holds a guard or rule.",
	check:   checkConfigIgnored,
}

// mentionsPolicy is all that can be asked of a file that is past parsing.
var mentionsPolicy = regexp.MustCompile(`(?i)"(deny|ask|PreToolUse|BeforeTool)"`)

func checkConfigIgnored(s *subject) []Finding {
	found := s.gaps(hosts.Unparsable, hosts.InvalidValue, hosts.NeverRead, hosts.Misplaced, hosts.UntrustedFolder, hosts.ManagedOnly)
	for _, file := range s.config.Files {
		if file.Ignored == nil || file.Ignored.Cause == hosts.PluginDisabled {
			continue
		}
		if severity, matters := s.lossOf(file); matters {
			found = append(found, because(file.Ignored, severity))
		}
	}
	if s.refusesToStart() {
		return slices.DeleteFunc(found, func(f Finding) bool { return f.Severity != FailShut })
	}
	return append(found, s.lostAsThingsStand()...)
}

// lossOf says how much it matters that the agent ignores a file. Its rules are among the gaps.
func (s *subject) lossOf(file *hosts.File) (severity Severity, matters bool) {
	if file.Root == nil && mentionsPolicy.Match(file.Data) {
		return FailOpen, true
	}
	for _, h := range s.guards() {
		if h.Hook.File == file && h.limit(FailOpen) == FailOpen && !h.hasStandIn() {
			return FailOpen, true
		}
	}
	isBroken := file.Ignored.Cause == hosts.Unparsable || file.Ignored.Cause == hosts.InvalidValue
	return AtRisk, isBroken || len(file.Hooks) > 0
}

// lostAsThingsStand finds what holds only if the agent is started at the project's root, and the
// user says yes when it asks for trust. No file shows either.
func (s *subject) lostAsThingsStand() []Finding {
	if s.asIs == s.config || s.asIs == nil || len(s.guards())+s.policy.Rules == 0 {
		return nil
	}
	reasons := []*hosts.Reason{}
	for _, file := range s.asIs.Files {
		reasons = append(reasons, file.Ignored)
	}
	for _, hook := range s.asIs.Hooks() {
		reasons = append(reasons, hook.Off)
	}
	var found []Finding
	for _, reason := range reasons {
		if reason != nil && (reason.Cause == hosts.Subfolder || reason.Cause == hosts.UntrustedFolder) {
			found = append(found, because(reason, AtRisk))
		}
	}
	return found
}
