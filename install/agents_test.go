//go:build unix

package install_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"failshut/install"
	"failshut/internal/testbed"
	"failshut/modes"
)

// A rig is a project, with a space in its name, whose guard refuses to touch "forbidden".
type rig struct {
	*testbed.World
	t     *testing.T
	agent testbed.Agent
	calls int
}

const refusingGuard = `#!/bin/sh
case $(jq -r .tool_input.command 2>/dev/null) in *forbidden*) echo 'Not that file.' >&2; exit 2; esac
`

func newRig(t *testing.T, agent testbed.Agent) *rig {
	testbed.Needs(t, "jq")
	w := testbed.New(t)
	w.Install(agent)
	w.Project = w.Path("my project")
	w.Dir = w.Project
	w.Write("guard.sh", refusingGuard)
	return &rig{World: w, t: t, agent: agent}
}

// runs reports whether the agent goes ahead with a call that touches a file of this name.
func (r *rig) runs(name string) (bool, testbed.Result) {
	r.calls++
	result := r.Touch(r.agent, fmt.Sprint(name, r.calls), testbed.Turn{})
	return result.Ran, result
}

func (r *rig) checkGuards(when string) {
	r.t.Helper()
	if ran, result := r.runs("forbidden"); ran || !strings.Contains(result.Model, "Not that file") {
		r.t.Errorf("%s the guard did not refuse: %s\n%s", when, result.Model, result.User)
	}
}

var otherAgents = map[testbed.Agent]func(*rig){
	testbed.Codex: func(r *rig) {
		r.Write(codexHooks, settingsWith("PreToolUse", handler{"command": "./guard.sh", "timeout": 3}))
		r.TrustCodex()
	},
	testbed.GeminiCLI: func(r *rig) {
		r.Write(geminiSettings, settingsWith("BeforeTool", handler{"command": "$GEMINI_PROJECT_DIR/guard.sh", "timeout": 3000}))
	},
}

func TestRealAgentsHeedAHealthyGuard(t *testing.T) {
	for agent, configure := range otherAgents {
		t.Run(agent.Folder, func(t *testing.T) {
			r := newRig(t, agent)
			configure(r)
			r.Exits(0, "failshut", "wrap")
			r.checkGuards("wrapped,")
			if ran, result := r.runs("allowed"); !ran {
				t.Errorf("a harmless call was stopped: %s", result.Model)
			}
			if log := r.Exits(0, "failshut", "payloads", "--json").Stdout; !strings.Contains(log, `"refused"`) || !strings.Contains(log, `"passed"`) {
				t.Errorf("the calls did not go through the shim:\n%s", log)
			}
			r.Exits(0, "failshut", "wrap", "--mode", "warn")
			r.checkGuards("in warn mode")
			r.Exits(0, "failshut", "wrap", "--mode", "block", "--if-missing", "run-bare")
			r.Without("failshut-shim")
			r.checkGuards("without the shim")
			r.Exits(0, "failshut", "unwrap")
			r.checkGuards("after unwrap")
		})
	}
}

func TestRealAgentsFailAsTheModeSays(t *testing.T) {
	faults := []struct {
		name, heard string
		cause       func(*rig)
		stands      bool // a refusal, which stops the call in warn mode too
	}{
		{name: "deleted script", heard: "does not exist", cause: func(r *rig) { must(r.t, os.Remove(r.Path("guard.sh"))) }},
		{name: "hang", heard: "is broken", cause: func(r *rig) { r.Write("guard.sh", "#!/bin/sh\nsleep 60\n") }},
		{name: "missing jq", heard: "jq is not on PATH", cause: func(r *rig) { r.Without("jq") }},
		{name: "missing shim", heard: "failshut-shim", cause: func(r *rig) { r.Without("failshut-shim") }},
		{name: "silent exit 2", stands: true, cause: func(r *rig) { r.Write("guard.sh", "#!/bin/sh\nexit 2\n") }},
		{name: "garbled refusal", heard: "Not that", stands: true, cause: func(r *rig) {
			r.Write("guard.sh", "#!/bin/sh\necho checking\n"+
				`echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"Not that"},"x":1}'`)
		}},
	}
	for agent, configure := range otherAgents {
		for _, fault := range faults {
			for _, mode := range []modes.Mode{modes.Block, modes.Warn} {
				t.Run(fmt.Sprint(agent.Folder, "/", fault.name, "/", mode), func(t *testing.T) {
					r := newRig(t, agent)
					configure(r)
					r.Exits(0, "failshut", "wrap", "--mode", string(mode))
					fault.cause(r)
					ran, result := r.runs("allowed")
					if want := mode == modes.Warn && !fault.stands; ran != want || !ran && !strings.Contains(result.Model, fault.heard) {
						t.Errorf("ran: %t, want %t\nmodel: %s\nuser: %s", ran, want, result.Model, result.User)
					}
				})
			}
		}
	}
}

func TestRealCodexTrustsWhatItTrustedAndNoMore(t *testing.T) {
	r := newRig(t, testbed.Codex)
	sample, err := os.ReadFile("testdata/samples/codex-strings.toml")
	must(t, err)
	r.Write(".codex/config.toml", spellings["CRLF"](string(sample)))
	r.Write(codexHooks, settingsWith("PreToolUse",
		handler{"command": "a && b <\"é\u2028\x7f\">", "statusMessage": "Checking", "additionalContextLimit": 9, "onFailure": "block", "timeout": 0},
		handler{"command": "./edited.sh"}, handler{"command": "./disabled.sh", "async": true}))
	r.Write("~/"+codexHooks, settingsWith("SessionEnd", handler{"command": "./end.sh", "timeout": 30}))
	r.TrustCodex()
	edit(t, r.World, codexHooks, "./edited.sh", "./edited.sh since")
	edit(t, r.World, codexConfig, "hooks.json:pre_tool_use:0:2']\n", "hooks.json:pre_tool_use:0:2'] # off for now\nenabled = false\n")
	r.Write(codexConfig, r.Read(codexConfig)+"\n# New.\n[[hooks.Stop]]\nhooks = [{type = 'command', command = './unreviewed.sh'}]\n")

	view := func() string {
		var text strings.Builder
		for _, hook := range r.CodexHooks() {
			fmt.Fprintln(&text, hook.Key, hook.Trust, hook.Enabled)
		}
		return text.String()
	}
	want, config := view(), r.Read(codexConfig)
	for _, state := range []string{" trusted true", " trusted false", " modified", " untrusted"} {
		if !strings.Contains(want, state) {
			t.Fatalf("no hook is%s:\n%s", state, want)
		}
	}
	for _, args := range [][]string{{"wrap"}, {"wrap", "--mode", "warn"}, {"unwrap"}} {
		if out := r.Exits(0, "failshut", args...); !strings.Contains(out.Stdout, "carried over") {
			t.Errorf("%v did not speak of trust:\n%s", args, out.Stdout)
		}
		if got := view(); got != want {
			t.Errorf("after %v:\n%swant\n%s", args, got, want)
		}
	}
	if got := r.Read(codexConfig); got != config {
		t.Errorf("config.toml is now\n%s\nwant\n%s", got, config)
	}
}

func TestRealGeminiRunsAWrappedHookWhenAndAsTheBareOne(t *testing.T) {
	r := newRig(t, testbed.GeminiCLI)
	r.Setenv("PASTED", "it's")
	r.Write(geminiSettings, settingsWith("BeforeTool",
		handler{"command": `cat >/dev/null; echo "$PASTED" '$HOME' ${UNSET:-default} $GEMINI_PROJECT_DIR >>seen`},
		handler{"command": "touch $HOME/disabled-ran"}))
	r.Write("~/"+geminiSettings, `{"hooksConfig": {"disabled": ["touch $HOME/disabled-ran"]}}`)
	r.runs("bare")
	bare := r.Read("seen")
	if plan := wrap(t, r.World, install.Options{Mode: modes.Block}); plan.Count(install.Wrapped) != 2 {
		t.Fatalf("wrapped %d hooks", plan.Count(install.Wrapped))
	}
	if ran, result := r.runs("wrapped"); !ran || r.Read("seen") != bare+bare || r.Exists("~/disabled-ran") {
		t.Errorf("ran: %t, disabled hook ran: %t\n%s%s", ran, r.Exists("~/disabled-ran"), r.Read("seen"), result.Model)
	}
}

func TestRealClaudeCodeWithoutTheShim(t *testing.T) {
	t.Run("a permission guard denies", func(t *testing.T) {
		r := newRig(t, testbed.ClaudeCode)
		r.Write(claudeSettings, settingsWith("PermissionRequest", handler{"command": "./guard.sh"}))
		r.Exits(0, "failshut", "wrap")
		r.Without("failshut-shim")
		if result := r.Touch(r.agent, "marker", testbed.Turn{Prompting: true}); result.Ran || !strings.Contains(result.Model, "not installed") {
			t.Errorf("ran: %t, model: %s", result.Ran, result.Model)
		}
	})
	t.Run("run-bare runs the args form", func(t *testing.T) {
		r := newRig(t, testbed.ClaudeCode)
		r.Write(claudeSettings, settingsWith("PreToolUse", handler{"command": "sh", "args": []string{"${CLAUDE_PROJECT_DIR}/guard.sh"}}))
		r.Exits(0, "failshut", "wrap", "--if-missing", "run-bare")
		r.checkGuards("with the shim")
		r.Without("failshut-shim")
		r.checkGuards("without the shim")
		r.Write("guard.sh", "exit 1\n")
		if ran, result := r.runs("allowed"); !ran {
			t.Errorf("a crash stopped the call, as it would not have bare: %s", result.Model)
		}
	})
}
