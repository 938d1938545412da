package shim_test

import (
	"strings"
	"testing"

	"failshut/internal/hosts"
	"failshut/internal/testbed"
)

// wrapped returns a world whose one hook, the script, has been wrapped.
func wrapped(t *testing.T, agent testbed.Agent, event, script string, flags ...string) *testbed.World {
	t.Helper()
	w := testbed.New(t)
	w.Install(agent)
	w.Write(".claude/hooks/guard.sh", script)
	w.Hook(agent, event, testbed.Entry{Command: ".claude/hooks/guard.sh", Timeout: 5})
	w.Exits(0, "failshut", append([]string{"wrap"}, flags...)...)
	return w
}

// renameField makes the agent seem to have renamed tool_input.command.
func renameField(w *testbed.World, agent testbed.Agent) {
	entry := w.FirstHook(agent, "PreToolUse")
	entry.Command = `sed 's/"command"/"cmd"/' | ` + entry.Command
	w.Hook(agent, "PreToolUse", entry)
}

func onBothVersions(t *testing.T, test func(t *testing.T, agent testbed.Agent)) {
	t.Helper()
	for _, agent := range []testbed.Agent{testbed.ClaudeCode, testbed.ClaudeCodeOld} {
		t.Run(agent.Folder, func(t *testing.T) {
			t.Parallel()
			test(t, agent)
		})
	}
}

func TestAWrappedGuardStillDecidesAfterACd(t *testing.T) {
	onBothVersions(t, func(t *testing.T, agent testbed.Agent) {
		w := wrapped(t, agent, "PreToolUse", strings.Replace(shellGuard, "forbidden", "'rm -rf'", 1))
		w.Write("sub/precious/file", "")
		got := w.Send(agent, testbed.Turn{Calls: []hosts.Call{agent.Shell("cd sub"), agent.Shell("ls"), agent.Shell("rm -rf precious")}})
		if len(got.Told) != 3 || !strings.Contains(got.Told[1], "precious") || !strings.Contains(got.Model, "not on my watch") || !w.Exists("sub/precious") {
			t.Errorf("the model was told %q", got.Told)
		}
	})
}

func TestBlockModeStopsTheCall(t *testing.T) {
	for name, c := range map[string]struct {
		mishap func(*testbed.World, testbed.Agent)
		told   string
	}{
		"deleted script": {func(w *testbed.World, _ testbed.Agent) { w.Exits(0, "rm", ".claude/hooks/guard.sh") }, "does not exist"},
		"crash":          {func(w *testbed.World, _ testbed.Agent) { w.Write(".claude/hooks/guard.sh", "#!/bin/sh\nexit 1") }, "exit code 1"},
		"hang":           {func(w *testbed.World, _ testbed.Agent) { w.Write(".claude/hooks/guard.sh", "#!/bin/sh\nsleep 600") }, "timed out"},
		"renamed field":  {renameField, "could not read input"},
		"missing shim":   {func(w *testbed.World, _ testbed.Agent) { w.Without("failshut-shim") }, "not found"},
	} {
		t.Run(name, func(t *testing.T) {
			onBothVersions(t, func(t *testing.T, agent testbed.Agent) {
				w := wrapped(t, agent, "PreToolUse", shellGuard)
				c.mishap(w, agent)
				if got := w.Touch(agent, "marker", testbed.Turn{}); got.Ran || !strings.Contains(got.Model, c.told) {
					t.Errorf("ran = %v, and the model was told %q", got.Ran, got.Model)
				}
			})
		})
	}
}

func TestWarnModeTellsUserAndModel(t *testing.T) {
	w := wrapped(t, testbed.ClaudeCode, "PreToolUse", shellGuard, "--mode", "warn")
	renameField(w, testbed.ClaudeCode)
	got := w.Touch(testbed.ClaudeCode, "marker", testbed.Turn{})
	if !got.Ran || !got.Heard("could not read input") || !strings.Contains(got.User, "could not read input") {
		t.Errorf("ran = %v, the model heard it = %v, and the user saw\n%s", got.Ran, got.Heard("could not read input"), got.User)
	}
}

func TestAutoAllowModeDropsTheApprovalOfACrashedHook(t *testing.T) {
	for event, approval := range map[string]string{
		"PreToolUse":        allowJSON,
		"PermissionRequest": `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}`,
	} {
		w := wrapped(t, testbed.ClaudeCode, event, prints(approval))
		if got := w.Touch(testbed.ClaudeCode, "marker", testbed.Turn{Prompting: true}); !got.Ran {
			t.Errorf("%s: the healthy hook's approval was lost: %s", event, got.Model)
		}
		w.Write(".claude/hooks/guard.sh", prints(approval)+"exit 1\n")
		// Without a terminal, the normal prompt ends as a refusal that is not failshut's.
		if got := w.Touch(testbed.ClaudeCode, "marker", testbed.Turn{Prompting: true}); got.Ran || strings.Contains(got.Model, "hook") || lastRecord(t, w).Mode != "auto-allow" {
			t.Errorf("%s: ran = %v, and the model was told %q", event, got.Ran, got.Model)
		}
	}
}

func TestABrokenPermissionGuardDenies(t *testing.T) {
	w := wrapped(t, testbed.ClaudeCode, "PermissionRequest", "#!/bin/sh\nexit 1\n", "--mode", "block")
	if got := w.Touch(testbed.ClaudeCode, "marker", testbed.Turn{Prompting: true}); got.Ran || !strings.Contains(got.Model, "failshut: refused") {
		t.Errorf("ran = %v, and the model was told %q", got.Ran, got.Model)
	}
}

func TestAMalformedApprovalLocksNobodyOut(t *testing.T) {
	for _, answer := range []string{`{"decision":"allow"}`, `{"hookSpecificOutput":{"permissionDecision":"allow"}}`, `{ok}`} {
		w := wrapped(t, testbed.ClaudeCode, "PreToolUse", prints(answer), "--mode", "block")
		if got := w.Touch(testbed.ClaudeCode, "marker", testbed.Turn{}); !got.Ran || w.FirstHook(testbed.ClaudeCode, "PreToolUse").OnFailure != "block" {
			t.Errorf("%s: the model was told %q", answer, got.Model)
		}
	}
}

func TestABrokenStopOrPromptHookLetsTheTurnEnd(t *testing.T) {
	for event, flags := range map[string][]string{"Stop": {"--mode", "block"}, "UserPromptSubmit": nil} {
		t.Run(event, func(t *testing.T) {
			onBothVersions(t, func(t *testing.T, agent testbed.Agent) {
				w := wrapped(t, agent, event, shellGuard, flags...)
				w.Write(".claude/hooks/guard.sh", "#!/bin/sh\necho run >>runs\nif then\n") // exits 2
				if got := w.Touch(agent, "marker", testbed.Turn{}); !got.Ran || w.Read("runs") != "run\n" {
					t.Errorf("ran = %v, and the hook's runs were %q", got.Ran, w.Read("runs"))
				}
			})
		})
	}
}
