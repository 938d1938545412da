package hosts_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"failshut/internal/hosts"
	"failshut/internal/hosts/claudecode"
	"failshut/internal/hosts/codex"
	"failshut/internal/hosts/geminicli"
)

const (
	recordings = "testdata/transcripts"
	project    = "/home/dev/project"
	oldSession = "claude-code-old/.claude/projects/-home-dev-project/2885c6c3-f0b8-4f9a-953a-2285ef271772.jsonl"
)

var witnesses = map[string]hosts.Witness{
	"claude-code": claudecode.Host{}, "claude-code-old": claudecode.Host{}, "claude-code-fork": claudecode.Host{},
	"codex": codex.Host{}, "gemini-cli": geminicli.Host{},
}

// collector wants every call after a time.
type collector struct {
	since time.Time
	calls []hosts.PastCall
}

func (c *collector) Since(string) time.Time   { return c.since }
func (c *collector) Take(call hosts.PastCall) { c.calls = append(c.calls, call) }

// read returns the calls under a home folder, oldest first, and the errors on the way.
func read(witness hosts.Witness, env hosts.Env, since time.Time) (calls []hosts.PastCall, errs []error) {
	sink := &collector{since: since}
	for _, transcript := range hosts.FindTranscripts(witness, env, time.Time{}) {
		if transcript.Err != nil {
			errs = append(errs, transcript.Err)
			continue
		}
		for _, part := range transcript.Parts(since) {
			if err := part.Scan(sink); err != nil {
				errs = append(errs, err)
			}
		}
	}
	slices.SortStableFunc(sink.calls, func(a, b hosts.PastCall) int { return a.Time.Compare(b.Time) })
	return sink.calls, errs
}

func describe(calls []hosts.PastCall) []string {
	var lines []string
	for _, call := range calls {
		lines = append(lines, call.Tool+" "+call.Events[len(call.Events)-1])
	}
	return lines
}

func write(t testing.TB, path string, data []byte) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

// eachRecorded visits the files of a recording, with their paths from its home folder.
func eachRecorded(t testing.TB, name string, visit func(path string, data []byte)) {
	t.Helper()
	home := os.DirFS(filepath.Join(recordings, name))
	err := fs.WalkDir(home, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(home, path)
		visit(path, data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// rewritten copies a recording, with a change to each transcript.
func rewritten(t testing.TB, name string, change func([]byte) []byte) hosts.Env {
	t.Helper()
	env := hosts.Env{Home: t.TempDir(), Project: project}
	eachRecorded(t, name, func(path string, data []byte) {
		if filepath.Ext(path) == ".jsonl" {
			data = change(data)
		}
		write(t, filepath.Join(env.Home, path), data)
	})
	return env
}

// While these were recorded, a hook on every event noted each call that it was started for. The
// sessions also hold rejected input, unknown tools and rules on paths, for which it was not.
// Each line gives a call's tool and the last event that it is known to have reached.
var recordedCalls = map[string][]string{
	"claude-code": {
		"Bash PostToolUse", "Bash PreToolUse", "Bash PreToolUse", "Bash PostToolUseFailure", "Read PreToolUse",
		"Read PostToolUse", "Write PostToolUse", "Bash PostToolUse", "Agent PostToolUse",
		"Bash PostToolUse", "Bash PostToolUse", "Bash PreToolUse", "Bash PreToolUse", "Bash PostToolUseFailure",
		"Read PreToolUse", "Read PostToolUse", "Bash PostToolUseFailure", "Bash PostToolUse",
	},
	"claude-code-old": {
		"Bash PostToolUse", "Bash PreToolUse", "Bash PreToolUse", "Bash PostToolUseFailure",
		"Read PostToolUse", "Write PostToolUse", "Bash PostToolUse", "Task PostToolUse",
		"Bash PostToolUse", "Bash PreToolUse", "Read PostToolUse", "Bash PreToolUse", "Bash PostToolUseFailure",
		"Read PostToolUse", "Bash PostToolUseFailure", "Bash PostToolUse", "Bash PostToolUse",
	},
	// A session, its fork with a copy of the first call, a call that never ended and one that needed approval.
	"claude-code-fork": {"Bash PostToolUse", "Bash PostToolUse", "Bash PostToolUse", "Bash PreToolUse"},
	"codex": {
		"Bash PostToolUse", "Bash PreToolUse", "Bash PostToolUse", "apply_patch PostToolUse", "apply_patch PreToolUse",
		"apply_patch PostToolUse", "Bash PreToolUse", // a patch in a shell command
		"mcp__my_notes__add_note PostToolUse", "mcp__my_notes__add_note PreToolUse",
		"Bash PostToolUse", "apply_patch PostToolUse", "mcp__my_notes__add_note PostToolUse", // code mode
		"Bash PreToolUse", "spawn_agent PostToolUse",
	},
	"gemini-cli": {
		"run_shell_command AfterTool", "run_shell_command AfterTool", "read_file AfterTool", "write_file AfterTool",
		"invoke_agent AfterTool", "run_shell_command AfterTool", "complete_task AfterTool",
		"run_shell_command AfterTool", "run_shell_command AfterTool",
	},
}

func TestRecordedTranscriptsGiveTheCallsThatReachedAHook(t *testing.T) {
	replace := func(pairs ...string) func([]byte) []byte {
		return func(data []byte) []byte { return []byte(strings.NewReplacer(pairs...).Replace(string(data))) }
	}
	variants := map[string]func([]byte) []byte{
		"as recorded":          replace(),
		"CRLF and blank lines": replace("\n", "\r\n\r\n"),
		"spaces":               replace(`":"`, `": "`, `":t`, `": t`, `","`, `", "`),
		"BOM":                  func(data []byte) []byte { return append([]byte("\ufeff"), data...) },
		"no last line break":   bytes.TrimSpace,
		"still being written":  func(data []byte) []byte { return append(data, `{"type":"assistant","message":{}`...) },
	}
	for name, want := range recordedCalls {
		for variant, change := range variants {
			t.Run(name+"/"+variant, func(t *testing.T) {
				calls, errs := read(witnesses[name], rewritten(t, name, change), time.Time{})
				if diff := cmp.Diff(want, describe(calls)); diff != "" || errs != nil {
					t.Errorf("errors %v, calls (-want +got):\n%s", errs, diff)
				}
				for _, call := range calls {
					if !strings.HasPrefix(call.Dir, project) || call.Loaded.After(call.Time) && name != "claude-code-fork" || call.Ended.Before(call.Time) {
						t.Errorf("a call is out of place or time: %+v", call)
					}
				}
			})
		}
	}
}

func TestASubagentBelongsToTheSessionThatStartedIt(t *testing.T) {
	for _, name := range []string{"claude-code", "claude-code-old", "codex", "gemini-cli"} {
		env := hosts.Env{Home: filepath.Join(recordings, name), Project: project}
		found := hosts.FindTranscripts(witnesses[name], env, time.Time{})
		if len(found) != 2 || found[0].Session != found[1].Session || found[0].Session.Dir != project {
			t.Fatalf("%s: want two transcripts of one session in the project, got %+v", name, found)
		}
		if got := found[0].Session.Reloads; got != (name == "claude-code") {
			t.Errorf("%s: Reloads is %v", name, got)
		}
	}
}

func TestGeminiReadsItsSettingsAgainWhenResumed(t *testing.T) {
	calls, _ := read(geminicli.Host{}, hosts.Env{Home: filepath.Join(recordings, "gemini-cli"), Project: project}, time.Time{})
	before, resumed := calls[len(calls)-2], calls[len(calls)-1]
	if !before.Loaded.Equal(calls[0].Loaded) || !resumed.Loaded.After(before.Ended) {
		t.Errorf("loaded at %v, then at %v", before.Loaded, resumed.Loaded)
	}
}

func TestACanarysCallsAreLeftOut(t *testing.T) {
	for name, id := range map[string]string{"claude-code": "toolu_", "codex": `"call_1"`, "gemini-cli": "run_shell_command__"} {
		marked := id[:len(id)-1] + hosts.CanaryMark + id[len(id)-1:]
		env := rewritten(t, name, func(data []byte) []byte { return bytes.ReplaceAll(data, []byte(id), []byte(marked)) })
		if calls, errs := read(witnesses[name], env, time.Time{}); len(calls) >= len(recordedCalls[name]) || errs != nil {
			t.Errorf("%s: %d calls, errors %v", name, len(calls), errs)
		}
	}
}

func TestWhatIsNotUnderstoodIsAnError(t *testing.T) {
	changes := map[string]func([]byte) []byte{
		"text":           func([]byte) []byte { return []byte("not a transcript") },
		"other JSON":     func([]byte) []byte { return []byte(`{"format":9,"steps":[]}` + "\n") },
		"other types":    func([]byte) []byte { return []byte(`{"type":"step","tool":"Bash"}` + "\n") },
		"a damaged line": func(data []byte) []byte { return append(data, "\x00\x00\n"...) },
		"renamed time":   func(data []byte) []byte { return bytes.ReplaceAll(data, []byte(`"timestamp"`), []byte(`"at"`)) },
		"renamed name":   func(data []byte) []byte { return bytes.ReplaceAll(data, []byte(`"name"`), []byte(`"title"`)) },
	}
	for name, witness := range witnesses {
		for kind, change := range changes {
			if _, errs := read(witness, rewritten(t, name, change), time.Time{}); errs == nil {
				t.Errorf("%s, %s: no error", name, kind)
			}
		}
	}
}

func TestFilesWithoutASessionAreNoError(t *testing.T) {
	env := hosts.Env{Home: t.TempDir(), Project: project}
	for path, text := range map[string]string{
		"empty.jsonl":         "",
		"titles.jsonl":        `{"type":"summary","summary":"Tidy up","leafUuid":"1"}`,
		"s/notes/other.jsonl": `{"kept":"by something else"}`,
	} {
		write(t, filepath.Join(env.Home, ".claude/projects/-home-dev-project", path), []byte(text))
	}
	if found := hosts.FindTranscripts(claudecode.Host{}, env, time.Time{}); len(found) > 0 {
		t.Errorf("found %+v", found[0])
	}
}

func TestVariablesMoveTheTranscripts(t *testing.T) {
	for name, variable := range map[string]string{
		"claude-code": "CLAUDE_CONFIG_DIR=%s/.claude", "codex": "CODEX_HOME=%s/.codex", "gemini-cli": "GEMINI_CLI_HOME=%s",
	} {
		moved := rewritten(t, name, bytes.Clone).Home
		env := hosts.Env{Home: t.TempDir(), Project: project, Vars: []string{fmt.Sprintf(variable, moved)}}
		if calls, _ := read(witnesses[name], env, time.Time{}); len(calls) != len(recordedCalls[name]) {
			t.Errorf("%s: %d calls", name, len(calls))
		}
	}
}

// The names are those that Claude Code gave its folders.
func TestClaudeCodeFoldersOfOddPaths(t *testing.T) {
	long := "/home/dev/" + strings.Repeat("long-name-", 30)
	for path, folder := range map[string]string{
		"/home/dev/pré jet_😀.x": "-home-dev-pr--jet----x",
		long:                    strings.ReplaceAll(long, "/", "-")[:200] + "-unsy7",
	} {
		env := hosts.Env{Home: t.TempDir(), Project: path}
		for _, name := range []string{folder, "-home-dev-other", "-home-dev-pr--jet----xy"} {
			write(t, filepath.Join(env.Home, ".claude", "projects", name, "s.jsonl"), nil)
		}
		if got, err := (claudecode.Host{}).TranscriptFolders(env); err != nil || len(got) != 1 || filepath.Base(got[0].Path) != folder {
			t.Errorf("%s: got %v, %v", path, got, err)
		}
	}
}

func TestScanReadsOnlyTheEndOfALongTranscript(t *testing.T) {
	session, err := os.ReadFile(filepath.Join(recordings, oldSession))
	if err != nil {
		t.Fatal(err)
	}
	var long []byte
	for year := 2100; year < 2200; year++ {
		long = append(long, bytes.ReplaceAll(session, []byte(`"2027-`), fmt.Appendf(nil, `"%d-`, year))...)
		if year == 2150 {
			long = append(long, "damage that goes unnoticed unless it is read\n"...)
		}
	}
	env := hosts.Env{Home: t.TempDir(), Project: project}
	write(t, filepath.Join(env.Home, ".claude/projects/-home-dev-project/long.jsonl"), long)
	const callsAYear = 9
	for year := 2160; year <= 2200; year++ {
		calls, errs := read(claudecode.Host{}, env, time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC))
		if want := (2200 - year) * callsAYear; len(calls) != want || errs != nil {
			t.Errorf("since %d: %d calls, want %d; errors %v", year, len(calls), want, errs)
		}
	}
}

func TestPeekSeesOnlyKeys(t *testing.T) {
	line := []byte(`{"text":"say \"name\":\"no\"","other":"name","nickname":"no","a":{"name": "yes","flag":true}}`)
	for key, want := range map[string]string{"name": "yes", "flag": "true", "absent": ""} {
		if got := string(hosts.Peek(line, key)); got != want {
			t.Errorf("%s: got %q, want %q", key, got, want)
		}
	}
}

// FuzzTranscript gives every reader two lines in a row, which is a call and its result.
func FuzzTranscript(f *testing.F) {
	for _, name := range []string{"claude-code", "codex", "gemini-cli"} {
		eachRecorded(f, name, func(_ string, data []byte) {
			lines := bytes.Split(data, []byte("\n"))
			for i := 1; i < len(lines); i += 2 {
				f.Add(lines[i-1], lines[i])
			}
		})
	}
	f.Fuzz(func(t *testing.T, first, second []byte) {
		for _, witness := range []hosts.Witness{claudecode.Host{}, codex.Host{}, geminicli.Host{}} {
			transcript, sink := &hosts.Transcript{}, &collector{}
			_, _ = witness.ReadHeader(first, transcript)
			readLine := witness.NewCallReader(transcript, sink)
			_, _ = readLine(first), readLine(second)
			for _, call := range sink.calls {
				if call.Tool == "" || call.Time.IsZero() || len(call.Events) == 0 {
					t.Errorf("an incomplete call: %+v", call)
				}
			}
		}
	})
}
