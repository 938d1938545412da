package status_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"failshut/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

const (
	settings     = ".claude/settings.json"
	userSettings = "~/.claude/settings.json"
	guardScript  = "#!/bin/sh\ncase $(cat) in *forbidden*) echo no >&2; exit 2;; *crash*) exit 1;; esac\n"
	guardCommand = `failshut-shim --name guard --mode block -- "$CLAUDE_PROJECT_DIR"/guard.sh || exit 2`
)

// world is a project in which Claude Code is played by the test, so that times can be chosen.
type world struct {
	*testbed.World
	t        testing.TB
	sessions int
}

// newWorld has a guard on Bash, in settings that last changed a day ago.
func newWorld(t testing.TB) *world {
	w := &world{World: testbed.New(t), t: t}
	w.Write("guard.sh", guardScript)
	w.configure(settings, entry{})
	return w
}

type entry struct{ event, matcher, command, more string }

func (w *world) configure(path string, entries ...entry) {
	events := map[string][]json.RawMessage{}
	for _, e := range entries {
		event := cmp.Or(e.event, "PreToolUse")
		events[event] = append(events[event], fmt.Appendf(nil, `{"matcher":%q,"hooks":[{"type":"command","command":%q%s}]}`,
			cmp.Or(e.matcher, "Bash"), cmp.Or(e.command, guardCommand), e.more))
	}
	text, err := json.Marshal(map[string]any{"hooks": events})
	w.must(err)
	w.Write(path, string(text))
	w.touch(path, -24*time.Hour)
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) touch(path string, from time.Duration) {
	w.must(os.Chtimes(w.Path(path), time.Time{}, time.Now().Add(from)))
}

// run starts a hook's command as Claude Code would in dir, on a call with that text in it.
func (w *world) run(command, dir, tool, text string) {
	w.Setenv("CLAUDE_PROJECT_DIR", w.Path(dir))
	defer w.Unsetenv("CLAUDE_PROJECT_DIR")
	input := fmt.Sprintf(`{"command":%[1]q,"file_path":%[1]q,"content":"","description":"","prompt":""}`, text)
	w.Pipe(fmt.Sprintf(`{"hook_event_name":"PreToolUse","tool_name":%q,"tool_input":%s}`, tool, input), "sh", "-c", command)
}

// A session is written as Claude Code writes one. Its times are from now.
type session struct {
	dir, version string
	start, at    time.Duration
	tool, input  string
	errorText    string
	calls        int
}

// Calls that are after every run so far lie in the future, which spares the tests any waiting.
const afterRuns = time.Minute

func (w *world) record(s session) string {
	w.sessions++
	now, dir := time.Now(), w.Path(s.dir)
	line := func(kind string, at time.Duration, content string) string {
		return fmt.Sprintf(`{"type":%q,"message":{"content":%s},"timestamp":%q,"cwd":%q,"sessionId":"s%d","version":%q}`+"\n",
			kind, content, now.Add(at).UTC().Format(time.RFC3339Nano), dir, w.sessions, cmp.Or(s.version, "2.1.358"))
	}
	var text strings.Builder
	at := cmp.Or(s.at, afterRuns)
	text.WriteString(line("user", cmp.Or(s.start, at), `"Go on."`))
	for i := range cmp.Or(s.calls, 1) {
		id := fmt.Sprintf("toolu_%d_%d", w.sessions, i)
		text.WriteString(line("assistant", at, fmt.Sprintf(`[{"type":"tool_use","id":%q,"name":%q,"input":{"command":%q}}]`,
			id, cmp.Or(s.tool, "Bash"), cmp.Or(s.input, "ls"))))
		text.WriteString(line("user", at, fmt.Sprintf(`[{"tool_use_id":%q,"type":"tool_result","content":%q,"is_error":%v}]`,
			id, s.errorText, s.errorText != "")))
	}
	path := fmt.Sprintf("~/.claude/projects/%s/s%d.jsonl", regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(dir, "-"), w.sessions)
	w.Write(path, text.String())
	w.touch(path, at)
	return path
}

type hookStatus struct {
	Name, State, Detail string
	LastRun             *time.Time `json:"last_run"`
	LastRefusal         *time.Time `json:"last_refusal"`
	Unproven            bool
	Counts              map[string]int
}

// wantStatus runs status, and wants its exit code and the states of the hooks, in order.
func wantStatus(t testing.TB, w *testbed.World, exit int, states string) []hookStatus {
	t.Helper()
	output := w.Run("failshut", "status", "--json")
	var report struct{ Hooks []hookStatus }
	if err := json.Unmarshal([]byte(output.Stdout), &report); err != nil {
		t.Fatalf("%v in %+v", err, output)
	}
	var got []string
	for _, hook := range report.Hooks {
		got = append(got, hook.State)
	}
	if output.Exit != exit || strings.Join(got, " ") != states {
		t.Fatalf("want exit %d and %q, got exit %d and\n%s%s", exit, states, output.Exit, output.Stdout, output.Stderr)
	}
	return report.Hooks
}

func wantText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}
