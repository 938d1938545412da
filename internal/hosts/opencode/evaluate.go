package opencode

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"failshut/agents"
	"failshut/internal/hosts"
)

const (
	read     = "read"
	edit     = "edit"
	external = "external_directory"
)

var (
	shellName    = map[version]string{v1: "bash", v2: "shell"}
	delegateName = map[version]string{v1: "task", v2: "subagent"}

	// guardedNames are the permissions that stand between the model and the machine.
	guardedNames = map[version][]string{
		v1: {edit, "bash", read, "webfetch", "websearch", "grep", "glob", "skill", "task", external},
		v2: {edit, "shell", read, "webfetch", "websearch", "grep", "glob", "skill", "subagent", external},
	}
	otherNames = []string{"question", "list", "lsp", "todowrite", "todoread", "doom_loop", "execute"}

	v1ToolsNames  = map[string]string{"write": edit, "patch": edit}
	v2ObjectNames = map[string]string{"bash": "shell", "task": "subagent", "write": edit, "patch": edit, "apply_patch": edit}
)

// active is a rule as a version applies it.
type active struct {
	name, pattern string
	effect        agents.Decision
	from          *rule  // nil for one that is built in
	prefix        string // what every subject that it matches begins with
}

func (a *active) matches(c check) bool {
	return strings.HasPrefix(c.subject, a.prefix) &&
		hosts.CommandWildcard(a.name, c.name, '?') && hosts.CommandWildcard(a.pattern, c.subject, '?')
}

// check is one question that a tool puts to the rules.
type check struct{ name, subject string }

// call is the checks of one tool call. The strictest answer counts.
type call []check

// agent is one of OpenCode's own agents.
type agent struct {
	name    string
	mode    string
	builtIn []active
	own     []active
}

// setup is what one version makes of all the files.
type setup struct {
	place
	version  version
	tools    hosts.Toolbox
	layers   []*layer
	defaults []active
	top      []active
	policies []active
	agents   map[string]*agent
	depth    int
}

func load(v version, p place, layers []*layer) *setup {
	s := &setup{place: p, version: v, tools: toolbox(v), layers: layers, defaults: defaults(v), agents: builtInAgents(v), depth: 1}
	byAgent := map[string][]*rule{}
	for _, l := range layers {
		s.depth = cmp.Or(l.depth, s.depth)
		for _, def := range l.agents {
			if def.lost[v] == nil && (l.unparsable == nil || v == v1) {
				s.define(def)
			}
		}
		for _, r := range l.rules {
			switch {
			case r.lost[v] != nil:
			case r.syntax == policyList:
				s.policies = append(s.policies, s.activate(r))
			default:
				byAgent[r.agent] = append(byAgent[r.agent], r)
			}
		}
	}
	if v == v1 {
		// All files' top-level "tools" are merged first, and "permission" over them.
		slices.SortStableFunc(byAgent[""], func(a, b *rule) int { return cmp.Compare(a.syntax, b.syntax) })
	}
	s.top = s.flatten(byAgent[""])
	for name, a := range s.agents {
		a.own = s.flatten(byAgent[name])
	}
	return s
}

func (s *setup) define(def *definition) {
	if def.disabled {
		delete(s.agents, def.name)
		return
	}
	if s.agents[def.name] == nil {
		s.agents[def.name] = &agent{name: def.name, mode: map[version]string{v1: bothUses, v2: primary}[s.version]}
	}
	s.agents[def.name].mode = cmp.Or(def.mode, s.agents[def.name].mode)
}

// flatten puts rules in the order in which they are applied. v2 concatenates them. v1 merges them
// as objects: a key that exists keeps its place, and a bare effect and a map replace each other.
func (s *setup) flatten(rules []*rule) []active {
	var groups [][]active
	groupOf, placeOf := map[string]int{}, map[check]int{}
	for _, r := range rules {
		a := s.activate(r)
		g, known := groupOf[a.name]
		if !known || s.version == v2 {
			g, groupOf[a.name], groups = len(groups), len(groups), append(groups, nil)
		}
		if len(groups[g]) > 0 && (r.bare || groups[g][0].from.bare) {
			groups[g] = nil
		}
		key := check{a.name, r.pattern}
		if i := placeOf[key]; i < len(groups[g]) && groups[g][i].from.pattern == r.pattern {
			groups[g][i] = a
			continue
		}
		placeOf[key], groups[g] = len(groups[g]), append(groups[g], a)
	}
	return slices.Concat(groups...)
}

// activate translates a rule's name and expands its pattern as the version does.
func (s *setup) activate(r *rule) active {
	a := active{name: r.name, pattern: r.pattern, effect: r.effect, from: r}
	switch {
	case s.version == v1 && r.syntax == toolsMap:
		a.name = cmp.Or(v1ToolsNames[r.name], r.name)
	case s.version == v2 && r.syntax <= object:
		a.name = cmp.Or(v2ObjectNames[r.name], r.name)
	}
	if s.version == v1 || r.syntax != policyList && takesPath(a.name) {
		a.pattern = s.expandHome(a.pattern)
	}
	a.pattern = strings.ReplaceAll(a.pattern, `\`, "/")
	a.prefix = strings.TrimSuffix(a.pattern[:strings.IndexAny(a.pattern+"*", "*?")], " ")
	return a
}

func takesPath(name string) bool { return name == read || name == edit || name == external }

func (p place) expandHome(pattern string) string {
	for _, home := range []string{"~", "$HOME"} {
		if rest, found := strings.CutPrefix(pattern, home); found && (rest == "" || rest[0] == '/') {
			return filepath.ToSlash(p.Home) + rest
		}
	}
	return pattern
}

// decide returns the rule that settles a call for an agent.
func (s *setup) decide(a *agent, c call) active {
	var strictest active
	for _, question := range c {
		answer := lastMatch(question, s.defaults, a.builtIn, s.top, a.own)
		if policy := lastMatch(question, s.policies); policy.effect == agents.Refuse {
			answer = policy
		}
		if answer.effect > strictest.effect {
			strictest = answer
		}
	}
	return strictest
}

func lastMatch(c check, lists ...[]active) active {
	for _, list := range slices.Backward(lists) {
		for i := len(list) - 1; i >= 0; i-- {
			if list[i].matches(c) {
				return list[i]
			}
		}
	}
	return active{}
}

// fileCall is what read or edit asks about a file.
func (s *setup) fileCall(name, path string) call {
	subject, inside := relative(s.start, path)
	if s.version == v1 {
		var inWorktree bool
		subject, inWorktree = relative(s.worktree, path)
		inside = inside || inWorktree && s.worktree != filepath.Dir(s.worktree)
	} else if !inside {
		subject = filepath.ToSlash(path)
	}
	c := call{{name, subject}}
	if !inside {
		c = append(c, check{external, filepath.ToSlash(filepath.Join(filepath.Dir(path), "*"))})
	}
	return c
}

func builtIn(effect agents.Decision, pattern string, names ...string) []active {
	var list []active
	for _, name := range names {
		list = append(list, active{name: name, pattern: pattern, effect: effect})
	}
	return list
}

var envFiles = slices.Concat(
	builtIn(agents.Ask, "*.env", read), builtIn(agents.Ask, "*.env.*", read), builtIn(agents.Approve, "*.env.example", read))

func defaults(v version) []active {
	list := append(builtIn(agents.Approve, "*", "*"), envFiles...)
	if v == v1 {
		list = append(list, builtIn(agents.Ask, "*", external, "doom_loop")...)
	}
	return list
}

func builtInAgents(v version) map[string]*agent {
	plan := &agent{name: "plan", mode: primary, builtIn: builtIn(agents.Refuse, "*", edit)}
	general := &agent{name: "general", mode: subagent, builtIn: builtIn(agents.Refuse, "*", delegateName[v])}
	explore := &agent{name: "explore", mode: subagent, builtIn: slices.Concat(
		builtIn(agents.Refuse, "*", "*"),
		builtIn(agents.Approve, "*", read, "grep", "glob", "list", "webfetch", "websearch", shellName[v]))}
	if v == v1 {
		plan.builtIn = append(plan.builtIn, builtIn(agents.Refuse, "general", delegateName[v])...)
		explore.builtIn = append(explore.builtIn, builtIn(agents.Ask, "*", external)...)
	} else {
		explore.builtIn = slices.Concat(explore.builtIn, envFiles, builtIn(agents.Approve, "*", external))
	}
	return map[string]*agent{"build": {name: "build", mode: primary}, "plan": plan, "general": general, "explore": explore}
}
