package payloadlog

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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
	if size > 0 {
		err = errors.Join(err, write(l.erasedMarker(), os.O_TRUNC, nil))
	}
	return size, errors.Join(err, os.RemoveAll(l.segmentsDir()), os.RemoveAll(l.hooksDir()))
}

// erasedMarker is an empty file whose time says from when on the log is complete.
func (l *Log) erasedMarker() string { return filepath.Join(l.Dir, "erased") }

// ErasedAt returns when the log was last erased, or the zero time. Hooks may have run before then
// without a trace.
func (r *Reader) ErasedAt() time.Time {
	if info, err := os.Stat(r.log.erasedMarker()); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// Size returns the room that the log takes on disk.
func (l *Log) Size() (int64, error) {
	segments, err := l.segments()
	folders, foldersErr := l.projectFolders()
	var size int64
	for _, folder := range folders {
		size += folder.size()
	}
	for _, s := range segments {
		size += s.size()
	}
	return size, errors.Join(err, foldersErr)
}

func (f projectFolder) size() int64 { return int64(1+len(f.files)) * diskBlock }

// pruneProjects forgets the hooks of a project that is gone, such as a worktree, once its last run
// is too old. It returns the room that the others take.
func (l *Log) pruneProjects(now time.Time) (int64, error) {
	folders, err := l.projectFolders()
	var size int64
	for _, folder := range folders {
		isRecent := func(path string) bool {
			info, err := os.Stat(path)
			return err != nil || now.Sub(info.ModTime()) <= l.MaxAge
		}
		_, statErr := os.Stat(folder.project)
		if folder.project != "" && errors.Is(statErr, fs.ErrNotExist) && !slices.ContainsFunc(folder.files, isRecent) {
			err = errors.Join(err, os.RemoveAll(folder.path))
		} else {
			size += folder.size()
		}
	}
	return size, err
}

func (l *Log) expired(s segment, now time.Time) bool { return now.Sub(s.start) > l.MaxAge }

// prune drops what is too old, and then the oldest routine records before any notable one, until
// headroom is free.
func (l *Log) prune(segments []segment, now time.Time, headroom int64) (freed int64, err error) {
	total, err := l.pruneProjects(now)
	total = min(total, l.MaxBytes/4) // a great many hooks must not crowd out the records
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
