package install

import (
	"os/exec"
	"path/filepath"
	"strings"

	"failshut/agents"
	"failshut/internal/hosts"
)

// git asks git about files. Where git or a repository is absent, each answer is no.
type git struct {
	env     hosts.Env
	answers map[string]bool
}

func newGit(env hosts.Env) *git { return &git{env, map[string]bool{}} }

func (g *git) tracks(path string) bool {
	return g.ask(path, "--literal-pathspecs", "ls-files", "--error-unmatch") ||
		g.ask(agents.RealPath(path), "--literal-pathspecs", "ls-files", "--error-unmatch")
}

func (g *git) ignores(path string) bool { return g.ask(path, "check-ignore", "--quiet") }

func (g *git) ask(path string, args ...string) bool {
	question := strings.Join(append(args, path), " ")
	if answer, asked := g.answers[question]; asked {
		return answer
	}
	program, installed := g.env.LookPath("git")
	if root, _ := hosts.Checkout(filepath.Dir(path)); !installed || root == "" {
		return false
	}
	// A repository's own fsmonitor is a program, which a question must not start.
	command := exec.Command(program, append(append([]string{"-c", "core.fsmonitor=false"}, args...), "--", filepath.Base(path))...)
	command.Dir, command.Env = filepath.Dir(path), g.env.Vars
	g.answers[question] = command.Run() == nil
	return g.answers[question]
}
