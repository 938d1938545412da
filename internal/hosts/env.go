// Package hosts describes a coding agent as it is installed on a machine. Each agent has a
// package below this one, and package registry lists them.
package hosts

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"failshut/internal/terminal"
)

// Env is the place that a command works on. Nothing below cmd reads the process's own
// environment, so that a test can describe any machine.
type Env struct {
	Home    string   // the user's home folder
	Project string   // the project's root, absolute and with links resolved
	Dir     string   // where an agent would be started: Project, or a folder inside it
	Vars    []string // the environment, as NAME=value
}

// Start returns the folder that the agent is started in.
func (e Env) Start() string { return cmp.Or(e.Dir, e.Project) }

// Lookup returns an environment variable and whether it is set.
func (e Env) Lookup(name string) (string, bool) {
	for _, pair := range slices.Backward(e.Vars) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value, true
		}
	}
	return "", false
}

// Get returns an environment variable, or "" when it is not set.
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// System places the path of a managed file under FAILSHUT_SYSTEM_ROOT.
func (e Env) System(path string) string {
	return filepath.Join(e.Get("FAILSHUT_SYSTEM_ROOT"), path)
}

// InProject makes a path absolute, from the project's root.
func (e Env) InProject(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(e.Project, path)
}

// LookPath finds a program as a shell in the project's root would: at its path if it has one, else
// on the environment's PATH, less the relative entries.
func (e Env) LookPath(name string) (string, bool) {
	if filepath.Base(name) != name {
		path, err := exec.LookPath(e.InProject(name))
		return path, err == nil
	}
	for _, dir := range filepath.SplitList(e.Get("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			return path, true
		}
	}
	return "", false
}

// HasProgram reports whether LookPath finds a program.
func (e Env) HasProgram(name string) bool {
	_, found := e.LookPath(name)
	return found
}

// Short returns a path as the user would write it.
func (e Env) Short(path string) string { return terminal.ShortPath(path, e.Project, e.Home) }
