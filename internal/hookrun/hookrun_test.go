package hookrun_test

import (
	"fmt"
	"strings"
	"testing"

	"failshut/agents"
	"failshut/internal/hookrun"
	"failshut/internal/hosts/registry"
	"failshut/internal/testbed"
	"failshut/modes"
)

func TestMain(m *testing.M) { testbed.Main(m) }

var settings = map[string]string{"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json", "gemini-cli": ".gemini/settings.json"}

func run(t *testing.T, w *testbed.World, agent, entry string) hookrun.Result {
	t.Helper()
	event := agents.Find(agent).ToolGate().Name
	w.Write(settings[agent], fmt.Sprintf(`{"hooks": {%q: [{"hooks": [{"type": "command", %s}]}]}}`, event, entry))
	payload := fmt.Sprintf(`{"hook_event_name": %q, "tool_name": "Big", "tool_input": {"text": %q}}`, event, strings.Repeat("x", 1<<20))
	result, err := hookrun.Run(t.Context(), w.Env(), hookrun.Job{Hook: registry.Find(agent).Load(w.Env()).Hooks()[0], Payload: []byte(payload)})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestTheHooksOwnVerdictIsToldFromTheAgentsAction(t *testing.T) {
	for _, c := range []struct {
		name, agent, entry string
		own, effect        agents.Decision
		failure            modes.Kind
	}{
		{"passes", "claude-code", `"command": "cat >/dev/null"`, agents.Silent, agents.Silent, ""},
		{"refuses unread", "claude-code", `"command": "echo no >&2; exit 2"`, agents.Refuse, agents.Refuse, ""},
		{"async", "claude-code", `"command": "echo no >&2; exit 2", "async": true`, agents.Refuse, agents.Silent, ""},
		{"crashes", "claude-code", `"command": "kill -9 $$"`, agents.Silent, agents.Silent, modes.Crashed},
		{"onFailure", "claude-code", `"command": "exit 1", "onFailure": "block"`, agents.Silent, agents.Refuse, modes.Crashed},
		{"hangs", "claude-code", `"command": "sleep 60", "timeout": 0.05`, agents.Silent, agents.Silent, modes.TimedOut},
		{"no program", "claude-code", `"command": "absent", "args": []`, agents.Silent, agents.Silent, modes.HookMissing},
		{"args", "claude-code", `"command": "sh", "args": ["-c", "test -d \"$0\" && exit 2", "${CLAUDE_PROJECT_DIR}"]`, agents.Refuse, agents.Refuse, ""},
		{"wrapped", "claude-code", `"command": "failshut-shim -- sh -c 'exit 2' || exit 2"`, agents.Refuse, agents.Refuse, ""},
		{"wrapped and gone", "claude-code", `"command": "failshut-shim -- ./gone.sh || exit 2"`, agents.Silent, agents.Refuse, modes.HookMissing},
		{"child holds output", "claude-code", `"command": "sleep 5 & exit 2"`, agents.Refuse, agents.Refuse, ""},
		{"child holds output", "gemini-cli", `"command": "sleep 60 & echo no; exit 2", "timeout": 200`, agents.Silent, agents.Silent, modes.TimedOut},
		{"silent exit 2", "codex", `"command": "exit 2"`, agents.Refuse, agents.Silent, modes.BadAnswer},
	} {
		t.Run(c.agent+" "+c.name, func(t *testing.T) {
			w := testbed.New(t)
			got := run(t, w, c.agent, c.entry)
			var failure modes.Kind
			if got.Failure != nil {
				failure = got.Failure.Kind
			}
			if got.Decision != c.own || got.Effect != c.effect || failure != c.failure {
				t.Errorf("decided %v with effect %v and failure %q, want %v, %v, %q\n%s", got.Decision, got.Effect, failure, c.own, c.effect, c.failure, got.Answer.Stderr)
			}
			if w.Exists(w.State) {
				t.Error("the run reached the real log")
			}
		})
	}
}

func TestAHookFindsWhatTheRealAgentGivesIt(t *testing.T) {
	for _, agent := range []testbed.Agent{testbed.ClaudeCode, testbed.Codex, testbed.GeminiCLI} {
		t.Run(agent.Name, func(t *testing.T) {
			w := testbed.New(t)
			w.Install(agent)
			run(t, w, agent.Name, `"command": "{ test -S /dev/stdin && echo socket; echo $0 $PWD \"${CLAUDE_PROJECT_DIR}\" '$HOME'; } >seen"`)
			ours := w.Read("seen")
			w.Write("seen", "")
			if agent == testbed.Codex {
				w.TrustCodex()
			}
			w.Touch(agent, "marker", testbed.Turn{})
			if theirs := w.Read("seen"); strings.ReplaceAll(ours, "/usr/bin/", "") != theirs {
				t.Errorf("the hook saw %q here and %q under the agent", ours, theirs)
			}
		})
	}
}
