package hosts

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"time"
)

// CanaryMark is part of the id of every call that a canary makes. Such calls are not real traffic.
const CanaryMark = "failshut_canary"

// Witness is a host whose transcripts, one JSON object a line, tell which calls it has made.
// [FindTranscripts] and [Transcript.Scan] put it to work.
type Witness interface {
	// WitnessedEvents lists the events that a [PastCall] can name.
	WitnessedEvents() []string
	// SameJob returns the other tools with which the model can do what it does with this one.
	SameJob(tool string) []string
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
	var found []*Transcript
	for _, folder := range folders {
		// With the separator, a folder that is a link is entered too.
		_ = filepath.WalkDir(folder.Path+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
			t := &Transcript{Path: path, Session: PastSession{Dir: folder.Dir}, Err: err, witness: witness}
			if err == nil && !t.open(entry, since) || errors.Is(t.Err, fs.ErrNotExist) {
				return nil
			}
			found = append(found, t)
			return nil // every error has become a transcript's
		})
	}
	joinSessions(found)
	slices.SortStableFunc(found, func(a, b *Transcript) int { return b.ModTime.Compare(a.ModTime) })
	return found
}

// open reads the header, and reports whether the file is a recent transcript with something in it.
func (t *Transcript) open(entry fs.DirEntry, since time.Time) bool {
	if !entry.Type().IsRegular() || !strings.Contains(entry.Name(), ".jsonl") && !strings.HasPrefix(entry.Name(), "session-") {
		return false
	}
	info, err := entry.Info()
	if err != nil || info.ModTime().Before(since) {
		return false // an error means that it has just been deleted
	}
	t.ModTime, t.size = info.ModTime(), info.Size()
	if filepath.Ext(t.Path) != ".jsonl" { // compressed, or of the time before one object a line
		t.Err = ErrUnknownFormat
		return true
	}
	file, err := os.Open(t.Path)
	if t.Err = err; err != nil {
		return true
	}
	defer file.Close()
	done := false
	t.Err = eachLine(file, 0, t.size, func(line []byte) (bool, error) {
		if !isObject(line) {
			return false, ErrUnknownFormat
		}
		done, err = t.witness.ReadHeader(line, t)
		return !done, err
	})
	return done || t.Err != nil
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

// Scan gives the sink the calls made since a time, in the order of their ends, and perhaps a few
// earlier ones. It goes on past a line that it can't understand, and then returns an error.
func (t *Transcript) Scan(since time.Time, to CallSink) error {
	file, err := os.Open(t.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	read := t.witness.NewCallReader(t, realTraffic{to})
	var damage error
	err = eachLine(file, t.seek(file, since), t.size, func(line []byte) (bool, error) {
		if !isObject(line) || read(line) != nil {
			damage = fmt.Errorf("a line is damaged, or %w", ErrUnknownFormat)
		}
		return true, nil
	})
	return errors.Join(err, damage)
}

// seek bisects the file for an offset before its first line of that time.
func (t *Transcript) seek(file *os.File, since time.Time) int64 {
	const block = 128 << 10
	blocks := sort.Search(int(t.size/block), func(i int) bool {
		var when time.Time
		_ = eachLine(file, int64(i+1)*block, t.size, func(line []byte) (bool, error) {
			when = LineTime(line)
			return when.IsZero(), nil
		}) // without a time the search goes further back, and the scan then meets the error
		return when.IsZero() || !when.Before(since)
	})
	return int64(blocks) * block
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
