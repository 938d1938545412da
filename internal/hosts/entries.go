package hosts

import (
	"fmt"
	"math"
	"slices"
	"time"

	"failshut/agents"
	"failshut/internal/document"
)

// ReadHooks fills f.Hooks from an object of events, in the shape that all agents share: each event
// has a list of groups, and each group a matcher and a list of handlers. Whatever stands where a
// handler should becomes a Hook too, switched off. A "timeout" counts in unit.
func (f *File) ReadHooks(events *document.Node, unit time.Duration) []*Hook {
	first := len(f.Hooks)
	last := map[string]*document.Node{}
	for _, event := range events.Members() {
		last[event.Key] = event
	}
	for _, event := range events.Members() {
		for _, hook := range f.ReadEvent(event, unit) {
			if last[event.Key] != event {
				hook.Fault(Misplaced, fmt.Sprintf("%q is given again on line %d, and only the last counts",
					event.Key, last[event.Key].Line), "merge the two lists")
			}
		}
	}
	return f.Hooks[first:]
}

// ReadEvent is ReadHooks for one event.
func (f *File) ReadEvent(event *document.Node, unit time.Duration) []*Hook {
	first := len(f.Hooks)
	if _, known := agents.Find(f.Agent).Event(event.Key); !known && event.Kind() != document.List && event.Kind() != document.Object {
		return nil // a note such as "_comment", or a setting
	}
	misshapen := func(node *document.Node, detail string) {
		f.addHook(event.Key, nil, node, unit).Fault(Malformed, detail,
			`write it as [{"matcher": …, "hooks": [{"type": "command", "command": …}]}]`)
	}
	if event.Kind() != document.List {
		misshapen(event, fmt.Sprintf("%s must be a list", event.Key))
	}
	for i, group := range event.Items() {
		if group.Get("hooks").Kind() != document.List {
			misshapen(group, `the entry has no "hooks" list`)
		}
		for j, handler := range group.Get("hooks").Items() {
			hook := f.addHook(event.Key, group, handler, unit)
			hook.Group, hook.Index = i, j
			if handler.Kind() != document.Object {
				hook.Fault(Malformed, "a hook must be an object", `write it as {"type": "command", "command": …}`)
			}
		}
	}
	return f.Hooks[first:]
}

func (f *File) addHook(event string, group, handler *document.Node, unit time.Duration) *Hook {
	timeout := handler.Get("timeout")
	hook := &Hook{
		Agent: f.Agent, File: f, Line: handler.Line, Node: handler, GroupNode: group,
		Event:      event,
		Matcher:    Matcher{Text: group.Get("matcher").Text()},
		Type:       handler.Get("type").Text(),
		Command:    handler.Get("command").Text(),
		HasTimeout: timeout.Kind() == document.Number,
		Timeout:    time.Duration(math.Round(min(timeout.Number()*float64(unit), math.MaxInt64/2))),
	}
	if command := handler.Get("command"); command != nil {
		hook.Line = command.Line
	}
	f.Hooks = append(f.Hooks, hook)
	agent := agents.Find(f.Agent)
	if _, known := agent.Event(event); !known {
		fix := fmt.Sprintf("use one of its events, such as %s", agent.ToolGate().Name)
		if like, found := agent.EventLike(event); found {
			fix = "spell it " + like.Name
		}
		hook.Fault(UnknownEvent, fmt.Sprintf("%s has no event %q", agent.Title, event), fix)
	}
	return hook
}

// ReadMisplaced adds the hooks that stand at the top level, or under a "hooks" that is given again.
func (f *File) ReadMisplaced(unit time.Duration) {
	for _, member := range f.Root.Members() {
		if _, isEvent := agents.Find(f.Agent).Event(member.Key); isEvent {
			for _, hook := range f.ReadEvent(member, unit) {
				hook.Fault(Misplaced, member.Key+` stands outside "hooks"`, `move it into "hooks"`)
			}
		}
		if member.Key == "hooks" && member != f.Root.Get("hooks") {
			for _, hook := range f.ReadHooks(member, unit) {
				hook.Fault(Misplaced, `"hooks" is given again further down, and only the last counts`, "merge the two")
			}
		}
	}
}

// Require switches the hook off if a key of node has none of these kinds.
func (h *Hook) Require(node *document.Node, key string, kinds ...document.Kind) {
	switch found := node.Get(key).Kind(); {
	case slices.Contains(kinds, found):
	case found == document.Absent:
		h.Fault(Malformed, fmt.Sprintf("the hook has no %q", key), "add it")
	default:
		h.Fault(Malformed, fmt.Sprintf("%q must be %s, not %s", key, kinds[0], found), "correct its value")
	}
}

// RequireOneOf switches the hook off if a key is there and has none of these values.
func (h *Hook) RequireOneOf(key string, values ...string) {
	if node := h.Node.Get(key); node != nil && !slices.Contains(values, node.Text()) {
		h.Fault(Malformed, fmt.Sprintf("%q must be one of %q", key, values), "correct its value")
	}
}

// DropFor makes the agent ignore the file because of one malformed hook.
func (f *File) DropFor(hook *Hook) {
	f.Ignore(InvalidValue, hook.Line, fmt.Sprintf("line %d: %s", hook.Line, hook.Off.Detail), hook.Off.Fix)
}

// Vars turns an object of strings into NAME=value pairs.
func Vars(object *document.Node) []string {
	var vars []string
	for _, member := range object.Members() {
		if kind := member.Kind(); kind != document.Object && kind != document.List && kind != document.Null {
			vars = append(vars, fmt.Sprintf("%s=%v", member.Key, member.Value()))
		}
	}
	return vars
}

// Settle switches off the hooks of a file that the agent ignores. The file's reason comes first,
// because mending one entry would not help.
func (f *File) Settle() {
	for _, hook := range f.Hooks {
		if f.Ignored != nil {
			hook.Off = f.Ignored
		}
	}
}

// MergeDuplicates switches off each hook for which an earlier one in the list, with the same event
// and identity, runs on all the same calls.
func MergeDuplicates(strongestFirst []*Hook, identity func(*Hook) string) {
	running := map[string][]*Hook{}
	for _, hook := range strongestFirst {
		if hook.Off != nil || !hook.IsCommand() {
			continue
		}
		key := hook.Event + "\x00" + identity(hook)
		i := slices.IndexFunc(running[key], func(twin *Hook) bool { return twin.Matcher.includes(hook.Matcher) })
		if i < 0 {
			running[key] = append(running[key], hook)
			continue
		}
		hook.Twin = running[key][i]
		hook.Off = &Reason{
			Cause: Duplicate, Path: hook.Twin.File.Path, Line: hook.Twin.Line,
			Detail: "an equal hook runs in its place, with that one's options", Fix: "remove one of the two",
		}
	}
}
