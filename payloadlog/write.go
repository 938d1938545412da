package payloadlog

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	// MaxKeptOutput is how much of a hook's stdout, and of its stderr, the log keeps.
	MaxKeptOutput = 64 << 10
	runExt        = ".run"
	refusalExt    = ".refusal"
)

// Stored is a payload in the log that no record points to yet.
type Stored struct {
	segment segment
	body    location
	err     error
	// crowding is set when others who wrote meanwhile may have counted on the same room.
	crowding bool
}

// Store puts a payload into the log ahead of its record, so that the time it takes can pass while
// the hook runs. It goes with the routine records, as nearly all do; see [Log.Append].
func (l *Log) Store(payload []byte) *Stored { return l.store(payload, routine, time.Now()) }

func (l *Log) store(payload []byte, of class, now time.Time) *Stored {
	size := int64(len(payload))
	target, hasRoom, pruneErr := l.segmentFor(of, now, size)
	if !hasRoom {
		return &Stored{segment: target, err: pruneErr}
	}
	at, err := appendData(target.path+dataExt, payload)
	body := location{payloadAt: at, payload: size, checksum: crc32.ChecksumIEEE(payload), kept: err == nil}
	return &Stored{target, body, errors.Join(pruneErr, err), at == 0 || at+size > l.segmentBytes()}
}

// Append adds a run, gives it an id, and keeps the log within its limits. Any number of processes
// may append at once, and may be killed doing so.
func (l *Log) Append(record Record, body Body) error {
	record.ID = fmt.Sprintf("%012x", rand.Uint64()>>16)
	if record.Time.IsZero() {
		record.Time = time.Now()
	}
	if l.NoPayloads && record.Outcome != Failed {
		record.Detail = "" // a hook's reason often quotes the call
	}
	stored := body.Stored
	if of := classOf(record.Outcome); stored == nil || stored.segment.class != of || stored.wasPruned() {
		stored = l.store(body.Payload, of, record.Time)
	}
	// A hook's output must not take a small log past its size.
	room := int(min(MaxKeptOutput, l.segmentBytes()/4))
	outputErr := stored.addOutput(body.Stdout[:min(len(body.Stdout), room)], body.Stderr[:min(len(body.Stderr), room)])
	record.body = stored.body
	line, err := record.encode()
	if err != nil {
		return err
	}
	// The line break in front ends whatever a killed writer left unfinished.
	indexErr := write(stored.segment.path+indexExt, os.O_APPEND, slices.Concat([]byte("\n"), line))
	latest := filepath.Join(l.hooksDir(), Digest([]string{record.Project}), record.hookKey())
	err = errors.Join(stored.err, outputErr, indexErr, write(latest+runExt, 0, line))
	if record.Refusal {
		err = errors.Join(err, write(latest+refusalExt, 0, line))
	}
	if stored.crowding {
		_, pruneErr := l.Prune()
		err = errors.Join(err, pruneErr)
	}
	return err
}

func (s *Stored) wasPruned() bool {
	_, err := os.Stat(s.segment.path + dataExt)
	return s.body.kept && err != nil
}

func (s *Stored) addOutput(stdout, stderr []byte) error {
	output := slices.Concat(stdout, stderr)
	if !s.body.kept || len(output) == 0 {
		return nil
	}
	at, err := appendData(s.segment.path+dataExt, output)
	if err == nil {
		s.body.outputAt, s.body.stdout, s.body.stderr = at, int64(len(stdout)), int64(len(stderr))
		s.body.checksum = crc32.Update(s.body.checksum, crc32.IEEETable, output)
	}
	return err
}

// segmentFor returns the segment that takes a payload of this size, and whether the payload is to
// be kept. Only the start of a new segment can take the log past its size, so only then are the
// sizes added up.
func (l *Log) segmentFor(of class, now time.Time, size int64) (target segment, hasRoom bool, err error) {
	if hasRoom = !l.NoPayloads && size <= l.MaxBytes/2; !hasRoom {
		size = 0
	}
	segments, err := l.segments()
	current, exists := newestOf(segments, of)
	fits := exists && now.Sub(current.start) < l.MaxAge/segmentsPerLog && current.size()+size <= l.segmentBytes()
	overdue := slices.ContainsFunc(segments, func(s segment) bool { return l.expired(s, now) || l.NoPayloads && s.hasData })
	if !fits || overdue {
		if of == routine && size > l.segmentBytes() && l.pushesOutRefusals(segments, size) {
			hasRoom, size = false, 0
		}
		_, pruneErr := l.prune(segments, now, l.reserve()+size)
		err = errors.Join(err, pruneErr)
	}
	if fits {
		return current, hasRoom, err
	}
	if exists && !now.After(current.start) {
		now = current.start.Add(time.Microsecond) // the clock was set back
	}
	return l.newSegment(now, of), hasRoom, err
}

// pushesOutRefusals reports whether dropping every routine record would not make room for a payload.
func (l *Log) pushesOutRefusals(segments []segment, size int64) bool {
	staying, _ := l.Size() // prune reports it
	for _, s := range segments {
		if s.class == routine {
			staying -= s.size()
		}
	}
	_, hasRefusals := newestOf(segments, notable)
	return hasRefusals && staying+size > l.MaxBytes-l.reserve()
}

// reserve is the room kept free for the open segments to grow into.
func (l *Log) reserve() int64 { return 3 * l.segmentBytes() }

// segmentBytes leaves room for more than the two blocks that a segment takes at once.
func (l *Log) segmentBytes() int64 { return max(l.MaxBytes/segmentsPerLog, 4*diskBlock) }

// appendData returns where the data landed. It relies on the kernel to place each write to a file
// in append mode whole at its end.
func appendData(path string, data []byte) (int64, error) {
	file, err := create(path, os.O_APPEND)
	if err != nil {
		return 0, err
	}
	_, writeErr := file.Write(data)
	end, seekErr := file.Seek(0, io.SeekCurrent)
	return end - int64(len(data)), errors.Join(writeErr, seekErr, file.Close())
}

// write puts data into a file with one write. Without O_APPEND it goes over the start of what is
// there, never truncating, so that a reader always finds a whole first line.
func write(path string, flag int, data []byte) error {
	file, err := create(path, flag)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

func create(path string, flag int) (*os.File, error) {
	flag |= os.O_WRONLY | os.O_CREATE
	file, err := os.OpenFile(path, flag, fileMode)
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	if err := os.MkdirAll(filepath.Dir(path), dirMode); err != nil {
		return nil, err
	}
	return os.OpenFile(path, flag, fileMode)
}
