package install

import (
	"slices"
	"strconv"
	"strings"

	"failshut/internal/document"
	"failshut/internal/wrapped"
	"failshut/modes"
)

// extraKey is a key that wrap may add to an entry, and lists in --added.
type extraKey struct {
	name    string
	literal string
	wanted  bool
	intact  bool // the entry has it with the value that wrap gives it
}

// extraKeys describes the keys for an entry that is to run command, or to be bare if that is nil.
func extraKeys(entry *wrapped.Entry, command *wrapped.Command) []extraKey {
	hook, habits := entry.Hook, habitsOf(entry)
	guards := command != nil && habits.TakesOnFailure && command.Value("mode") == string(modes.Block)
	name := extraKey{name: "name", intact: hook.Label == entry.Original.Command}
	if name.wanted = command != nil && habits.ListsByCommand && (entry.Wrapped == nil || name.intact); name.wanted {
		// Any layer may list the old command as disabled, on this machine or another.
		name.literal = respell(entry, entry.Original.Command, 0)
	}
	return []extraKey{
		name,
		// Versions differ in their default. This is the longest, so no healthy hook is cut short.
		{"timeout", strconv.Itoa(int(entry.Event.Timeout.Seconds())), guards, hook.Timeout == entry.Event.Timeout},
		// Without the shim, onFailure would change what the bare hook does.
		{"onFailure", `"block"`, guards && !command.RunBare, hook.OnFailure == "block"},
	}
}

// settleKeys plans to add the keys that command calls for and to remove those that wrap added and
// it does not. It returns the keys that are then wrap's. One that a person has edited is theirs.
func (r *Row) settleKeys(command *wrapped.Command) (added []string) {
	handler, data := r.Entry.Hook.Node, r.Entry.Hook.File.Data
	var before []string
	if r.Entry.Wrapped != nil {
		before = strings.Split(r.Entry.Wrapped.Value("added"), ",")
	}
	var unwanted []*document.Node
	for _, key := range extraKeys(r.Entry, command) {
		member := handler.Get(key.name)
		ours := member != nil && key.intact && slices.Contains(before, key.name)
		switch {
		case key.wanted && (member == nil || member.Value() == nil || member.Value() == ""): // of two, the last counts
			r.edits = append(r.edits, handler.AddMember(data, key.name, key.literal))
			added = append(added, key.name)
		case key.wanted && ours:
			added = append(added, key.name)
		case ours:
			unwanted = append(unwanted, member)
		}
	}
	r.edits = append(r.edits, handler.RemoveMembers(data, unwanted...)...)
	return added
}
