package codex

import (
	"bytes"
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"failshut/internal/hosts"
)

var (
	stoppedCall = []string{"PreToolUse"}
	workedCall  = []string{"PreToolUse", "PostToolUse"}

	// hookNames gives what hooks are told for the model's own tools. Others, such as write_stdin
	// and code mode's exec, start no hook.
	hookNames = map[string]string{
		"exec_command": "Bash", "shell": "Bash", "shell_command": "Bash",
		"apply_patch": "apply_patch", "view_image": "view_image", "spawn_agent": "spawn_agent",
	}

	// Only these answers show how far a call got. A rejected or aborted one gets another.
	workedOutput  = regexp.MustCompile(`^(Chunk ID: .*\n)?Wall time: .*\nProcess exited|^Exit code: 0\n|^\{"agent_id":`)
	stoppedOutput = regexp.MustCompile(`^(Chunk ID|Wall time|Exit code): |^(Command|Tool call) blocked by PreToolUse hook`)

	notInName = regexp.MustCompile(`\W`)
)

// WitnessedEvents implements [hosts.Witness].
func (Host) WitnessedEvents() []string { return workedCall }

// SameJob implements [hosts.Witness]. Codex has one tool for each job.
func (Host) SameJob() [][]string { return nil }

// TranscriptFolders implements [hosts.Witness]. All projects share the same two.
func (Host) TranscriptFolders(env hosts.Env) ([]hosts.TranscriptFolder, error) {
	root := UserFolder(env)
	return []hosts.TranscriptFolder{{Path: filepath.Join(root, "sessions")}, {Path: filepath.Join(root, "archived_sessions")}}, nil
}

// ReadHeader implements [hosts.Witness].
func (Host) ReadHeader(line []byte, t *hosts.Transcript) (bool, error) {
	dir, started := gjson.GetBytes(line, "payload.cwd").Str, hosts.LineTime(line)
	if gjson.GetBytes(line, "type").Str != "session_meta" || dir == "" || started.IsZero() {
		return false, hosts.ErrUnknownFormat
	}
	t.Session = hosts.PastSession{ID: gjson.GetBytes(line, "payload.session_id").Str, Dir: dir, Started: started}
	return true, nil
}

// NewCallReader implements [hosts.Witness].
func (Host) NewCallReader(t *hosts.Transcript, to hosts.CallSink) func([]byte) error {
	reader := &callReader{session: t.Session, dir: t.Session.Dir, to: to, pending: hosts.Pending{}}
	return reader.read
}

type callReader struct {
	session hosts.PastSession
	dir     string
	to      hosts.CallSink
	pending hosts.Pending

	recent []modelCall      // the model's latest calls, wanted or not
	inner  []hosts.PastCall // calls that those have made, whose hooks may still be running
}

type modelCall struct {
	id, name string
	time     time.Time
}

func (r *callReader) read(line []byte) error {
	outer, payload, found := bytes.Cut(line, []byte(`"payload"`))
	if !found {
		return hosts.ErrUnknownFormat
	}
	if string(hosts.Peek(outer, "type")) == "turn_context" { // a session can be resumed elsewhere
		r.dir = cmp.Or(gjson.GetBytes(line, "payload.cwd").Str, r.dir)
		return nil
	}
	switch string(hosts.Peek(payload, "type")) {
	case "function_call", "custom_tool_call":
		return r.readCall(line)
	case "item_completed":
		r.readItem(line)
	case "function_call_output", "custom_tool_call_output":
		r.readOutput(line)
	}
	return nil
}

func (r *callReader) readCall(line []byte) error {
	const kept = 32
	name, when := string(hosts.Peek(line, "name")), hosts.ParseTime(hosts.Peek(line, "timestamp"))
	if name == "" || when.IsZero() {
		return hosts.ErrUnknownFormat
	}
	id := string(hosts.Peek(line, "call_id"))
	r.recent = append(r.recent[max(len(r.recent)-kept, 0):], modelCall{id, name, when})
	tool := hookNames[name]
	if namespace := string(hosts.Peek(line, "namespace")); strings.HasPrefix(namespace, "mcp__") {
		tool = strings.TrimSuffix(namespace, "__") + "__" + name
	}
	if tool != "" && when.After(r.to.Since(tool)) {
		r.pending.Add(r.newCall(id, tool, when))
	}
	return nil
}

func (r *callReader) newCall(id, tool string, when time.Time) hosts.PastCall {
	return hosts.PastCall{Call: hosts.Call{Tool: tool}, ID: id, Dir: r.dir, Time: when, Loaded: r.session.Started}
}

// readItem reads the report of something that has run. It is the only trace of a call that a
// script made in code mode, and of a patch that a shell command applied.
func (r *callReader) readItem(line []byte) {
	_, item, _ := bytes.Cut(line, []byte(`"item"`))
	id, tool := string(hosts.Peek(item, "id")), ""
	direct, isDirect := r.pending[id]
	inScript := strings.HasPrefix(id, "exec-")
	switch kind := string(hosts.Peek(item, "type")); {
	case kind == "CommandExecution" && inScript:
		tool = "Bash"
	case kind == "FileChange" && direct.Tool != "apply_patch":
		tool = "apply_patch"
	case kind == "McpToolCall" && (inScript || isDirect):
		tool = notInName.ReplaceAllString("mcp__"+string(hosts.Peek(item, "server"))+"__"+string(hosts.Peek(item, "tool")), "_")
	}
	if tool == "" || !hosts.MayFollow(line, r.to.Since(tool)) {
		return
	}
	entry := gjson.GetBytes(line, "payload")
	events := stoppedCall
	// A command that outlasts the script's wait for it starts no PostToolUse hook.
	if entry.Get("item.status").Str == "completed" && (tool != "Bash" || entry.Get("item.duration.secs").Int() == 0) {
		events = workedCall
	}
	if direct.Tool == tool {
		direct.Events = events
		r.pending[id] = direct
		return
	}
	// The item started after its first hook had ended, so it gets the time of the call that made it.
	started := time.UnixMilli(entry.Get("started_at_ms").Int())
	for _, outer := range slices.Backward(r.recent) {
		if inScript && outer.name == "exec" && !outer.time.After(started) || outer.id == id && outer.name != tool {
			call := r.newCall(id, tool, outer.time)
			call.Events = events
			r.inner = append(r.inner, call)
			return
		}
	}
}

func (r *callReader) readOutput(line []byte) {
	if len(r.pending)+len(r.inner) == 0 {
		return
	}
	ended := r.inner
	r.inner = nil
	if call, ok := r.pending.End(hosts.Peek(line, "call_id")); ok {
		if call.Events == nil {
			call.Events = eventsOfOutput(gjson.GetBytes(line, "payload.output"))
		}
		ended = append(ended, call)
	}
	for _, call := range ended {
		if call.Ended = hosts.ParseTime(hosts.Peek(line, "timestamp")); call.Events != nil {
			r.to.Take(call)
		}
	}
}

func eventsOfOutput(output gjson.Result) []string {
	text := cmp.Or(output.Str, output.Get("0.text").Str)
	switch {
	case workedOutput.MatchString(text), output.Get("0.type").Str == "input_image":
		return workedCall
	case strings.Contains(text[:min(len(text), 80)], "aborted"):
		return nil
	case stoppedOutput.MatchString(text):
		return stoppedCall
	}
	return nil
}
