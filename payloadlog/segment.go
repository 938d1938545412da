package payloadlog

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	indexExt = ".jsonl"
	dataExt  = ".data"
	// startLayout sorts as time does.
	startLayout = "20060102T150405.000000Z"
	// A segment holds this share of the limits, which is also how much is dropped at a time.
	segmentsPerLog = 32
	diskBlock      = 4096
)

// class keeps apart the records that are dropped last.
type class string

const (
	routine class = "routine"
	notable class = "notable"
)

func classOf(outcome Outcome) class {
	if outcome == Refused || outcome == Failed {
		return notable
	}
	return routine
}

// segment is an index file and a data file that share a name: the start time and the class.
type segment struct {
	path    string // without an extension
	start   time.Time
	class   class
	hasData bool
}

func (l *Log) newSegment(start time.Time, of class) segment {
	return segment{path: filepath.Join(l.segmentsDir(), start.UTC().Format(startLayout)+"-"+string(of)), start: start, class: of}
}

// segments lists the segments, oldest first.
func (l *Log) segments() ([]segment, error) {
	dir := l.segmentsDir()
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var found []segment
	previous := ""
	for _, file := range files {
		ext := filepath.Ext(file.Name())
		name := strings.TrimSuffix(file.Name(), ext)
		if name == previous {
			continue // the index, which sorts right after its data
		}
		startText, of, _ := strings.Cut(name, "-")
		if start, err := time.Parse(startLayout, startText); err == nil && (ext == indexExt || ext == dataExt) {
			found = append(found, segment{dir + string(filepath.Separator) + name, start, class(of), ext == dataExt})
			previous = name
		}
	}
	return found, err
}

func newestOf(segments []segment, of class) (segment, bool) {
	for _, candidate := range slices.Backward(segments) {
		if candidate.class == of {
			return candidate, true
		}
	}
	return segment{}, false
}

// size returns the room that the segment takes on disk.
func (s segment) size() int64 {
	var total int64
	for _, ext := range []string{indexExt, dataExt} {
		if info, err := os.Stat(s.path + ext); err == nil {
			total += (info.Size() + diskBlock - 1) / diskBlock * diskBlock
		}
	}
	return total
}

// remove takes the index first, so that no record is left pointing at nothing.
func (s segment) remove() error {
	return errors.Join(removeIfThere(s.path+indexExt), removeIfThere(s.path+dataExt))
}

// removeIfThere lets several writers prune at once.
func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
