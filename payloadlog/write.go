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

// Append adds a run, gives it an id, and keeps the log within its limits. Any number of processes
// may append at once, and may be killed doing so.
func (l *Log) Append(record Record, body Body) error {
	record.ID = fmt.Sprintf("%012x", rand.Uint64()>>16)
	if record.Time.IsZero() {
		record.Time = time.Now()
	}
	body.Stdout = body.Stdout[:min(len(body.Stdout), MaxKeptOutput)]
	body.Stderr = body.Stderr[:min(len(body.Stderr), MaxKeptOutput)]
	size := int64(len(body.Payload) + len(body.Stdout) + len(body.Stderr))
	keep := !l.NoPayloads && size <= l.MaxBytes/2
	if !keep {
		size = 0
	}
	if l.NoPayloads && record.Outcome != Failed {
		record.Detail = "" // a hook's reason often quotes the call
	}

	target, pruneErr := l.segmentFor(record, size)
	var bodyErr error
	if keep {
		record.body, bodyErr = appendBody(target.path+dataExt, body)
	}
	line, err := record.encode()
	if err != nil {
		return err
	}
	// The line break in front ends whatever a killed writer left unfinished.
	indexErr := write(target.path+indexExt, os.O_APPEND, slices.Concat([]byte("\n"), line))
	latest := filepath.Join(l.hooksDir(), Digest([]string{record.Project}), record.hookKey())
	err = errors.Join(pruneErr, bodyErr, indexErr, write(latest+runExt, 0, line))
	if record.Refusal {
		err = errors.Join(err, write(latest+refusalExt, 0, line))
	}
	return err
}

// segmentFor returns the segment that takes a record with a body of this size. Only the start of
// a new segment can take the log past its size, so only then are the sizes added up.
func (l *Log) segmentFor(record Record, size int64) (segment, error) {
	segments, err := l.segments()
	now, of := record.Time, classOf(record.Outcome)
	current, exists := newestOf(segments, of)
	fits := exists && now.Sub(current.start) < l.MaxAge/segmentsPerLog && current.size()+size <= l.segmentBytes()
	overdue := slices.ContainsFunc(segments, func(s segment) bool { return l.expired(s, now) || l.NoPayloads && s.hasData })
	if !fits || overdue {
		_, pruneErr := l.prune(segments, now, 2*l.segmentBytes()+size)
		err = errors.Join(err, pruneErr)
	}
	if fits {
		return current, err
	}
	if exists && !now.After(current.start) {
		now = current.start.Add(time.Microsecond) // the clock was set back
	}
	return l.newSegment(now, of), err
}

// segmentBytes leaves room for more than the two blocks that a segment takes at once.
func (l *Log) segmentBytes() int64 { return max(l.MaxBytes/segmentsPerLog, 4*diskBlock) }

// appendBody relies on the kernel to place each write to a file in append mode whole at its end.
func appendBody(path string, body Body) (location, error) {
	data := body.Payload
	if len(body.Stdout)+len(body.Stderr) > 0 {
		data = append(append(data, body.Stdout...), body.Stderr...)
	}
	file, err := create(path, os.O_APPEND)
	if err != nil {
		return location{}, err
	}
	_, writeErr := file.Write(data)
	end, seekErr := file.Seek(0, io.SeekCurrent)
	if err := errors.Join(writeErr, seekErr, file.Close()); err != nil {
		return location{}, err
	}
	return location{
		offset: end - int64(len(data)), checksum: crc32.ChecksumIEEE(data), kept: true,
		payload: int64(len(body.Payload)), stdout: int64(len(body.Stdout)), stderr: int64(len(body.Stderr)),
	}, nil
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
