package install

import (
	"errors"
	"slices"

	"failshut/internal/document"
	"failshut/internal/hosts"
	"failshut/internal/hosts/registry"
	"failshut/internal/wrapped"
)

var errIrreversible = errors.New("its text can't be wrapped in a way that unwrap could undo")

func habitsOf(entry *wrapped.Entry) hosts.Habits { return registry.Find(entry.Agent.Name).Habits() }

func commandLiteral(entry *wrapped.Entry) document.Literal {
	return entry.Hook.Node.Get("command").Literal(entry.Hook.File.Data)
}

func quotingFor(entry *wrapped.Entry) wrapped.Quoting {
	quoting := wrapped.Quoting{HideDollars: entry.Agent.Substitutes(), Double: commandLiteral(entry).IsRaw()}
	if entry.Hook.File.Scope == hosts.Plugin {
		quoting.Placeholders = habitsOf(entry).PluginPlaceholders
	}
	return quoting
}

// rewrite plans the edits that make the entry run command, once it is sure that they can be undone.
func (r *Row) rewrite(command *wrapped.Command) error {
	quoting := quotingFor(r.Entry)
	next := command.Render(quoting)
	if old := r.Entry.Wrapped; old != nil && next.Equal(old.Render(quoting)) {
		return nil // and a person's own spacing or quoting stays
	}
	back, err := wrapped.Parse(next)
	if err != nil || back == nil || back.ByHand || !back.Original.Equal(r.Entry.Original) {
		return errIrreversible
	}
	r.replace(next, back.At)
	return nil
}

// replace plans the edits that make the entry run next, in whose text the original begins at the
// offset at. The original keeps its spelling.
func (r *Row) replace(next wrapped.Invocation, at int) {
	entry := r.Entry
	data, command := entry.Hook.File.Data, entry.Hook.Node.Get("command")
	r.next = next
	if next.Args == nil {
		r.edits = append(r.edits, document.Edit{Start: command.Start, End: command.End, Text: respell(entry, next.Command, at)})
		return
	}
	// The program and its arguments are one list, of which only the head changes.
	args := entry.Hook.Node.Get("args")
	oldHead := len(entry.Hook.Args) - len(entry.Original.Args)
	program := slices.Concat([]*document.Node{command}, args.Items())[oldHead]
	var head []string
	for _, word := range slices.Concat([]string{next.Command}, next.Args)[:len(next.Args)-len(entry.Original.Args)] {
		head = append(head, document.Quote(word))
	}
	head = append(head, string(data[program.Start:program.End]))
	r.edits = append(r.edits, document.Edit{Start: command.Start, End: command.End, Text: head[0]}, args.ReplaceHead(data, oldHead, head[1:]))
}

// respell returns the literal for a text that has the entry's original command from the offset at on.
func respell(entry *wrapped.Entry, text string, at int) string {
	oldAt := 0
	if entry.Wrapped != nil && !entry.Wrapped.ByHand {
		oldAt = entry.Wrapped.At
	}
	return commandLiteral(entry).Respell(text, entry.Original.Command, oldAt, at)
}
