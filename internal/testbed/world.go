package testbed

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"failshut/internal/hosts"
)

// systemDirs come before the user's own PATH, whose version managers are slow and need their HOME.
var systemDirs = []string{"/usr/bin", "/bin"}

// fakeCrontab keeps the table in the file "crontab" at the world's root.
const fakeCrontab = `#!/bin/sh
table=${0%/*}/../crontab
case $1 in
-l) [ -f "$table" ] || { echo "no crontab for tester" >&2; exit 1; }; cat "$table" ;;
-r) rm "$table" ;;
*) cat "$1" >"$table" ;;
esac
`

// A World is a scratch machine: a home, a project and an environment that leads nowhere else.
// Its methods take paths that are absolute, start with ~/, or are relative to the project.
type World struct {
	Root    string // holds all the rest
	Home    string
	Project string
	State   string // FAILSHUT_STATE_DIR, not yet created
	System  string // FAILSHUT_SYSTEM_ROOT
	Bin     string // first on PATH: both programs and the fake crontab
	Crontab string // the file behind the fake crontab
	Dir     string // where programs start: the project, unless a test changes it

	t    testing.TB
	vars []string
}

// New makes a world that lasts until the test ends.
func New(t testing.TB) *World {
	t.Helper()
	return newWorld(t, t.TempDir())
}

func newWorld(t testing.TB, root string) *World {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("needs a POSIX shell")
	}
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		t.Fatal(err)
	}
	in := func(name string) string { return filepath.Join(root, name) }
	w := &World{
		Root: root, Home: in("home"), Project: in("project"), Dir: in("project"), State: in("state"),
		System: in("system"), Bin: in("bin"), Crontab: in("crontab"), t: t,
	}
	for _, dir := range []string{w.Home, w.Project, w.System, w.Bin, in("tmp")} {
		w.check(os.MkdirAll(dir, 0o755))
	}
	w.vars = []string{
		"HOME=" + w.Home, "TMPDIR=" + in("tmp"), "LANG=C.UTF-8", "SHELL=/bin/bash",
		"PATH=" + strings.Join(append([]string{w.Bin}, systemDirs...), ":"),
		"FAILSHUT_STATE_DIR=" + w.State, "FAILSHUT_SYSTEM_ROOT=" + w.System,
	}
	w.Write(filepath.Join(w.Bin, "crontab"), fakeCrontab)
	for _, name := range []string{"failshut", "failshut-shim"} {
		w.link(Program(t, name), name)
	}
	for _, name := range []string{"node", "jq", "git", "python3"} {
		_, found := w.Env().LookPath(name)
		if path, err := exec.LookPath(name); err == nil && !found {
			w.link(path, name)
		}
	}
	return w
}

func (w *World) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *World) link(program, name string) {
	w.t.Helper()
	_ = os.Remove(filepath.Join(w.Bin, name))
	w.check(os.Symlink(program, filepath.Join(w.Bin, name)))
}

// Env describes the world to the packages below cmd. Its Vars are the whole environment.
func (w *World) Env() hosts.Env {
	return hosts.Env{Home: w.Home, Project: w.Project, Dir: w.Dir, Vars: slices.Clone(w.vars)}
}

// Setenv sets a variable for all that the world runs from now on.
func (w *World) Setenv(name, value string) {
	w.Unsetenv(name)
	w.vars = append(w.vars, name+"="+value)
}

// Unsetenv removes a variable.
func (w *World) Unsetenv(name string) {
	w.vars = slices.DeleteFunc(w.vars, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
}

// Without takes programs off the world's PATH, such as jq or failshut-shim.
func (w *World) Without(programs ...string) {
	w.t.Helper()
	// Bin becomes the whole PATH, with a link to each of the system's programs.
	for _, dir := range filepath.SplitList(w.Env().Get("PATH")) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			// A name that is there already came earlier on PATH.
			_ = os.Symlink(filepath.Join(dir, entry.Name()), filepath.Join(w.Bin, entry.Name()))
		}
	}
	w.Setenv("PATH", w.Bin)
	for _, name := range programs {
		w.check(os.RemoveAll(filepath.Join(w.Bin, name)))
	}
}

// Path makes a path absolute.
func (w *World) Path(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(w.Home, rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(w.Project, path)
}

// Write creates a file and its folders, and returns its path. Text that starts with #! is executable.
func (w *World) Write(path, text string) string {
	w.t.Helper()
	path = w.Path(path)
	w.check(os.MkdirAll(filepath.Dir(path), 0o755))
	if filepath.Dir(path) == w.Bin {
		_ = os.Remove(path) // never write through a link to a real program
	}
	mode := os.FileMode(0o644)
	if strings.HasPrefix(text, "#!") {
		mode = 0o755
	}
	// A process forked while the file is open would make it "text file busy".
	syscall.ForkLock.RLock()
	err := os.WriteFile(path, []byte(text), mode)
	syscall.ForkLock.RUnlock()
	w.check(err)
	return path
}

// Read returns a file's text.
func (w *World) Read(path string) string {
	w.t.Helper()
	text, err := os.ReadFile(w.Path(path))
	w.check(err)
	return string(text)
}

// Exists reports whether there is anything at a path.
func (w *World) Exists(path string) bool {
	_, err := os.Lstat(w.Path(path))
	return err == nil
}

// Command prepares a program, found on the world's PATH, to run in the world.
func (w *World) Command(name string, args ...string) *exec.Cmd {
	w.t.Helper()
	path := name
	if !strings.Contains(name, "/") {
		var found bool
		if path, found = w.Env().LookPath(name); !found {
			w.t.Fatalf("%s is not on the world's PATH", name)
		}
	}
	cmd := exec.CommandContext(w.t.Context(), path, args...)
	cmd.Dir, cmd.Env = w.Dir, slices.Clone(w.vars)
	return cmd
}

// Output is what a program left behind.
type Output struct {
	Stdout, Stderr string
	Exit           int // -1 after a signal
}

// Run runs a program to its end.
func (w *World) Run(name string, args ...string) Output {
	w.t.Helper()
	return w.Pipe("", name, args...)
}

// Pipe runs a program with text on its stdin.
func (w *World) Pipe(stdin, name string, args ...string) Output {
	w.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := w.Command(name, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		w.t.Fatal(err)
	}
	return Output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Exits runs a program, and stops the test unless it exits with that code.
func (w *World) Exits(code int, name string, args ...string) Output {
	w.t.Helper()
	out := w.Run(name, args...)
	if out.Exit != code {
		w.t.Fatalf("%s %q exited %d, want %d\n%s%s", name, args, out.Exit, code, out.Stdout, out.Stderr)
	}
	return out
}
