package shim

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"failshut/agents"
	"failshut/modes"
)

// argv returns the program and arguments to start.
func (c *call) argv() []string {
	if c.Shell {
		return c.agent.ShellCommand(c.Command[0], func(name string) (string, bool) {
			if name == "PWD" && c.dir != "" {
				return c.dir, true
			}
			return os.LookupEnv(name)
		})
	}
	return c.Command
}

// scripts returns the files that must be there: those of --script, else the command's own.
func (c *call) scripts() []string {
	switch {
	case len(c.Scripts) > 0 || c.Shell || len(c.Command) == 0:
		return c.Scripts
	case len(c.Command) > 1 && isInterpreter(c.Command[0]) && isScriptName(c.Command[1]):
		return c.Command[1:2]
	case isPath(c.Command[0]):
		return c.Command[:1]
	}
	return nil
}

func isInterpreter(program string) bool {
	name := strings.TrimRight(filepath.Base(program), "0123456789.")
	return slices.Contains([]string{"sh", "bash", "dash", "zsh", "python", "node", "bun", "ruby", "perl"}, name)
}

func isScriptName(word string) bool {
	extensions := []string{".sh", ".bash", ".zsh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".ps1"}
	return !strings.HasPrefix(word, "-") && slices.Contains(extensions, filepath.Ext(word))
}

func isPath(word string) bool { return filepath.Base(word) != word }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// preflight finds what would make the hook pass without looking, and picks the folder to run in.
func (c *call) preflight() *modes.Failure {
	scripts := c.scripts()
	relative := scripts
	if !c.Shell && isPath(c.Command[0]) {
		relative = append(slices.Clone(scripts), c.Command[0])
	}
	for _, script := range relative {
		if !filepath.IsAbs(script) {
			c.moveToRootFor(script)
		}
	}
	for _, script := range scripts {
		if problem := scriptProblem(c.inHookDir(script)); problem != "" {
			return modes.Fail(modes.HookMissing, "%s %s", script, problem)
		}
	}
	for _, program := range c.Needs {
		if failure := c.lacks(program); failure != nil {
			return failure
		}
	}
	return nil
}

// lacks checks one program of --needs, which may also be given by its path.
func (c *call) lacks(program string) *modes.Failure {
	if isPath(program) {
		path := c.inHookDir(program)
		switch _, found := findProgram(path); {
		case found:
			return nil
		case !exists(path) && program != c.Command[0]:
			return modes.Fail(modes.DependencyMissing, "%s does not exist", program)
		}
		return whyNotStarted(program, path, fs.ErrPermission)
	}
	switch _, found := findProgram(program); {
	case found:
		return nil
	case program == c.Command[0]:
		return modes.Fail(modes.HookMissing, "%s is not on PATH", program)
	}
	return modes.Fail(modes.DependencyMissing, "%s is not on PATH", program)
}

// moveToRootFor makes the hook run in the project's root if a path leads nowhere from the current
// folder and somewhere from there. The agent has then run cd, and the hook would stop guarding.
func (c *call) moveToRootFor(path string) bool {
	if c.dir != "" || path == "" || exists(path) {
		return false
	}
	if filepath.IsAbs(path) { // as Python and Node report a relative one
		here, _ := os.Getwd()
		if path, _ = filepath.Rel(agents.RealPath(here), path); !filepath.IsLocal(path) {
			return false
		}
	}
	matches, _ := fs.Glob(os.DirFS(c.projectRoot()), filepath.ToSlash(filepath.Clean(path)))
	if len(matches) > 0 || exists(filepath.Join(c.projectRoot(), path)) {
		c.dir = c.projectRoot()
	}
	return c.dir != ""
}

func (c *call) inHookDir(path string) string {
	if c.dir == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.dir, path)
}

func scriptProblem(path string) string {
	const shortFile = 128
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "does not exist"
	case err != nil:
		return "can't be reached: " + errors.Unwrap(err).Error()
	case info.Mode().IsRegular() && info.Size() <= shortFile:
		text, err := os.ReadFile(path)
		if err == nil && len(bytes.Trim(text, " \t\r\n\x00"+agents.BOM)) == 0 {
			return "is empty"
		}
	}
	return ""
}

// findProgram searches PATH as a shell does, for which "." in PATH is no error.
func findProgram(name string) (string, bool) {
	path, err := exec.LookPath(name)
	return path, err == nil || errors.Is(err, exec.ErrDot)
}

// whyNotStarted explains an error from starting a file. The system's own words mislead: it says
// "no such file" of a script that is there when the interpreter is not.
func whyNotStarted(name, path string, err error) *modes.Failure {
	info, statErr := os.Stat(path)
	switch {
	case errors.Is(statErr, fs.ErrNotExist):
		return modes.Fail(modes.HookMissing, "%s does not exist", name)
	case statErr == nil && info.IsDir():
		return modes.Fail(modes.HookMissing, "%s is a folder", name)
	case errors.Is(err, fs.ErrPermission):
		return modes.Fail(modes.HookMissing, "%s is not executable (run chmod +x on it)", name)
	case !errors.Is(err, fs.ErrNotExist):
		return modes.Fail(modes.HookMissing, "%s can't be started: %v", name, err)
	}
	text, _ := os.ReadFile(path) // without it, the last message is all that can be said
	first, _, _ := bytes.Cut(text, []byte("\n"))
	switch {
	case !bytes.HasPrefix(first, []byte("#!")):
		return modes.Fail(modes.HookMissing, "%s can't be started: its loader or interpreter is absent", name)
	case bytes.HasSuffix(first, []byte("\r")):
		return modes.Fail(modes.HookMissing, "%s has Windows (CRLF) line endings: its first line is %q", name, first)
	}
	return modes.Fail(modes.HookMissing, "the interpreter of %s is absent: its first line is %q", name, first)
}
