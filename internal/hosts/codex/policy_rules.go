package codex

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/syntax"

	"failshut/agents"
	"failshut/internal/hosts"
)

// prefixRule is one prefix_rule(…) call whose arguments are literals.
type prefixRule struct {
	pattern  [][]string // for each word of a command, the words that match
	decision agents.Decision
	file     *hosts.File
	line     int
}

var (
	ruleDecisions = map[string]agents.Decision{"allow": agents.Approve, "prompt": agents.Ask, "forbidden": agents.Refuse}
	ruleArguments = []string{"pattern", "decision", "match", "not_match", "justification"}
	restricts     = regexp.MustCompile(`["'](forbidden|prompt|deny|ask)["']`)
	formatString  = regexp.MustCompile(`\bf["']`) // Codex's Starlark has these, and the parser here doesn't
	backupName    = regexp.MustCompile(`(\.bak|\.orig|\.old|\.disabled|\.example|\.md|~)$`)
)

func (r prefixRule) String() string {
	words := make([]string, len(r.pattern))
	for i, choices := range r.pattern {
		words[i] = strings.Join(choices, "|")
	}
	return fmt.Sprintf("the rule for %q", words)
}

func (r prefixRule) matches(command []string) bool {
	return len(command) >= len(r.pattern) && slices.EqualFunc(r.pattern, command[:len(r.pattern)], slices.Contains[[]string])
}

// meant returns the first command that the rule means. Each word is compared whole and literally,
// so several words in one string, or a wildcard, match nothing.
func (r prefixRule) meant() (command []string, mistake string) {
	for i, choices := range r.pattern {
		word := choices[0]
		switch {
		case word == "*" || word == "**" || word == ".*":
			return command, "there are no wildcards, and a prefix needs none"
		case strings.Contains(word, " ") && (i == 0 || !strings.HasPrefix(r.pattern[i-1][0], "-")):
			mistake = "each word of the command needs a string of its own"
		}
		command = append(command, strings.Fields(strings.TrimSuffix(word, " *"))...)
	}
	return command, mistake
}

func (s *settings) checkRules(env hosts.Env, config *hosts.Config) {
	var rules []prefixRule
	var broken *hosts.Reason
	first := len(s.Files)
	for _, dir := range []struct {
		path  string
		scope hosts.Scope
	}{{env.System("/etc/codex"), hosts.Managed}, {UserFolder(env), hosts.User}, {filepath.Join(env.Project,
		folder), hosts.Project}} {
		if dir.scope == hosts.Project && agents.RealPath(dir.path) == agents.RealPath(UserFolder(env)) {
			continue
		}
		for _, path := range hosts.List(dir.path, "rules") {
			file := s.openRules(config.Agent, path, dir.scope)
			if file == nil {
				continue
			}
			s.Files = append(s.Files, file)
			found, fault := parseRules(file)
			if rules = append(rules, found...); fault != nil && file.Ignored == nil && broken == nil {
				broken = fault
			}
		}
	}
	if broken != nil {
		broken.Detail += ": the command line will not start, and other clients go on with no rules at all"
		broken.StopsAgent = !slices.ContainsFunc(s.Files[first:], func(f *hosts.File) bool { return restricts.Match(f.Data) })
		s.Add(*broken, false)
		return
	}
	for _, rule := range rules {
		s.checkRule(rule, rules)
	}
}

func (s *settings) openRules(agent, path string, scope hosts.Scope) *hosts.File {
	file := hosts.OpenText(agent, path, scope)
	switch {
	case file == nil:
	case filepath.Ext(path) != ".rules":
		if !restricts.Match(file.Data) || backupName.MatchString(path) {
			return nil
		}
		file.Ignore(hosts.NeverRead, 0, "Codex reads only files that end in .rules", "rename it")
	case scope == hosts.Project && s.trust.value != "trusted":
		file.Ignore(hosts.UntrustedFolder, 0, "Codex has not been told to trust this project", "start Codex there and trust it")
	}
	return file
}

func (s *settings) checkRule(rule prefixRule, all []prefixRule) {
	command, mistake := rule.meant()
	if rule.decision > agents.Approve {
		s.Rules++
	}
	// The strictest rule that matches wins, so an allow never shadows.
	covered := func(least agents.Decision) bool {
		return slices.ContainsFunc(all, func(r prefixRule) bool {
			return r.file.Ignored == nil && r.decision >= least && r.matches(command)
		})
	}
	switch {
	case rule.decision == agents.Approve:
		if s.sandbox.node != nil && sandboxDial.level(s.sandbox.value) == sandboxDial.level(readOnly) &&
			rule.file.Ignored == nil && mistake == "" && !covered(agents.Ask) {
			s.Add(s.sandbox.file.Reason(hosts.Loosened, s.sandbox.node.Line,
				fmt.Sprintf("the sandbox is read-only, but what an allow rule in %s matches runs outside it, unasked",
					rule.file.Path),
				`remove those rules, or give them decision = "prompt"`), false)
		}
	case rule.file.Ignored == nil && mistake == "" || covered(rule.decision):
	case rule.file.Ignored != nil:
		s.Add(*rule.file.Ignored, covered(agents.Ask))
	default:
		s.Add(rule.file.Reason(hosts.DeadPattern, rule.line, fmt.Sprintf("%s never matches: %s", rule, mistake),
			fmt.Sprintf(`write it as pattern = ["%s"]`, strings.Join(command, `", "`))), covered(agents.Ask))
	}
}

// parseRules reads a Starlark file without running it. A rule that is computed is passed over.
func parseRules(file *hosts.File) (rules []prefixRule, fault *hosts.Reason) {
	tree, err := (&syntax.FileOptions{}).Parse(file.Path, append([]byte{}, file.Data...), 0)
	if wrong, ok := errors.AsType[syntax.Error](err); ok && !formatString.Match(file.Data) {
		return nil, new(file.Reason(hosts.Unparsable, int(wrong.Pos.Line), "it does not parse ("+wrong.Msg+")",
			"mend the syntax"))
	}
	if err != nil {
		return nil, nil
	}
	syntax.Walk(tree, func(node syntax.Node) bool {
		call, _ := node.(*syntax.CallExpr)
		if call == nil || fault != nil {
			return true
		}
		if name, _ := call.Fn.(*syntax.Ident); name != nil && name.Name == "prefix_rule" {
			rule := prefixRule{decision: agents.Approve, file: file, line: int(name.NamePos.Line)}
			if problem := rule.readArguments(call.Args); problem != "" {
				fault = new(file.Reason(hosts.InvalidValue, rule.line, problem, "correct the rule"))
			} else if len(rule.pattern) > 0 && rule.decision != agents.Silent {
				rules = append(rules, rule)
			}
		}
		return true
	})
	return rules, fault
}

func (r *prefixRule) readArguments(arguments []syntax.Expr) (problem string) {
	named := map[string]syntax.Expr{}
	for i, argument := range arguments {
		if pair, ok := argument.(*syntax.BinaryExpr); ok && pair.Op == syntax.EQ {
			name, _ := pair.X.(*syntax.Ident) // the parser allows nothing else here
			if !slices.Contains(ruleArguments, name.Name) {
				return "prefix_rule takes no argument " + name.Name
			}
			named[name.Name] = pair.Y
		} else if i < len(ruleArguments) {
			named[ruleArguments[i]] = argument
		}
	}
	if decision, given := named["decision"]; given {
		word := literals(decision)
		if r.decision = ruleDecisions[strings.Join(word, "")]; word != nil && r.decision == agents.Silent {
			return `a decision must be "allow", "prompt" or "forbidden"`
		}
	}
	if _, isText := named["pattern"].(*syntax.Literal); isText {
		return "a pattern must be a list of words"
	}
	for _, word := range listItems(named["pattern"]) {
		if r.pattern = append(r.pattern, literals(word)); literals(word) == nil {
			r.pattern = nil
			return ""
		}
	}
	for key, wanted := range map[string]bool{"match": true, "not_match": false} {
		for _, example := range listItems(named[key]) {
			text := strings.Join(literals(example), " ")
			if r.pattern != nil && text != "" && !strings.ContainsAny(text, `'"\/`) &&
				r.matches(strings.Fields(text)) != wanted {
				return "a rule disagrees with one of its own examples"
			}
		}
	}
	return ""
}

func listItems(expr syntax.Expr) []syntax.Expr {
	if list, ok := expr.(*syntax.ListExpr); ok {
		return list.List
	}
	return nil
}

// literals returns a string, or the strings of a list. It returns nil for anything computed.
func literals(expr syntax.Expr) []string {
	if literal, ok := expr.(*syntax.Literal); ok {
		return []string{fmt.Sprint(literal.Value)}
	}
	var words []string
	for _, item := range listItems(expr) {
		word := literals(item)
		if word == nil {
			return nil
		}
		words = append(words, word...)
	}
	return words
}
