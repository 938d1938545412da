package status

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"failshut/install"
	"failshut/internal/hosts"
	"failshut/internal/wrapped"
	"failshut/modes"
	"failshut/payloadlog"
)

const warnUntilFlag = "warn-until"

// Snooze makes the guards of a name, or without one every failing guard, only warn of their
// failures until a time. The zero time ends the snooze. It returns the hooks that it has changed,
// even with an error: one guard that can't be snoozed must not keep the others refusing.
func Snooze(env hosts.Env, log *payloadlog.Log, name string, until time.Time) ([]*Hook, error) {
	c := readHooks(env, log)
	chosen, err := c.toSnooze(name, until.IsZero())
	if err != nil {
		return nil, err
	}
	var value []string
	if !until.IsZero() {
		value = []string{until.UTC().Format(time.RFC3339)}
	}
	var changed []*Hook
	var errs []error
	for _, own := range []bool{true, false} { // another's files may not be writable
		group := slices.DeleteFunc(slices.Clone(chosen), func(h *Hook) bool { return h.isUsersOwn() != own })
		done, err := c.setFlag(group, value)
		changed, errs = append(changed, done...), append(errs, err)
	}
	return changed, errors.Join(errs...)
}

func (c *checker) toSnooze(name string, ending bool) ([]*Hook, error) {
	var chosen []*Hook
	var guards []string
	for _, hook := range c.Hooks {
		isGuard, isNamed := hook.Mode == modes.Block, name == hook.Name || name != "" && name == hook.Label
		if isGuard {
			guards = append(guards, hook.Name)
		}
		switch {
		case ending:
			if !hook.entry.WarnUntil().IsZero() && (isNamed || name == "") {
				chosen = append(chosen, hook)
			}
		case isGuard && (isNamed || name == "" && hook.State == Failing):
			chosen = append(chosen, hook)
		}
	}
	slices.Sort(guards)
	found := cmp.Or(strings.Join(slices.Compact(slices.Clone(guards)), ", "), "none")
	switch unchecked := slices.IndexFunc(c.Notes, func(n Note) bool { return n.Severity == Unchecked }); {
	case len(chosen) > 0:
		return chosen, nil
	case name != "" && !slices.Contains(guards, name):
		return nil, fmt.Errorf("no hook in block mode is named %q (found: %s)", name, found)
	case name == "" && unchecked >= 0:
		note := c.Notes[unchecked]
		return nil, fmt.Errorf("found no guard to change, but could not look everywhere.\n%s", strings.TrimSpace(note.Text+" "+note.Cause))
	}
	return nil, nil
}

func (c *checker) setFlag(hooks []*Hook, value []string) (changed []*Hook, err error) {
	var entries []*wrapped.Entry
	for _, hook := range hooks {
		entries = append(entries, hook.entry)
	}
	plan, err := install.Amend(c.env, entries, func(_ *wrapped.Entry, command *wrapped.Command) {
		command.Set(warnUntilFlag, value...)
	})
	if err == nil {
		err = plan.Apply()
	}
	if err != nil {
		return nil, err
	}
	edit := "remove --" + warnUntilFlag
	if value != nil {
		edit = "add --" + warnUntilFlag + " " + value[0]
	}
	for i, row := range plan.Rows {
		if hook := hooks[i]; row.Action == install.LeftAlone {
			err = errors.Join(err, fmt.Errorf("%s was left alone, because %s: %s at %s", hook.Name, row.Why, edit, c.where(hook.File.Path, hook.Line)))
		} else {
			changed = append(changed, hook)
		}
	}
	return changed, err
}
