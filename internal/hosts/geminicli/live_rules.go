package geminicli

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"failshut/internal/document"
	"failshut/internal/hosts"
)

// Denies implements hosts.Testable. The real agent can't be asked, because the lock outranks the
// user's rules. It is sure only of a plain rule that no rule to allow the call competes with.
func (h Host) Denies(_ context.Context, env hosts.Env, config *hosts.Config, call hosts.Call) hosts.Answer {
	denied, allowed := hosts.No, hosts.No
	for _, file := range config.Loaded() {
		for _, excluded := range file.Root.Get("tools", "exclude").Texts() {
			if tool, prefix, _ := strings.Cut(strings.TrimSuffix(excluded, ")"), "("); tool == call.Tool {
				denied = max(denied, startsAnyCommand(call, prefix))
			}
		}
	}
	for _, policy := range slices.Concat(hosts.List(UserFolder(env), "policies"), hosts.List(SystemFolder(env), "policies")) {
		file := hosts.Open(h.Name(), policy, hosts.User, document.TOML)
		if file == nil || filepath.Ext(policy) != ".toml" {
			continue
		}
		for _, rule := range file.Root.Get("rule").Items() {
			if rule.Get("decision").Text() == "deny" {
				denied = max(denied, ruleSelects(rule, call))
			} else {
				allowed = max(allowed, ruleSelects(rule, call))
			}
		}
	}
	if allowed != hosts.No {
		return min(denied, hosts.Maybe)
	}
	return denied
}

func ruleSelects(rule *document.Node, call hosts.Call) hosts.Answer {
	list := func(key string) []string {
		if one := rule.Get(key).Text(); one != "" {
			return []string{one}
		}
		return rule.Get(key).Texts()
	}
	names := func(pattern string) bool {
		matched, _ := path.Match(pattern, call.Tool)
		return matched
	}
	if tools := list("toolName"); len(tools) > 0 && !slices.ContainsFunc(tools, names) {
		return hosts.No
	}
	answer := hosts.Yes
	if prefixes := list("commandPrefix"); len(prefixes) > 0 {
		answer = hosts.No
		for _, prefix := range prefixes {
			answer = max(answer, startsAnyCommand(call, prefix))
		}
	}
	for _, condition := range rule.Members() {
		if !slices.Contains([]string{"toolName", "commandPrefix", "decision", "priority", "denyMessage"}, condition.Key) {
			answer = min(answer, hosts.Maybe)
		}
	}
	if rule.Get("priority") == nil || rule.Get("toolName") == nil {
		answer = min(answer, hosts.Maybe) // Gemini may drop the rule
	}
	return answer
}

func startsAnyCommand(call hosts.Call, prefix string) hosts.Answer {
	text := call.Field("command")
	commands, plain := hosts.SimpleCommands(text)
	starts := func(words []string) bool { return strings.HasPrefix(strings.Join(words, " ")+" ", prefix+" ") }
	switch {
	case prefix == "" || starts([]string{text}) || slices.ContainsFunc(commands, starts):
		return hosts.Yes
	case !plain && strings.Contains(text, prefix):
		return hosts.Maybe
	}
	return hosts.No
}
