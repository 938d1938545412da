// Package install puts failshut-shim in front of the hooks in settings files, and takes it out again.
//
// [Wrap], [Unwrap] and [Amend] work out new bytes from old ones and change nothing. [Plan.Apply] writes.
package install

import (
	"bytes"
	"fmt"
	"slices"

	"failshut/agents"
	"failshut/internal/document"
	"failshut/internal/hosts"
	"failshut/internal/hosts/registry"
	"failshut/internal/wrapped"
)

// Plan is what a command would do.
type Plan struct {
	Rows    []*Row
	Notes   []Note
	Changes []*Change // in the order in which they are written
	Looked  []string  // where settings were looked for
	// Unread has an error for each file that could not be read, and so was passed over.
	Unread []error

	env   hosts.Env
	known map[string]bool // the paths of the files that the agents find from here
	noted map[Note]bool
}

func newPlan(env hosts.Env) *Plan {
	return &Plan{env: env, known: map[string]bool{}, noted: map[Note]bool{}}
}

// Action is what happens to one hook.
type Action string

// The actions.
const (
	Wrapped   Action = "wrapped"
	Updated   Action = "updated"
	Unchanged Action = "unchanged"
	Unwrapped Action = "unwrapped"
	LeftAlone Action = "left-alone"
)

// Row is one hook, and what happens to it.
type Row struct {
	Entry          *wrapped.Entry
	Action         Action
	wrapped.Choice // Mode is empty for a hook that does not end up wrapped

	command *wrapped.Command // what Wrap leaves it with
	next    wrapped.Invocation
	edits   []document.Edit
}

// Change is one file's content, before and after.
type Change struct {
	Path     string
	Old, New []byte

	format document.Format
	edits  []document.Edit
}

// Count returns the number of hooks with an action.
func (p *Plan) Count(action Action) int {
	count := 0
	for _, row := range p.Rows {
		if row.Action == action {
			count++
		}
	}
	return count
}

func (p *Plan) addRow(entry *wrapped.Entry, action Action, why string) *Row {
	row := &Row{Entry: entry, Action: action, Choice: wrapped.Choice{Why: why}}
	row.next = wrapped.Invocation{Command: entry.Hook.Command, Args: entry.Hook.Args}
	p.Rows = append(p.Rows, row)
	return row
}

// Amend plans a change to the flags of wrapped entries, such as command.Set("warn-until", time).
func Amend(env hosts.Env, entries []*wrapped.Entry, change func(*wrapped.Entry, *wrapped.Command)) (*Plan, error) {
	plan := newPlan(env)
	for _, entry := range entries {
		if entry.Wrapped == nil || entry.Wrapped.ByHand {
			plan.addRow(entry, LeftAlone, "failshut did not write its command")
			continue
		}
		command := *entry.Wrapped
		change(entry, &command)
		row := plan.addRow(entry, Unchanged, "")
		if err := row.rewrite(&command); err != nil {
			return nil, fmt.Errorf("can't change %s in %s: %w", entry.Name, entry.Hook.File.Path, err)
		}
		if len(row.edits) > 0 {
			row.Action = Updated
		}
	}
	return plan, plan.gather()
}

// gather turns the rows' edits into changes to files.
func (p *Plan) gather() error {
	// Trust is written first: should the process die in between, the same command run again
	// finishes the job, where the other order would leave nothing to tell that there was trust.
	for _, host := range registry.All {
		if truster, ok := host.(hosts.Truster); ok {
			if err := p.carryTrust(agents.Find(host.Name()), truster); err != nil {
				return err
			}
		}
	}
	for _, row := range p.Rows {
		if err := p.edit(row.Entry.Hook.File, row.edits); err != nil {
			return err
		}
	}
	for _, change := range p.Changes {
		change.New = document.Apply(change.Old, change.edits)
		if _, err := document.Parse(change.New, change.format); err != nil {
			return fmt.Errorf("the edit would break %s: %w", change.Path, err)
		}
		if len(change.New) > hosts.MaxFileSize {
			return fmt.Errorf("%s would grow past the limit of %d MiB", change.Path, hosts.MaxFileSize>>20)
		}
	}
	return nil
}

func (p *Plan) edit(file *hosts.File, edits []document.Edit) error {
	if len(edits) == 0 {
		return nil
	}
	i := slices.IndexFunc(p.Changes, func(c *Change) bool { return c.Path == file.Path })
	if i < 0 {
		i = slices.IndexFunc(p.Changes, func(c *Change) bool { return agents.RealPath(c.Path) == agents.RealPath(file.Path) })
	}
	if i < 0 {
		i, p.Changes = len(p.Changes), append(p.Changes, &Change{Path: file.Path, Old: file.Data, format: file.Format})
	}
	if !bytes.Equal(p.Changes[i].Old, file.Data) {
		return changedMeanwhile(file.Path)
	}
	p.Changes[i].edits = append(p.Changes[i].edits, edits...)
	return nil
}

func (p *Plan) carryTrust(agent *agents.Agent, truster hosts.Truster) error {
	commands := map[*hosts.Hook]string{}
	for _, row := range p.Rows {
		if row.Entry.Agent == agent && row.next.Command != row.Entry.Hook.Command {
			commands[row.Entry.Hook] = row.next.Command
		}
	}
	if len(commands) == 0 {
		return nil
	}
	file, edits, err := truster.TrustEdits(p.env, commands)
	if err != nil {
		return fmt.Errorf("can't keep %s's trust in its hooks: %w", agent.Title, err)
	}
	for _, ofHook := range edits {
		if err := p.edit(file, ofHook); err != nil {
			return err
		}
	}
	if len(edits) > 0 {
		p.noteTrust(agent, file, len(edits))
	}
	return nil
}

func changedMeanwhile(path string) error {
	return fmt.Errorf("%s changed while failshut was working on it: run the command again", path)
}
