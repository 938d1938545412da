package install

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"failshut/agents"
	"failshut/internal/hosts"
)

// git asks git about files. Where git or a repository is absent, each answer is no.
type git struct {
	env     hosts.Env
	tracked map[string]bool
	ignored map[string][]string // for each folder, the names in it that git ignores
}

func newGit(env hosts.Env) *git { return &git{env, map[string]bool{}, map[string][]string{}} }

// tracks reports whether git tracks a file, or the file that it links to.
func (g *git) tracks(path string) bool {
	if _, asked := g.tracked[path]; !asked {
		g.tracked[path] = slices.ContainsFunc([]string{path, agents.RealPath(path)}, func(file string) bool {
			return g.run(filepath.Dir(file), "", "--literal-pathspecs", "ls-files", "--", filepath.Base(file)) != ""
		})
	}
	return g.tracked[path]
}

// ignores asks about a whole folder at once, since a project's hooks usually share one.
func (g *git) ignores(path string) bool {
	dir := filepath.Dir(path)
	if g.ignored[dir] == nil {
		var names strings.Builder
		for _, sibling := range hosts.List(dir) {
			names.WriteString("./" + filepath.Base(sibling) + "\x00")
		}
		g.ignored[dir] = strings.Split(g.run(dir, names.String(), "check-ignore", "-z", "--stdin"), "\x00")
	}
	return slices.Contains(g.ignored[dir], "./"+filepath.Base(path))
}

func (g *git) run(dir, stdin string, args ...string) string {
	program, installed := g.env.LookPath("git")
	if root, _ := hosts.Checkout(dir); !installed || root == "" {
		return ""
	}
	// A repository's own fsmonitor is a program, which a question must not start.
	command := exec.Command(program, append([]string{"-c", "core.fsmonitor=false"}, args...)...)
	command.Dir, command.Env, command.Stdin = dir, g.env.Vars, strings.NewReader(stdin)
	out, _ := command.Output() // git also says no by its exit code
	return string(out)
}
