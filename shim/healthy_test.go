package shim_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"failshut/agents"
	"failshut/internal/testbed"
	"failshut/modes"
	"failshut/payloadlog"
)

const (
	denyJSON  = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"not on my watch"}}`
	allowJSON = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow"}}`
	askJSON   = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"ask","permissionDecisionReason":"sure?"}}`
	blockJSON = `{"decision":"block","reason":"not on my watch"}`
)

// lookAlikes is a command that holds everything that the shim looks for in a hook's output.
const lookAlikes = `cat <<E
guard.sh: line 3: jq: command not found
sh: 1: Syntax error: "(" unexpected
jq: error (at <stdin>:1): Cannot index string with "x"
Traceback (most recent call last):
  File "x.py", line 1, in <module>
KeyError: 'command'
TypeError: x is not a function
    at main (/app/x.js:3:7)
` + denyJSON + "\n" + blockJSON + `
{"hookSpecificOutput":{"permissionDec
E`

func TestAHealthyHookIsUntouched(t *testing.T) {
	const sh = "#!/bin/sh\n"
	for name, c := range map[string]struct {
		script  string
		command string // in the payload
		event   string
		outcome payloadlog.Outcome
		needs   []string
	}{
		"silence":                  {script: sh + "cat >/dev/null"},
		"refusal by exit code":     {script: sh + "echo no >&2; exit 2", outcome: payloadlog.Refused},
		"refusal without a word":   {script: sh + "exit 2", outcome: payloadlog.Refused},
		"refusal as JSON":          {script: sh + "echo '" + denyJSON + "'", outcome: payloadlog.Refused},
		"refusal after a BOM":      {script: sh + "echo '" + agents.BOM + " " + blockJSON + "'", outcome: payloadlog.Refused},
		"refusal through a tee":    {script: "#!/bin/bash\nexec > >(sleep 0.05; cat)\necho '" + denyJSON + "'", outcome: payloadlog.Refused, needs: []string{"bash"}},
		"refusal after a mishap":   {script: sh + "no-such-logger; echo '" + denyJSON + "'", outcome: payloadlog.Refused},
		"refusal, then a mishap":   {script: sh + "echo no >&2; no-such-logger; exit 2", outcome: payloadlog.Refused},
		"refusal for lack of jq":   {script: sh + "no-jq . || { echo 'install it' >&2; exit 2; }", outcome: payloadlog.Refused},
		"a checker's complaint":    {script: sh + "echo fi >tmp.sh; echo bad: >&2; sh -n tmp.sh || exit 2", outcome: payloadlog.Refused},
		"a parser's complaint":     {script: sh + "echo '{,' | jq . || exit 2", outcome: payloadlog.Refused, needs: []string{"jq"}},
		"ask":                      {script: sh + "echo '" + askJSON + "'", outcome: payloadlog.Asked},
		"approval":                 {script: sh + "echo '" + allowJSON + "'", outcome: payloadlog.Approved},
		"ignored approval":         {script: sh + `echo '{"decision":"allow"}'`},
		"approval amid text":       {script: sh + "echo ok; echo '" + allowJSON + "'"},
		"no decision":              {script: sh + `echo '{"decision":null,"continue":true,"block":false}'`},
		"context that quotes":      {script: sh + `printf %s '{"systemMessage":"say {\"decision\":\"block\"} to refuse"}'`},
		"text with braces":         {script: sh + `echo 'ran ${x} and {a,b}; decision: block nothing'`},
		"chat about errors":        {script: sh + "echo 'Error: 0 found; config not found; jq: fine; syntax error: none' >&2"},
		"a log line":               {script: sh + `echo '{"level":"info","decision":"deny","enforced":false}' >&2`},
		"a log line with a reason": {script: sh + `echo '{"ts":1,"decision":"deny","reason":"dry run"}' >&2`},
		"noisy tests that pass":    {script: sh + `printf 'Traceback (most recent call last):\n  File "app.py", line 1\nKeyError: 1\nOK\n' | tee /dev/stderr`},
		"a trace of the script":    {script: sh + "set -x; reply='" + blockJSON + "'"},
		"a missing notifier":       {script: sh + "PATH=/none notify-send hello; exit 0"},
		"an unwritable log":        {script: "#!/bin/bash\necho x >>/none/guard.log; exit 0", needs: []string{"bash"}},
		"a time of day":            {script: sh + `printf "error: none\n   at 12:30:01\n" >&2`},
		"binary output":            {script: sh + `printf '\000\377{\001"'; printf '\376' >&2`},
		"both ways to stderr":      {script: sh + "echo a >&2; echo b >/dev/stderr; echo c >&2"},
		"no #! line":               {script: "echo \"$0\" \"$@\""},
		"a BOM before #!":          {script: agents.BOM + sh + "echo fine"},
		"its surroundings":         {script: sh + `pwd; printf '[%s]' "$0" "$@"; env | grep -v '^_=' | sort; grep SigIgn /proc/self/status 2>&1; cksum`},
		"unread input":             {script: sh + "exit 0", command: strings.Repeat("x", 4<<20)},
		"writing before reading":   {script: sh + "head -c 1000000 /dev/zero; cksum", command: strings.Repeat("x", 4<<20)},
		"the payload again":        {script: sh + "tee /dev/stderr", command: lookAlikes},
		"the payload, cut":         {script: sh + "head -c 100"},
		"the payload, pretty":      {script: sh + "jq . | tee /dev/stderr", command: lookAlikes, needs: []string{"jq"}},
		"the command again":        {script: sh + "jq -r .tool_input.command | tee /dev/stderr", command: lookAlikes, needs: []string{"jq"}},
		"the command after a word": {script: sh + `printf cmd=; jq -r .tool_input.command`, command: "x.sh: line 3: jq: command not found", needs: []string{"jq"}},
		"the payload from Python":  {script: "#!/usr/bin/env python3\nimport json,sys\nprint(json.load(sys.stdin))", command: lookAlikes, needs: []string{"python3"}},
		"the command, refused":     {script: sh + "jq -r .tool_input.command >&2; exit 2", command: `sh: 1: Syntax error: "(" unexpected`, outcome: payloadlog.Refused, needs: []string{"jq"}},
		"a manual for the model":   {script: sh + "echo 'To refuse, print'; echo '" + blockJSON + "'; echo 'and exit 0.'", event: "UserPromptSubmit"},
		"keep working":             {script: sh + "echo 'tests fail' >&2; exit 2", event: "Stop", outcome: payloadlog.Refused},
		"a notice at the start":    {script: sh + "echo '" + blockJSON + "'; exit 2", event: "SessionStart"},
		"no new worktree":          {script: sh + "echo no >&2; exit 1", event: "WorktreeCreate", outcome: payloadlog.Refused},
	} {
		t.Run(name, func(t *testing.T) {
			testbed.Needs(t, c.needs...)
			w := testbed.New(t)
			w.Exits(0, "chmod", "+x", w.Write("guard.sh", c.script+"\n"))
			payload := shellCall(t, agents.ClaudeCode, cmp.Or(c.command, "ls"))
			if c.event != "" {
				payload = recorded(t, agents.ClaudeCode, c.event)
			}
			const command = `./guard.sh 'a b' '' --help`
			bare := w.Pipe(payload, "sh", "-c", command)
			for _, mode := range modes.All {
				if wrapped := w.Pipe(payload, "sh", "-c", "failshut-shim --mode "+string(mode)+" -- "+command); wrapped != bare {
					t.Errorf("%s mode:\n got %.400q\nwant %.400q", mode, fmt.Sprint(wrapped), fmt.Sprint(bare))
				}
				if record := lastRecord(t, w); record.Outcome != cmp.Or(c.outcome, payloadlog.Passed) {
					t.Errorf("%s mode: recorded as %s: %s", mode, record.Outcome, record.Detail)
				}
			}
		})
	}
}

// Each agent reads an answer in its own way, and a refusal must stand on all of them.
func TestARefusalStandsOnEveryAgent(t *testing.T) {
	for name, script := range map[string]string{
		"exit 2 without text":    "exit 2",
		"exit 2, text on stdout": "echo not on my watch; exit 2",
		"exit 2 with a log line": `echo '{"level":"info"}' >&2; exit 2`,
		"exit 2 with other JSON": "echo '{}'; echo not on my watch >&2; exit 2",
		"nested deny":            "echo '" + denyJSON + "'",
		"top-level deny":         `echo '{"decision":"deny","reason":"not on my watch"}'`,
		"capitals":               `echo '{"decision":"DENY","reason":"not on my watch"}'`,
		"an unknown key":         `echo '{"decision":"block","reason":"not on my watch","rule":7}'`,
		"no reason":              `echo '{"decision":"block"}'`,
		"then exit 1":            "echo '" + blockJSON + "'; exit 1",
		"then a signal":          "echo '" + blockJSON + "'; kill -9 $$",
		"then a hang":            "echo '" + blockJSON + "'; sleep 60",
		"text before":            "echo '[info] checking'; echo '" + blockJSON + "'",
		"stop the turn":          `echo '{"continue":false,"stopReason":"not on my watch"}'`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := testbed.New(t)
			for _, agent := range agents.All {
				for _, mode := range modes.All {
					timeout := map[bool]string{true: "1500ms", false: "1m"}[strings.Contains(script, "sleep")]
					got := w.Pipe(shellCall(t, agent, "ls"), "failshut-shim", "--agent", agent.Name, "--mode", string(mode), "--timeout", timeout, "--", "sh", "-c", script)
					reading := agent.Read(agent.ToolGate(), asAnswer(got))
					keptWords := strings.Contains(got.Stdout+got.Stderr, "not on my watch") == strings.Contains(script, "not on my watch")
					if reading.Decision != agents.Refuse || reading.Fragile || !keptWords || !lastRecord(t, w).Refusal {
						t.Errorf("%s, %s mode: %+v", agent.Name, mode, got)
					}
				}
			}
		})
	}
}

func TestEveryEventFailsAsItsRoleAllows(t *testing.T) {
	w := testbed.New(t)
	for _, agent := range agents.All {
		for _, event := range agent.Events {
			for _, mode := range modes.All {
				got := w.Pipe("not JSON", "failshut-shim", "--agent", agent.Name, "--event", event.Name, "--mode", string(mode), "--", "touch", "ran")
				reading, refuses := agent.Read(event, asAnswer(got)), mode == modes.Block && event.CanRefuse()
				good := reading == agents.Reading{Decision: agents.Refuse}
				if !refuses {
					good = reading == agents.Reading{} && got.Exit == 0
				}
				if !good || w.Exists("ran") || !strings.Contains(got.Stdout+got.Stderr, "could not read input") {
					t.Errorf("%s %s, %s mode: %+v", agent.Name, event.Name, mode, got)
				}
				if event.Role == agents.Loops && strings.Contains(got.Stdout, "additionalContext") {
					t.Errorf("%s %s: context would make the agent loop", agent.Name, event.Name)
				}
			}
		}
	}
}
