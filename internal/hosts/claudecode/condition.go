package claudecode

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"failshut/agents"
	"failshut/internal/hosts"
)

var (
	ruleShape   = regexp.MustCompile(`(?s)^([\w*-]+)(?:\((.*)\))?$`)
	joinedRules = regexp.MustCompile(`\)\s*(\|\|?|,|&&)\s*[A-Z]\w*\(`)
	editTools   = []string{"Edit", "Write", "MultiEdit", "NotebookEdit"}
)

// splitRule reads a permission rule, Tool or Tool(content).
func splitRule(rule string) (tool, content string, ok bool) {
	parts := ruleShape.FindStringSubmatch(rule)
	if parts == nil {
		return "", "", false
	}
	return parts[1], parts[2], true
}

// readIf reads a hook's `if`, which is one permission rule.
func readIf(hook *hosts.Hook) {
	if hook.If == "" {
		return
	}
	tool, content, ok := splitRule(hook.If)
	event, _ := agents.ClaudeCode.Event(hook.Event)
	never := func(why, fix string) {
		hook.Fault(hosts.BadIf, fmt.Sprintf("its `if`, %q, never matches: %s", hook.If, why), fix)
	}
	switch {
	case !event.HasTool:
		never(hook.Event+" has no tool call", "remove the `if`")
	case joinedRules.MatchString(hook.If):
		never("it takes one rule only", "give each rule a hook of its own")
	case !ok || tool == strings.ToLower(tool) && !strings.HasPrefix(tool, "mcp__") && tool != "*":
		never("it must begin with a tool's name", "write it as Bash(git push *)")
	}
	admitsCommand := sync.OnceValue(func() func(string) hosts.Answer { return commandTest(content) })
	hook.Admits = func(call hosts.Call) hosts.Answer {
		if tool == "Bash" && call.Tool == tool && content != "" {
			return admitsCommand()(gjson.GetBytes(call.Input, "command").Str)
		}
		return admits(tool, content, call)
	}
}

func admits(tool, content string, call hosts.Call) hosts.Answer {
	named, _ := path.Match(tool, call.Tool)
	named = named || strings.HasPrefix(call.Tool, tool+"__")
	switch {
	case !named && (slices.Contains(aliases[call.Tool], tool) || tool == "Edit" && slices.Contains(editTools, call.Tool)):
		return hosts.Maybe
	case !named:
		return hosts.No
	case content == "" || content == "*":
		return hosts.Yes
	}
	file := gjson.GetBytes(call.Input, "file_path").Str
	if content = strings.TrimPrefix(content, "**/"); file == "" || strings.Contains(content, "/") {
		return hosts.Maybe
	}
	if matched, _ := path.Match(content, path.Base(file)); matched {
		return hosts.Yes
	}
	return hosts.Maybe
}

// commandTest is sure only of a plain command line. Claude Code also looks inside compound ones,
// and past some prefixes.
func commandTest(pattern string) func(command string) hosts.Answer {
	if prefix, found := strings.CutSuffix(pattern, ":*"); found {
		pattern = prefix + " *"
	}
	glob := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
	if bare, found := strings.CutSuffix(glob, " .*"); found {
		glob = bare + "( .*)?"
	}
	whole, part := regexp.MustCompile("(?s)^"+glob+"$"), regexp.MustCompile(glob)
	return func(command string) hosts.Answer {
		switch {
		case whole.MatchString(strings.TrimSpace(command)):
			return hosts.Yes
		case part.MatchString(command) || strings.ContainsAny(command, "$`\\'\"\n"):
			return hosts.Maybe
		}
		return hosts.No
	}
}
