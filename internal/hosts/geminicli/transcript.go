package geminicli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"failshut/internal/hosts"
)

var workedCall = []string{"BeforeTool", "AfterTool"}

// WitnessedEvents implements [hosts.Witness].
func (Host) WitnessedEvents() []string { return workedCall }

// SameJob implements [hosts.Witness].
func (Host) SameJob() [][]string {
	return [][]string{{"replace", "write_file"}, {"read_file", "read_many_files"}}
}

// TranscriptFolders implements [hosts.Witness]. Each folder that Gemini CLI has been started in
// has one of its own, in which a file names it.
func (Host) TranscriptFolders(env hosts.Env) ([]hosts.TranscriptFolder, error) {
	root := filepath.Join(UserFolder(env), "tmp")
	entries, err := os.ReadDir(root)
	var folders []hosts.TranscriptFolder
	for _, entry := range entries {
		// A folder without that file is not a project's, or is too old for hooks.
		named, _, _ := hosts.ReadFile(filepath.Join(root, entry.Name(), ".project_root"))
		if dir := strings.TrimSpace(string(named)); dir != "" && strings.HasPrefix(strings.ToLower(dir), strings.ToLower(env.Project)) {
			folders = append(folders, hosts.TranscriptFolder{Path: filepath.Join(root, entry.Name(), "chats"), Dir: dir})
		}
	}
	return folders, err
}

// ReadHeader implements [hosts.Witness].
func (Host) ReadHeader(line []byte, t *hosts.Transcript) (bool, error) {
	entry := gjson.ParseBytes(line)
	t.Session.ID, t.Session.Started = entry.Get("sessionId").Str, hosts.ParseTime(entry.Get("startTime").Str)
	if entry.Get("kind").Str == "subagent" {
		t.Session.ID = filepath.Base(filepath.Dir(t.Path))
	}
	if t.Session.Started.IsZero() {
		return false, hosts.ErrUnknownFormat
	}
	return true, nil
}

// NewCallReader implements [hosts.Witness].
func (Host) NewCallReader(t *hosts.Transcript, to hosts.CallSink) func([]byte) error {
	reader := &callReader{dir: t.Session.Dir, loaded: t.Session.Started, to: to}
	return reader.read
}

type callReader struct {
	dir     string
	loaded  time.Time
	resumed bool // the next message tells when
	to      hosts.CallSink
}

// read takes the calls from a message of the model's, which is written again at each change.
func (r *callReader) read(line []byte) error {
	if bytes.HasPrefix(line, []byte(`{"$`)) { // a change to what has been written before
		r.resumed = r.resumed || bytes.HasPrefix(line, []byte(`{"$set":{"sessionId"`))
		return nil
	}
	if r.resumed {
		r.loaded, r.resumed = hosts.LineTime(line), false
	}
	if !r.mayMatter(line) {
		return nil
	}
	entry := gjson.ParseBytes(line)
	when := hosts.ParseTime(entry.Get("timestamp").Str)
	for _, call := range entry.Get("toolCalls").Array() {
		tool, status := call.Get("name").Str, call.Get("status").Str
		if tool == "" || status == "" || when.IsZero() {
			return hosts.ErrUnknownFormat
		}
		// An error looks the same whether it came before the hooks, from one, or after them.
		if status == "success" {
			r.to.Take(hosts.PastCall{
				Call: hosts.Call{Tool: tool}, ID: call.Get("id").Str, Dir: r.dir, Events: workedCall,
				Time: when, Ended: hosts.ParseTime(call.Get("timestamp").Str), Loaded: r.loaded,
			})
		}
	}
	return nil
}

// mayMatter tells, without parsing the line, whether it may hold a call that the sink wants.
func (r *callReader) mayMatter(line []byte) bool {
	_, rest, found := bytes.Cut(line, []byte(`Calls"`)) // the end of "toolCalls", from a rare byte
	for first := true; found; first = false {
		tool := hosts.Peek(rest, "name")
		if tool == nil {
			return first // a list without a name is for the parser to judge
		}
		if hosts.MayFollow(line, r.to.Since(string(tool))) {
			return true
		}
		_, rest, found = bytes.Cut(rest, []byte(`Name"`)) // each call has a "displayName"
	}
	return false
}
