package hosts

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sort"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// CanaryMark is part of the id of every call that a canary makes. Such calls are not real traffic.
const CanaryMark = "failshut_canary"

// Witness is a host whose transcripts, one JSON object a line, tell which calls it has made.
// [FindTranscripts] and [Part.Scan] put it to work.
type Witness interface {
	// WitnessedEvents lists the events that a [PastCall] can name.
	WitnessedEvents() []string
	// SameJob lists the sets of tools in which the model can use one in place of another.
	SameJob() [][]string
	// TranscriptFolders lists the folders that may hold the project's sessions, at any depth.
	TranscriptFolders(env Env) ([]TranscriptFolder, error)
	// ReadHeader is given a transcript's lines from the first, until it has filled in t.Session.
	ReadHeader(line []byte, t *Transcript) (done bool, err error)
	// NewCallReader returns a function that is given a transcript's lines in order, from any one on.
	NewCallReader(t *Transcript, to CallSink) func(line []byte) error
}

// TranscriptFolder is a folder of transcripts.
type TranscriptFolder struct {
	Path string
	Dir  string // where its sessions started, if the transcripts don't say
	// NestedPrefix, if set, begins the name of every transcript in a subfolder.
	NestedPrefix string
}

// PastSession is one run of an agent, with its subagents.
type PastSession struct {
	ID      string
	Dir     string // where the agent was started
	Started time.Time
	Reloads bool // it notices changes to its settings while it runs
}

// Transcript is one file of a session.
type Transcript struct {
	Path    string
	ModTime time.Time
	Session PastSession
	Err     error // it can't be read or understood, and Session may be empty

	witness Witness
	size    int64
}

// PastCall is a tool call that is over, and that got as far as the agent's hooks.
type PastCall struct {
	Call
	ID     string
	Dir    string    // where the agent worked at that moment
	Events []string  // those whose hooks it started
	Time   time.Time // before any of them started
	Ended  time.Time // after they ended
	Loaded time.Time // when the session last started, and so read its settings
}

// CallSink takes the calls in a transcript.
type CallSink interface {
	// Since says from when on the calls of a tool matter. A reader may skip the others unparsed.
	Since(tool string) time.Time
	Take(call PastCall)
}

// ErrUnknownFormat is a transcript, or a line in one, that failshut does not understand.
var ErrUnknownFormat = errors.New("its format is unknown")

// FindTranscripts returns the transcripts that have changed since a time and may be of this
// project, the latest first. What can't be listed or opened is returned too, with its Err.
func FindTranscripts(witness Witness, env Env, since time.Time) []*Transcript {
	folders, err := witness.TranscriptFolders(env)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return []*Transcript{{Err: err}}
	}
	var (
		found   []*Transcript
		opening errgroup.Group
	)
	opening.SetLimit(runtime.GOMAXPROCS(0))
	for _, folder := range folders {
		// With the separator, a folder that is a link is entered too.
		_ = filepath.WalkDir(folder.Path+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Type().IsRegular() && folder.holds(path) {
				found = append(found, &Transcript{Path: path, Session: PastSession{Dir: folder.Dir}, Err: err, witness: witness})
			}
			return nil // every error has become a transcript's
		})
	}
	for batch := range slices.Chunk(found, 64) {
		opening.Go(func() error {
			for _, t := range batch {
				if t.Err == nil {
					t.Err = t.open(since)
				}
			}
			return nil
		})
	}
	_ = opening.Wait() // as above
	found = slices.DeleteFunc(found, func(t *Transcript) bool { return errors.Is(t.Err, errNothingNew) || errors.Is(t.Err, fs.ErrNotExist) })
	joinSessions(found)
	slices.SortStableFunc(found, func(a, b *Transcript) int { return b.ModTime.Compare(a.ModTime) })
	return found
}

// holds tells a transcript by its name. It also takes the forms that can't be read, so that they
// are reported: a compressed file, and a session that is one JSON document.
func (f TranscriptFolder) holds(path string) bool {
	name := filepath.Base(path)
	if filepath.Dir(path) != f.Path && !strings.HasPrefix(name, f.NestedPrefix) {
		return false
	}
	return strings.Contains(name, ".jsonl") || strings.HasPrefix(name, "session-") && strings.HasSuffix(name, ".json")
}

var errNothingNew = errors.New("the transcript is old, or has no message yet")

// open reads the header.
func (t *Transcript) open(since time.Time) error {
	info, err := os.Stat(t.Path)
	if err != nil {
		return err
	}
	const tick = 10 * time.Millisecond // by which a file's time may lag behind the clock
	if t.ModTime, t.size = info.ModTime().Add(tick), info.Size(); t.ModTime.Before(since) {
		return errNothingNew
	}
	if filepath.Ext(t.Path) != ".jsonl" {
		return ErrUnknownFormat
	}
	// A few strange lines before the header don't make the rest unreadable.
	const mostStrange = 20
	done, strange := false, 0
	err = t.eachLine(0, t.size, glanceSize, func(line []byte) bool {
		var err error
		if done, err = t.witness.ReadHeader(line, t); err != nil {
			strange++
		}
		return !done && strange < mostStrange
	})
	switch {
	case err != nil || done:
		return err
	case strange > 0:
		return ErrUnknownFormat
	}
	return errNothingNew
}

// joinSessions gives a subagent's transcript the start of the session that it belongs to.
func joinSessions(transcripts []*Transcript) {
	first := map[string]PastSession{}
	for _, t := range transcripts {
		if known, ok := first[t.Session.ID]; t.Err == nil && (!ok || t.Session.Started.Before(known.Started)) {
			first[t.Session.ID] = t.Session
		}
	}
	for _, t := range transcripts {
		if t.Err == nil && t.Session.ID != "" {
			t.Session = first[t.Session.ID]
		}
	}
}

// Part is a stretch of a transcript. Parts can be scanned at the same time.
type Part struct {
	*Transcript
	start, end int64
}

// Parts cuts up what has been written since a time, the latest part first. They overlap, so that
// a call and its result are together in one, and so a call may be found twice.
func (t *Transcript) Parts(since time.Time) []Part {
	const size, overlap = 128 << 20, 4 << 20
	var parts []Part
	for first, end := t.seek(since), t.size; end > first; end -= size {
		parts = append(parts, Part{t, max(end-size-overlap, first), end})
	}
	return parts
}

// seek bisects the file for an offset a little before its first line of that time.
func (t *Transcript) seek(since time.Time) int64 {
	const block = 128 << 10
	blocks := sort.Search(int(t.size/block), func(i int) bool {
		var when time.Time
		_ = t.eachLine(int64(i+1)*block, t.size, glanceSize, func(line []byte) bool {
			when = LineTime(line)
			return when.IsZero()
		}) // without a time the search goes further back, and the scan then meets the error
		return when.IsZero() || !when.Before(since)
	})
	return int64(blocks) * block
}

// Scan gives the sink the calls in the part. It goes on past a line that it can't understand,
// and then returns an error.
func (p Part) Scan(to CallSink) error {
	read := p.witness.NewCallReader(p.Transcript, realTraffic{to})
	var damage error
	err := p.eachLine(p.start, p.end, scanSize, func(line []byte) bool {
		if !isObject(line) || read(line) != nil {
			damage = fmt.Errorf("a line is damaged, or %w", ErrUnknownFormat)
		}
		return true
	})
	return cmp.Or(err, damage)
}

func isObject(line []byte) bool { return line[0] == '{' && line[len(line)-1] == '}' }

type realTraffic struct{ CallSink }

func (r realTraffic) Take(call PastCall) {
	if !strings.Contains(call.ID, CanaryMark) {
		r.CallSink.Take(call)
	}
}

// Pending holds the calls whose results have yet to be read, by id.
type Pending map[string]PastCall

// Add notes a call. Those that never end are forgotten in time, which bounds the memory.
func (p Pending) Add(call PastCall) {
	const most = 1024
	if len(p) == most {
		clear(p)
	}
	p[call.ID] = call
}

// End takes out the call with this id.
func (p Pending) End(id []byte) (PastCall, bool) {
	call, ok := p[string(id)]
	delete(p, call.ID)
	return call, ok
}
