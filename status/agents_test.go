package status_test

import (
	"fmt"
	"testing"

	"failshut/internal/hosts"
	"failshut/internal/testbed"
)

// realSetups give each agent a guard on its shell and one on a tool that is not used, and a way to
// make it stop starting them that leaves their file as it is.
var realSetups = map[string]struct {
	file, event, shell, unused string
	stop                       func(w *testbed.World)
	cause                      string
}{
	"claude-code": {
		settings, "PreToolUse", "Bash", "Write",
		func(w *testbed.World) { w.Write(".claude/settings.local.json", `{"disableAllHooks": true}`) },
		"disableAllHooks is true",
	},
	"codex": {
		".codex/hooks.json", "PreToolUse", "Bash", "apply_patch",
		func(w *testbed.World) {
			w.Write("~/.codex/config.toml", fmt.Sprintf("[projects.%q]\ntrust_level = \"trusted\"\n", w.Project))
		},
		"trust",
	},
	"gemini-cli": {
		".gemini/settings.json", "BeforeTool", "run_shell_command", "write_file",
		func(w *testbed.World) { w.Write("~/.gemini/settings.json", `{"hooksConfig": {"enabled": false}}`) },
		"hooksConfig.enabled is false",
	},
}

func guardedWorld(t *testing.T, agent testbed.Agent) *testbed.World {
	w, setup := testbed.New(t), realSetups[agent.Name]
	w.Install(agent)
	w.Write("~/.gemini/trustedFolders.json", fmt.Sprintf(`{%q: "TRUST_FOLDER"}`, w.Project))
	group := func(matcher, script string) string {
		return fmt.Sprintf(`{"matcher": %q, "hooks": [{"type": "command", "command": %q}]}`, matcher, w.Write(script, guardScript))
	}
	w.Write(setup.file, fmt.Sprintf(`{"hooks": {%q: [%s, %s]}}`, setup.event, group(setup.shell, "guard.sh"), group(setup.unused, "quiet.sh")))
	if agent.Name == testbed.Codex.Name {
		w.TrustCodex()
	}
	w.Exits(0, "failshut", "wrap")
	return w
}

func shellTurn(agent testbed.Agent, commands ...string) testbed.Turn {
	var turn testbed.Turn
	for _, command := range commands {
		turn.Calls = append(turn.Calls, agent.Shell(command))
	}
	return turn
}

func TestARealAgentThatStopsStartingAGuard(t *testing.T) {
	for _, agent := range testbed.Agents {
		t.Run(agent.Folder, func(t *testing.T) {
			w, setup := guardedWorld(t, agent), realSetups[agent.Name]
			wantStatus(t, w, 0, "never-ran never-ran")
			w.Pipe(fmt.Sprintf(`{"hook_event_name":%q,"tool_name":%q,"tool_input":{"command":"","file_path":"a","content":""}}`, setup.event, setup.unused),
				"failshut-shim", "--name", "quiet", "--agent", agent.Name, "--", w.Path("quiet.sh"))

			// The last call lacks its command, so the agent rejects it before any hook.
			turn := shellTurn(agent, "echo forbidden", "echo fine")
			turn.Calls = append(turn.Calls, hosts.NewCall(agent.Shell("").Tool))
			w.Send(agent, turn)
			if hooks := wantStatus(t, w, 0, "ok ok"); hooks[0].Unproven || hooks[0].Detail != "" {
				t.Errorf("a guard that has refused: %+v", hooks[0])
			}

			setup.stop(w)
			w.Send(agent, shellTurn(agent, "echo one", "echo two", "echo forbidden"))
			hooks := wantStatus(t, w, 1, "dead ok")
			wantText(t, hooks[0].Detail, "ran "+setup.shell+" 3 times since this guard last ran", setup.cause)
		})
	}
}

func TestARealAgentStartedInASubfolder(t *testing.T) {
	for _, agent := range testbed.Agents {
		t.Run(agent.Folder, func(t *testing.T) {
			w := guardedWorld(t, agent)
			w.Write("sub/file", "")
			turn := shellTurn(agent, "echo one")
			turn.Dir = w.Path("sub")
			w.Send(agent, turn)
			wantText(t, wantStatus(t, w, 1, "dead never-ran")[0].Detail, "is not read when the agent is started in")
		})
	}
}

func TestARealAgentInAWorktreeRaisesNoAlarm(t *testing.T) {
	testbed.Needs(t, "git")
	for _, agent := range []testbed.Agent{testbed.ClaudeCode, testbed.Codex, testbed.GeminiCLI} {
		t.Run(agent.Folder, func(t *testing.T) {
			w := guardedWorld(t, agent)
			w.Exits(0, "sh", "-c", "git init && git add . && git -c user.name=dev -c user.email=dev@example.com commit -m hooks && "+
				"git worktree add .worktrees/a")
			w.Dir = w.Path(".worktrees/a")
			w.Send(agent, shellTurn(agent, "echo one"))
			wantStatus(t, w, 0, "ok never-ran")
			w.Dir = w.Project
			wantStatus(t, w, 0, "never-ran never-ran")
		})
	}
}

func TestASnoozeLetsARealAgentWorkAgain(t *testing.T) {
	for _, agent := range testbed.Agents {
		t.Run(agent.Folder, func(t *testing.T) {
			w := guardedWorld(t, agent)
			w.Write("guard.sh", "#!/bin/sh\nexit 1\n")
			if w.Touch(agent, "before", testbed.Turn{}).Ran {
				t.Fatal("a broken guard let the call through")
			}
			wantStatus(t, w, 1, "failing never-ran")
			w.Exits(0, "failshut", "snooze", "2h")
			if !w.Touch(agent, "during", testbed.Turn{}).Ran {
				t.Error("a snoozed guard refused")
			}
			w.Exits(0, "failshut", "snooze", "0")
			if w.Touch(agent, "after", testbed.Turn{}).Ran {
				t.Error("the snooze did not end")
			}
		})
	}
}
