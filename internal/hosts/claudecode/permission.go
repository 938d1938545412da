package claudecode

import (
	"fmt"
	"slices"
	"strings"

	"failshut/agents"
	"failshut/internal/document"
	"failshut/internal/hosts"
)

// permission is one deny or ask rule. An allow rule never beats either, so those are not read.
type permission struct {
	text          string
	tool, content string // as Claude Code splits the text; tool is "" if it can't
	effect        agents.Decision
	file          *hosts.File
	line          int
	lost          *hosts.Reason // why it is not loaded
	paths         pathPattern   // the content, read as a path
}

func (p *permission) String() string {
	if p.effect == agents.Ask {
		return "the ask rule " + p.text
	}
	return "the deny rule " + p.text
}

// Policy implements hosts.PolicyReader.
func (h Host) Policy(env hosts.Env, config *hosts.Config) *hosts.Policy {
	policy := &hosts.Policy{Agent: h.Name()}
	rules := permissions{env: env}
	for _, file := range config.Files {
		if file.Scope == hosts.Plugin {
			continue
		}
		rules.read(file)
		if restrictsOtherwise(file.Root) {
			policy.Rules++
			if file.Ignored != nil {
				policy.Add(*file.Ignored, false)
			}
		}
	}
	if only, from := config.Setting("allowManagedPermissionRulesOnly"); only.IsTrue() && from.Scope == hosts.Managed {
		rules.keepManagedOnly(from.Reason(hosts.ManagedOnly, only.Line,
			"allowManagedPermissionRulesOnly is true, so all other deny and ask rules are ignored", "move them to the managed settings"))
	}
	policy.Rules += len(rules.all)
	for _, rule := range rules.all {
		if gap, found := rules.judge(rule); found {
			policy.Gaps = append(policy.Gaps, gap)
		}
	}
	return policy
}

// JudgeCondition implements hosts.ConditionJudge.
func (Host) JudgeCondition(env hosts.Env, hook *hosts.Hook) (mistake, fix string) {
	rule := &permission{text: hook.If, file: hook.File}
	rule.tool, rule.content, _ = splitRule(hook.If)
	meant := (&permissions{env: env}).intentOf(rule)
	// Paths are left out: in an `if`, each tool has its own.
	if !meant.doubtful && (isShell(rule.tool) || meant.cause == hosts.UnknownTool) {
		mistake, fix = meant.mistake, meant.advice
	}
	if toolbox().Has(rule.tool) && !hook.Matches(rule.tool) {
		return "names no tool that its matcher selects", "name the same tool in both"
	}
	return mistake, fix
}

func restrictsOtherwise(root *document.Node) bool {
	return root.Get("sandbox", "enabled").IsTrue() || root.Get("permissions", "disableBypassPermissionsMode") != nil
}

type permissions struct {
	env hosts.Env
	all []*permission
}

func (ps *permissions) read(file *hosts.File) {
	const home = "permissions"
	misplaced := func(node *document.Node, detail, fix string) *hosts.Reason {
		return new(file.Reason(hosts.Misplaced, node.Line, detail+", so its rules are ignored", fix))
	}
	for _, top := range file.Root.Members() {
		switch {
		case top == file.Root.Get(home):
			ps.readLists(file, top, nil)
		case top.Key == home:
			ps.readLists(file, top, misplaced(top, `"permissions" is given again further down`, "merge the two"))
		case hosts.Resembles(top.Key, []string{home}) != "":
			ps.readLists(file, top, misplaced(top, fmt.Sprintf("there is no key %q", top.Key), "spell it "+home))
		case listEffect(top.Key) != agents.Silent:
			ps.readList(file, top, misplaced(top, fmt.Sprintf("%q is not read at the top level", top.Key),
				`list them under "deny" or "ask" in "permissions"`))
		}
	}
}

func listEffect(key string) agents.Decision {
	switch hosts.Resembles(key, []string{"deny", "ask", "denied", "block", "denylist", "disallow", "disallowedTools", "deniedTools"}) {
	case "":
		return agents.Silent
	case "ask":
		return agents.Ask
	}
	return agents.Refuse
}

func (ps *permissions) readLists(file *hosts.File, holder *document.Node, lost *hosts.Reason) {
	for _, list := range holder.Members() {
		switch {
		case listEffect(list.Key) == agents.Silent:
		case lost != nil:
			ps.readList(file, list, lost)
		case list.Key != "deny" && list.Key != "ask":
			ps.readList(file, list, new(file.Reason(hosts.Misplaced, list.Line,
				fmt.Sprintf("permissions has no list %q, so its rules are ignored", list.Key), `call it "deny" or "ask"`)))
		case list != holder.Get(list.Key):
			ps.readList(file, list, new(file.Reason(hosts.Misplaced, list.Line,
				fmt.Sprintf("%q is given again further down, and only the last counts", list.Key), "merge the two")))
		default:
			ps.readList(file, list, nil)
		}
	}
}

func (ps *permissions) readList(file *hosts.File, list *document.Node, lost *hosts.Reason) {
	items := list.Items()
	if list.Kind() == document.String {
		items = []*document.Node{list}
		lost = new(file.Reason(hosts.InvalidValue, list.Line, fmt.Sprintf("%q must be a list", list.Key), "put it in brackets"))
	}
	if file.Ignored != nil {
		lost = file.Ignored
	}
	for _, item := range items {
		if item.Text() == "" {
			continue
		}
		rule := &permission{text: item.Text(), effect: listEffect(list.Key), file: file, line: item.Line, lost: lost}
		if tool, content, ok := splitRule(rule.text); ok && !strings.HasSuffix(rule.text, "()") {
			rule.tool, rule.content = tool, content
			rule.paths = newPathPattern(ps.absolutePattern(content, file))
		}
		ps.all = append(ps.all, rule)
	}
}

func (ps *permissions) keepManagedOnly(reason hosts.Reason) {
	for _, rule := range ps.all {
		if rule.lost == nil && rule.file.Scope != hosts.Managed {
			rule.lost = &reason
		}
	}
}

// judge tries the calls that a rule means to stop on all the rules that are loaded.
func (ps *permissions) judge(rule *permission) (hosts.Gap, bool) {
	meant := ps.intentOf(rule)
	if rule.lost == nil && meant.mistake == "" {
		return hosts.Gap{}, false
	}
	loosest := agents.Refuse
	for _, sample := range meant.samples {
		loosest = min(loosest, ps.decide(sample))
	}
	if loosest >= rule.effect {
		return hosts.Gap{}, false
	}
	gap := hosts.Gap{Doubtful: loosest == agents.Ask}
	if rule.lost != nil {
		gap.Reason = *rule.lost
		return gap, true
	}
	gap.Reason = rule.file.Reason(meant.cause, rule.line, fmt.Sprintf("%s %s", rule, meant.mistake), meant.advice)
	gap.Doubtful = gap.Doubtful || meant.doubtful
	return gap, true
}

// decide returns the strictest effect that any loaded rule has on any form of a sample.
func (ps *permissions) decide(forms sample) agents.Decision {
	strictest := agents.Silent
	for _, rule := range ps.all {
		if rule.lost == nil && rule.effect > strictest && slices.ContainsFunc(forms, rule.matches) {
			strictest = rule.effect
		}
	}
	return strictest
}
