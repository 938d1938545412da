package payloadlog

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// History is what is known of one configured hook on one tool in one project. Its records have no
// bodies; [Reader.Find] gives those while they are in the log.
type History struct {
	LastRun     Record
	LastRefusal *Record         // nil if the hook itself was never seen to refuse
	Counts      map[Outcome]int // filled in by [Reader.Tally]
}

// projectFolder holds the last runs and last refusals of one project's hooks.
type projectFolder struct {
	path    string
	project string   // empty if no record in it can be read
	files   []string // paths
}

func (l *Log) projectFolders() ([]projectFolder, error) {
	entries, err := os.ReadDir(l.hooksDir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("can't read the log: %w", err)
	}
	var folders []projectFolder
	for _, entry := range entries {
		folder := projectFolder{path: filepath.Join(l.hooksDir(), entry.Name())}
		files, _ := os.ReadDir(folder.path) // it may just have been pruned
		for _, file := range files {
			path := filepath.Join(folder.path, file.Name())
			if folder.files = append(folder.files, path); folder.project == "" {
				if record, _ := readLatest(path); record != nil {
					folder.project = record.Project
				}
			}
		}
		folders = append(folders, folder)
	}
	return folders, nil
}

// Projects lists the projects in which a hook has run.
func (r *Reader) Projects() ([]string, error) {
	folders, err := r.log.projectFolders()
	var projects []string
	for _, folder := range folders {
		if folder.project != "" {
			projects = append(projects, folder.project)
		}
	}
	slices.Sort(projects)
	return projects, err
}

// Histories returns the last run and last refusal of every hook that ran in the wanted projects.
func (r *Reader) Histories(wanted func(project string) bool) ([]History, error) {
	folders, err := r.log.projectFolders()
	var histories []History
	for _, folder := range folders {
		if folder.project != "" && !wanted(folder.project) {
			continue
		}
		for _, path := range folder.files {
			if base, isRun := strings.CutSuffix(path, runExt); isRun {
				if run := r.latest(path); run != nil {
					histories = append(histories, History{LastRun: *run, LastRefusal: r.latest(base + refusalExt)})
				}
			}
		}
	}
	return histories, err
}

func (r *Reader) latest(path string) *Record {
	record, err := readLatest(path)
	if err != nil {
		r.skip(path, err)
	}
	return record
}

// readLatest returns nil for a file that is absent, or whose writer has only just made it.
func readLatest(path string) (*Record, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	line, _, _ := strings.Cut(string(data), "\n")
	record, err := decode(line)
	if err != nil {
		return nil, err
	}
	return &record, nil
}
