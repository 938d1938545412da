package agents

import (
	"os"
	"path/filepath"
	"slices"
)

// otherMarkers mark a project's root too: git's, and those of agents whose hooks are not wrapped.
var otherMarkers = []string{".git", "opencode.json", "opencode.jsonc", ".opencode"}

// FindProject returns the root of the project that a process in dir works on: what the project
// variable of one of these agents names, else the nearest folder upward that holds an agent's
// settings or a git root (home aside), else dir. Links in it are resolved, so that one project
// has one name.
func FindProject(dir, home string, lookup Lookup, among ...*Agent) string {
	for _, agent := range among {
		if named, _ := lookup(agent.ProjectVar); named != "" {
			if !filepath.IsAbs(named) {
				named = filepath.Join(dir, named)
			}
			return RealPath(named)
		}
	}
	return ProjectAbove(dir, home)
}

// ProjectAbove is FindProject without the variables.
func ProjectAbove(dir, home string) string {
	dir, home = RealPath(dir), RealPath(home)
	markers := slices.Clone(otherMarkers)
	for _, agent := range All {
		markers = append(markers, agent.settings...)
	}
	for at := dir; ; at = filepath.Dir(at) {
		holds := func(marker string) bool {
			_, err := os.Lstat(filepath.Join(at, marker))
			return err == nil
		}
		if at != home && slices.ContainsFunc(markers, holds) {
			return at
		}
		if at == filepath.Dir(at) {
			return dir
		}
	}
}

// RealPath resolves the links in a path that exists, and cleans one that doesn't.
func RealPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}
