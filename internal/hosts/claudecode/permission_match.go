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

// use is a tool and what it is used on: a command, an absolute path with slashes, a host or a name.
type use struct{ tool, subject string }

// sample is one call, in each of the forms in which Claude Code shows it to the rules.
type sample []use

var (
	pathTools   = []string{"Read", "Edit", "Write", "NotebookEdit"}
	redirection = regexp.MustCompile(`\s*\d?>>?\s*([^\s>&|]+)`)
)

func isShell(tool string) bool { return tool == "Bash" || tool == "PowerShell" }

func (ps *permissions) matches(rule *permission, u use) bool {
	named := hosts.Wildcard(rule.tool, u.tool, 0) || rule.tool == "Task" && u.tool == "Agent" ||
		hosts.IsMCP(rule.tool) && strings.HasPrefix(u.tool, rule.tool+"__")
	switch {
	case rule.content == "" || rule.content == "*":
		return named
	case slices.Contains(pathTools, u.tool):
		// What may not be read may not be written either.
		applies := rule.tool == "Edit" && u.tool != "Read" || rule.tool == "Read" && (u.tool == "Read" || rule.effect == agents.Refuse)
		return applies && matchesPath(ps.absolutePattern(rule.content, rule.file), u.subject)
	case !named:
		return false
	case isShell(u.tool):
		return matchesCommand(rule.content, u.subject)
	case u.tool == "WebFetch":
		host, found := strings.CutPrefix(rule.content, "domain:")
		return found && hosts.Wildcard(strings.ToLower(host), u.subject, 0)
	}
	return !hosts.IsMCP(u.tool) && hosts.Wildcard(rule.content, u.subject, 0)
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

// matchesPath reports whether a pattern matches a file or a folder above it, in any case.
func matchesPath(pattern, file string) bool {
	names := strings.Split(strings.ToLower(file), "/")
	reached := make([]bool, len(names)+1) // reached[i]: the steps so far match the first i names
	reached[0] = true
	for step := range strings.SplitSeq(strings.ToLower(pattern), "/") {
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
