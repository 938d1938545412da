package hosts

import (
	"maps"
	"slices"
	"strings"
)

// ToolLister is a host that knows its own tools.
type ToolLister interface {
	Tools() Toolbox
}

// Toolbox is an agent's built-in tools, as hooks and rules name them.
type Toolbox struct {
	// Fields gives the keys of each tool's input, or nil where they are not listed.
	Fields map[string][]string
	// Jobs gives the tool that does each of the jobs that every agent has a tool for.
	Jobs map[Job]string
	// An MCP tool's name is "mcp", its server and its own name, joined by MCPSeparator.
	MCPSeparator string
	// ShellPrefixVar may name a program that every command, a hook's too, is run through.
	ShellPrefixVar string
}

// Job is what a tool is for, whatever an agent calls it.
type Job string

// The jobs.
const (
	RunsCommands Job = "run"
	ReadsFiles   Job = "read"
	WritesFiles  Job = "write"
	EditsFiles   Job = "edit"
	FetchesPages Job = "fetch"
	Delegates    Job = "delegate"
)

// jobNames are the names, as PlainName gives them, that agents past and present have for each job.
var jobNames = map[Job][]string{
	RunsCommands: {"bash", "shell", "sh", "terminal", "exec", "command", "execcommand", "shellcommand", "localshell", "runshellcommand", "runcommand", "bashtool"},
	ReadsFiles:   {"read", "readfile", "view", "fileread"},
	WritesFiles:  {"write", "writefile", "create", "createfile", "filewrite"},
	EditsFiles:   {"edit", "multiedit", "editfile", "fileedit", "replace", "update", "patch", "applypatch", "strreplace"},
	FetchesPages: {"webfetch", "fetch"},
	Delegates:    {"task", "agent", "subagent", "spawnagent", "invokeagent"},
}

// Has reports whether a tool is built in under exactly this name.
func (t Toolbox) Has(name string) bool {
	_, has := t.Fields[name]
	return has
}

// Names lists the tools in order.
func (t Toolbox) Names() []string { return slices.Sorted(maps.Keys(t.Fields)) }

// Meant returns the tool that a name stands for: itself, the one that does the job which has that
// name elsewhere, or the one that it is a slip for. It returns "" if there is none.
func (t Toolbox) Meant(name string) string {
	if t.Has(name) {
		return name
	}
	for job, names := range jobNames {
		if slices.Contains(names, PlainName(name)) {
			return t.Jobs[job]
		}
	}
	return Resembles(name, t.Names())
}

// IsMCP reports whether a name is in the style of some agent's MCP tools.
func IsMCP(name string) bool { return strings.HasPrefix(name, "mcp_") }

// NewToolbox takes lines of a tool's name and then its input's keys, and further names.
func NewToolbox(withFields, others, mcpSeparator string, jobs map[Job]string) Toolbox {
	t := Toolbox{Fields: map[string][]string{}, Jobs: jobs, MCPSeparator: mcpSeparator}
	for line := range strings.Lines(strings.TrimSpace(withFields)) {
		words := strings.Fields(line)
		t.Fields[words[0]] = words[1:]
	}
	for name := range strings.FieldsSeq(others) {
		t.Fields[name] = nil
	}
	return t
}
