package payloadlog

import (
	"errors"
	"os"
	"time"
)

// Prune brings the log within its limits now, and returns the bytes that it freed. Each hook's
// last run and last refusal stay.
func (l *Log) Prune() (int64, error) {
	segments, err := l.segments()
	if err != nil {
		return 0, err
	}
	return l.prune(segments, time.Now(), 0)
}

// Erase removes every record, and each hook's last run and last refusal, and returns the bytes
// that it freed.
func (l *Log) Erase() (int64, error) {
	size, err := l.Size()
	return size, errors.Join(err, os.RemoveAll(l.segmentsDir()), os.RemoveAll(l.hooksDir()))
}

// Size returns the room that the log takes on disk.
func (l *Log) Size() (int64, error) {
	segments, err := l.segments()
	size := l.hooksSize()
	for _, s := range segments {
		size += s.size()
	}
	return size, err
}

func (l *Log) hooksSize() int64 {
	files, _ := os.ReadDir(l.hooksDir()) // none yet, if it can't be read
	return int64(len(files)) * diskBlock
}

func (l *Log) expired(s segment, now time.Time) bool { return now.Sub(s.start) > l.MaxAge }

// prune drops what is too old, and then the oldest routine records before any notable one, until
// headroom is free.
func (l *Log) prune(segments []segment, now time.Time, headroom int64) (freed int64, err error) {
	// A great many hooks must not crowd out the records.
	total := min(l.hooksSize(), l.MaxBytes/4)
	sizes := map[string]int64{}
	for _, s := range segments {
		size := s.size()
		switch {
		case l.expired(s, now):
			freed, err = freed+size, errors.Join(err, s.remove())
			continue
		case l.NoPayloads && s.hasData:
			err = errors.Join(err, removeIfThere(s.path+dataExt))
			freed, size = freed+size-s.size(), s.size()
		}
		sizes[s.path] = size
		total += size
	}
	for _, of := range []class{routine, notable} {
		for _, s := range segments {
			if size, left := sizes[s.path]; left && s.class == of && total > l.MaxBytes-headroom {
				total, freed, err = total-size, freed+size, errors.Join(err, s.remove())
			}
		}
	}
	return freed, err
}
