package claudecode

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"failshut/internal/document"
	"failshut/internal/hosts"
)

// intent is what a rule plainly means to stop, and why it doesn't, if so.
type intent struct {
	samples  []sample
	mistake  string // follows the rule in a sentence; "" for a sound rule
	advice   string
	cause    hosts.Cause
	doubtful bool
}

var (
	// looseRule also reads "Bash (rm *)", "Bash:rm *" and "Bash(rm -rf /)*".
	looseRule = regexp.MustCompile(`(?s)^\s*([\w*-]+)\s*(?:[(:](.*?)\)?(\*)?|[|,].*)?\s*$`)
	// retiredTools stay in many files, and do no harm there.
	retiredTools = []string{"LS", "NotebookRead", "TodoRead", "SlashCommand", "BashOutput", "KillShell", "KillBash", "Cd"}
)

func (ps *permissions) intentOf(rule *permission) intent {
	tool, content, shapeFault := rule.tool, rule.content, ""
	if joined := joinedRules.FindStringIndex(rule.text); joined != nil {
		tool, content, _ = splitRule(rule.text[:joined[0]+1])
		shapeFault = "is several rules in one string, which is read as one"
	} else if parts := looseRule.FindStringSubmatch(rule.text); tool == "" && parts != nil {
		tool, content = parts[1], parts[2]+parts[3]
		shapeFault = "is not of the form Tool or Tool(content)"
	}
	meantTool := tool
	if !hosts.IsMCP(tool) && !strings.Contains(tool, "*") && !slices.Contains(retiredTools, tool) {
		meantTool = toolbox().Meant(tool)
	}
	if meantTool == "" {
		return intent{
			samples: []sample{{{hosts.Anything, ""}}}, cause: hosts.UnknownTool, doubtful: true,
			mistake: "names no tool that failshut knows of", advice: "check the tool's name: it must be exact",
		}
	}
	i := ps.contentIntent(meantTool, content, rule.file)
	switch {
	case meantTool != tool && tool != "Task" && (tool != "MultiEdit" || content == ""):
		i.cause, i.mistake, i.doubtful = hosts.UnknownTool, fmt.Sprintf("names no tool: Claude Code calls it %s", meantTool),
			false
	case shapeFault != "":
		i.mistake, i.doubtful = shapeFault, false
	case tool == "MultiEdit":
		i.mistake = onlyEditAndRead
	}
	return i
}

const onlyEditAndRead = "is never checked: only Edit(path) and Read(path) are"

func (ps *permissions) contentIntent(tool, content string, file *hosts.File) intent {
	i := intent{cause: hosts.DeadPattern, samples: []sample{{{hosts.Sample(tool), hosts.Sample(cmp.Or(content,
		"*"))}}}, advice: "write it as " + tool}
	switch {
	case tool == "Edit" && (content == "" || content == "*"):
		i.samples = append(i.samples, sample{fileUse("Write", ps.pathMeant("*"))})
		i.mistake, i.advice = "does not cover the Write tool", "add Write, or write it as Edit(**)"
		// Whoever allows Write beside it has told the two apart on purpose.
		i.doubtful = slices.ContainsFunc(file.Root.Get("permissions", "allow").Items(), func(allowed *document.Node) bool {
			return strings.HasPrefix(allowed.Text(), "Write")
		})
	case content == "" || content == "*":
	case hosts.IsMCP(tool):
		i.mistake = "is skipped: a rule for an MCP tool takes no parentheses"
	case isShell(tool):
		return ps.commandIntent(tool, content)
	case slices.Contains(pathTools, tool) || tool == "Grep" || tool == "Glob":
		return ps.pathIntent(tool, content, file)
	case tool == "WebFetch":
		host := strings.ToLower(webAddress.ReplaceAllString(content, "$1"))
		i.samples, i.advice = []sample{{{tool, hosts.Sample(host)}}}, fmt.Sprintf("write it as WebFetch(domain:%s)", host)
		if !strings.EqualFold(content, "domain:"+host) {
			i.mistake = `never matches: it takes "domain:" and a host's name, and no more`
		}
	case tool == "Agent":
		i.advice = fmt.Sprintf("write it as Agent(%s)", content)
		if name := hosts.Resembles(content, []string{"Explore", "Plan", "general-purpose"}); name != content &&
			strings.EqualFold(name, content) {
			i.samples, i.mistake, i.advice = []sample{{{tool, name}}}, "never matches: case matters",
				fmt.Sprintf("write it as Agent(%s)", name)
		}
	default:
		i.advice = fmt.Sprintf("write it as %s(%s)", tool, content)
	}
	return i
}

var (
	webAddress      = regexp.MustCompile(`^(?:domain:|url:)?\s*(?:[\w*]+://)?([^/:]*).*$`)
	openEnded       = regexp.MustCompile(`( |=|=\S*/|=/dev)$`)
	starInPrefix    = regexp.MustCompile(`(^|[^/])\*`)
	leadingRedirect = regexp.MustCompile(`^>`)
)

func (ps *permissions) commandIntent(tool, content string) intent {
	var m hosts.Meaning
	prefix, isPrefix := strings.CutSuffix(content, ":*")
	switch {
	case !isPrefix:
		m = hosts.CommandMeaning(strings.Join(strings.Fields(content), " "))
	case starInPrefix.MatchString(prefix):
		m = hosts.Meaning{Patterns: []string{strings.TrimSuffix(prefix,
			"*") + "*"}, Mistake: `before a final ":*", a * is taken literally`}
	case prefix == "" || openEnded.MatchString(prefix):
		m = hosts.Meaning{Patterns: []string{prefix + "*"}, Mistake: `":*" matches only where a space follows`}
	default:
		m = hosts.CommandMeaning(strings.TrimPrefix(prefix, "command:") + " *")
		if strings.HasPrefix(prefix, "command:") {
			m.Mistake = `"command:" is taken for part of the command`
		}
	}
	m.Replace("it matches only a command that begins with the redirection", leadingRedirect, "* >")
	i := intent{cause: hosts.DeadPattern, advice: writeAs(tool, m.Patterns)}
	for _, pattern := range m.Patterns {
		command := hosts.Sample(pattern)
		forms := sample{{tool, command}}
		for _, part := range hosts.Commands(command) {
			forms = append(forms, use{tool, part})
		}
		if target := redirection.FindStringSubmatch(pattern); target != nil && strings.Contains(pattern, "*") &&
			!strings.ContainsAny(pattern, `'"`) &&
			(!isPrefix || m.Mistake != "") {
			written := ps.pathMeant(strings.TrimSuffix(target[1], "*"))
			forms = append(forms, fileUse(redirect, written))
			m.Mistake = cmp.Or(m.Mistake, "a pattern with a wildcard is compared with the command without its redirections")
			i.advice = fmt.Sprintf("write it as Edit(%s), which covers redirections too", ps.spell(written))
		}
		i.samples = append(i.samples, forms)
	}
	if m.Mistake != "" {
		i.mistake = "misses what it means: " + m.Mistake
	} else if isPrefix && strings.Contains(prefix, "*") {
		i.samples, i.doubtful = []sample{{{tool, hosts.Sample(prefix)}}}, true
		i.mistake, i.advice = `matches a literal * only, because it ends in ":*"`, writeAs(tool, []string{prefix})
	}
	return i
}

func writeAs(tool string, contents []string) string {
	return fmt.Sprintf("write it as %s(%s)", tool, strings.Join(contents, ") and "+tool+"("))
}

var (
	pathLabel    = regexp.MustCompile(`^(file_path|path):\s*`)
	homeVariable = regexp.MustCompile(`^(\$HOME|\$\{HOME\}|%USERPROFILE%)`)
	rootVariable = regexp.MustCompile(`^\$\{?(PWD|CLAUDE_PROJECT_DIR)\}?/`)
	quotedPath   = regexp.MustCompile(`^\s*["'](.*)["']$|^\s+(.*)$`)
	windowsSlash = regexp.MustCompile(`(\w)\\+([\w*])`)
	prefixSuffix = regexp.MustCompile(`:\*$`)
)

func (ps *permissions) pathIntent(tool, content string, file *hosts.File) intent {
	m := hosts.Means(content)
	m.Replace("the field's name is taken for part of the path", pathLabel, "")
	m.Replace("quotes and leading spaces are taken for part of the path", quotedPath, "$1$2")
	m.Replace("variables are not expanded", homeVariable, "~")
	m.Replace("variables are not expanded", rootVariable, "./")
	m.MendForeignSyntax()
	m.Split("it is read as one path", func(p string) []string { return strings.Split(p, ", ") })
	m.Replace("folders are separated by /", windowsSlash, "$1/$2")
	m.Replace(`":*" is for commands`, prefixSuffix, "")
	m.Mend("one slash makes a path relative, and an absolute one takes two", func(p string) string {
		root, _ := ps.anchor(p, file)
		if isAbsoluteByMistake(p, root) {
			return "/" + p
		}
		return p
	})
	m.Mend("in the user's settings, one slash starts from the settings' own folder", func(p string) string {
		if root, _ := ps.anchor(p, file); oneSlash(p) && !hasFirstStep(root, p) && hasFirstStep(ps.env.Project, p) {
			return "." + p
		}
		return p
	})
	m.Mend(`".." is not followed`, func(p string) string {
		if !slices.Contains(strings.Split(p, "/"), "..") {
			return p
		}
		root, rest := ps.anchor(p, file)
		return ps.spell(path.Join(filepath.ToSlash(root), rest))
	})
	checkedAs, usedAs := "Edit", tool
	if tool == "Read" || tool == "Grep" || tool == "Glob" {
		checkedAs, usedAs = "Read", "Read"
	}
	i := intent{cause: hosts.DeadPattern, advice: writeAs(checkedAs, m.Patterns)}
	for _, pattern := range m.Patterns {
		absolute := strings.ReplaceAll(ps.absolutePattern(pattern, file), "/**/", "/")
		i.samples = append(i.samples, sample{fileUse(usedAs, absolute)})
	}
	if tool != checkedAs {
		i.mistake = onlyEditAndRead
	} else if m.Mistake != "" {
		i.mistake = "misses what it means: " + m.Mistake
	}
	return i
}

func fileUse(tool, pattern string) use { return use{tool, hosts.Sample(strings.ToLower(pattern))} }

func oneSlash(pattern string) bool {
	return strings.HasPrefix(pattern, "/") && !strings.HasPrefix(pattern, "//")
}

// systemFolders are plainly absolute, also on a machine that lacks them.
var systemFolders = regexp.MustCompile(`^/(Users|home|root|etc|usr|opt|proc|sys|Library|System|Volumes|mnt)/`)

// isAbsoluteByMistake reports whether "/x/…" names something at the root of the disk, and nothing
// in the folder that it starts from. Projects have a /bin, /lib or /tmp of their own, sooner or later.
func isAbsoluteByMistake(pattern, root string) bool {
	if !oneSlash(pattern) || hasFirstStep(root, pattern) {
		return false
	}
	literal, _, _ := strings.Cut(pattern, "*")
	_, err := os.Stat(path.Dir(literal))
	return systemFolders.MatchString(pattern) || err == nil && strings.Count(path.Dir(literal), "/") > 1 ||
		hasFirstStep("/", pattern) && strings.HasPrefix(pattern, "/tmp/") && literal != "/tmp/"
}

func hasFirstStep(dir, pattern string) bool {
	first, _, _ := strings.Cut(pattern[1:], "/")
	_, err := os.Lstat(filepath.Join(dir, first))
	return err == nil
}

// pathMeant makes a path in a command absolute.
func (ps *permissions) pathMeant(name string) string {
	if rest, found := strings.CutPrefix(name, "~/"); found {
		return path.Join(filepath.ToSlash(ps.env.Home), rest)
	}
	if path.IsAbs(name) {
		return name
	}
	return path.Join(filepath.ToSlash(ps.env.Project), cmp.Or(name, "**"))
}

// spell writes an absolute pattern as a rule must.
func (ps *permissions) spell(absolute string) string {
	if rest, found := strings.CutPrefix(absolute, filepath.ToSlash(ps.env.Project)+"/"); found {
		return "./" + rest
	}
	return "/" + absolute
}
