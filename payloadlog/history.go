package payloadlog

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

// History is what is known of one configured hook in one project. Its records have no bodies;
// [Reader.Find] gives those while they are in the log.
type History struct {
	LastRun     Record
	LastRefusal *Record         // nil if the hook itself was never seen to refuse
	Counts      map[Outcome]int // filled in by [Reader.Count]
}

// Histories returns the last run and last refusal of every hook that ever ran, in any project.
func (r *Reader) Histories() ([]History, error) {
	files, err := os.ReadDir(r.log.hooksDir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("can't read the log: %w", err)
	}
	var histories []History
	for _, file := range files {
		base, isRun := strings.CutSuffix(filepath.Join(r.log.hooksDir(), file.Name()), runExt)
		if !isRun {
			continue
		}
		if run := r.latest(base + runExt); run != nil {
			histories = append(histories, History{LastRun: *run, LastRefusal: r.latest(base + refusalExt)})
		}
	}
	return histories, nil
}

func (r *Reader) latest(path string) *Record {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
		return nil
	}
	var record Record
	if err == nil {
		line, _, _ := strings.Cut(string(data), "\n")
		record, err = decode(line)
	}
	if err != nil {
		r.skip(path, err)
		return nil
	}
	return &record
}

// Count fills in how often each hook had each outcome since a time.
func (r *Reader) Count(histories []History, since time.Time) {
	counts := make(map[string]map[Outcome]int, len(histories))
	for i := range histories {
		histories[i].Counts = map[Outcome]int{}
		counts[histories[i].LastRun.hookKey()] = histories[i].Counts
	}
	var (
		group sync.WaitGroup
		mutex sync.Mutex
		turns = make(chan struct{}, runtime.GOMAXPROCS(0))
	)
	for _, of := range r.indexes {
		if of.until.Before(since) {
			break
		}
		turns <- struct{}{}
		group.Go(func() {
			tally := r.tally(of, since)
			<-turns
			mutex.Lock()
			defer mutex.Unlock()
			for kind, count := range tally {
				if ofHook := counts[kind.hookKey]; ofHook != nil {
					ofHook[Outcome(strings.Clone(kind.outcome))] += count
				}
			}
		})
	}
	group.Wait()
}

type runKind struct{ hookKey, outcome string }

func (r *Reader) tally(of index, since time.Time) map[runKind]int {
	tally := map[runKind]int{}
	for found := range r.entries(of) {
		if !found.time.Before(since) {
			tally[runKind{gjson.Get(found.line, "key").Str, gjson.Get(found.line, "outcome").Str}]++
		}
	}
	return tally
}
