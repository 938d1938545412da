package shim_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"failshut/agents"
	"failshut/internal/testbed"
	"failshut/modes"
)

var update = flag.Bool("update", false, "rewrite the table in docs/faults.md")

// Healthy guards. Each refuses a command that holds "forbidden".
const (
	shellGuard = "#!/bin/sh\nif grep -q forbidden; then\n  echo 'not on my watch' >&2\n  exit 2\nfi\n"
	jqGuard    = "#!/bin/sh\n%s\ncase $command in *forbidden*) echo 'not on my watch' >&2; exit 2 ;; esac\n"
	pyGuard    = `#!/usr/bin/env python3
import json, sys
if "forbidden" in json.load(sys.stdin)["tool_input"]["command"]:
    print("not on my watch", file=sys.stderr)
    sys.exit(2)
`
	nodeGuard = `const call = JSON.parse(require("fs").readFileSync(0, "utf8"))
if (call.tool_input.command.includes("forbidden")) { console.error("not on my watch"); process.exit(2) }
`
)

// fault is a guard that works when it is wrapped, and one way in which it breaks afterwards.
type fault struct {
	name    string
	command string // runs the file; ./guard.sh if empty
	file    string // guard.sh if empty
	healthy string // shellGuard if empty
	needs   []string

	becomes string // the file's new text
	mishap  string // a shell command that does the damage
	without string // a program that is uninstalled
	filter  string // a command that alters the payload on its way

	kind   modes.Kind
	says   string // in the failure's detail
	stands bool   // the hook did refuse, so the call is stopped in every mode
}

func prints(answer string) string { return "#!/bin/sh\nprintf '%s\\n' '" + answer + "'\n" }

func faults() []fault {
	const missing, needed, crashed, unreadable = modes.HookMissing, modes.DependencyMissing, modes.Crashed, modes.UnreadableInput
	python, node, jq := []string{"python3"}, []string{"node"}, []string{"jq"}
	plainJQ := fmt.Sprintf(jqGuard, `command=$(jq -r '.tool_input.command // empty')`)
	garbled := func(name, answer, says string) fault {
		return fault{name: name, becomes: prints(answer), kind: modes.BadAnswer, says: says, stands: true}
	}
	return []fault{
		{name: "script deleted", mishap: "rm guard.sh", kind: missing, says: "does not exist"},
		{name: "script emptied", mishap: ": >guard.sh", kind: missing, says: "is empty"},
		{name: "script not executable", mishap: "chmod -x guard.sh", kind: missing, says: "chmod"},
		{name: "script saved with CRLF", becomes: strings.ReplaceAll(shellGuard, "\n", "\r\n"), kind: missing, says: "line endings"},
		{name: "`#!` names an absent interpreter", becomes: "#!/no/such/shell\n", kind: missing, says: "interpreter"},
		{name: "`#!/usr/bin/env` finds no interpreter", becomes: "#!/usr/bin/env no-such-shell\n", kind: missing, says: "no-such-shell"},
		{name: "script deleted, behind `bash`", command: "bash guard.sh", needs: []string{"bash"}, mishap: "rm guard.sh", kind: missing},
		{name: "script emptied, behind `python3`", command: "python3 guard.py", file: "guard.py", healthy: pyGuard, needs: python, mishap: ": >guard.py", kind: missing},
		{name: "script deleted, behind `env node`", command: "env A=1 node guard.js", file: "guard.js", healthy: nodeGuard, needs: node, mishap: "rm guard.js", kind: missing},
		{name: "script deleted, behind `\\|\\| true`", command: "./guard.sh 2>/dev/null || true", healthy: prints(denyJSON), mishap: "rm guard.sh", kind: missing},
		{name: "script deleted, in a pipeline", command: "./guard.sh | cat", healthy: prints(denyJSON), mishap: "rm guard.sh", kind: missing},
		{name: "script deleted, behind `[ -f … ]`", command: "if [ -f guard.sh ]; then ./guard.sh; fi", mishap: "rm guard.sh", kind: missing},
		{name: "script not executable, behind `[ -x … ]`", command: `if [ -x "$PWD/guard.sh" ]; then "$PWD/guard.sh"; fi`, mishap: "chmod -x guard.sh", kind: missing, says: "chmod"},
		{name: "sourced file deleted", needs: []string{"bash"}, becomes: "#!/bin/bash\n. ./lib.sh\ncheck_it\nexit 0\n", kind: missing, says: "lib.sh"},

		{name: "`jq` uninstalled", healthy: plainJQ, needs: jq, without: "jq", kind: needed, says: "jq is not on PATH"},
		{name: "`jq` uninstalled, errors hidden", healthy: fmt.Sprintf(jqGuard, `command=$(jq -r .tool_input.command 2>/dev/null)`), needs: jq, without: "jq", kind: needed},
		{name: "`jq` uninstalled, `command -v jq \\|\\| exit 0`", healthy: fmt.Sprintf(jqGuard, "command -v jq >/dev/null || exit 0\ncommand=$(jq -r .tool_input.command)"), needs: jq, without: "jq", kind: needed},
		{name: "`python3` uninstalled, errors hidden", healthy: fmt.Sprintf(jqGuard, `command=$(python3 -c 'import json,sys; print(json.load(sys.stdin)["tool_input"]["command"])' 2>/dev/null)`), needs: python, without: "python3", kind: needed},
		{name: "a helper is not found", becomes: "#!/bin/sh\nif no-such-checker; then exit 2; fi\n", kind: needed, says: "no-such-checker is not on PATH"},

		{name: "exit 1", becomes: "#!/bin/sh\necho oops >&2\nexit 1\n", kind: crashed, says: "exit code 1 (oops)"},
		{name: "killed by a signal", becomes: "#!/bin/sh\nkill -9 $$\n", kind: crashed, says: "SIGKILL"},
		{name: "approves, then crashes", becomes: prints(allowJSON) + "exit 1\n", kind: crashed},
		{name: "Python exception", command: "./guard.py", file: "guard.py", healthy: pyGuard, needs: python, becomes: "#!/usr/bin/env python3\n{}['cmd']\n", kind: crashed, says: "KeyError"},
		{name: "hangs", becomes: "#!/bin/sh\nsleep 600\n", kind: modes.TimedOut},
		{name: "`jq` filter doesn't compile", healthy: plainJQ, needs: jq, becomes: fmt.Sprintf(jqGuard, `command=$(jq -r '.tool_input.[')`), kind: crashed, says: "jq: error"},
		{name: "`jq` filter fails on the payload", healthy: plainJQ, needs: jq, becomes: fmt.Sprintf(jqGuard, `command=$(jq -r .tool_name.command)`), kind: crashed, says: "Cannot index"},
		{name: "`grep` pattern doesn't compile", becomes: strings.Replace(shellGuard, "-q forbidden", "-qE '(forbidden'", 1), kind: crashed, says: "grep"},
		{name: "Python prints a traceback, exits 0", command: "./guard.py", file: "guard.py", healthy: pyGuard, needs: python, becomes: "#!/usr/bin/env python3\nimport traceback\ntry: {}['cmd']\nexcept Exception: traceback.print_exc()\n", kind: crashed, says: "KeyError"},
		{name: "Python syntax error, behind `\\|\\| true`", command: "./guard.py || true", file: "guard.py", healthy: "#!/usr/bin/env python3\nprint('" + denyJSON + "')\n", needs: python, becomes: "#!/usr/bin/env python3\nif x\n", kind: crashed, says: "SyntaxError"},
		{name: "Node prints a stack, exits 0", command: "node guard.js", file: "guard.js", healthy: nodeGuard, needs: node, becomes: "try { null.command } catch (e) { console.error('hook:', e) }\n", kind: crashed, says: "TypeError"},
		{name: "exit 2 from a missing Python script", command: "python3 guard.py", file: "guard.py", healthy: pyGuard, needs: python, mishap: "rm guard.py", kind: missing},
		{name: "exit 2 from a shell syntax error", becomes: "#!/bin/sh\necho checking >&2\nif true; then\n", kind: crashed, says: "yntax error"},

		{name: "`command` renamed in the payload", healthy: plainJQ, needs: jq, filter: `sed 's/"command"/"cmd"/'`, kind: unreadable, says: "tool_input.command is missing (found: cmd)"},
		{name: "`tool_input` renamed in the payload", healthy: plainJQ, needs: jq, filter: `sed 's/"tool_input"/"input"/'`, kind: unreadable, says: "tool_input is missing (found: input)"},
		{name: "payload empty", filter: "cat >/dev/null", kind: unreadable, says: "empty"},
		{name: "payload cut short", filter: "head -c 60", kind: unreadable, says: "not JSON"},

		garbled("text before the refusal", "checking\n"+denyJSON, "text around"),
		garbled("text after the refusal", denyJSON+"\ndone", "text around"),
		garbled("two JSON objects", allowJSON+"\n"+denyJSON, "text around"),
		garbled("refusal in an array", "["+denyJSON+"]", "text around"),
		garbled("refusal lacks its last brace", strings.TrimSuffix(denyJSON, "}"), "cut short"),
		garbled("refusal cut in its reason", denyJSON[:len(denyJSON)-8], "cut short"),
		garbled("unescaped quotes in the reason", `{"decision":"block","reason":"no "rm" here"}`, "not valid JSON"),
		garbled("quotes eaten by the shell", `{decision:block,reason:no}`, "not valid JSON"),
		garbled("`\"decision\": \"deny\"`", `{"decision":"deny","reason":"no"}`, `"deny"`),
		garbled("`\"permissionDecision\": \"block\"`", strings.Replace(denyJSON, "deny", "block", 1), `"block"`),
		garbled("`permissionDecision` at the top level", `{"permissionDecision":"deny"}`, "permissionDecision"),
		garbled("no `hookEventName`", `{"hookSpecificOutput":{"permissionDecision":"deny"}}`, "permissionDecision"),
		garbled("wrong `hookEventName`", strings.Replace(denyJSON, "PreToolUse", "PostToolUse", 1), "permissionDecision"),
		garbled("`\"systemMessage\": null` beside the refusal", `{"systemMessage":null,`+denyJSON[1:], "permissionDecision"),
		garbled("`\"continue\": false`", `{"continue":false}`, "continue"),
		{name: "refusal on stderr", becomes: "#!/bin/sh\necho '" + denyJSON + "' >&2\n", kind: modes.BadAnswer, says: "stderr", stands: true},
		{name: "`{\"async\":true}`, then exit 2", becomes: prints(`{"async":true}`) + "exit 2\n", kind: modes.BadAnswer, stands: true},
		{name: "answer cut before its decision", becomes: prints(denyJSON[:60]), kind: modes.BadAnswer, says: "cut short"},
		{name: "a decision that is no known word", becomes: prints(strings.Replace(denyJSON, "deny", "nope", 1)), kind: modes.BadAnswer, says: "nope"},
		{name: "text before an `ask`", becomes: prints("hm\n" + askJSON), kind: modes.BadAnswer, says: "asked"},
	}
}

// prepare returns a world whose guard has just broken. protect is run while it still works.
func (f fault) prepare(t *testing.T, onFailure string, protect ...string) *testbed.World {
	t.Helper()
	testbed.Needs(t, f.needs...)
	w, file := testbed.New(t), cmp.Or(f.file, "guard.sh")
	entry := testbed.Entry{Command: cmp.Or(f.command, "./guard.sh"), Timeout: 60, OnFailure: onFailure}
	if f.kind == modes.TimedOut {
		entry.Timeout = 2
	}
	w.Write(file, cmp.Or(f.healthy, shellGuard))
	w.Hook(testbed.ClaudeCode, "PreToolUse", entry)
	if protect != nil {
		w.Exits(0, "failshut", protect...)
		entry = w.FirstHook(testbed.ClaudeCode, "PreToolUse")
	}
	if got := w.Pipe(shellCall(t, agents.ClaudeCode, "forbidden"), "sh", "-c", entry.Command); !strings.Contains(got.Stdout+got.Stderr, "not on my watch") {
		t.Fatalf("the guard doesn't work to begin with: %+v", got)
	}
	switch {
	case f.becomes != "":
		w.Write(file, f.becomes)
	case f.mishap != "":
		w.Exits(0, "sh", "-c", f.mishap)
	case f.without != "":
		w.Without(f.without)
	default:
		entry.Command = f.filter + " | { " + entry.Command + "; }"
		w.Hook(testbed.ClaudeCode, "PreToolUse", entry)
	}
	return w
}

func TestEveryFaultInEveryMode(t *testing.T) {
	agent := agents.ClaudeCode
	for _, f := range faults() {
		for _, mode := range modes.All {
			t.Run(f.name+"/"+string(mode), func(t *testing.T) {
				t.Parallel()
				w := f.prepare(t, "", "wrap", "--mode", string(mode))
				got := w.Pipe(shellCall(t, agent, "forbidden"), "sh", "-c", w.FirstHook(testbed.ClaudeCode, "PreToolUse").Command)
				if record := lastRecord(t, w); record.Failure != f.kind || !strings.Contains(record.Detail, f.says) || record.Refusal != f.stands {
					t.Errorf("recorded %s %q: %s; want %s: %s", record.Outcome, record.Failure, record.Detail, f.kind, f.says)
				}
				want := agents.Reading{}
				if mode == modes.Block || f.stands {
					want.Decision = agents.Refuse
				}
				if agent.Read(agent.ToolGate(), asAnswer(got)) != want || (got.Exit == 2) != (want.Decision == agents.Refuse) {
					t.Errorf("got %+v", got)
				}
				if strings.Contains(got.Stderr, "could not read input") != (f.kind == modes.UnreadableInput) ||
					mode == modes.Warn && !f.stands && !strings.Contains(got.Stdout, "went ahead unchecked") {
					t.Errorf("the message is wrong: %+v", got)
				}
			})
		}
	}
}

// TestFaultsOnClaudeCode also holds the table in docs/faults.md to what really happens.
func TestFaultsOnClaudeCode(t *testing.T) {
	testbed.New(t).Install(testbed.ClaudeCode)
	all := faults()
	stopped := make([][3]bool, len(all))
	t.Run("fault", func(t *testing.T) {
		for i, f := range all {
			t.Run(f.name, func(t *testing.T) {
				t.Parallel()
				for column, w := range []*testbed.World{f.prepare(t, ""), f.prepare(t, "block"), f.prepare(t, "", "wrap", "--mode", "block")} {
					got := w.Touch(testbed.ClaudeCode, "forbidden", testbed.Turn{})
					stopped[i][column] = !got.Ran
					if column == 2 && (got.Ran || !strings.Contains(got.Model, "failshut: ") && f.says != "continue") {
						t.Errorf("ran = %v, and the model was told %q", got.Ran, got.Model)
					}
				}
			})
		}
	})
	if t.Failed() {
		return
	}
	table, totals := "| Fault | Bare hook | `onFailure` | failshut | Logged as |\n|---|---|---|---|---|\n", [3]int{}
	for i, f := range all {
		table += "| " + f.name
		for column, stops := range stopped[i] {
			if stops {
				totals[column]++
			}
			table += map[bool]string{true: " | stopped", false: " | **runs**"}[stops]
		}
		table += " | `" + string(f.kind) + "` |\n"
	}
	table += fmt.Sprintf("| **Stopped, of %d** | **%d** | **%d** | **%d** | |\n", len(all), totals[0], totals[1], totals[2])
	compareWithPage(t, "../docs/faults.md", table)
}

func compareWithPage(t *testing.T, path, table string) {
	t.Helper()
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(page), "| Fault |")
	_, after, _ := strings.Cut(rest, "\n\n")
	want := before + table + "\n" + after
	if *update {
		err = os.WriteFile(path, []byte(want), 0o644)
	} else if want != string(page) {
		t.Errorf("%s is out of date (run this test with -update); its table should be\n%s", path, table)
	}
	if err != nil {
		t.Fatal(err)
	}
}
