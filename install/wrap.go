package install

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"failshut/agents"
	"failshut/internal/hosts"
	"failshut/internal/wrapped"
	"failshut/modes"
)

// IfMissing is what a wrapped hook does on a machine that lacks the shim.
type IfMissing string

// The choices. When there is none, a hook keeps the one that it has, and a bare hook gets Refuse.
const (
	Refuse  IfMissing = "refuse" // or whatever else its mode says
	RunBare IfMissing = "run-bare"
)

// Options are the user's wishes for Wrap.
type Options struct {
	Selection
	Mode      modes.Mode // empty to choose for each hook
	Shim      string     // empty to find it
	IfMissing IfMissing
	Beside    string // the folder of the running failshut, where the shim is installed too
}

var errNoShim = errors.New(wrapped.ShimName + " is not on PATH or beside failshut, and a guard wrapped " +
	"without it would refuse every call: install it, or give its path with --shim")

// Wrap plans to put the shim in front of each selected hook, or to bring it up to date.
func Wrap(env hosts.Env, options Options) (*Plan, error) {
	if runtime.GOOS == "windows" {
		return nil, errors.New("wrap is not yet supported on Windows")
	}
	env.Dir = env.Project
	plan := newPlan(env)
	entries, others, err := plan.selected(options.Selection)
	if err = errors.Join(append(plan.Unread, err)...); err != nil {
		return nil, err
	}
	w := wrapper{Options: options, env: env, git: newGit(env)}
	for _, entry := range entries {
		row := plan.addRow(entry, LeftAlone, whyNotWrap(entry))
		if row.Why != "" {
			continue
		}
		if err := w.wrap(row); errors.Is(err, errIrreversible) {
			row.Action, row.Choice, row.edits = LeftAlone, wrapped.Choice{Why: err.Error()}, nil
		} else if err != nil {
			return nil, err
		}
	}
	plan.noteTroubles()
	if err := plan.gather(); err != nil {
		return nil, err
	}
	plan.noteTeammates(w.git)
	plan.noteOthers(others, "wrap", func(e *wrapped.Entry) bool {
		return e.Wrapped == nil && (e.Hook.Off == nil || neverRead(e.Hook.File))
	})
	return plan, nil
}

// whyNotWrap returns the reason for leaving a hook alone, if there is one.
func whyNotWrap(entry *wrapped.Entry) string {
	hook := entry.Hook
	switch {
	case hook.Flaw != nil && slices.Contains([]hosts.Cause{hosts.Malformed, hosts.UnknownEvent, hosts.Misplaced}, hook.Flaw.Cause):
		return hook.Flaw.Detail
	case hook.Type == "http" && hook.OnFailure != "block" && entry.Event.Role >= agents.GatesPermission:
		return `http hooks can't be wrapped; if it is a guard, give it "onFailure": "block"`
	case hook.Type != "command":
		return hook.Type + " hooks can't be wrapped"
	case strings.TrimSpace(hook.Command) == "":
		return "its command is empty"
	case hook.Shell == "powershell":
		return "PowerShell commands can't be wrapped"
	case entry.Garbled != nil:
		return entry.Garbled.Error()
	case entry.Wrapped != nil && entry.Wrapped.ByHand:
		return "already wrapped, by hand"
	case entry.Wrapped != nil && hook.Label == "" && habitsOf(entry).ListsByCommand && hook.Off != nil && hook.Off.Cause == hosts.Disabled:
		return "it is disabled by its exact text, and a change would turn it on"
	}
	return ""
}

type wrapper struct {
	Options
	env hosts.Env
	git *git
}

func (w wrapper) wrap(row *Row) error {
	entry := row.Entry
	row.Choice = entry.Choose(w.Mode)
	command := wrapped.Command{Original: entry.Original}
	if entry.Wrapped != nil {
		command = *entry.Wrapped
	}
	if w.IfMissing != "" {
		command.RunBare = w.IfMissing == RunBare
	}
	if err := w.chooseShim(entry, &command); err != nil {
		return err
	}
	w.setFlags(entry, &command, row.Mode)
	command.Tail = wrapped.Tail(entry.Agent, entry.Event, row.Mode, quotingFor(entry))
	added := strings.Join(row.settleKeys(&command), ",")
	setUnless(&command, "added", added, "")

	err := row.rewrite(&command)
	if err != nil && entry.Original.Args == nil { // plain to its own shell, but not to the parser that unwraps
		command.Set("shell", "")
		err = row.rewrite(&command)
	}
	switch {
	case entry.Wrapped == nil:
		row.Action = Wrapped
	case len(row.edits) == 0:
		row.Action = Unchanged
	default:
		row.Action, row.Why = Updated, "updated "+differences(entry.Wrapped, &command)
	}
	row.command = &command
	return err
}

// chooseShim keeps a shim that works, and otherwise names it bare when it is on PATH.
func (w wrapper) chooseShim(entry *wrapped.Entry, command *wrapped.Command) (err error) {
	shim := w.Shim
	beside := filepath.Join(w.Beside, wrapped.ShimName)
	switch {
	case strings.Contains(shim, "/"):
		shim, err = filepath.Abs(shim)
	case shim != "":
	case entry.Wrapped != nil && (command.Shim.Value == wrapped.ShimName || entry.ShimPath() != ""):
		return nil
	case entry.Env.HasProgram(wrapped.ShimName): // the settings may give hooks another PATH than ours
		shim = wrapped.ShimName
	case w.env.HasProgram(beside):
		shim = beside
	case command.RunBare:
		shim = wrapped.ShimName
	default:
		return errNoShim
	}
	command.Shim = wrapped.Word{Value: shim}
	return err
}

// differences names what a second wrap changes.
func differences(old, next *wrapped.Command) string {
	var changed []string
	if old.Shim.Value != next.Shim.Value {
		changed = append(changed, "the shim's path")
	}
	if old.RunBare != next.RunBare {
		changed = append(changed, "--if-missing")
	}
	for _, flag := range slices.Concat(next.Flags, old.Flags) {
		name := fmt.Sprint("--", flag.Name)
		if flag.Name != "added" && !slices.Equal(old.Values(flag.Name), next.Values(flag.Name)) && !slices.Contains(changed, name) {
			changed = append(changed, name)
		}
	}
	return cmp.Or(strings.Join(changed, ", "), "to suit its mode")
}
