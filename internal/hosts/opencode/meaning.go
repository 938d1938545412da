package opencode

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"failshut/internal/hosts"
)

// intent is what a restriction plainly means to stop.
type intent struct {
	name    string // the permission, as this version knows it
	calls   []call // samples, each as general as the rule
	mistake string // why the pattern may miss them
	advice  string
}

var toolWithPattern = regexp.MustCompile(`^(\w+)(?:\((.+)\)|[: ](.+))$`)

func toolbox(v version) hosts.Toolbox {
	return hosts.NewToolbox("", strings.Join(slices.Concat(guardedNames[v], otherNames), " "), "_", map[hosts.Job]string{
		hosts.RunsCommands: shellName[v], hosts.ReadsFiles: read, hosts.WritesFiles: edit, hosts.EditsFiles: edit,
		hosts.FetchesPages: "webfetch", hosts.Delegates: delegateName[v],
	})
}

// nameMeant returns the version's own name for a permission. A name that resembles none stays,
// because MCP servers and plugins add their own.
func (s *setup) nameMeant(name string) string {
	if strings.ContainsAny(name, "*?") {
		return name
	}
	return cmp.Or(s.tools.Meant(name), s.tools.Meant(hosts.Resembles(name, guardedNames[v1])), name)
}

func (s *setup) intentOf(r *rule) intent {
	name, pattern := s.activate(r).name, cmp.Or(r.pattern, "*")
	if parts := toolWithPattern.FindStringSubmatch(name); parts != nil &&
		slices.Contains(guardedNames[s.version], s.nameMeant(parts[1])) {
		name, pattern = parts[1], parts[2]+parts[3]
	}
	return s.intentFor(s.nameMeant(name), pattern, r.layer)
}

func (s *setup) intentFor(name, pattern string, from *layer) intent {
	if takesPath(name) {
		return s.pathIntent(name, pattern, from)
	}
	m := hosts.Means(pattern)
	switch name {
	case shellName[s.version]:
		m = hosts.CommandMeaning(pattern)
	case delegateName[s.version]:
		m.MendForeignSyntax()
		m.Mend("no subagent has that name", func(p string) string {
			if s.agents[p] != nil || strings.Contains(p, "*") {
				return p
			}
			return cmp.Or(hosts.Resembles(p, slices.Sorted(maps.Keys(s.agents))), p)
		})
	case "webfetch":
		m.Replace("it is compared with the whole URL", bareHost, "https://$1/*")
	}
	i := intent{name: name, mistake: m.Mistake, advice: writeAs(m.Patterns)}
	for _, meant := range m.Patterns {
		subjects := []string{hosts.Sample(meant)}
		switch {
		case name == shellName[s.version] && len(hosts.Commands(meant)) > 1:
			subjects = hosts.Commands(subjects[0])
			i.mistake, i.advice = "each command of a pipeline or list is checked alone", "give the rule one command"
		case name == "grep" && looksLikePath.MatchString(meant):
			subjects = []string{hosts.Anything}
			i.mistake, i.advice = "it is compared with the text that is searched for, not with a path", `deny "grep" altogether`
		}
		var c call
		for _, subject := range subjects {
			c = append(c, check{hosts.Sample(name), strings.ReplaceAll(subject, `\`, "/")})
		}
		i.calls = append(i.calls, c)
	}
	return i
}

var (
	bareHost      = regexp.MustCompile(`^(?:domain:)?([\w-]+(?:\.[\w-]+)+)(?:/\*)?$`)
	looksLikePath = regexp.MustCompile(`/\*+$|^\*+[./]`)
	bracedHome    = regexp.MustCompile(`^\$\{HOME\}`)
	projectVar    = regexp.MustCompile(`^\$\{?(PWD|\w*PROJECT\w*|workspace\w*)\}?/`)
	letterClass   = regexp.MustCompile(`\[(\w)(?:-\w[\w-]*|[A-Z])\]|\[([A-Z])[a-z]\]`)
)

func writeAs(patterns []string) string {
	quoted := make([]string, len(patterns))
	for i, pattern := range patterns {
		quoted[i] = fmt.Sprintf("%q", pattern)
	}
	return "write it as " + strings.Join(slices.Compact(quoted), " and ")
}

func (s *setup) pathIntent(name, pattern string, from *layer) intent {
	m := hosts.Means(pattern)
	m.MendForeignSyntax()
	m.Replace("a class of characters is taken literally", letterClass, "$1$2")
	m.Replace("${HOME} is not expanded", bracedHome, "~")
	m.Replace("variables are not expanded", projectVar, "")
	m.Split("**/ needs a slash, so it misses what lies directly in the folder", func(p string) []string {
		if !strings.Contains(p, "**/") || name == external {
			return []string{p}
		}
		return []string{strings.ReplaceAll(p, "**/", ""), p}
	})
	m.Mend("case matters", func(p string) string {
		first, _, _ := strings.Cut(p, "/")
		if lower := strings.ToLower(first); !exists(filepath.Join(s.start, first)) && exists(filepath.Join(s.start, lower)) {
			return lower + p[len(first):]
		}
		return p
	})
	m.Mend("a folder's name does not cover the files in it", func(p string) string {
		if strings.HasSuffix(p, "/") || !strings.Contains(p, "*") && isFolder(s.pathMeant(name, p, from)) {
			return strings.TrimSuffix(p, "/") + "/*"
		}
		return p
	})
	i := intent{name: name, mistake: m.Mistake}
	var spellings []string
	for _, meant := range m.Patterns {
		file := s.pathMeant(name, meant, from)
		sample := s.fileCall(name, hosts.Sample(file))
		spelling := s.fileCall(name, file)[0].subject
		if name == external {
			sample, spelling = s.fileCall(read, hosts.Sample(file)), filepath.ToSlash(filepath.Join(filepath.Dir(file), "*"))
		}
		i.calls, spellings = append(i.calls, sample), append(spellings, spelling)
		i.mistake = cmp.Or(i.mistake, s.howPathsAreCompared(name, sample))
		if name == external && len(sample) == 1 {
			i.advice = `state it under "read" and "edit", by its relative path`
		} else if name != external && len(sample) > 1 {
			i.advice = fmt.Sprintf("give %s the rule %q", external, filepath.ToSlash(filepath.Join(filepath.Dir(file), "*")))
		}
	}
	if s.version == v1 && s.worktree == filepath.Dir(s.worktree) {
		i.advice = cmp.Or(i.advice, "run `git init`, and write it relative to the project")
	}
	i.advice = cmp.Or(i.advice, writeAs(spellings))
	return i
}

func (s *setup) howPathsAreCompared(name string, sample call) string {
	isOutside := len(sample) > 1
	switch {
	case name == external && isOutside:
		return `it is compared with the file's absolute folder, followed by "/*"`
	case name == external:
		return external + " is not asked about files inside the project"
	case isOutside && s.version == v1:
		return "even a file outside the project is compared by its relative path"
	case isOutside:
		return "a file outside the project is compared by its absolute path"
	case s.version == v1 && s.worktree != s.start:
		return "a file is compared by its path from " + s.worktree + ", the git root or else the root of the disk"
	}
	return `a file in the project is compared by its plain relative path, with no "./" or ".."`
}

// pathMeant returns the absolute pattern that a pattern stands for.
func (s *setup) pathMeant(name, pattern string, from *layer) string {
	pattern = strings.ReplaceAll(strings.ReplaceAll(s.expandHome(pattern), `\`, "/"), "?", "x")
	first, _, _ := strings.Cut(strings.TrimLeft(path.Clean(pattern), "/"), "/")
	switch {
	case name == external && strings.HasPrefix(pattern, "*"):
		pattern = filepath.VolumeName(s.start) + "/" + pattern
	case strings.HasPrefix(pattern, "/") && !exists("/"+first) && exists(filepath.Join(s.start, first)):
		pattern = pattern[1:] // as in .gitignore
	}
	if name == external && !strings.HasSuffix(pattern, "/*") && !strings.HasSuffix(pattern, "/**") &&
		(strings.HasSuffix(pattern, "*") || !exists(pattern) && path.Ext(pattern) == "") {
		pattern += "/*"
	}
	base := s.start
	if _, above := relative(from.projectFolder(), s.start); above && exists(filepath.Join(from.projectFolder(), first)) &&
		first != ".." {
		base = from.projectFolder()
	}
	if s.worktree != filepath.Dir(s.worktree) && !exists(filepath.Join(base, first)) &&
		exists(filepath.Join(s.worktree, first)) {
		base = s.worktree
	}
	return s.resolve(base, pattern)
}

// projectFolder returns the folder that the file configures: its own, or the one above .opencode.
func (l *layer) projectFolder() string {
	dir, _, _ := strings.Cut(l.dir+string(filepath.Separator), string(filepath.Separator)+folder+string(filepath.Separator))
	return filepath.Clean(dir)
}
