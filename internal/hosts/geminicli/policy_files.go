package geminicli

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"failshut/agents"
	"failshut/internal/document"
	"failshut/internal/hosts"
)

var (
	policyDecisions = map[string]agents.Decision{"allow": agents.Approve, "ask_user": agents.Ask, "deny": agents.Refuse}
	approvalModes   = []string{"default", "autoEdit", "yolo", "plan"}
	mentionsDenial  = regexp.MustCompile(`deny|ask_user`)
)

func readPolicyFiles(env hosts.Env, config *hosts.Config, policy *hosts.Policy) []*policyRule {
	var rules []*policyRule
	// read takes a folder or one file. unread says why Gemini passes it over, if it does.
	read := func(place string, scope hosts.Scope, tier int, unread, fix string) {
		for _, path := range append(hosts.List(place), place) {
			if filepath.Ext(path) != ".toml" || slices.ContainsFunc(policy.Files, func(f *hosts.File) bool {
				return f.Path == path
			}) {
				continue
			}
			file := hosts.Open(policy.Agent, path, scope, document.TOML)
			if file == nil {
				continue
			}
			if file.RejectBOM(); unread != "" {
				file.Ignore(hosts.NeverRead, 0, unread, fix)
			}
			if file.Root == nil && file.Ignored != nil {
				policy.Add(*file.Ignored, !mentionsDenial.Match(file.Data))
			}
			policy.Files, rules = append(policy.Files, file), append(rules, readPolicyFile(file, tier)...)
		}
	}
	system, user := filepath.Join(SystemFolder(env), "policies"), filepath.Join(UserFolder(env), "policies")
	var insecure string
	if info, err := os.Stat(system); err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o022 != 0 {
		insecure = "Gemini CLI skips the folder because others can write to it"
	}
	read(system, hosts.Managed, adminTier, insecure, "run `chmod go-w` on it")
	var replaced string
	for _, file := range config.Loaded() {
		for _, path := range file.Root.Get("policyPaths").Texts() {
			if rest, found := strings.CutPrefix(path, "~"); found {
				path = env.Home + rest
			} else if !filepath.IsAbs(path) {
				path = filepath.Join(env.Project, path)
			}
			read(filepath.Clean(path), hosts.User, userTier, "", "")
			replaced = "policyPaths in " + file.Path + " replaces this folder"
		}
	}
	read(user, hosts.User, userTier, replaced, "add the folder to policyPaths")
	read(filepath.Join(env.Project, folder, "policies"), hosts.Project, userTier,
		"Gemini CLI does not read a project's policies", "move the file to "+user+", or name it in policyPaths")
	return rules
}

func readPolicyFile(file *hosts.File, tier int) []*policyRule {
	var rules []*policyRule
	for _, list := range file.Root.Members() {
		if hosts.Resembles(list.Key, []string{"rule"}) == "" {
			continue
		}
		tables := list.Items()
		if list.Kind() == document.Object {
			tables = []*document.Node{list}
		}
		for _, table := range tables {
			if problem := invalidIn(table); list.Key == "rule" && (problem != "" || table == list) {
				file.Ignore(hosts.InvalidValue, table.Line,
					cmp.Or(problem, "a rule begins with [[rule]]")+", so Gemini CLI drops the whole file", "correct that rule")
			}
			for _, rule := range readPolicyRule(file, table, tier) {
				if list.Key != "rule" {
					rule.broken = new(file.Reason(hosts.Misplaced, table.Line, fmt.Sprintf("[[%s]] is not read", list.Key),
						"spell it [[rule]]"))
				}
				rules = append(rules, rule)
			}
		}
	}
	for _, rule := range rules {
		rule.broken = cmp.Or(file.Ignored, rule.broken)
	}
	return rules
}

func invalidIn(table *document.Node) string {
	priority := table.Get("priority")
	switch number := priority.Number(); {
	case oneOrMany(table.Get("toolName")) == nil:
		return "a rule needs a toolName"
	case policyDecisions[table.Get("decision").Text()] == agents.Silent:
		return `a rule's decision must be "allow", "deny" or "ask_user"`
	case priority.Kind() != document.Number || number != math.Trunc(number) || number < 0 || number > 999:
		return "a rule needs a priority from 0 to 999"
	case slices.ContainsFunc(table.Get("modes").Texts(), func(mode string) bool {
		return !slices.Contains(approvalModes, mode)
	}):
		return fmt.Sprintf("a rule's modes must be among %q", approvalModes)
	}
	return ""
}

func oneOrMany(node *document.Node) []string {
	if node.Kind() == document.String {
		return []string{node.Text()}
	}
	return node.Texts()
}

func readPolicyRule(file *hosts.File, table *document.Node, tier int) []*policyRule {
	word, command := table.Get("decision").Text(), table.Get("commandRegex").Text()
	base := policyRule{
		decision: cmp.Or(policyDecisions[strings.ToLower(word)],
			agents.Refuse), priority: tier + int(table.Get("priority").Number()),
		pattern: cmp.Or(command, table.Get("argsPattern").Text()), modes: table.Get("modes").Texts(), file: file, line: table.Line,
		narrowed: cmp.Or(table.Get("mcpName"), table.Get("subagent"), table.Get("toolAnnotations"),
			table.Get("interactive")) != nil,
	}
	tools, prefixes := oneOrMany(table.Get("toolName")), oneOrMany(table.Get("commandPrefix"))
	if len(tools) == 0 {
		tools = []string{"*"}
	}
	if len(prefixes) == 0 {
		prefixes = []string{""}
	}
	var rules []*policyRule
	for _, tool := range tools {
		for _, prefix := range prefixes {
			rule := base
			rule.tool, rule.prefix = tool, strings.TrimRight(prefix, " :*")
			rule.label = strings.TrimSuffix(fmt.Sprintf("the %s rule for %s %q", word, tool, cmp.Or(prefix, rule.pattern)),
				` ""`)
			rule.checkTool()
			if prefix != "" && rule.prefix != prefix {
				rule.fault(hosts.DeadPattern, "never matches: a prefix is whole words, taken literally",
					fmt.Sprintf("write it as %q", rule.prefix))
			} else if prefix == "" {
				rule.checkPattern(command != "")
			}
			rules = append(rules, &rule)
		}
	}
	return rules
}

// anchored finds a ^ or $ that is meant for an argument, where the text is the JSON of them all.
var anchored = regexp.MustCompile(`^\^[\w(/]|^\^\\\.|[\w/)]\$$`)

func (r *policyRule) checkPattern(isCommand bool) {
	if _, err := regexp.Compile(r.pattern); err != nil {
		r.fault(hosts.DeadPattern, "is skipped: its pattern is not valid RE2", "leave out look-around and back-references")
	}
	hasAlternatives := strings.Contains(r.pattern, "|") && !strings.Contains(r.pattern, "(")
	if !hasAlternatives && (anchored.MatchString(r.pattern) || isCommand && strings.HasPrefix(r.pattern, "^")) {
		r.fault(hosts.DeadPattern, "never matches: it is compared with the JSON of all the arguments, so ^ and $ find no value's ends",
			`leave out ^, and write " in place of $`)
	}
}
