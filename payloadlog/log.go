// Package payloadlog keeps a record of every hook run, with the bytes that the hook was sent.
//
// [Open] finds the log. The shim calls [Log.Append]; commands read through [Log.Reader].
//
// Records go into segments, each an index of JSON lines beside a file of raw bytes. Writers only
// ever append to these, with one write a file, so they need no lock. Dropping the oldest records
// is deleting a segment, and listing the newest is reading one.
package payloadlog

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"strconv"
	"time"
)

// StateDirVar names the folder of the log.
const StateDirVar = "FAILSHUT_STATE_DIR"

const (
	dirMode  = 0o700
	fileMode = 0o600
	day      = 24 * time.Hour
	mebibyte = 1 << 20
	// bytesWithoutPayloads bounds the records that remain when FAILSHUT_LOG_MIB is 0.
	bytesWithoutPayloads = 16 * mebibyte
)

// Log is the log in one state folder.
type Log struct {
	Dir        string
	MaxAge     time.Duration
	MaxBytes   int64
	NoPayloads bool
	// BadLimit reports a limit in the environment that made no sense, and was replaced by its default.
	BadLimit error
}

// At returns the log in a folder, with the default limits.
func At(dir string) *Log { return &Log{Dir: dir, MaxAge: 30 * day, MaxBytes: 256 * mebibyte} }

// Open returns the log that the environment names. It touches no file.
func Open(getenv func(string) string) (*Log, error) {
	dir, err := stateDir(getenv)
	if err != nil {
		return nil, err
	}
	log := At(dir)
	limit := func(name string, unit, standard int64) int64 {
		text := getenv(name)
		if text == "" {
			return standard
		}
		number, err := strconv.ParseFloat(text, 64)
		if err != nil || number < 0 || math.IsNaN(number) {
			log.BadLimit = fmt.Errorf("%s is %q, not a number from 0 up, so %d applies", name, text, standard/unit)
			return standard
		}
		return int64(min(number*float64(unit), math.MaxInt64/2))
	}
	log.MaxAge = time.Duration(limit("FAILSHUT_LOG_DAYS", int64(day), int64(log.MaxAge)))
	if log.MaxBytes = limit("FAILSHUT_LOG_MIB", mebibyte, log.MaxBytes); log.MaxBytes == 0 {
		log.MaxBytes, log.NoPayloads = bytesWithoutPayloads, true
	}
	return log, nil
}

// stateDir takes no relative path, which would put secrets into whichever project is current.
func stateDir(getenv func(string) string) (string, error) {
	if dir := getenv(StateDirVar); dir != "" {
		if !filepath.IsAbs(dir) {
			return "", fmt.Errorf("%s is %q, but must be an absolute path", StateDirVar, dir)
		}
		return dir, nil
	}
	base := getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(base) {
		switch runtime.GOOS {
		case "windows":
			base = getenv("LOCALAPPDATA")
		case "darwin":
			base = filepath.Join(getenv("HOME"), "Library", "Application Support")
		default:
			base = filepath.Join(getenv("HOME"), ".local", "state")
		}
	}
	if !filepath.IsAbs(base) {
		return "", errors.New("the log has no place: set HOME or " + StateDirVar)
	}
	return filepath.Join(base, "failshut"), nil
}

func (l *Log) segmentsDir() string { return filepath.Join(l.Dir, "log") }

func (l *Log) hooksDir() string { return filepath.Join(l.Dir, "hooks") }
