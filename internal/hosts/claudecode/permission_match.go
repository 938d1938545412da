package claudecode

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"failshut/agents"
	"failshut/internal/hosts"
)

// use is a tool and what it is used on: a command, a host, a name, or an absolute path in lower case.
type use struct{ tool, subject string }

// sample is one call, in each of the forms in which Claude Code shows it to the rules.
type sample []use

// redirect stands for the tool in a command's writing to a file, which only Edit rules judge.
const redirect = ">"

var (
	pathTools   = []string{"Read", "Edit", "Write", "NotebookEdit"}
	redirection = regexp.MustCompile(`\s*\d?>>?\s*([^\s>&|]+)`)
)

func isShell(tool string) bool { return tool == "Bash" || tool == "PowerShell" }

func (p *permission) matches(u use) bool {
	named := hosts.Wildcard(p.tool, u.tool, 0) || p.tool == "Task" && u.tool == "Agent" ||
		hosts.IsMCP(p.tool) && strings.HasPrefix(u.tool, p.tool+"__")
	switch {
	case p.content == "" || p.content == "*":
		return named
	case u.tool == redirect:
		return p.tool == "Edit" && p.paths.matches(u.subject)
	case slices.Contains(pathTools, u.tool):
		// What may not be read may not be written either.
		applies := p.tool == "Edit" && u.tool != "Read" || p.tool == "Read" && (u.tool == "Read" || p.effect == agents.Refuse)
		return applies && p.paths.matches(u.subject)
	case !named:
		return false
	case isShell(u.tool):
		return matchesCommand(p.content, u.subject)
	case u.tool == "WebFetch":
		host, found := strings.CutPrefix(p.content, "domain:")
		return found && hosts.Wildcard(strings.ToLower(host), u.subject, 0)
	}
	return !hosts.IsMCP(u.tool) && hosts.Wildcard(p.content, u.subject, 0)
}

func matchesCommand(content, command string) bool {
	if prefix, found := strings.CutSuffix(content, ":*"); found {
		return command == prefix || strings.HasPrefix(command, prefix+" ")
	}
	if strings.Contains(content, "*") && !strings.HasPrefix(command, ">") {
		command = redirection.ReplaceAllString(command, "")
	}
	return hosts.CommandWildcard(strings.Join(strings.Fields(content), " "), command, 0)
}

// anchor splits a path rule into the folder that it starts from and a pattern as in .gitignore.
func (ps *permissions) anchor(content string, file *hosts.File) (root, pattern string) {
	switch {
	case strings.HasPrefix(content, "//"):
		return "/", content[1:]
	case strings.HasPrefix(content, "~/"):
		return ps.env.Home, content[1:]
	case strings.HasPrefix(content, "/") && file.Scope == hosts.User:
		return filepath.Dir(file.Path), content
	}
	return ps.env.Project, strings.TrimPrefix(content, "./")
}

func (ps *permissions) absolutePattern(content string, file *hosts.File) string {
	root, pattern := ps.anchor(strings.TrimRight(content, " "), file)
	if pattern = strings.TrimSuffix(pattern, "/"); !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	return strings.TrimSuffix(filepath.ToSlash(root), "/") + "/" + strings.TrimPrefix(pattern, "/")
}

// pathPattern is an absolute pattern, in lower case as Claude Code ignores case.
type pathPattern struct {
	steps    []string
	landmark string // its last literal step, which rules most files out at once
}

func newPathPattern(absolute string) pathPattern {
	p := pathPattern{steps: strings.Split(strings.ToLower(absolute), "/")}
	for _, step := range p.steps {
		if !strings.ContainsAny(step, `*?[\`) {
			p.landmark = step
		}
	}
	return p
}

// matches reports whether the pattern matches a file, given in lower case, or a folder above it.
func (p pathPattern) matches(file string) bool {
	if !strings.Contains(file, p.landmark) {
		return false
	}
	names := strings.Split(file, "/")
	reached := make([]bool, len(names)+1) // reached[i]: the steps so far match the first i names
	reached[0] = true
	for _, step := range p.steps {
		next := make([]bool, len(reached))
		for i := range reached {
			if step == "**" {
				next[i] = reached[i] || i > 0 && next[i-1]
			} else if i > 0 && reached[i-1] {
				next[i], _ = path.Match(step, names[i-1]) // a malformed step matches nothing
			}
		}
		if reached = next; !slices.Contains(reached, true) {
			return false
		}
	}
	return true
}
