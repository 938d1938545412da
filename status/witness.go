package status

import (
	"cmp"
	"errors"
	"io/fs"
	"runtime"
	"slices"
	"sync"
	"time"

	"failshut/internal/hosts"
)

const (
	// These bound the calls that are compared with a hook: once it is known to be dead, when only
	// the figure is at stake, and otherwise, as when its `if` turns down call after call.
	mostComparedIfDead, mostCompared = 2000, 50_000
	// reloadDelay is how long an agent that watches its settings may take to notice a change.
	reloadDelay = 5 * time.Second
)

// A watch gathers what one agent's transcripts say about one hook.
type watch struct {
	*Hook
	since    time.Time // calls after this should have left a newer run; Never if there is no telling
	gaps     []string  // tools that it misses, though they do the job of one that it covers
	recently time.Time // calls after this tell which of those are in use

	missed     map[string]int  // by tool, the calls that it was not started for
	total      int             // their sum
	startDir   string          // where the session of the latest of them began
	latest     time.Time       // the time of that one
	compared   int             // calls that were looked at
	oldSession bool            // a session that still has the earlier settings made such a call
	uncovered  map[string]bool // the gaps that are in use
}

// interest is what a tool's calls can tell about a hook.
type interest struct {
	watch  *watch
	covers bool // if not, the tool is one of its gaps
}

// hearing puts one agent's transcripts to the watches.
type hearing struct {
	witness hosts.Witness
	logRead time.Time

	mutex     sync.Mutex // guards the rest, and each transcript's Err
	watches   []*watch
	isHere    func(dir string) bool
	interests map[string][]interest // by tool
	seen      map[callKey]bool      // a fork repeats the calls of its parent
}

type callKey struct {
	id   string
	time int64
}

// listener is the [hosts.CallSink] for one part of a transcript.
type listener struct {
	*hearing
	session hosts.PastSession
	since   map[string]time.Time // the answers of Since, each kept until that tool's next call
}

// hear reads the project's transcripts, and returns those that it could not understand.
func (h *hearing) hear(env hosts.Env) (failed []*hosts.Transcript) {
	h.interests, h.seen = map[string][]interest{}, map[callKey]bool{}
	since := h.earliest()
	if since.Equal(hosts.Never) {
		return nil
	}
	transcripts := slices.DeleteFunc(hosts.FindTranscripts(h.witness, env, since), func(t *hosts.Transcript) bool {
		return t.Session.Dir != "" && !h.isHere(t.Session.Dir)
	})
	parts := make(chan hosts.Part, 64)
	var scanning sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		scanning.Go(func() {
			for part := range parts {
				h.scan(part)
			}
		})
	}
	for _, transcript := range transcripts {
		if transcript.Err == nil {
			for _, part := range transcript.Parts(since) {
				parts <- part
			}
		}
	}
	close(parts)
	scanning.Wait()
	return slices.DeleteFunc(transcripts, func(t *hosts.Transcript) bool { return t.Err == nil || errors.Is(t.Err, fs.ErrNotExist) })
}

func (h *hearing) scan(part hosts.Part) {
	h.mutex.Lock()
	matters := !part.ModTime.Before(h.earliest())
	h.mutex.Unlock()
	if !matters {
		return
	}
	if err := part.Scan(&listener{h, part.Session, map[string]time.Time{}}); err != nil {
		h.mutex.Lock()
		defer h.mutex.Unlock()
		part.Err = err
	}
}

func (h *hearing) earliest() time.Time {
	earliest := hosts.Never
	for _, w := range h.watches {
		earliest = earlier(earliest, earlier(w.wantsFrom(), w.recently))
	}
	return earliest
}

func (w *watch) wantsFrom() time.Time {
	if w.total > 0 && w.compared >= mostComparedIfDead || w.compared >= mostCompared {
		return hosts.Never
	}
	return w.since
}

func (h *hearing) interestsIn(tool string) []interest {
	found, known := h.interests[tool]
	if known {
		return found
	}
	for _, w := range h.watches {
		if covers := w.Matches(tool); covers || slices.Contains(w.gaps, tool) {
			found = append(found, interest{w, covers})
		}
	}
	h.interests[tool] = found
	return found
}

// Since implements [hosts.CallSink].
func (l *listener) Since(tool string) time.Time {
	since, known := l.since[tool]
	if known {
		return since
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	since = hosts.Never
	for _, in := range l.interestsIn(tool) {
		if in.covers {
			since = earlier(since, in.watch.wantsFrom())
		} else if !in.watch.uncovered[tool] {
			since = earlier(since, in.watch.recently)
		}
	}
	l.since[tool] = since
	return since
}

// Take implements [hosts.CallSink].
func (l *listener) Take(call hosts.PastCall) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	delete(l.since, call.Tool)
	key := callKey{call.ID, call.Time.UnixMilli()}
	// The log was read first, so it may lack the runs for a call that has ended since.
	endedMeanwhile := !call.Ended.Before(l.logRead.Truncate(time.Millisecond)) && call.Ended.Before(time.Now())
	counts := !l.seen[key] && !endedMeanwhile && l.isHere(cmp.Or(call.Dir, l.session.Dir))
	l.seen[key] = true
	for _, in := range l.interestsIn(call.Tool) {
		w := in.watch
		if !in.covers && counts && call.Time.After(w.recently) {
			w.uncovered[call.Tool] = true
		}
		if in.covers && call.Time.After(w.wantsFrom()) {
			if w.compared++; counts {
				l.weigh(w, call)
			}
		}
	}
}

// weigh counts a call against a hook, unless the hook has an excuse.
func (l *listener) weigh(w *watch, call hosts.PastCall) {
	mayStillRun := w.Async && w.off == nil && l.logRead.Sub(call.Ended).Abs() < w.entry.Timeout()
	switch {
	case mayStillRun || !slices.Contains(call.Events, w.Event) || w.Covers(call.Call) != hosts.Yes:
	case l.hasOldSettings(w, call):
		w.oldSession = true
	default:
		w.missed[call.Tool]++
		w.total++
		if call.Time.After(w.latest) {
			w.latest, w.startDir = call.Time, l.session.Dir
		}
	}
}

// hasOldSettings reports whether the session may be running the hook as it was before the last
// change, perhaps unwrapped. That is no excuse when the new settings would not start it either.
func (l *listener) hasOldSettings(w *watch, call hosts.PastCall) bool {
	reloaded := l.session.Reloads && w.File.Scope != hosts.Plugin && call.Time.Sub(w.changed) > reloadDelay
	return call.Loaded.Before(w.changed) && !reloaded && w.off == nil
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
