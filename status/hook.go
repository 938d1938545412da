package status

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"failshut/internal/hosts"
	"failshut/internal/wrapped"
	"failshut/modes"
	"failshut/payloadlog"
)

// Hook is one configured hook, and what is known of it.
type Hook struct {
	*hosts.Hook
	Name  string
	Mode  modes.Mode // empty when it is not wrapped
	Guard bool
	State State
	Notes []Note // the worst first

	SnoozedUntil time.Time // zero unless a snooze is in force
	Counts       map[payloadlog.Outcome]int

	entry    *wrapped.Entry
	siblings []*Hook       // the entries with the same event and command, this one included
	off      *hosts.Reason // why neither it nor an equal hook is started
	changed  time.Time     // when its settings last did
	digests  map[string]string

	// A hook in the user's own settings runs in other projects too.
	lastRun, lastRunHere, lastRefusal *payloadlog.Record
	tools                             []string // that its payloads have named
}

// LastRun returns when the hook last ran, or the zero time.
func (h *Hook) LastRun() time.Time { return timeOf(h.lastRun) }

// LastRefusal returns when the hook itself last refused, or the zero time.
func (h *Hook) LastRefusal() time.Time { return timeOf(h.lastRefusal) }

// Unproven reports whether the hook is a guard that is watched, and has never been seen to refuse.
func (h *Hook) Unproven() bool { return h.Guard && h.State != Unwrapped && h.lastRefusal == nil }

// CanBeWrapped reports whether `failshut wrap` would wrap the hook.
func (h *Hook) CanBeWrapped() bool { return h.State == Unwrapped && h.IsCommand() && h.isUsersOwn() }

func (h *Hook) isUsersOwn() bool {
	return h.File.Scope != hosts.Plugin && h.File.Scope != hosts.Managed
}

// Detail returns all the notes as one line.
func (h *Hook) Detail() string {
	var parts []string
	for _, note := range h.Notes {
		if note.Severity == Unchecked {
			parts = append(parts, "Its state was not checked.")
		}
		parts = append(parts, note.Text, note.Cause, note.Fix)
	}
	if h.Unproven() {
		parts = append(parts, "It is unproven: it has never been seen to refuse.")
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

// Runs returns the sum of Counts.
func (h *Hook) Runs() int {
	runs := 0
	for _, count := range h.Counts {
		runs += count
	}
	return runs
}

func hooksOf(config *hosts.Config, env hosts.Env, now time.Time) []*Hook {
	var hooks []*Hook
	equal := map[string][]*Hook{}
	key := func(h *Hook) string {
		return strings.Join(append([]string{h.Event, h.URL, h.entry.Original.Command}, h.entry.Original.Args...), "\x00")
	}
	for _, entry := range wrapped.Describe(env, config.Hooks()) {
		hook := &Hook{
			Hook: entry.Hook, Name: entry.Name, Guard: entry.IsGuard(), State: Unwrapped, entry: entry,
			changed: lastChange(config, entry.Hook.File), Counts: map[payloadlog.Outcome]int{}, digests: map[string]string{},
		}
		for _, outcome := range payloadlog.Outcomes {
			hook.Counts[outcome] = 0
		}
		if entry.Wrapped != nil {
			hook.State, hook.Mode = NeverRan, entry.Mode()
		}
		if until := entry.WarnUntil(); until.After(now) {
			hook.SnoozedUntil = until
		}
		hooks, equal[key(hook)] = append(hooks, hook), append(equal[key(hook)], hook)
	}
	for _, hook := range hooks {
		hook.siblings = equal[key(hook)]
		standsIn := func(other *Hook) bool { return other.Off == nil && other.Matcher.Text == hook.Matcher.Text }
		if hook.Off != nil && hook.Off.Cause != hosts.Duplicate && !slices.ContainsFunc(hook.siblings, standsIn) {
			hook.off = hook.Off
		}
	}
	// A worktree's copy of a hook in the main checkout is that hook.
	return slices.DeleteFunc(hooks, func(h *Hook) bool { return h.off == nil && h.Off != nil && h.Off.Cause == hosts.OtherCheckout })
}

// lastChange says from when on a file has been in force as it now is.
func lastChange(config *hosts.Config, file *hosts.File) time.Time {
	changed := file.ModTime
	if link, err := os.Lstat(file.Path); err == nil && link.Mode()&os.ModeSymlink != 0 { // it may lead to an older file
		changed = later(changed, link.ModTime())
	}
	if file.Scope == hosts.Plugin { // another file enables it
		for _, other := range config.Files {
			changed = later(changed, other.ModTime)
		}
	}
	return changed
}

// isShared reports whether the hook runs in other projects too.
func (h *Hook) isShared() bool { return h.File.Scope != hosts.Project && h.File.Scope != hosts.Local }

// digest returns what the log calls the hook's command when the agent is started in dir.
func (h *Hook) digest(dir string) string {
	if h.digests[dir] == "" {
		there := *h.entry
		if name := there.Agent.ProjectVar; name != "" {
			there.Env.Vars = append(slices.Clip(there.Env.Vars), name+"="+dir)
		}
		h.digests[dir] = payloadlog.Digest(there.Argv())
	}
	return h.digests[dir]
}

var knownVariable = regexp.MustCompile(`\$\{?(HOME|[A-Z]+_PROJECT_DIR)\b`)

// hasSureDigest reports whether the command comes to the same words here as under the agent.
func (h *Hook) hasSureDigest() bool {
	text := knownVariable.ReplaceAllString(h.entry.Original.Command, "")
	return h.entry.Wrapped.Has("shell") || !strings.ContainsAny(text, "$`*?")
}
