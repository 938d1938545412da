package opencode

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"failshut/agents"
	"failshut/internal/document"
	"failshut/internal/hosts"
)

// paste is a {env:…} or {file:…} that has been replaced in a config's text.
type paste struct {
	start, end int    // in the text after replacement
	written    string // shown in place of the value, which may be a secret
	outside    string // the file, if ".." leads from the project to it
}

var (
	placeholder = regexp.MustCompile(`\{(env|file):([^}]+)\}`)
	frontMatter = regexp.MustCompile(`(?s)^(---[ \t]*\n(?:.*?\n)??)---`)
	looseColon  = regexp.MustCompile(`(?m)^(\w+:[ \t]*)([^\s"'>|\[{].*:.*)$`)
)

// openLayer reads a config, or with an agent's name that agent's Markdown file.
func openLayer(p place, path, agent string) *layer {
	scope := hosts.User
	if _, inside := relative(p.Project, path); inside {
		scope = hosts.Project
	}
	file := hosts.OpenText(Name, path, scope)
	switch {
	case file == nil:
		return nil
	case file.Err != nil:
		return &layer{file: file}
	case agent != "":
		return readAgentFile(file, agent)
	}
	return readConfig(p, file, filepath.Dir(path))
}

func readConfig(p place, file *hosts.File, dir string) *layer {
	l := &layer{file: file, dir: dir}
	text := l.substitute(p)
	if len(bytes.TrimSpace(bytes.TrimPrefix(text, []byte(agents.BOM)))) == 0 {
		return l
	}
	root, err := document.Parse(text, document.JSONC)
	if syntax, broken := errors.AsType[*document.SyntaxError](err); broken {
		l.unparsable = new(file.Reason(hosts.Unparsable, syntax.Line, "it does not parse ("+syntax.Problem+")",
			"mend the syntax"))
		l.invalid = l.unparsable
		return l
	}
	l.readTop(root)
	return l
}

// substitute returns the text that OpenCode parses. No replacement adds a line.
func (l *layer) substitute(p place) []byte {
	data := l.file.Data
	var text []byte
	copied, lineStart, line := 0, 0, 1
	for _, at := range placeholder.FindAllSubmatchIndex(data, -1) {
		if passed := data[copied:at[0]]; bytes.ContainsRune(passed, '\n') {
			lineStart, line = copied+bytes.LastIndexByte(passed, '\n')+1, line+bytes.Count(passed, []byte("\n"))
		}
		text, copied = append(text, data[copied:at[0]]...), at[1]
		if bytes.HasPrefix(bytes.TrimSpace(data[lineStart:at[0]]), []byte("//")) {
			continue
		}
		pasted := paste{start: len(text), written: string(data[at[0]:at[1]])}
		name := string(data[at[4]:at[5]])
		value := p.Get(name)
		if string(data[at[2]:at[3]]) == "file" {
			value, pasted.outside = l.pasteFile(p, name, line)
		}
		quoted, _ := json.Marshal(value) // a string always encodes
		text = append(text, quoted[1:len(quoted)-1]...)
		pasted.end = len(text)
		l.pastes = append(l.pastes, pasted)
	}
	return append(text, data[copied:]...)
}

func (l *layer) pasteFile(p place, name string, line int) (value, outside string) {
	path := p.resolve(l.dir, name)
	data, _, err := hosts.ReadFile(path)
	if err != nil {
		l.reject(line, fmt.Sprintf("{file:%s} can't be read", name), "restore that file")
	}
	if l.leavesProject(p, name) {
		outside = path
	}
	return strings.TrimSpace(string(data)), outside
}

// leavesProject reports whether a path in a project's config climbs out of the project.
func (l *layer) leavesProject(p place, written string) bool {
	_, inside := relative(p.Project, p.resolve(l.dir, written))
	return l.file.Scope == hosts.Project && !inside && strings.Contains(written, "..")
}

// pasteIn returns the replacement that has a part in a value or its key, or nil.
func (l *layer) pasteIn(node *document.Node) *paste {
	start := node.Start
	if node.Key != "" {
		start = node.KeyStart
	}
	var found *paste
	for i, pasted := range l.pastes {
		if start <= pasted.start && pasted.end < node.End && (found == nil || pasted.outside != "") {
			found = &l.pastes[i]
		}
	}
	return found
}

// resolve makes a path absolute, from a folder or from ~.
func (p place) resolve(dir, path string) string {
	if rest, found := strings.CutPrefix(path, "~/"); found {
		return filepath.Join(p.Home, rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// relative returns the way from dir to path, with slashes, and whether path lies in dir.
func relative(dir, path string) (way string, inside bool) {
	way, err := filepath.Rel(dir, path)
	if err != nil {
		return filepath.ToSlash(path), false // on another drive
	}
	return filepath.ToSlash(way), filepath.IsLocal(way)
}

func readAgentFile(file *hosts.File, name string) *layer {
	l := &layer{file: file, dir: filepath.Dir(file.Path)}
	text := strings.ReplaceAll(strings.TrimPrefix(string(file.Data), agents.BOM), "\r\n", "\n")
	trimmed := strings.TrimLeft(text, "\n ")
	var front string
	if parts := frontMatter.FindStringSubmatch(trimmed); parts != nil {
		front = text[:len(text)-len(trimmed)] + parts[1]
	}
	root, err := document.ParseYAML([]byte(front))
	if err != nil {
		// OpenCode tries again with each top-level value that holds a colon taken as text.
		root, err = document.ParseYAML([]byte(looseColon.ReplaceAllString(front, "${1}text")))
	}
	if syntax, broken := errors.AsType[*document.SyntaxError](err); broken {
		l.unparsable = new(file.Reason(hosts.Unparsable, syntax.Line,
			"its front matter is not YAML ("+syntax.Problem+")", `mend it; a key such as * needs quotes`))
		l.agents = []*definition{{name: name}}
		return l
	}
	var lost losses
	if text != trimmed {
		lost = l.lose(1, "front matter counts only when --- is the file's first line", "remove what stands before it", v1, v2)
	}
	def := l.readFrontMatter(name, root, lost)
	if strings.HasPrefix(filepath.Base(l.dir), "mode") {
		def.mode = primary
	}
	return l
}
