package payloadlog

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"
)

// ErrNoBody is the error for a record whose payload was not kept.
var ErrNoBody = errors.New("its payload was not kept: FAILSHUT_LOG_MIB had no room for it")

// Reader reads the segments that a log had when the reader was made.
type Reader struct {
	log     *Log
	indexes []index // the last written first
	warn    func(error)

	mutex sync.Mutex
	data  map[string]*os.File
}

// index is a segment's list of records.
type index struct {
	segment string
	until   time.Time // no record in it is later
}

// Reader starts reading. A damaged record is skipped, and reported to warn.
func (l *Log) Reader(warn func(error)) (*Reader, error) {
	segments, err := l.segments()
	if err != nil {
		return nil, fmt.Errorf("can't read the log: %w", err)
	}
	reader := &Reader{log: l, warn: warn, data: map[string]*os.File{}}
	for _, s := range segments {
		info, err := os.Stat(s.path + indexExt)
		if errors.Is(err, fs.ErrNotExist) {
			continue // just begun, or just pruned
		} else if err != nil {
			return nil, fmt.Errorf("can't read the log: %w", err)
		}
		// File times are coarser than the clock, and on some file systems come in whole seconds.
		coarseness := 20 * time.Millisecond
		if info.ModTime().Nanosecond() == 0 {
			coarseness = 2 * time.Second
		}
		reader.indexes = append(reader.indexes, index{s.path, info.ModTime().Add(coarseness)})
	}
	slices.SortFunc(reader.indexes, func(a, b index) int { return b.until.Compare(a.until) })
	return reader, nil
}

// Close releases the files that [Reader.Body] opened.
func (r *Reader) Close() error {
	var err error
	for _, file := range r.data {
		err = errors.Join(err, file.Close())
	}
	return err
}

// entry is a record that has not been decoded yet.
type entry struct {
	time    time.Time
	line    string
	segment string
}

// entries yields the lines of an index that look whole, oldest first.
func (r *Reader) entries(of index) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		data, err := os.ReadFile(of.segment + indexExt)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			r.report(err)
		}
		// An index has megabytes, and nothing writes to data again.
		for line := range strings.SplitSeq(unsafe.String(unsafe.SliceData(data), len(data)), "\n") {
			if line == "" {
				continue
			}
			if when, err := timeOf(line); err != nil {
				r.skip(of.segment+indexExt, err)
			} else if !yield(entry{when, line, of.segment}) {
				return
			}
		}
	}
}

func (r *Reader) skip(path string, err error) {
	r.report(fmt.Errorf("skipped a record in %s: %w", path, err))
}

func (r *Reader) report(err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.warn(err)
}

// Records yields the records, newest first. It reads a segment only when that may hold the next.
func (r *Reader) Records() iter.Seq[Record] { return r.recordsWith("") }

func (r *Reader) recordsWith(text string) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		var pending []entry // oldest first
		for unread := r.indexes; len(unread) > 0 || len(pending) > 0; {
			pending, unread = r.readAhead(pending, unread, text)
			if len(pending) == 0 {
				return
			}
			next := pending[len(pending)-1]
			pending = pending[:len(pending)-1]
			record, err := decode(next.line)
			if record.segment = next.segment; err != nil {
				r.skip(next.segment+indexExt, err)
			} else if !yield(record) {
				return
			}
		}
	}
}

// readAhead moves into pending every index that may hold a later record than pending does.
func (r *Reader) readAhead(pending []entry, unread []index, text string) ([]entry, []index) {
	var latest time.Time
	had := len(pending)
	if had > 0 {
		latest = pending[had-1].time
	}
	for ; len(unread) > 0 && (len(pending) == 0 || unread[0].until.After(latest)); unread = unread[1:] {
		for found := range r.entries(unread[0]) {
			if strings.Contains(found.line, text) {
				if pending = append(pending, found); found.time.After(latest) {
					latest = found.time
				}
			}
		}
	}
	if len(pending) > had {
		slices.SortFunc(pending, func(a, b entry) int { return a.time.Compare(b.time) })
	}
	return pending, unread
}

// Find returns the one record whose id starts with prefix.
func (r *Reader) Find(prefix string) (Record, error) {
	var found []Record
	for record := range r.recordsWith(`"id":"` + prefix) {
		if prefix != "" && strings.HasPrefix(record.ID, prefix) {
			if found = append(found, record); len(found) > 1 {
				return Record{}, fmt.Errorf("several ids start with %q, such as %s and %s", prefix, found[0].ID, found[1].ID)
			}
		}
	}
	if len(found) == 0 {
		return Record{}, fmt.Errorf("no record has an id that starts with %q", prefix)
	}
	return found[0], nil
}

// Body returns a record's exact payload, and the start of the hook's output. It is safe to call
// from several goroutines.
func (r *Reader) Body(record Record) (Body, error) {
	at := record.body
	if !at.kept || record.segment == "" {
		return Body{}, fmt.Errorf("record %s: %w", record.ID, ErrNoBody)
	}
	file, err := r.dataFile(record.segment)
	if errors.Is(err, fs.ErrNotExist) {
		return Body{}, fmt.Errorf("record %s: %w", record.ID, ErrNoBody)
	} else if err != nil {
		return Body{}, err
	}
	damaged := func() error { return fmt.Errorf("record %s: its payload is damaged", record.ID) }
	const largestPart = 1 << 27
	if min(at.payload, at.stdout, at.stderr) < 0 || max(at.payload, at.stdout, at.stderr) > largestPart {
		return Body{}, damaged()
	}
	data := make([]byte, at.payload+at.stdout+at.stderr)
	_, payloadErr := file.ReadAt(data[:at.payload], at.payloadAt)
	_, outputErr := file.ReadAt(data[at.payload:], at.outputAt)
	if payloadErr != nil || outputErr != nil || crc32.ChecksumIEEE(data) != at.checksum {
		return Body{}, damaged()
	}
	split := at.payload + at.stdout
	return Body{Payload: data[:at.payload:at.payload], Stdout: data[at.payload:split:split], Stderr: data[split:]}, nil
}

func (r *Reader) dataFile(segment string) (*os.File, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if file := r.data[segment]; file != nil {
		return file, nil
	}
	file, err := os.Open(segment + dataExt)
	if err == nil {
		r.data[segment] = file
	}
	return file, err
}
