package opencode

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"failshut/agents"
	"failshut/internal/document"
	"failshut/internal/hosts"
)

// layer is what one file says, whether or not a version takes notice of it.
type layer struct {
	file   *hosts.File
	dir    string // what its paths are relative to
	pastes []paste

	rules    []*rule // all of them, its agents' included, in the order in which v2 applies them
	agents   []*definition
	listings []listing
	depth    int // how deep subagents may nest; 0 if it doesn't say

	rejections []*hosts.Reason // the values that are not valid
	unparsable *hosts.Reason
	invalid    *hosts.Reason // the first mistake for which v1 will not start
	onlyV2     *hosts.Reason // sound v2 syntax, for which v1 will not start either
}

// losses says why a version drops something. A nil map loses nothing.
type losses map[version]*hosts.Reason

// and adds further losses. The first reason for a version stands.
func (l losses) and(more losses) losses {
	all := losses{}
	maps.Copy(all, more)
	maps.Copy(all, l)
	return all
}

// definition is what one file says about an agent.
type definition struct {
	name     string
	mode     string
	disabled bool
	lost     losses
}

const (
	primary  = "primary"
	subagent = "subagent"
	bothUses = "all"
)

func (l *layer) restrictions() []*rule {
	return slices.DeleteFunc(slices.Clone(l.rules), func(r *rule) bool { return r.effect <= agents.Approve })
}

func (l *layer) lose(line int, detail, fix string, in ...version) losses {
	lost := losses{}
	for _, v := range in {
		lost[v] = new(l.file.Reason(hosts.Misplaced, line, detail, fix))
	}
	return lost
}

// reject notes a mistake for which v1 will not start, and which v2 skips with what it stands in.
func (l *layer) reject(line int, detail, fix string) losses {
	reason := new(l.file.Reason(hosts.InvalidValue, line, detail, fix))
	if l.invalid == nil {
		l.invalid = reason
	}
	l.rejections = append(l.rejections, reason)
	return losses{v2: reason}
}

// each visits an object's members as JavaScript orders them: a key that is given again keeps its
// first place and its last value. The values that it replaces are visited too, as lost.
func (l *layer) each(object *document.Node, lost losses, visit func(*document.Node, losses)) {
	last := map[string]*document.Node{}
	for _, member := range object.Members() {
		last[member.Key] = member
	}
	done := map[string]bool{}
	for _, member := range object.Members() {
		winner := last[member.Key]
		if member != winner {
			detail := fmt.Sprintf("%q is given again on line %d, and only the last counts", member.Key, winner.Line)
			visit(member, lost.and(l.lose(member.Line, detail, "merge the two", v1, v2)))
		}
		if !done[member.Key] {
			done[member.Key] = true
			visit(winner, lost)
		}
	}
}

// eachKnown is each for an object with fixed keys, of which it visits the given ones in their
// order. A misspelt key is visited as the one that it means, and as lost.
func (l *layer) eachKnown(object *document.Node, lost losses, keys []string, visit func(string, *document.Node, losses)) {
	for _, key := range keys {
		l.each(object, lost, func(member *document.Node, lost losses) {
			switch {
			case member.Key == key:
				visit(key, member, lost)
			case !slices.Contains(keys, member.Key) && hosts.Resembles(member.Key, keys) == key:
				invalid := l.invalid // nobody looks inside an unknown key, so nothing there stops v1
				visit(key, member, lost.and(l.lose(member.Line, fmt.Sprintf("there is no key %q", member.Key), "spell it "+key,
					v1, v2)))
				l.invalid = invalid
			}
		})
	}
}

func (l *layer) readTop(root *document.Node) {
	keys := []string{"tools", "permission", "permissions", "policies", "agent", "mode", "agents", "plugin", "plugins"}
	l.eachKnown(root, nil, keys, func(key string, value *document.Node, lost losses) {
		switch key {
		case "tools", "permission", "permissions":
			l.readRules(key, value, "", lost)
		case "policies":
			l.readPolicies(value, lost)
		case "plugin", "plugins":
			l.readListings(key, value, lost)
		default:
			l.each(value, lost, func(agent *document.Node, lost losses) { l.readAgentEntry(root, key, agent, lost) })
		}
	})
	l.readStrayRules(root, "", nil)
	l.depth = int(max(root.Get("subagent_depth").Number(), root.Get("experimental", "subagent_depth").Number()))
}

func (l *layer) readAgentEntry(root *document.Node, under string, agent *document.Node, lost losses) {
	name, isNative := agent.Key, under == "agents"
	if root.Get("agent", name) != nil && root.Get("agents", name) != nil {
		loser, winner := v2, "agents"
		if isNative {
			loser, winner = v1, "agent"
		}
		lost = lost.and(l.lose(agent.Line, fmt.Sprintf("%s.%s replaces %s.%s whole", winner, name, under, name),
			"define the agent once", loser))
	}
	def := l.readAgent(name, agent, lost, func(key string, value *document.Node) losses {
		switch {
		case isNative && key != "permissions":
			return l.lose(value.Line, fmt.Sprintf(`under "agents", %q is not read`, key), `move the agent under "agent"`, v1,
				v2)
		case !isNative && key == "permissions":
			reason := new(l.file.Reason(hosts.Misplaced, value.Line, `under "agent", "permissions" is not read`,
				`move the agent under "agents"`))
			l.invalid = reason
			return losses{v2: reason}
		}
		return nil
	})
	if under == "mode" {
		def.mode = primary
	}
}

func (l *layer) readFrontMatter(name string, front *document.Node, lost losses) *definition {
	nativeKeys := []string{"permissions", "system", "request", "disabled"}
	native := slices.IndexFunc(nativeKeys, func(key string) bool { return front.Get(key) != nil })
	def := l.readAgent(name, front, lost, func(key string, value *document.Node) losses {
		switch {
		case key == "permissions":
			return l.lose(value.Line, `front matter's "permissions" is not read`, `write the rules under "permission"`, v1)
		case native >= 0:
			return l.lose(value.Line, fmt.Sprintf("beside %q, %q is not read", nativeKeys[native], key),
				fmt.Sprintf("remove %q", nativeKeys[native]), v2)
		}
		return nil
	})
	l.onlyV2 = nil // v1 passes over it in front matter
	return def
}

// readAgent reads one definition. misplaced says which versions don't read a key of rules there.
func (l *layer) readAgent(name string, agent *document.Node, lost losses, misplaced func(string, *document.Node) losses) *definition {
	def := &definition{name: name, mode: agent.Get("mode").Text(), lost: lost}
	def.disabled = agent.Get("disable").IsTrue() || agent.Get("disabled").IsTrue()
	firstRule, firstRejection := len(l.rules), len(l.rejections)
	l.checkAgentFields(agent)
	l.eachKnown(agent, lost, []string{"tools", "permission", "permissions"},
		func(key string, value *document.Node, lost losses) {
			l.readRules(key, value, name, lost.and(misplaced(key, value)))
		})
	l.readStrayRules(agent, name, lost)
	if len(l.rejections) > firstRejection {
		whole := *l.rejections[firstRejection]
		whole.Detail += ", which costs the whole definition of agent " + name
		def.lost = def.lost.and(losses{v2: &whole})
		for _, r := range l.rules[firstRule:] {
			r.lost = def.lost.and(r.lost)
		}
	}
	l.agents = append(l.agents, def)
	return def
}

var (
	agentFields = map[string]document.Kind{
		"description": document.String, "model": document.String, "prompt": document.String,
		"temperature": document.Number, "top_p": document.Number, "steps": document.Number,
		"hidden": document.Bool, "disable": document.Bool,
	}
	agentChoices = map[string]*regexp.Regexp{
		"mode":  regexp.MustCompile(`^(primary|subagent|all)$`),
		"color": regexp.MustCompile(`^(#[0-9a-fA-F]{6}|primary|secondary|accent|success|warning|error|info)$`),
	}
)

func (l *layer) checkAgentFields(agent *document.Node) {
	for _, field := range agent.Members() {
		kind, typed := agentFields[field.Key]
		choices := agentChoices[field.Key]
		if typed && field.Kind() != kind || choices != nil && !choices.MatchString(field.Text()) {
			l.reject(field.Line, fmt.Sprintf("the value of %q is not valid", field.Key), "correct or remove it")
		}
	}
}
