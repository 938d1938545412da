package hookscript

import (
	"slices"
	"strings"
)

func (s scope) input(channel Channel, name string) {
	if !slices.ContainsFunc(s.facts.Inputs, func(in Input) bool { return in.Channel == channel && in.Name == name }) {
		s.facts.Inputs = append(s.facts.Inputs, Input{Pos: s.pos, Channel: channel, Name: name})
	}
}

// field notes that path is read from a value, and gives the path from the payload's root. It
// gives "" if the value is not the payload or one of its objects.
func (s scope) field(from origin, path string) string {
	if !from.whole {
		if len(from.fields) != 1 {
			return ""
		}
		if _, seen := s.opened[from.fields[0]]; !seen {
			s.opened[from.fields[0]] = true
		}
		path = from.fields[0] + "." + path
	}
	if !slices.ContainsFunc(s.facts.Fields, func(f Field) bool { return f.Path == path }) {
		s.facts.Fields = append(s.facts.Fields, Field{Pos: s.pos, Path: path})
	}
	return path
}

func (a *analysis) settleFields() {
	a.facts.Fields = slices.DeleteFunc(a.facts.Fields, func(f Field) bool { return a.opened[f.Path] })
}

func isToolName(path string) bool { return path == "tool_name" }

// compareTool notes the names in pattern, if v is the tool's name.
func (s scope) compareTool(v, pattern value) {
	if !pattern.fixed() {
		return
	}
	if !slices.ContainsFunc(v.fields, isToolName) {
		s.noteCompared(v, pattern)
		return
	}
	for name := range strings.SplitSeq(strings.Trim(pattern.text, "^$()"), "|") {
		s.noteTool(name)
	}
}

func (s scope) noteCompared(v, pattern value) {
	switch {
	case strings.Trim(pattern.text, "*") == "" || pattern.text == "null":
	case len(v.fields) == 1 && !strings.Contains(v.fields[0], "."):
		add(&s.facts.Compared, Field{Pos: s.pos, Path: v.fields[0]})
	case len(v.fields) == 0 && !v.derived && v.unset != "":
		add(&s.facts.Compared, Field{Pos: s.pos, Path: "$" + v.unset})
	}
}

func (s scope) noteTool(name string) {
	plain := name != "" && name != "null" && !strings.ContainsAny(name, `*.[\?+ `+hole)
	if plain && !slices.ContainsFunc(s.facts.Tools, func(t Tool) bool { return t.Name == name }) {
		s.facts.Tools = append(s.facts.Tools, Tool{Pos: s.pos, Name: name})
	}
}
