package payloadlog

import (
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

// runKind is one outcome of one hook.
type runKind struct {
	hookKey string
	outcome Outcome
}

// runs is what the records say of one kind.
type runs struct {
	count int
	last  entry
}

func (r runs) plus(other runs) runs {
	if r.count += other.count; other.last.time.After(r.last.time) {
		r.last = other.last
	}
	return r
}

// Tally sets histories beside the records, and fills in how often each hook had each outcome since
// a time. The records also make up for a last run or refusal whose own file is lost or behind,
// which would make a working hook look dead.
func (r *Reader) Tally(histories []History, wanted func(project string) bool, since time.Time) []History {
	places := make(map[string]int, len(histories))
	for i := range histories {
		histories[i].Counts, places[histories[i].LastRun.hookKey()] = map[Outcome]int{}, i
	}
	for kind, found := range r.tallyAll(since) {
		last, err := decode(found.last.line)
		whole := err == nil && last.hookKey() == kind.hookKey
		at, known := places[kind.hookKey]
		if !known {
			if !whole || !wanted(last.Project) {
				continue
			}
			at, places[kind.hookKey] = len(histories), len(histories)
			histories = append(histories, History{Counts: map[Outcome]int{}})
		}
		history := &histories[at]
		history.Counts[kind.outcome] = found.count
		if whole && last.Time.After(history.LastRun.Time) {
			history.LastRun = last
		}
		if whole && last.Refusal && (history.LastRefusal == nil || last.Time.After(history.LastRefusal.Time)) {
			history.LastRefusal = &last
		}
	}
	return histories
}

func (r *Reader) tallyAll(since time.Time) map[runKind]runs {
	var (
		all   = map[runKind]runs{}
		group sync.WaitGroup
		mutex sync.Mutex
		turns = make(chan struct{}, runtime.GOMAXPROCS(0))
	)
	for _, of := range r.indexes {
		turns <- struct{}{}
		group.Go(func() {
			tally := r.tally(of, since)
			<-turns
			mutex.Lock()
			defer mutex.Unlock()
			for kind, found := range tally {
				// Copies let go of the index, which has megabytes.
				kind = runKind{strings.Clone(kind.hookKey), Outcome(strings.Clone(string(kind.outcome)))}
				found.last.line = strings.Clone(found.last.line)
				all[kind] = all[kind].plus(found)
			}
		})
	}
	group.Wait()
	return all
}

func (r *Reader) tally(of index, since time.Time) map[runKind]runs {
	tally := map[runKind]runs{}
	for found := range r.entries(of) {
		kind, one := runKind{gjson.Get(found.line, "key").Str, Outcome(gjson.Get(found.line, "outcome").Str)}, runs{last: found}
		if !found.time.Before(since) {
			one.count = 1
		}
		tally[kind] = tally[kind].plus(one)
	}
	return tally
}
