// Package schedule keeps a project's daily canary: its entry in the user's crontab, and a record
// of how it last went.
//
// Start from [Load].
package schedule

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2/maybe"

	"failshut/internal/hosts"
	"failshut/internal/terminal"
	"failshut/payloadlog"
)

const formatVersion = 1

// How long a schedule may be silent before it counts as stopped.
const (
	firstSilence = 24 * time.Hour
	laterSilence = 84 * time.Hour // a laptop may stay shut over a weekend
)

// Result is how a check, or a whole run of them, came out.
type Result string

// The results.
const (
	Held      Result = "held"
	Failed    Result = "failed"
	Unchecked Result = "could-not-check"
)

// Record is what is known of one project's scheduled canary.
type Record struct {
	Version   int       `json:"version"`
	Project   string    `json:"project"`
	Live      bool      `json:"live"`
	Installed time.Time `json:"installed"`
	LastRun   time.Time `json:"last_run,omitzero"` // when cron last ran it

	// Result and Detail, which is one line, are empty before the first run. A full run by hand
	// that holds replaces them too, so that a mended guard is not reported until tomorrow.
	Result Result `json:"result,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// Load returns the record of the project, or nil if no canary is scheduled for it.
func Load(env hosts.Env) (*Record, error) {
	path, err := statePath(env, ".json")
	if err != nil {
		return nil, err
	}
	data, _, err := hosts.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var record Record
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	if err == nil && record.Version != formatVersion {
		err = fmt.Errorf("it has format %d, and this failshut reads %d", record.Version, formatVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("can't read the scheduled canary's record, %s: %w", path, err)
	}
	return &record, nil
}

// Save writes the record.
func (r *Record) Save(env hosts.Env) error {
	r.Version, r.Project = formatVersion, env.Project
	data, err := json.Marshal(r)
	if err == nil {
		_, err = writeState(env, ".json", append(data, '\n'))
	}
	return err
}

// Due reports whether today's run is still to come.
func (r *Record) Due(now time.Time) bool {
	return r.LastRun.In(now.Location()).Format(time.DateOnly) != now.Format(time.DateOnly)
}

// Stopped says, in a clause, why the schedule seems to have stopped running. It returns "" while
// it runs, and asks the crontab program whether the entry is still there.
func (r *Record) Stopped(env hosts.Env, now time.Time) string {
	if table, err := readCrontab(env); err == nil && withoutEntry(table, env) == table {
		return "its entry is gone from your crontab"
	}
	switch {
	case r.LastRun.IsZero() && now.Sub(r.Installed) > firstSilence:
		return "it was scheduled " + terminal.Ago(r.Installed, now) + " and cron has never run it"
	case !r.LastRun.IsZero() && now.Sub(r.LastRun) > laterSilence:
		return "cron last ran it " + terminal.Ago(r.LastRun, now)
	}
	return ""
}

func projectKey(env hosts.Env) string { return payloadlog.Digest([]string{env.Project}) }

func statePath(env hosts.Env, extension string) (string, error) {
	log, err := payloadlog.Open(env.Get)
	if err != nil {
		return "", err
	}
	return filepath.Join(log.Dir, "canary", projectKey(env)+extension), nil
}

func writeState(env hosts.Env, extension string, data []byte) (string, error) {
	path, err := statePath(env, extension)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return path, maybe.WriteFile(path, data, 0o600)
}
