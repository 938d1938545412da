package opencode

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"failshut/agents"
	"failshut/internal/document"
	"failshut/internal/hosts"
)

// rule is one rule as the user wrote it.
type rule struct {
	name, pattern string
	effect        agents.Decision // what is meant, also when it is misspelt
	syntax        syntax
	bare          bool   // it is written as `name: effect`, with no pattern
	agent         string // "" at the top level
	layer         *layer
	line          int
	paste         *paste
	lost          losses
}

// syntax is one of the ways to write a rule.
type syntax int

const (
	toolsMap   syntax = iota // "tools": {name: false}
	object                   // "permission": {name: {pattern: effect}}
	nativeList               // "permissions": [{"action", "resource", "effect"}]
	policyList               // "policies": [{"action": "tool.use", "resource": "name:pattern", "effect"}]
)

var (
	effects     = map[string]agents.Decision{"allow": agents.Approve, "ask": agents.Ask, "deny": agents.Refuse}
	effectWords = map[agents.Decision]string{agents.Approve: "allow", agents.Ask: "ask", agents.Refuse: "deny"}
	// Any other word in an effect's place is taken to mean deny.
	looseEffects = map[string]agents.Decision{
		"allow": agents.Approve, "allowed": agents.Approve, "always": agents.Approve, "true": agents.Approve, "yes": agents.Approve,
		"ask": agents.Ask, "confirm": agents.Ask, "prompt": agents.Ask,
	}
)

func (r *rule) String() string {
	text := fmt.Sprintf("%s %q", r.name, r.pattern)
	switch {
	case r.paste != nil:
		text = r.name + " with " + r.paste.written
	case r.bare:
		text = fmt.Sprintf("%q", r.name)
	}
	if r.agent != "" {
		text += " of agent " + r.agent
	}
	return "the " + effectWords[r.effect] + " rule for " + text
}

// add completes a rule from its effect. node is all of the rule's text.
func (l *layer) add(r rule, node, effect *document.Node) {
	r.layer, r.line, r.paste = l, node.Line, l.pasteIn(node)
	var valid bool
	if r.effect, valid = effects[effect.Text()]; !valid {
		r.effect = cmp.Or(looseEffects[strings.ToLower(fmt.Sprint(effect.Value()))], agents.Refuse)
		if r.syntax != toolsMap {
			r.lost = r.lost.and(l.reject(node.Line, `an effect must be exactly "allow", "ask" or "deny"`, "correct the effect"))
		}
	}
	l.rules = append(l.rules, &r)
}

// readRules reads the value of "tools", "permission" or "permissions".
func (l *layer) readRules(key string, value *document.Node, agent string, lost losses) {
	isList := value.Kind() == document.List
	switch {
	case key == "tools":
		l.readTools(value, agent, lost)
		return
	case key == "permission" && isList:
		lost = lost.and(l.reject(value.Line, `"permission" takes an object, not a list`, `rename it to "permissions"`))
	case key == "permissions" && !isList:
		lost = lost.and(l.reject(value.Line, `"permissions" takes a list`, `rename it to "permission"`))
	case key == "permissions":
		l.onlyV2 = new(l.file.Reason(hosts.InvalidValue, value.Line, `"permissions" is the syntax of v2`,
			`upgrade, or write the rules under "permission"`))
	}
	base := rule{name: "*", pattern: "*", syntax: object, bare: true, agent: agent, lost: lost}
	if value.Kind() == document.String {
		l.add(base, value, value)
	}
	for _, item := range value.Items() {
		l.readNative(item, agent, lost)
	}
	l.each(value, lost, func(named *document.Node, lost losses) {
		base.name, base.lost = named.Key, lost
		l.readPermission(base, named)
	})
}

// takesNoPattern lists the names for which v1 accepts a bare effect only.
var takesNoPattern = []string{"todowrite", "question", "webfetch", "websearch", "doom_loop"}

func (l *layer) readPermission(base rule, named *document.Node) {
	if effect, isEffect := effects[named.Key]; isEffect && named.Kind() == document.List {
		// As in Claude Code: "deny": ["Bash(rm *)"].
		base.lost = base.lost.and(l.reject(named.Line, "rules are keyed by the tool, not by the effect",
			`write {"bash": {"rm *": "deny"}}`))
		for _, item := range named.Items() {
			l.rules = append(l.rules, &rule{name: item.Text(), pattern: "*", effect: effect, syntax: object,
				bare: true, agent: base.agent, layer: l, line: item.Line, lost: base.lost})
		}
		return
	}
	if named.Kind() != document.Object {
		l.add(base, named, named)
		return
	}
	if slices.Contains(takesNoPattern, named.Key) {
		l.onlyV2 = new(l.file.Reason(hosts.InvalidValue, named.Line, named.Key+" takes patterns in v2 only",
			"give it one effect"))
	}
	base.bare = false
	l.each(named, base.lost, func(entry *document.Node, lost losses) {
		base.pattern, base.lost = entry.Key, lost
		l.add(base, entry, entry)
	})
}

func (l *layer) readTools(tools *document.Node, agent string, lost losses) {
	if tools.Kind() != document.Object {
		l.reject(tools.Line, `"tools" must be an object`, `write it as {"bash": false}`)
	}
	l.each(tools, lost, func(tool *document.Node, lost losses) {
		if tool.Kind() != document.Bool {
			lost = lost.and(l.reject(tool.Line, `under "tools" a value must be true or false`, "correct it"))
		}
		l.add(rule{name: tool.Key, pattern: "*", syntax: toolsMap, bare: true, agent: agent, lost: lost}, tool, tool)
	})
}

func (l *layer) readNative(item *document.Node, agent string, lost losses) {
	for _, field := range []string{"action", "resource", "effect"} {
		if item.Get(field).Kind() != document.String {
			lost = lost.and(l.reject(item.Line, fmt.Sprintf("a rule needs %q", field),
				`give it "action", "resource" and "effect"`))
		}
	}
	l.add(rule{
		name: cmp.Or(item.Get("action").Text(), "*"), pattern: cmp.Or(item.Get("resource").Text(), "*"),
		syntax: nativeList, agent: agent, lost: lost,
	}, item, item.Get("effect"))
}

func (l *layer) readPolicies(policies *document.Node, lost losses) {
	lost = lost.and(l.lose(policies.Line, `"policies" is not read`, `state it under "permission" too`, v1))
	invalid := l.invalid // v1 does not look inside
	for _, item := range policies.Items() {
		if item.Get("action").Text() != "tool.use" {
			continue
		}
		name, pattern, found := strings.Cut(item.Get("resource").Text(), ":")
		if !found && strings.HasSuffix(name, "*") {
			pattern = "*"
		}
		l.add(rule{name: name, pattern: pattern, syntax: policyList, lost: lost}, item, item.Get("effect"))
	}
	l.invalid = invalid
}

// readStrayRules finds a rule, such as "bash": "deny", that stands beside "permission".
func (l *layer) readStrayRules(holder *document.Node, agent string, lost losses) {
	for _, member := range holder.Members() {
		if !slices.Contains(guardedNames[v1], member.Key) {
			continue
		}
		stray := lost.and(l.lose(member.Line, fmt.Sprintf(`%q stands outside "permission"`, member.Key),
			`move it into "permission"`, v1, v2))
		entries := member.Members()
		if member.Kind() == document.String {
			entries = []*document.Node{member}
		}
		for _, entry := range entries {
			r := rule{name: member.Key, pattern: entry.Key, syntax: object, bare: entry == member, agent: agent, lost: stray}
			if r.bare {
				r.pattern = "*"
			}
			if effects[entry.Text()] != agents.Silent {
				l.add(r, entry, entry)
			}
		}
	}
}
