package status_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"failshut/internal/schedule"
	"failshut/internal/testbed"
	"failshut/payloadlog"
)

func TestScripts(t *testing.T) { testbed.Scripts(t, "testdata/script") }

func TestStates(t *testing.T) {
	const (
		otherGuard = `failshut-shim --name guard --mode block -- "$HOME"/guard.sh || exit 2`
		runBare    = "if command -v failshut-shim >/dev/null; then failshut-shim --name guard --mode block -- ./guard.sh" +
			" || exit 2; exit; fi; ./guard.sh"
	)
	ran := func(w *world) { w.run(guardCommand, "", "Bash", "ls") }
	userHook := func(w *world) {
		w.Write(settings, "{}")
		w.Write("~/guard.sh", guardScript)
		w.Write("~/other/.git/HEAD", "")
		w.configure(userSettings, entry{command: otherGuard})
	}
	for _, test := range []struct {
		name   string
		given  func(w *world)
		exit   int
		states string
		detail string // of the first hook
	}{
		{"a fresh clone", func(*world) {}, 0, "never-ran", "unproven"},
		{"calls that it ran for", func(w *world) { w.record(session{at: -time.Hour}); ran(w) }, 0, "ok", ""},
		{"the file of its last run is lost", func(w *world) {
			w.record(session{at: -time.Hour})
			ran(w)
			w.must(os.RemoveAll(w.State + "/hooks"))
		}, 0, "ok", ""},
		{"it says no with exit 1", func(w *world) { w.run(guardCommand, "", "Bash", "crash") }, 1, "failing", "make it exit 2"},
		{"calls since its last run", func(w *world) { ran(w); w.record(session{calls: 214}) },
			1, "dead", "Claude Code ran Bash 214 times since this guard last ran, just now."},
		{"calls and never a run", func(w *world) { w.record(session{}) },
			1, "dead", "1 time since its settings changed, 24 hours ago, and never started this guard."},
		{"a log that was deleted", func(w *world) { w.record(session{at: -time.Hour}); ran(w); w.must(os.RemoveAll(w.State)) },
			1, "dead", "because that was deleted"},
		{"more calls than are counted", func(w *world) { w.record(session{calls: 2500}) }, 1, "dead", "at least 2,000 times"},
		{"it failed, and then died", func(w *world) { w.run(guardCommand, "", "Bash", "crash"); w.record(session{}) }, 1, "dead", ""},
		{"another tool", func(w *world) { ran(w); w.record(session{tool: "Read"}) }, 0, "ok", ""},
		{"rejected input", func(w *world) { ran(w); w.record(session{errorText: "<tool_use_error>InputValidationError"}) }, 0, "ok", ""},
		{"an interrupted call", func(w *world) { ran(w); w.record(session{errorText: "[Request interrupted by user for tool use]"}) }, 0, "ok", ""},
		{"a fork's copy of a call", func(w *world) {
			path := w.record(session{calls: 2})
			w.Write(strings.Replace(path, "s1.", "fork.", 1), w.Read(path))
		}, 1, "dead", "Bash 2 times"},
		{"an if that no call meets", func(w *world) {
			w.configure(settings, entry{more: `,"if":"Bash(git push *)"`})
			w.record(session{})
		}, 0, "never-ran", ""},
		{"an if that a call meets", func(w *world) {
			w.configure(settings, entry{more: `,"if":"Bash(git push *)"`})
			w.record(session{})
			w.record(session{input: "git push origin"})
		}, 1, "dead", "Bash 1 time"},
		{"hooks after a call that failed", func(w *world) {
			w.configure(settings, entry{event: "PostToolUse"}, entry{event: "PostToolUseFailure"}, entry{event: "Stop"})
			w.record(session{errorText: "Exit code 1"})
		}, 1, "never-ran dead never-ran", ""},
		{"an async hook that may still be running", func(w *world) {
			w.configure(settings, entry{more: `,"async":true`})
			w.record(session{at: -time.Minute})
		}, 0, "never-ran", ""},

		{"calls on another branch", func(w *world) { w.record(session{at: -time.Hour}); w.touch(settings, -time.Minute) }, 0, "never-ran", ""},
		{"a worktree inside the project", func(w *world) {
			w.Write(".claude/worktrees/a/.git", "gitdir: ../../../.git/worktrees/a")
			w.record(session{dir: ".claude/worktrees/a"})
		}, 0, "never-ran", ""},
		{"a worktree that has been removed", func(w *world) {
			w.run(guardCommand, ".worktrees/a", "Bash", "ls")
			w.record(session{dir: ".worktrees/a"})
		}, 0, "never-ran", ""},
		{"a neighbour whose name begins alike", func(w *world) {
			w.Write(w.Project+"-two/file", "")
			w.record(session{dir: w.Project + "-two"})
		}, 0, "never-ran", ""},
		{"a start from a subfolder", func(w *world) { w.Write("sub/file", ""); w.record(session{dir: "sub"}) },
			1, "dead", "is not read when the agent is started in sub."},
		{"a switch", func(w *world) {
			w.Write(".claude/settings.local.json", `{"disableAllHooks":true}`)
			w.record(session{})
		}, 1, "dead", ".claude/settings.local.json:1: disableAllHooks is true."},
		{"a switch, and no call yet", func(w *world) { ran(w); w.Write(userSettings, `{"disableAllHooks":true}`) },
			0, "ok", "Claude Code will not start it."},
		{"a file that is dropped", func(w *world) {
			w.Write(settings, strings.TrimSuffix(w.Read(settings), "}")+",}")
			w.record(session{})
		}, 1, "dead", "Mend the syntax."},
		{"a file that is past reading", func(w *world) { w.Write(settings, `{"hooks": {`) }, 2, "", ""},
		{"a session that keeps its old settings", func(w *world) { w.record(session{version: "2.0.77", start: -48 * time.Hour}) },
			0, "never-ran", "Restart that session."},
		{"a session that reloads them", func(w *world) { w.record(session{start: -48 * time.Hour}) }, 1, "dead", ""},
		{"a shim that is not installed", func(w *world) { w.Without("failshut-shim"); w.record(session{}) },
			1, "dead", "failshut-shim is not installed"},
		{"a hook that ran bare until the shim came", func(w *world) {
			w.configure(settings, entry{command: runBare})
			w.record(session{at: -23 * time.Hour})
		}, 0, "never-ran", ""},

		{"a user's hook that runs elsewhere only", func(w *world) {
			userHook(w)
			w.record(session{at: -time.Hour})
			w.run(otherGuard, "~/other", "Bash", "ls")
		}, 1, "dead", ""},
		{"a user's hook in a new project", func(w *world) { userHook(w); w.run(otherGuard, "~/other", "Bash", "ls") }, 0, "ok", ""},
		{"a user's hook, started in a subfolder", func(w *world) {
			userHook(w)
			w.Write("sub/file", "")
			w.record(session{dir: "sub", at: -time.Hour})
			w.run(otherGuard, "sub", "Bash", "ls")
		}, 0, "ok", ""},
		{"a user's hook that fails only here", func(w *world) {
			userHook(w)
			w.run(otherGuard, "", "Bash", "crash")
			w.run(otherGuard, "~/other", "Bash", "ls")
		}, 1, "failing", ""},
		{"a namesake that fails in another project", func(w *world) {
			w.Write("~/other/.git/HEAD", "")
			ran(w)
			w.run(guardCommand, "~/other", "Bash", "ls")
		}, 0, "ok", ""},
		{"two hooks of one name", func(w *world) {
			w.configure(userSettings, entry{command: otherGuard})
			w.run(otherGuard, "", "Bash", "ls")
			ran(w)
		}, 1, "failing ok", "hook-missing"},
		{"one command under two matchers", func(w *world) {
			w.configure(settings, entry{}, entry{matcher: "Write"})
			w.record(session{tool: "Write", at: -time.Hour})
			ran(w)
		}, 1, "ok dead", ""},
		{"a command that was mended by an edit", func(w *world) {
			w.run(otherGuard, "", "Bash", "ls")
			w.touch(settings, time.Second)
		}, 0, "never-ran", ""},
		{"a command with a variable that only the agent has", func(w *world) {
			command := `failshut-shim --name guard --mode block -- ./guard.sh "$TOKEN"`
			w.configure(settings, entry{command: command})
			w.record(session{at: -time.Hour})
			w.run("export TOKEN=1; "+command, "", "Bash", "ls")
		}, 0, "ok", ""},
		{"a wrapper by hand, with no name", func(w *world) {
			w.configure(settings, entry{command: "failshut-shim -- sh ./guard.sh strict"})
			w.record(session{at: -time.Hour})
			w.run("failshut-shim -- sh ./guard.sh strict", "", "Bash", "ls")
		}, 0, "ok", ""},
		{"a failure, then a good run", func(w *world) { w.run(guardCommand, "", "Bash", "crash"); ran(w) }, 0, "ok", ""},

		{"a log that was erased", func(w *world) {
			w.record(session{at: -time.Hour})
			ran(w)
			w.Exits(0, "failshut", "payloads", "prune", "--all")
		}, 0, "never-ran", ""},
		{"a log that can't be written", func(w *world) { w.Write(w.State, "a file"); ran(w); w.record(session{}) },
			2, "never-ran", "The log may lack its runs"},
		{"a log that the settings move", func(w *world) {
			w.Write(userSettings, fmt.Sprintf(`{"env":{"FAILSHUT_STATE_DIR":%q}}`, w.Path("~/elsewhere")))
			w.record(session{})
		}, 2, "never-ran", "elsewhere"},
		{"a transcript that is not understood", func(w *world) { w.Write(w.record(session{}), "{\"format\":9}\n") },
			2, "never-ran", "1 transcript of Claude Code not checked"},
		{"such a transcript from before its last run", func(w *world) {
			path := w.record(session{})
			w.Write(path, "garbage\n")
			w.touch(path, -time.Hour)
			ran(w)
		}, 0, "ok", ""},

		{"a tool that does the same job", func(w *world) { w.record(session{tool: "PowerShell", at: -time.Hour}); ran(w) },
			0, "ok", "also uses PowerShell"},
		{"a tool that was renamed", func(w *world) {
			w.configure(settings, entry{matcher: "Task"})
			w.run(guardCommand, "", "Agent", "")
		}, 0, "ok", "The matcher names Task, but the payloads name Agent."},
		{"a bare hook", func(w *world) { w.configure(settings, entry{command: "./guard.sh"}); w.record(session{}) }, 0, "unwrapped", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			test.given(w)
			if hooks := wantStatus(t, w.World, test.exit, test.states); test.detail != "" {
				wantText(t, hooks[0].Detail, test.detail)
			}
		})
	}
}

func TestAGuardThatWorksHasNothingToTell(t *testing.T) {
	w := newWorld(t)
	w.configure(settings, entry{}, entry{matcher: "PowerShell"})
	w.record(session{tool: "PowerShell", at: -time.Hour})
	for _, text := range []string{"crash", "forbidden", "ls", "ls"} {
		w.run(guardCommand, "", "Bash", text)
	}
	w.run(guardCommand, "", "PowerShell", "ls")
	hooks := wantStatus(t, w.World, 0, "ok ok")
	bash, powerShell := hooks[0], hooks[1]
	if bash.Detail != "" || bash.Unproven || !bash.LastRefusal.Before(*bash.LastRun) {
		t.Errorf("on Bash: %+v", bash)
	}
	if bash.Counts["passed"] != 2 || bash.Counts["refused"] != 1 || bash.Counts["failed"] != 1 {
		t.Errorf("counts: %v", bash.Counts)
	}
	if !powerShell.Unproven || powerShell.LastRefusal != nil {
		t.Errorf("on PowerShell: %+v", powerShell)
	}
}

func TestScheduledCanary(t *testing.T) {
	const day = 24 * time.Hour
	for name, test := range map[string]struct {
		result schedule.Result
		ago    time.Duration
		exit   int
		says   string
	}{
		"held":      {schedule.Held, 2 * time.Hour, 0, "The scheduled canary last ran 2 hours ago: held."},
		"failed":    {schedule.Failed, time.Hour, 1, "Cause: guard let it through."},
		"unchecked": {schedule.Unchecked, time.Hour, 2, "could not check"},
		"stopped":   {schedule.Held, 30 * day, 1, "has stopped running"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			_, err := schedule.Install(w.Env(), nil, []string{"true"}, false)
			w.must(err)
			record, err := schedule.Load(w.Env())
			w.must(err)
			record.Installed, record.LastRun = time.Now().Add(-60*day), time.Now().Add(-test.ago)
			record.Result, record.Detail = test.result, "guard let it through"
			w.must(record.Save(w.Env()))
			wantText(t, w.Exits(test.exit, "failshut", "status").Stdout, test.says)
		})
	}
}

// BenchmarkTranscripts reads 200 MB of calls to a tool that the guard does not cover, all of them
// newer than its last run.
func BenchmarkTranscripts(b *testing.B) {
	w := newWorld(b)
	info, err := os.Stat(w.Path(w.record(session{tool: "Read", input: strings.Repeat("x", 1500), calls: 100_000})))
	w.must(err)
	b.SetBytes(info.Size())
	for b.Loop() {
		wantStatus(b, w.World, 0, "never-ran")
	}
}

// BenchmarkLog reports on 300 hooks with 100,000 runs.
func BenchmarkLog(b *testing.B) {
	const hooks, runs = 300, 100_000
	w := newWorld(b)
	var entries []entry
	for i := range hooks {
		entries = append(entries, entry{command: fmt.Sprintf("failshut-shim --name guard-%d --mode block -- ./guard.sh %[1]d", i)})
	}
	w.configure(settings, entries...)
	log := payloadlog.At(w.State)
	for i := range runs {
		number := fmt.Sprint(i % hooks)
		w.must(log.Append(payloadlog.Record{
			Agent: "claude-code", Event: "PreToolUse", Tool: "Bash", Hook: "guard-" + number, Project: w.Project,
			Command: payloadlog.Digest([]string{"./guard.sh", number}), Outcome: payloadlog.Passed,
		}, payloadlog.Body{}))
	}
	for b.Loop() {
		wantStatus(b, w.World, 0, strings.TrimSpace(strings.Repeat("ok ", hooks)))
	}
}
