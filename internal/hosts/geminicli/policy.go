package geminicli

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"failshut/agents"
	"failshut/internal/document"
	"failshut/internal/hosts"
)

const shellTool = "run_shell_command"

var toolbox = sync.OnceValue(func() hosts.Toolbox {
	return hosts.NewToolbox(`
		glob pattern dir_path case_sensitive respect_git_ignore respect_gemini_ignore
		google_web_search query
		grep_search pattern dir_path include_pattern exclude_pattern names_only
		list_directory dir_path ignore file_filtering_options
		read_file file_path start_line end_line
		replace file_path instruction old_string new_string allow_multiple
		run_shell_command command description dir_path is_background delay_ms
		web_fetch prompt url
		write_file file_path content`,
		`activate_skill ask_user complete_task enter_plan_mode exit_plan_mode get_internal_docs invoke_agent
		list_background_processes list_mcp_resources read_background_output read_many_files read_mcp_resource
		update_topic write_todos`,
		"_", map[hosts.Job]string{
			hosts.RunsCommands: shellTool, hosts.ReadsFiles: "read_file", hosts.WritesFiles: "write_file",
			hosts.EditsFiles: "replace", hosts.FetchesPages: "web_fetch", hosts.Delegates: "invoke_agent",
		})
})

// Tools implements hosts.ToolLister.
func (Host) Tools() hosts.Toolbox { return toolbox() }

// AssumeTrust implements hosts.TrustAsker.
func (Host) AssumeTrust(env hosts.Env) hosts.Env {
	env.Vars = append(slices.Clip(env.Vars), "GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_RESTRICTED_MODE=")
	return env
}

// Priorities, in thousandths: a tier, and then a policy rule's own number from 0 to 999.
const (
	userTier         = 4000
	adminTier        = 5000
	corePriority     = userTier + 250
	allowedPriority  = userTier + 300
	confirmPriority  = userTier + 350
	excludedPriority = adminTier + 1000 // the tool is not offered at all
)

// policyRule is one tool and one condition of a [[rule]], or one entry of a list in the settings.
type policyRule struct {
	label     string
	tool      string
	prefix    string // a command's first words
	pattern   string // a regular expression that the arguments must match
	narrowed  bool   // it has a further condition: a server, a subagent, annotations, interactivity
	modes     []string
	decision  agents.Decision
	priority  int
	file      *hosts.File
	line      int
	broken    *hosts.Reason // why it is not loaded, or can match nothing
	meantTool string
}

// Policy implements hosts.PolicyReader.
func (h Host) Policy(env hosts.Env, config *hosts.Config) *hosts.Policy {
	policy := &hosts.Policy{Agent: h.Name()}
	rules := readPolicyFiles(env, config, policy)
	for _, file := range config.Files {
		if file.Scope != hosts.Plugin {
			rules = append(rules, readToolLists(file, config)...)
		}
	}
	// The first rule that matches decides, and a tie goes to the one that was read first.
	slices.SortStableFunc(rules, func(a, b *policyRule) int { return b.priority - a.priority })
	for _, rule := range rules {
		if rule.decision <= agents.Approve {
			continue
		}
		policy.Rules++
		i := slices.IndexFunc(rules, func(other *policyRule) bool { return other.broken == nil && other.covers(rule) })
		switch {
		case i >= 0 && rules[i].decision >= rule.decision:
		case rule.broken != nil:
			policy.Add(*rule.broken, i >= 0 && rules[i].decision == agents.Ask)
		case i >= 0:
			policy.Add(rule.file.Reason(hosts.Shadowed, rule.line,
				fmt.Sprintf("%s is overridden by %s at %s", rule.label, rules[i].label, rules[i].file.Place(rules[i].line)),
				fmt.Sprintf("narrow that one, or use a policy rule with a priority above %d", rules[i].priority%1000)),
				rules[i].decision == agents.Ask)
		}
	}
	return policy
}

// covers reports whether r matches every call that other means to.
func (r *policyRule) covers(other *policyRule) bool {
	if r == other {
		return true
	}
	inEveryMode := len(r.modes) == 0 || len(other.modes) > 0 &&
		!slices.ContainsFunc(other.modes, func(mode string) bool { return !slices.Contains(r.modes, mode) })
	switch {
	case r.narrowed || !inEveryMode || r.tool != "*" && r.tool != other.meantTool:
		return false
	case r.prefix != "":
		return strings.HasPrefix(other.prefix+" ", r.prefix+" ")
	}
	return r.pattern == "" || r.pattern == other.pattern || r.pattern == "." || r.pattern == ".*"
}

func (r *policyRule) fault(cause hosts.Cause, why, fix string) {
	r.broken = cmp.Or(r.broken, new(r.file.Reason(cause, r.line, r.label+" "+why, fix)))
}

// checkTool notes a name that stands for a built-in tool and isn't its name. Other names may be a
// subagent's, or an MCP tool's.
func (r *policyRule) checkTool() {
	r.meantTool = r.tool
	if parts := withArguments.FindStringSubmatch(r.tool); parts != nil {
		r.meantTool, r.prefix = cmp.Or(toolbox().Meant(strings.TrimSuffix(parts[1], "Tool")), parts[1]),
			strings.TrimRight(parts[2], " :*")
		r.fault(hosts.DeadPattern, "never matches: only a list of allowed tools takes a command in parentheses",
			fmt.Sprintf("write a policy rule with commandPrefix = %q", r.prefix))
	} else if strings.HasPrefix(r.tool, "mcp__") {
		r.meantTool = strings.ReplaceAll(r.tool, "__", "_")
	} else if !r.narrowed {
		r.meantTool = cmp.Or(toolbox().Meant(r.tool), r.tool)
	}
	if r.meantTool != r.tool {
		r.fault(hosts.UnknownTool, "names no tool: Gemini CLI calls it "+r.meantTool, "name it "+r.meantTool)
	}
	if strings.Contains(r.tool, "*") && r.tool != "*" && !hosts.IsMCP(r.tool) {
		r.fault(hosts.DeadPattern, "never matches: a wildcard stands alone, or in an MCP tool's name", "list the tools by name")
	}
}

var withArguments = regexp.MustCompile(`^([\w-]+)\((.*)\)$`)

// classNames are the names by which tools.exclude knows a tool too.
var classNames = map[string]string{
	"ShellTool": shellTool, "WriteFileTool": "write_file", "EditTool": "replace", "ReadFileTool": "read_file",
	"WebFetchTool": "web_fetch", "GlobTool": "glob",
}

func readToolLists(file *hosts.File, config *hosts.Config) []*policyRule {
	var rules []*policyRule
	for _, list := range []struct {
		keys     []string
		decision agents.Decision
		priority int
	}{
		{[]string{"tools", "exclude"}, agents.Refuse, excludedPriority},
		{[]string{"excludeTools"}, agents.Refuse, excludedPriority},
		{[]string{"tools", "confirmationRequired"}, agents.Ask, confirmPriority},
		{[]string{"tools", "allowed"}, agents.Approve, allowedPriority},
		{[]string{"tools", "core"}, agents.Approve, corePriority},
	} {
		node, name := file.Root.Get(list.keys...), strings.Join(list.keys, ".")
		strongest, from := config.Setting(list.keys...)
		items := node.Items()
		if node.Kind() == document.String {
			items = []*document.Node{node}
		}
		for _, item := range items {
			rule := &policyRule{
				label: fmt.Sprintf("the entry %q of %s", item.Text(), name), tool: cmp.Or(classNames[item.Text()], item.Text()),
				decision: list.decision, priority: list.priority, file: file, line: item.Line, broken: file.Ignored,
			}
			switch {
			case len(list.keys) == 1:
				rule.fault(hosts.Misplaced, "is ignored: that key is no longer read", `move it to "tools": {"exclude": […]}`)
			case item == node:
				rule.fault(hosts.InvalidValue, "is ignored: the value must be a list", "put it in brackets")
			case strongest != nil && strongest != node && list.priority != excludedPriority:
				rule.fault(hosts.Shadowed, "is lost: the list at "+from.Place(strongest.Line)+" replaces this one",
					"repeat it there")
			}
			if parts := withArguments.FindStringSubmatch(rule.tool); parts != nil && list.decision == agents.Approve {
				rule.tool, rule.prefix = cmp.Or(classNames[parts[1]], parts[1]), parts[2]
			}
			rule.checkTool()
			rules = append(rules, rule)
		}
	}
	return rules
}
