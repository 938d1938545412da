package status

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"failshut/agents"
	"failshut/internal/hosts"
	"failshut/internal/hosts/registry"
	"failshut/internal/terminal"
	"failshut/payloadlog"
)

// callWitness asks one agent's transcripts about its hooks.
func (c *checker) callWitness(agent string) {
	witness, ok := registry.As[hosts.Witness](agent)
	if !ok {
		return
	}
	hearing := &hearing{witness: witness, isHere: c.isHere, logRead: c.Time}
	for _, hook := range c.Hooks {
		if hook.Agent == agent && slices.Contains(witness.WitnessedEvents(), hook.Event) {
			hearing.watches = append(hearing.watches, c.newWatch(hook, witness))
		}
	}
	failed := hearing.hear(c.env)
	for _, w := range hearing.watches {
		c.judgeCalls(w, failed)
	}
}

func (c *checker) newWatch(hook *Hook, witness hosts.Witness) *watch {
	w := &watch{Hook: hook, since: hosts.Never, recently: hosts.Never, missed: map[string]int{}, uncovered: map[string]bool{}}
	isCovered := func(tool string) bool {
		return slices.ContainsFunc(hook.siblings, func(sibling *Hook) bool { return sibling.Matches(tool) })
	}
	for _, tools := range witness.SameJob() {
		if hook.Guard && slices.ContainsFunc(tools, hook.Matches) {
			w.gaps = append(w.gaps, slices.DeleteFunc(tools, isCovered)...)
		}
	}
	if len(w.gaps) > 0 {
		w.recently = later(hook.changed, c.Time.AddDate(0, 0, -CountedDays))
	}
	if hook.State == Unwrapped {
		return w
	}
	w.since = later(timeOf(hook.lastRunHere), later(hook.changed, c.erased))
	if hook.entry.Wrapped.RunBare && hook.off == nil { // without the shim, it runs and nothing records that
		if shim, err := os.Stat(hook.entry.ShimPath()); err != nil {
			w.since = hosts.Never
		} else if hook.lastRun == nil {
			w.since = later(w.since, shim.ModTime())
		}
	}
	return w
}

func (c *checker) judgeCalls(w *watch, failed []*hosts.Transcript) {
	title := agents.Find(w.Agent).Title
	note := func(severity Severity, text, cause, fix string) {
		w.Notes = append(w.Notes, Note{severity, text, cause, fix})
	}
	const unknown = "It can't be told whether the agent still starts it."
	failed = slices.DeleteFunc(slices.Clone(failed), func(t *hosts.Transcript) bool {
		return w.since.Equal(hosts.Never) || !t.ModTime.IsZero() && t.ModTime.Before(w.since)
	})
	switch {
	case w.total > 0 && c.unrecorded(w.Hook) != nil:
		note(Unchecked, unknown, fmt.Sprintf("The log may lack its runs: %v.", c.unrecorded(w.Hook)), "")
	case w.total > 0:
		w.State, w.Notes = Dead, []Note{c.deathNote(w, title)}
	case len(failed) > 0:
		note(Unchecked, unknown, c.notUnderstood(title, failed), "`failshut canary --live` finds out by trying.")
	case w.compared >= mostCompared:
		note(Unchecked, unknown, fmt.Sprintf("Only %s calls were compared with its entry.", humanize.Comma(mostCompared)),
			"`failshut canary --live` finds out by trying.")
	case w.oldSession:
		note(Warning, "A session has made calls that it covers, and has not run it as it is now configured.",
			title+" keeps the hooks that it started with.", "Restart that session.")
	}
	for _, tool := range slices.Sorted(maps.Keys(w.uncovered)) {
		note(Warning, fmt.Sprintf("%s also uses %s, which does the same job, and the matcher %s misses it.", title, tool, w.Matcher.Text),
			"", fmt.Sprintf("Add %s to the matcher, and make sure that the hook reads its input.", tool))
	}
}

// unrecorded says why a hook might run and leave nothing in this log.
func (c *checker) unrecorded(hook *Hook) error {
	theirs, err := payloadlog.Open(hook.entry.Env.Get)
	if err == nil && theirs.Dir != c.log.Dir {
		return fmt.Errorf("its settings send them to %s, so run status with %s set to that", theirs.Dir, payloadlog.StateDirVar)
	}
	return cmp.Or(err, c.logFault())
}

func (c *checker) notUnderstood(title string, failed []*hosts.Transcript) string {
	first := failed[0]
	text := fmt.Sprintf("%s of %s not checked", english.Plural(len(failed), "transcript", ""), title)
	if len(failed) > 1 {
		text += ", among them"
	}
	return fmt.Sprintf("%s: %s: %v.", text, c.env.Short(first.Path), first.Err)
}

func (c *checker) deathNote(w *watch, title string) Note {
	subject := "hook"
	if w.Guard {
		subject = "guard"
	}
	times := english.Plural(w.total, "time", "")
	if w.compared >= mostComparedIfDead {
		times = "at least " + times
	}
	since := "this " + subject + " last ran, " + terminal.Ago(timeOf(w.lastRunHere), c.Time)
	switch {
	case w.lastRunHere != nil && w.lastRunHere != w.lastRun:
		since = "this " + subject + " last ran in this project, " + terminal.Ago(w.lastRunHere.Time, c.Time)
	case w.lastRunHere == nil && w.since.Equal(c.erased):
		since = "the log was erased, " + terminal.Ago(w.since, c.Time) + ", and never started this " + subject
	case w.lastRunHere == nil:
		since = "its settings changed, " + terminal.Ago(w.changed, c.Time) + ", and never started this " + subject
	}
	note := Note{Severity: Problem, Text: fmt.Sprintf("%s ran %s %s since %s.", title, mostUsed(w.missed), times, since)}
	note.Cause, note.Fix = c.whyNotStarted(w.Hook, agents.RealPath(w.startDir))
	if note.Cause == "" {
		note.Cause = "The settings don't show why: a flag or variable that " + title + " was started with may turn hooks off."
		if w.lastRun == nil {
			note.Cause += " Or its runs are not in " + c.env.Short(c.log.Dir) + ", because that was deleted or the agent has another state folder."
		}
		note.Fix = "Restart " + title + " in the project's root. `failshut canary --live` tries the hook through it."
	}
	return note
}

func mostUsed(calls map[string]int) string {
	const named = 3
	tools := slices.SortedFunc(maps.Keys(calls), func(a, b string) int { return cmp.Or(calls[b]-calls[a], strings.Compare(a, b)) })
	if len(tools) > named+1 {
		tools = append(tools[:named], fmt.Sprintf("%d other tools", len(tools)-named))
	}
	return english.WordSeries(tools, "and")
}

// whyNotStarted gives the cause and the fix, if the files show why an agent that is started in dir
// does not run the hook.
func (c *checker) whyNotStarted(hook *Hook, dir string) (cause, fix string) {
	off := hook.off
	if off == nil && dir != c.env.Project {
		for _, there := range c.config(hook.Agent, dir).Hooks() {
			if there.File.Path == hook.File.Path && there.Event == hook.Event && there.Group == hook.Group && there.Index == hook.Index {
				off = there.Off
			}
		}
	}
	switch {
	case off != nil && off.Path != "":
		return c.where(off.Path, off.Line) + ": " + c.shorten(off.Detail) + ".", sentence(c.shorten(off.Fix))
	case off != nil:
		return sentence(off.Detail), sentence(off.Fix)
	case hook.State != Unwrapped && hook.entry.ShimPath() == "":
		return hook.entry.Wrapped.Shim.Value + " is not installed where the entry looks for it.",
			"Install it there, or go back to the bare hooks with `failshut unwrap`."
	}
	return "", ""
}

// shorten writes the project's files, wherever a text names them, as the user would.
func (c *checker) shorten(text string) string {
	return strings.ReplaceAll(" "+text, " "+c.env.Project+string(os.PathSeparator), " ")[1:]
}

func sentence(clause string) string {
	if clause == "" {
		return ""
	}
	first, _, _ := strings.Cut(clause, " ")
	if strings.Trim(first, "abcdefghijklmnopqrstuvwxyz") == "" { // a plain word, and no key or path
		clause = strings.ToUpper(clause[:1]) + clause[1:]
	}
	return clause + "."
}

// remark adds the warnings that need no transcript.
func (c *checker) remark(hook *Hook) {
	title := agents.Find(hook.Agent).Title
	if cause, fix := c.whyNotStarted(hook, c.env.Project); cause != "" && hook.State != Dead {
		text := title + " will not start it."
		if hook.off == nil {
			text = "Its shim can't be started, so its runs are not recorded."
		}
		hook.Notes = append(hook.Notes, Note{Warning, text, cause, fix})
	}
	if garbled := hook.entry.Garbled; garbled != nil {
		hook.Notes = append(hook.Notes, Note{Unchecked, "Its command can't be understood.", sentence(garbled.Error()), "Mend it by hand."})
	}
	if !hook.SnoozedUntil.IsZero() {
		hook.Notes = append(hook.Notes, Note{
			Severity: Warning, Text: "It is snoozed until " + Clock(hook.SnoozedUntil) + ", so a failure only warns.",
			Fix: "Once it is mended, end the snooze with `failshut snooze 0`.",
		})
	}
	slices.Sort(hook.tools)
	for _, tool := range hook.tools {
		at := slices.IndexFunc(hook.Matcher.Aliases[tool], hook.Matcher.MatchesName)
		if at >= 0 && !hook.Matcher.MatchesName(tool) {
			old := hook.Matcher.Aliases[tool][at]
			hook.Notes = append(hook.Notes, Note{
				Severity: Warning,
				Text:     fmt.Sprintf("The matcher names %s, but the payloads name %s. A script that looks for %s does nothing.", old, tool, old),
				Fix:      fmt.Sprintf("Make sure that the hook knows %s, and then add that name to the matcher.", tool),
			})
		}
	}
}
