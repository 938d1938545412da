package claudecode

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/tidwall/gjson"

	"failshut/internal/hosts"
)

var (
	stoppedCall = []string{"PreToolUse"}
	workedCall  = []string{"PreToolUse", "PostToolUse"}
	failedCall  = []string{"PreToolUse", "PostToolUseFailure"}

	// neverReloads matches the versions that keep the hooks they started with.
	neverReloads = regexp.MustCompile(`^(0\.|1\.|2\.0\.)`)
)

// WitnessedEvents implements [hosts.Witness].
func (Host) WitnessedEvents() []string { return slices.Concat(workedCall, failedCall[1:]) }

// SameJob implements [hosts.Witness].
func (Host) SameJob() [][]string {
	return [][]string{{"Bash", "PowerShell"}, {"Edit", "MultiEdit", "Write"}}
}

// TranscriptFolders implements [hosts.Witness]. A folder is named after the one in which its
// sessions started, so those of subfolders, and of a few neighbours, begin like the project's.
func (Host) TranscriptFolders(env hosts.Env) ([]hosts.TranscriptFolder, error) {
	root := filepath.Join(UserFolder(env), "projects")
	entries, err := os.ReadDir(root)
	prefix := folderPrefix(env.Project)
	var folders []hosts.TranscriptFolder
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name()+"-", prefix) || entry.Name() == env.Get("CLAUDE_CODE_PROJECT_DIR_NAME") {
			folders = append(folders, hosts.TranscriptFolder{Path: filepath.Join(root, entry.Name()), NestedPrefix: "agent-"})
		}
	}
	return folders, err
}

// folderPrefix spells a path and a separator as Claude Code does: a dash for each UTF-16 unit
// that is no ASCII letter or digit. Past 200 of them comes a hash.
func folderPrefix(path string) string {
	const longest = 200
	var name []byte
	for _, unit := range utf16.Encode([]rune(strings.TrimSuffix(path, "/") + "/")) {
		if lower := unit | 0x20; 'a' <= lower && lower <= 'z' || '0' <= unit && unit <= '9' {
			name = append(name, byte(unit))
		} else {
			name = append(name, '-')
		}
	}
	return string(name[:min(len(name), longest)])
}

// ReadHeader implements [hosts.Witness]. The first message tells where the session started.
func (Host) ReadHeader(line []byte, t *hosts.Transcript) (bool, error) {
	session := &t.Session
	field := gjson.GetManyBytes(line, "type", "cwd", "sessionId", "version")
	kind, dir, id, version := field[0].Str, field[1].Str, field[2].Str, field[3].Str
	if session.Started.IsZero() { // a fork's first line is its own, and the copied history follows
		session.Started = hosts.LineTime(line)
	}
	switch {
	case dir != "" && kind != "" && !session.Started.IsZero():
		session.ID, session.Dir, session.Reloads = id, dir, !neverReloads.MatchString(version)
		return true, nil
	case kind == "user" || kind == "assistant", id == "" && kind != "summary" && kind != "file-history-snapshot":
		return false, hosts.ErrUnknownFormat
	}
	return false, nil
}

// NewCallReader implements [hosts.Witness].
func (Host) NewCallReader(t *hosts.Transcript, to hosts.CallSink) func([]byte) error {
	reader := callReader{t, to, hosts.Pending{}}
	return func(line []byte) error {
		if len(reader.pending) > 0 {
			reader.readResult(line)
		}
		if reader.mayMatter(line) {
			return reader.readCalls(line)
		}
		return nil
	}
}

type callReader struct {
	transcript *hosts.Transcript
	to         hosts.CallSink
	pending    hosts.Pending
}

// mayMatter tells, without parsing the line, whether it may hold a call that the sink wants.
func (r callReader) mayMatter(line []byte) bool {
	for rest, first := line, true; ; first = false {
		var found bool
		// The end of "tool_use": a search is fastest when it starts with a rare byte.
		if _, rest, found = bytes.Cut(rest, []byte(`_use"`)); !found {
			return false
		}
		tool := hosts.Peek(rest, "name")
		if tool == nil { // only the stop reason was left, unless the keys are in another order
			return first && hosts.Peek(line, "input") != nil
		}
		if hosts.MayFollow(rest, r.to.Since(string(tool))) {
			return true
		}
	}
}

func (r callReader) readCalls(line []byte) error {
	entry := gjson.ParseBytes(line)
	if entry.Get("type").Str != "assistant" { // requests and progress reports repeat calls
		return nil
	}
	when := hosts.ParseTime(entry.Get("timestamp").Str)
	for _, block := range entry.Get(`message.content.#(type=="tool_use")#`).Array() {
		call := hosts.PastCall{
			Call: hosts.Call{Tool: block.Get("name").Str, Input: []byte(block.Get("input").Raw)},
			ID:   block.Get("id").Str, Dir: entry.Get("cwd").Str, Time: when, Loaded: r.transcript.Session.Started,
		}
		if call.Tool == "" || call.ID == "" || when.IsZero() {
			return hosts.ErrUnknownFormat
		}
		// A Bash matcher gets the Monitor tool only when that runs a command.
		if call.Tool != "Monitor" || block.Get("input.command").Exists() {
			r.pending.Add(call)
		}
	}
	return nil
}

func (r callReader) readResult(line []byte) {
	call, ok := r.pending.End(hosts.Peek(line, "tool_use_id"))
	if !ok {
		return
	}
	call.Events, call.Ended = workedCall, hosts.ParseTime(hosts.Peek(line, "timestamp"))
	if string(hosts.Peek(line, "is_error")) == "true" {
		call.Events = eventsOfError(gjson.ParseBytes(line))
	}
	if call.Events != nil {
		r.to.Take(call)
	}
}

// eventsOfError tells how far a call that ended in an error is known to have got. Input that was
// rejected, an unknown tool and a rule on a path stop it before any hook; an interruption may.
func eventsOfError(entry gjson.Result) []string {
	text, decision := entry.Get("message.content.0.content").Str, entry.Get("permissionDecision")
	switch {
	case strings.HasPrefix(text, "<tool_use_error>"), strings.Contains(text, "[Request interrupted"):
		return nil
	case strings.HasPrefix(text, "Exit code "):
		return failedCall
	case strings.HasPrefix(text, "PreToolUse:"), // some hook refused, and all of them run together
		// Permission is decided after the hooks. Old versions don't record the decision.
		decision.Get("decision").Str == "accept", decision.Get("source").Str == "config",
		strings.HasPrefix(text, "Permission to use Bash with command"), text == "This command requires approval":
		return stoppedCall
	}
	return nil
}
