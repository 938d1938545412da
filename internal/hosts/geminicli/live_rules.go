package geminicli

import (
	"context"
	"slices"
	"strings"

	"failshut/agents"
	"failshut/internal/hosts"
)

// Denies implements hosts.Testable. It goes by the files: the real agent can't be asked, because
// the lock outranks the user's rules.
func (h Host) Denies(_ context.Context, env hosts.Env, config *hosts.Config, call hosts.Call) hosts.Answer {
	rules := readPolicyFiles(env, config, &hosts.Policy{Agent: h.Name()})
	for _, file := range config.Loaded() {
		rules = append(rules, readToolLists(file, config)...)
	}
	rules = slices.DeleteFunc(rules, func(rule *policyRule) bool {
		return rule.broken != nil || !hosts.Wildcard(rule.tool, call.Tool, 0)
	})
	slices.SortStableFunc(rules, func(a, b *policyRule) int { return b.priority - a.priority })

	text := call.Field("command")
	answer := firstDenies(rules, text)
	commands, plain := hosts.SimpleCommands(text)
	for _, words := range commands {
		answer = max(answer, firstDenies(rules, strings.Join(words, " ")))
	}
	mayDenyPart := func(rule *policyRule) bool {
		return rule.decision == agents.Refuse && strings.Contains(text, rule.prefix)
	}
	if !plain && slices.ContainsFunc(rules, mayDenyPart) {
		return max(answer, hosts.Maybe)
	}
	return answer
}

// firstDenies says whether the first rule that matches a command is one that denies.
func firstDenies(rules []*policyRule, command string) hosts.Answer {
	least, most := hosts.No, hosts.Yes
	for _, rule := range rules {
		certain := rule.pattern == "" && !rule.narrowed && len(rule.modes) == 0
		switch denies := rule.decision == agents.Refuse; {
		case rule.prefix != "" && !strings.HasPrefix(command+" ", rule.prefix+" "):
		case certain && denies:
			return most
		case certain:
			return least
		case denies:
			least = hosts.Maybe
		default:
			most = hosts.Maybe
		}
	}
	return least
}
