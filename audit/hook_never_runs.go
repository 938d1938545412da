package audit

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"failshut/internal/document"
	"failshut/internal/hosts"
)

var hookNeverRuns = Rule{
	ID:      "hook-never-runs",
	Summary: "A guard's event, matcher or `if` can't match, or it is disabled or not trusted.",
	check: func(s *subject) []Finding {
		found := s.gaps(hosts.PluginIdle)
		for _, h := range s.hooks {
			found = append(found, checkSwitchedOff(h)...)
		}
		return slices.Concat(found, s.eachRunning(checkMatcher), s.eachRunning(checkCondition))
	},
}

func checkSwitchedOff(h *hook) []Finding {
	off := h.Hook.Off
	if off == nil || h.Hook.File.Ignored != nil || off.Cause == hosts.Duplicate || h.hasStandIn() {
		return nil
	}
	switch off.Cause {
	case hosts.SwitchedOff, hosts.ManagedOnly:
		if !h.isGuard {
			return nil
		}
		// One switch is one finding, however many guards it takes.
		finding := because(off, h.limit(FailOpen))
		finding.File = cmp.Or(finding.File, h.Hook.File.Path)
		finding.Evidence += ", so guards are not started"
		return []Finding{finding}
	case hosts.Disabled:
		if !h.isGuard {
			return nil
		}
	case hosts.UnknownEvent:
		if h.Hook.Node.Kind() == document.String {
			return nil // a note, such as "_comment"
		}
	default:
	}
	return []Finding{h.finding(FailOpen, "it is never started: "+off.Detail, off.Fix)}
}

var (
	matcherWord = regexp.MustCompile(`(\.[*+]|\\|\[)?\w[\w-]*`)
	// A matcher that leaves tools out names them on purpose.
	excludes = regexp.MustCompile(`\(\?<?!|\[\^`)
	notAName = regexp.MustCompile(`(?i) |^(all|any)$`)
	// plainText turns a simple regular expression into a name that it would match.
	plainText = strings.NewReplacer(".*", "x", ".+", "x", "^", "", "$", "", "*", "")
)

func checkMatcher(h *hook) []Finding {
	matcher, tools := h.Hook.Matcher, h.subject.tools
	switch {
	case !h.Event.HasTool:
		return checkTrigger(h)
	case matcher.MatchesAll() || excludes.MatchString(matcher.Text):
		return nil
	}
	dead := func(severity Severity, why, fix string) []Finding {
		return []Finding{h.finding(severity, fmt.Sprintf("its matcher %q %s", matcher.Text, why), fix)}
	}
	builtIn, _, namesMCP := strings.Cut(matcher.Text, "mcp_")
	matched := h.matchedTools()
	for _, word := range matcherWord.FindAllStringSubmatch(builtIn, -1) {
		meant := tools.Meant(word[0])
		if word[1] != "" || meant == "" || slices.Contains(matched, meant) {
			continue
		}
		// Beside a name that works, another agent's name may be there for that agent.
		severity := FailOpen
		if (len(matched) > 0 || namesMCP) && hosts.Resembles(word[0], []string{meant}) == "" {
			severity = AtRisk
		}
		return dead(severity, "never selects "+meant,
			fmt.Sprintf("name the tool exactly %s, with | between names and no arguments", meant))
	}
	switch {
	case namesMCP:
		if name, missed := missedMCPTool(h); missed {
			return dead(FailOpen, "never selects a tool such as "+name,
				"write it as "+strings.TrimSuffix(name, "x")+mcpWildcard(name))
		}
	case len(matched) > 0:
		return checkPartialCover(h, matched)
	case matcher.Names != nil || !h.Hook.Matches(strings.Join([]string{"mcp", "x", plainText.Replace(matcher.Text)},
		tools.MCPSeparator)):
		severity := AtRisk // the agent may have gained a tool
		if isAnotherAgentsTool(matcher.Text) || notAName.MatchString(matcher.Text) {
			severity = FailOpen
		}
		return dead(severity, "selects no tool that "+h.Agent.Title+" is known to have",
			"name a tool as the payload's tool_name does")
	}
	return nil
}

func mcpWildcard(sample string) string {
	if strings.HasSuffix(sample, "x") {
		return ".*"
	}
	return ""
}

// missedMCPTool returns a tool that the matcher plainly means, as this agent names it, if the
// matcher misses it.
func missedMCPTool(h *hook) (name string, missed bool) {
	separator := h.subject.tools.MCPSeparator
	if strings.ContainsAny(h.Hook.Matcher.Text, `([\{?`) {
		return "", false
	}
	for choice := range strings.SplitSeq(strings.ReplaceAll(h.Hook.Matcher.Text, ",", "|"), "|") {
		if name = plainText.Replace(strings.TrimSpace(choice)); !hosts.IsMCP(name) {
			continue
		}
		parts := strings.SplitN(name, "__", 3)
		if len(parts) == 1 {
			parts = strings.SplitN(name, "_", 3)
		}
		parts = append(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "x", "x")[:3]
		if name = strings.Join(parts, separator); !h.Hook.Matches(name) {
			return name, true
		}
	}
	return "", false
}

// checkPartialCover finds a guard on one of two tools that do the same harm.
func checkPartialCover(h *hook, matched []string) []Finding {
	edits, writes := h.subject.tools.Jobs[hosts.EditsFiles], h.subject.tools.Jobs[hosts.WritesFiles]
	coversWrites := func(other *hook) bool { return other.isGuard && other.role == h.role && other.Hook.Matches(writes) }
	if !h.isGuard || !slices.Contains(matched, edits) || slices.ContainsFunc(h.subject.hooks, coversWrites) {
		return nil
	}
	// One that judges by the path alone protects files. One that reads the change may be about edits only.
	severity := AtRisk
	if h.reads("tool_input.file_path") && !h.reads("tool_input.old_string") && !h.reads("tool_input.new_string") {
		severity = FailOpen
	}
	evidence := fmt.Sprintf("its matcher selects %s and not %s, which can replace a whole file", edits, writes)
	return []Finding{h.finding(severity, evidence, "add |"+writes)}
}

func checkCondition(h *hook) []Finding {
	judge, ok := h.subject.host.(hosts.ConditionJudge)
	if !ok || h.Hook.If == "" {
		return nil
	}
	mistake, fix := judge.JudgeCondition(h.Env, h.Hook)
	if mistake == "" {
		return nil
	}
	return []Finding{h.finding(FailOpen, fmt.Sprintf("its `if`, %s, %s", h.Hook.If, mistake), fix)}
}

// checkTrigger finds a pattern where the agent compares plain text.
func checkTrigger(h *hook) []Finding {
	if names := h.Hook.Matcher.Names; len(names) == 1 && strings.ContainsAny(names[0], "|^$*") {
		return []Finding{h.finding(FailOpen, fmt.Sprintf("on this event the matcher %q is compared as plain text", names[0]),
			"give each value a group of its own")}
	}
	return nil
}
