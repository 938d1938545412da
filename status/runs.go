package status

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"failshut/internal/terminal"
	"failshut/modes"
	"failshut/payloadlog"
)

// hookName is what a record says of its hook, short of the command.
type hookName struct{ agent, event, name string }

// readLog gives each wrapped hook its runs.
func (c *checker) readLog() error {
	var (
		damage  sync.Once
		damaged error
	)
	reader, err := c.log.Reader(func(err error) { damage.Do(func() { damaged = err }) })
	if err != nil {
		return err
	}
	defer reader.Close()
	c.erased = reader.ErasedAt()
	namesakes, anyShared := map[hookName][]*Hook{}, false
	for _, hook := range c.Hooks {
		if hook.State != Unwrapped {
			name := hookName{hook.Agent, hook.Event, hook.entry.Wrapped.Value("name")}
			namesakes[name], anyShared = append(namesakes[name], hook), anyShared || hook.isShared()
		}
	}
	if len(namesakes) == 0 {
		return nil
	}
	wanted := func(project string) bool { return anyShared || c.isHere(project) }
	histories, err := reader.Histories(wanted)
	if damaged != nil { // what was lost may be some hook's last run
		lost := damaged
		c.logFault = func() error { return lost }
	}
	for _, history := range reader.Tally(histories, wanted, c.Time.AddDate(0, 0, -CountedDays)) {
		run := history.LastRun
		// Without --name, the shim makes one up.
		named, unnamed := namesakes[hookName{run.Agent, run.Event, run.Hook}], namesakes[hookName{run.Agent, run.Event, ""}]
		for _, hook := range c.owners(run, slices.Concat(named, unnamed)) {
			hook.add(history, c.isHere(run.Project))
		}
	}
	if damaged != nil {
		c.Notes = append(c.Notes, Note{Severity: Warning, Text: "Part of the log was skipped.", Cause: fmt.Sprintf("%v.", damaged)})
	}
	return err
}

// owners picks, among the hooks of a run's name, those that it most likely was a run of. There are
// several only when nothing tells them apart.
func (c *checker) owners(run payloadlog.Record, namesakes []*Hook) []*Hook {
	var owners []*Hook
	best := 0
	for _, hook := range namesakes {
		score := c.likeness(run, hook)
		if score > best {
			owners, best = nil, score
		}
		if score > 0 && score == best {
			owners = append(owners, hook)
		}
	}
	return owners
}

// likeness is 0 when a run is not this hook's. A command can expand differently for the agent
// than it does here, so a digest that differs does not settle that alone.
func (c *checker) likeness(run payloadlog.Record, hook *Hook) int {
	here := c.isHere(run.Project)
	if !here && !hook.isShared() {
		return 0
	}
	score := 1
	switch {
	case hook.digest(run.Project) == run.Command:
		score += 4
	case !here:
		return 0
	case hook.hasSureDigest() && (run.Time.Before(hook.changed) || !hook.entry.Wrapped.Has("name")):
		return 0 // of an earlier command, or of another hook
	case run.Script != "" && strings.Contains(hook.Command, filepath.Base(filepath.Dir(run.Script))+"/"+filepath.Base(run.Script)):
		score += 2
	}
	if run.Tool == "" || hook.Matches(run.Tool) {
		score++
	}
	return score
}

func (h *Hook) add(history payloadlog.History, here bool) {
	keepLater := func(kept **payloadlog.Record, record *payloadlog.Record) {
		if record != nil && record.Time.After(timeOf(*kept)) {
			*kept = record
		}
	}
	keepLater(&h.lastRun, &history.LastRun)
	keepLater(&h.lastRefusal, history.LastRefusal)
	if here {
		keepLater(&h.lastRunHere, &history.LastRun)
	}
	for outcome, count := range history.Counts {
		h.Counts[outcome] += count
	}
	if tool := history.LastRun.Tool; tool != "" && !slices.Contains(h.tools, tool) {
		h.tools = append(h.tools, tool)
	}
}

func timeOf(record *payloadlog.Record) time.Time {
	if record == nil {
		return time.Time{}
	}
	return record.Time
}

// judgeRuns sets a wrapped hook's state from its latest run. A hook that fails in this project is
// failing, however well it does in another.
func (c *checker) judgeRuns(hook *Hook) {
	if hook.lastRun == nil {
		return
	}
	hook.State = OK
	for _, run := range []*payloadlog.Record{hook.lastRunHere, hook.lastRun} {
		if run != nil && run.Outcome == payloadlog.Failed {
			hook.State = Failing
			hook.Notes = append(hook.Notes, c.failureNote(hook, *run))
			return
		}
	}
}

func (c *checker) failureNote(hook *Hook, run payloadlog.Record) Note {
	text := "Its last run, " + terminal.Ago(run.Time, c.Time)
	if !c.isHere(run.Project) {
		text += " in " + c.env.Short(run.Project)
	}
	text += ", failed (" + string(run.Failure) + "). "
	switch {
	case hook.Mode == modes.Block && hook.SnoozedUntil.IsZero():
		text += "It refuses what it can't judge."
	case hook.Mode == modes.AutoAllow:
		text += "It approves nothing."
	default:
		text += "What it can't judge goes ahead unchecked."
	}
	return Note{Severity: Problem, Text: text, Cause: strings.TrimSuffix(c.shorten(run.Detail), ".") + ".", Fix: c.remedy(hook, run)}
}

func (c *checker) remedy(hook *Hook, run payloadlog.Record) string {
	entry := c.where(hook.File.Path, hook.Line)
	show := "`failshut payloads show " + run.ID + "`"
	switch run.Failure {
	case modes.UnreadableInput:
		return "See what was sent with " + show + ". If the agent has moved a field, mend the hook and run " +
			"`failshut payloads drift --accept`."
	case modes.HookMissing:
		return "Restore the script so that it can run, or correct the command at " + entry + "."
	case modes.DependencyMissing:
		return "Install that program on the PATH that the agent is started with."
	case modes.TimedOut:
		return "Find what it waits for, or raise the timeout at " + entry + " and run `failshut wrap` again."
	case modes.BadAnswer:
		return "Compare its answer, in " + show + ", with what the agent takes. `failshut audit` finds the usual mistakes."
	case modes.ShimError:
		return "Correct the shim's flags at " + entry + ", or upgrade failshut."
	}
	mend := "Mend the hook. " + show + " has its input and what it printed."
	if hook.Guard && run.Exit == 1 {
		mend += " If it meant to refuse, make it exit 2: exit 1 is an error, and no refusal."
	}
	return mend
}

func (c *checker) where(path string, line int) string {
	if line == 0 {
		return c.env.Short(path)
	}
	return fmt.Sprintf("%s:%d", c.env.Short(path), line)
}
