package audit

import (
	"fmt"
	"regexp"
	"slices"

	"failshut/internal/document"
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
	found := s.gaps(hosts.Unparsable, hosts.InvalidValue, hosts.NeverRead, hosts.Misplaced, hosts.UntrustedFolder,
		hosts.ManagedOnly)
	for _, file := range s.config.Files {
		if file.Ignored == nil {
			found = append(found, unreadHooks(file)...)
		} else if severity, matters := s.lossOf(file); matters && file.Ignored.Cause != hosts.PluginDisabled {
			found = append(found, because(file.Ignored, severity))
		}
	}
	if s.refusesToStart() {
		return slices.DeleteFunc(found, func(f Finding) bool { return f.Severity != FailShut })
	}
	return slices.Concat(found, s.lostAsThingsStand(), s.lostAbove())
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

// unreadHooks finds guards under a misspelt "hooks", or in a list where an object of events belongs.
func unreadHooks(file *hosts.File) []Finding {
	var found []Finding
	for _, member := range file.Root.Members() {
		isRead := member.Key == "hooks" && member.Kind() == document.Object
		if !isRead && hosts.Resembles(member.Key, []string{"hooks"}) != "" &&
			mentionsPolicy.Match(file.Data[member.Start:member.End]) {
			found = append(found, because(new(file.Reason(hosts.Misplaced, member.Line,
				fmt.Sprintf("the hooks under %q are not read",
					member.Key), `put them in an object "hooks", keyed by event`)), FailOpen))
		}
	}
	return found
}

// lostAbove finds a repository's settings that the agent skips, because the project is a folder
// inside it. One with settings of its own may be meant to stand apart.
func (s *subject) lostAbove() []Finding {
	if s.host == nil {
		return nil
	}
	whole := s.env
	if whole.Project, _ = hosts.Checkout(s.env.Project); slices.Contains([]string{"", s.env.Project, s.env.Home}, whole.Project) {
		return nil
	}
	whole.Dir = s.env.Start()
	severity := FailOpen
	if slices.ContainsFunc(s.config.Files, func(f *hosts.File) bool { return f.Scope == hosts.Project }) {
		severity = AtRisk
	}
	var found []Finding
	for _, file := range s.host.Load(whole).Files {
		if file.Ignored != nil && file.Ignored.Cause == hosts.Subfolder && mentionsPolicy.Match(file.Data) {
			found = append(found, because(file.Ignored, severity))
		}
	}
	return found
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
