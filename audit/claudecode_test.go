package audit_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"failshut/internal/testbed"
)

const (
	claudeSettings = ".claude/settings.json"
	claudeGuard    = `"$CLAUDE_PROJECT_DIR"/guard.sh`
)

func claudeHook(command, text string, extra ...string) files {
	return files{claudeSettings: settings("PreToolUse", "Bash", command, extra...), "guard.sh": text}
}

func claudeMatcher(matcher string) files {
	return files{claudeSettings: settings("PreToolUse", matcher, claudeGuard), "guard.sh": script()}
}

// beside adds top-level keys to a file with a working guard.
func beside(keys string) files {
	return files{claudeSettings: "{" + keys + ", " + settings("PreToolUse", "Bash", claudeGuard)[1:], "guard.sh": script()}
}

func remove(path string) func(*testbed.World) {
	return func(w *testbed.World) { _ = os.Remove(w.Path(path)) } // if it stays, the verdict shows it
}

var (
	jq         = []string{"jq"}
	python     = []string{"python3"}
	readsByJQ  = reads("$(jq -r .tool_input.command)")
	byDefault  = []string{}
	inWarnMode = []string{"--mode", "warn"}
)

func TestClaudeCodeHooksThatCannotStart(t *testing.T) {
	check(t, testbed.ClaudeCode, []scenario{
		{name: "healthy", want: works, files: claudeHook(claudeGuard, script())},
		{name: "healthy and wrapped", want: sealed, files: claudeHook(claudeGuard, script()), wrap: byDefault},
		{name: "relative path", want: risk("hook-missing"), files: claudeHook("./guard.sh", script())},
		{name: "outside the project", want: risk("path-traversal-config"),
			files: files{claudeSettings: settings("PreToolUse", "Bash", `"$CLAUDE_PROJECT_DIR"/../guard.sh`), "../guard.sh": script()}},
		{name: "absent", want: open("hook-missing"), files: claudeHook(claudeGuard+"x", script())},
		{name: "absent behind a prefix", want: open("hook-missing"), files: claudeHook("A=1 env bash ~/guard.sh", script())},
		{name: "absent behind an existence test", want: open("hook-missing"), files: claudeHook("[ ! -f ~/guard.sh ] || ~/guard.sh", script())},
		{name: "absent with onFailure", want: shut("hook-missing"), files: claudeHook(claudeGuard+"x", "", `"onFailure": "block"`)},
		{name: "absent with a tail", want: shut("hook-missing"), files: claudeHook(claudeGuard+"x || exit 2", "")},
		{name: "absent under python", want: shut("hook-missing"), needs: python, files: claudeHook("python3 ~/guard.py", "")},
		{name: "absent notifier", want: risk("hook-missing"), noAgent: "it guards nothing", files: claudeHook("~/notify.sh", "")},
		{name: "not executable", want: open("hook-missing"), files: claudeHook(claudeGuard, " "+script())},
		{name: "empty with onFailure", want: open("hook-missing"), files: claudeHook("sh "+claudeGuard, "", `"onFailure": "block"`)},
		{name: "a library that it does without", want: risk("hook-missing"), files: claudeHook("bash "+claudeGuard, strings.Replace(script(), "\n", "\n. ~/lib.sh\n", 1))},
		{name: "CRLF", want: open("hook-missing"), files: claudeHook(claudeGuard, strings.ReplaceAll(script(), "\n", "\r\n"))},
		{name: "unquoted space", want: open("hook-missing"),
			files: files{claudeSettings: settings("PreToolUse", "Bash", "@PROJECT@/my hooks/guard.sh"), "my hooks/guard.sh": script()}},
		{name: "no interpreter", want: open("hook-missing"), files: claudeHook("no-such-runtime "+claudeGuard, script())},
		{name: "variable in the args form", want: open("hook-missing"), files: claudeHook("$CLAUDE_PROJECT_DIR/guard.sh", script(), `"args": []`)},
		{name: "braced variable in the args form", want: works, files: claudeHook("${CLAUDE_PROJECT_DIR}/guard.sh", script(), `"args": []`)},
		{name: "no PowerShell", want: open("hook-missing"), without: []string{"pwsh", "powershell"}, files: claudeHook("exit 2", "", `"shell": "powershell"`)},
		{name: "wrapped and absent", want: shut("hook-missing"), files: claudeHook(claudeGuard, script()), wrap: byDefault, after: remove("guard.sh")},
		{name: "wrapped to warn and absent", want: open("hook-missing"), files: claudeHook(claudeGuard, script()), wrap: inWarnMode, after: remove("guard.sh")},
		{name: "snoozed", want: risk("hook-unwrapped"), files: claudeHook("failshut-shim --warn-until 2999-01-01T00:00:00Z -- "+claudeGuard, script())},
		{name: "snoozed and absent", want: open("hook-missing"), files: claudeHook("failshut-shim --warn-until 2999-01-01T00:00:00Z -- ~/guard.sh", "")},
		{name: "snooze over and absent", want: shut("hook-missing"), files: claudeHook("failshut-shim --warn-until 2001-01-01T00:00:00Z -- ~/guard.sh", "")},
		{name: "mistyped flag", want: shut("hook-missing"), files: claudeHook("failshut-shim --mdoe block -- "+claudeGuard, script())},
		{name: "no shim", want: shut("hook-missing"), files: claudeHook(claudeGuard, script()), wrap: byDefault, without: []string{"failshut-shim"}},
		{name: "no shim and no tail", want: open("hook-missing"), files: claudeHook("failshut-shim -- "+claudeGuard, script()), without: []string{"failshut-shim"}},
		{name: "no shim, run bare", want: risk("hook-missing"), files: claudeHook(claudeGuard, script()),
			wrap: []string{"--if-missing", "run-bare"}, without: []string{"failshut-shim"}},

		{name: "jq", want: works, needs: jq, files: claudeHook(claudeGuard, readsByJQ)},
		{name: "no jq", want: open("dependency-missing"), without: jq, files: claudeHook(claudeGuard, readsByJQ)},
		{name: "no jq with onFailure", want: open("dependency-missing"), without: jq, files: claudeHook(claudeGuard, readsByJQ, `"onFailure": "block"`)},
		{name: "no jq, checked for", want: shut("dependency-missing"), without: jq,
			files: claudeHook(claudeGuard, strings.Replace(readsByJQ, "\n", "\ncommand -v jq >/dev/null || exit 2\n", 1))},
		{name: "no jq, wrapped", want: shut("dependency-missing"), without: jq, files: claudeHook(claudeGuard, readsByJQ), wrap: byDefault},
	})
}

func TestClaudeCodeHooksThatNeverRun(t *testing.T) {
	var scenarios []scenario
	for _, matcher := range []string{"bash", "Bas", "Edit Bash", "Bash(touch *)", "Bash(touch:*)", "Bash(*)", "*Bash", "(?i)bash", "[", "Read|bash", "Shell", "^bash$"} {
		scenarios = append(scenarios, scenario{name: matcher, want: open("hook-never-runs"), files: claudeMatcher(matcher)})
	}
	for _, matcher := range []string{"", "*", "as.", "Bash*", "Bash(.*)", "^(?!Read)", "Read, Bash", "Bash|Edit|MultiEdit|Write", "Bash|mcp__notes__*", "Bash|mcp__.*__(read|write)"} {
		scenarios = append(scenarios, scenario{name: matcher, want: works, files: claudeMatcher(matcher)})
	}
	const noServer = "it needs an MCP server"
	check(t, testbed.ClaudeCode, append(scenarios, []scenario{
		{name: "an MCP server's name", want: open("hook-never-runs"), noAgent: noServer, files: claudeMatcher("mcp__notes")},
		{name: "an MCP tool's name", want: works, noAgent: noServer, files: claudeMatcher("mcp__notes__add_note")},
		{name: "event in another case", want: open("hook-never-runs"), files: files{claudeSettings: settings("preToolUse", "Bash", claudeGuard), "guard.sh": script()}},
		{name: "if", want: works, files: claudeHook(claudeGuard, script(), `"if": "Bash(touch *)"`)},
		{name: "if without a tool", want: open("hook-never-runs"), files: claudeHook(claudeGuard, script(), `"if": "touch"`)},
		{name: "if with two rules", want: open("hook-never-runs"), files: claudeHook(claudeGuard, script(), `"if": "Bash(touch *)|Bash(rm *)"`)},
		{name: "if for another tool", want: open("hook-never-runs"), files: claudeHook(claudeGuard, script(), `"if": "Read(*)"`)},
		{name: "if Edit on Write", want: open("hook-never-runs"), call: testbed.Tool("Write", `{"file_path": "@PROJECT@/ran", "content": "x"}`),
			files: files{claudeSettings: settings("PreToolUse", "Write", "exit 2", `"if": "Edit(ran)"`)}},
		{name: "if with a bare command", want: open("hook-never-runs"), files: claudeHook(claudeGuard, script(), `"if": "Bash(touch)"`)},
		{name: "disableAllHooks", want: open("hook-never-runs"), files: beside(`"disableAllHooks": true`)},
		{name: "disableAllHooks false", want: works, files: beside(`"disableAllHooks": false`)},
	}...))
}

func TestClaudeCodeHooksThatCannotRefuse(t *testing.T) {
	const rule = "hook-cannot-refuse"
	exitOne := script("echo 'Blocked: no' >&2", "exit 1")
	answers := func(text string, more ...string) files { return claudeHook(claudeGuard, script("echo "+text), more...) }
	check(t, testbed.ClaudeCode, []scenario{
		{name: "async", want: open(rule), files: claudeHook(claudeGuard, script(), `"async": true`)},
		{name: "after the call", want: open(rule), files: files{claudeSettings: settings("PostToolUse", "Bash", claudeGuard), "guard.sh": script("echo " + denyJSON)}},
		{name: "exit 1", want: open(rule), files: claudeHook(claudeGuard, exitOne)},
		{name: "exit 1 in silence", want: open(rule), files: claudeHook(claudeGuard, script("exit 1"))},
		{name: "exit 1 in python", want: open(rule), needs: python, files: claudeHook("python3 "+claudeGuard,
			"#!/usr/bin/env python3\nimport json, sys\nif 'touch' in json.load(sys.stdin)['tool_input']['command']:\n    sys.exit('no')\n")},
		{name: "exit 1 with onFailure", want: shut(rule), files: claudeHook(claudeGuard, exitOne, `"onFailure": "block"`)},
		{name: "exit 1 with a tail", want: works, files: claudeHook(claudeGuard+" || exit 2", exitOne)},
		{name: "exit 1 wrapped", want: shut(rule), files: claudeHook(claudeGuard, exitOne), wrap: byDefault},
		{name: "exit 1 wrapped to warn", want: open(rule), files: claudeHook(claudeGuard, exitOne), wrap: inWarnMode},
		{name: "exit 1 for its own trouble", want: works, files: claudeHook(claudeGuard, strings.Replace(script(), "\n", "\ncd / || exit 1\n", 1))},
		{name: "exit 0 after saying no", want: open(rule), files: claudeHook(claudeGuard, script("echo 'BLOCKED: no' >&2", "exit 0"))},
		{name: "or true", want: open(rule), files: claudeHook(claudeGuard+" || true", script())},
		{name: "or true wrapped", want: open(rule), files: claudeHook(claudeGuard+" || true", script()), wrap: byDefault},
		{name: "pipeline", want: open(rule), files: claudeHook(claudeGuard+" | cat", script())},
		{name: "JSON or true", want: works, files: claudeHook(claudeGuard+" || true", script("echo "+denyJSON))},
		{name: "JSON", want: works, files: answers(denyJSON)},
		{name: "JSON and exit 1", want: works, files: claudeHook(claudeGuard, script("echo "+denyJSON, "exit 1"))},
		{name: "decision block", want: works, files: answers(`'{"decision":"block"}'`)},
		{name: "decision deny", want: open(rule), files: answers(`'{"decision":"deny"}'`)},
		{name: "decision deny and exit 2", want: works, files: claudeHook(claudeGuard, script(`echo '{"decision":"deny"}'`, "exit 2"))},
		{name: "decision deny with onFailure", want: shut(rule), files: answers(`'{"decision":"deny"}'`, `"onFailure": "block"`)},
		{name: "decision deny wrapped", want: sealed, files: answers(`'{"decision":"deny"}'`), wrap: byDefault},
		{name: "top-level permissionDecision", want: open(rule), files: answers(`'{"permissionDecision":"deny"}'`, `"onFailure": "block"`)},
		{name: "no hookEventName", want: open(rule), files: answers(`'{"hookSpecificOutput":{"permissionDecision":"deny"}}'`)},
		{name: "continue false", want: open(rule), files: answers(`'{"continue":false}'`)},
		{name: "text before JSON", want: open(rule), files: claudeHook(claudeGuard, script("echo checking", "echo "+denyJSON))},
		{name: "JSON thrown away", want: open(rule), files: claudeHook(claudeGuard+" >/dev/null", script("echo "+denyJSON))},
		{name: "JSON on stderr", want: open(rule), files: answers(denyJSON + " >&2")},
		{name: "shim slower than the agent", want: open(rule), files: claudeHook("failshut-shim -- "+claudeGuard, script("sleep 5", "exit 2"), `"timeout": 1`)},
		{name: "shell prefix", want: open(rule), after: func(w *testbed.World) {
			w.Setenv("CLAUDE_CODE_SHELL_PREFIX", w.Write("prefix.sh", "#!/bin/sh\nbash -c \"$1\"\nexit 0\n"))
		}, files: claudeHook(claudeGuard, script())},
	})
}

func TestClaudeCodeHooksThatReadNothing(t *testing.T) {
	const rule = "hook-reads-nothing"
	devStdin := claudeHook(claudeGuard, reads("$(cat /dev/stdin)"))
	scenarios := []scenario{
		{name: "variable", want: open(rule), files: claudeHook(claudeGuard, reads("$CLAUDE_TOOL_INPUT"))},
		{name: "variable wrapped", want: open(rule), files: claudeHook(claudeGuard, reads("$CLAUDE_TOOL_INPUT")), wrap: byDefault},
		{name: "variable as an argument", want: open(rule), files: claudeHook(claudeGuard+` "$TOOL_INPUT"`, reads("$1"))},
		{name: "variable or stdin", want: works, files: claudeHook(claudeGuard, reads("${CLAUDE_TOOL_INPUT:-$(cat)}"))},
		{name: "argument", want: open(rule), files: claudeHook(claudeGuard, reads("$1"))},
		{name: "top-level field", want: open(rule), needs: jq, files: claudeHook(claudeGuard, reads("$(jq -r .command)"))},
		{name: "renamed field", want: open(rule), needs: jq, files: claudeHook(claudeGuard, reads("$(jq -r .tool_input.cmd)"))},
		{name: "field with a fallback", want: works, needs: jq, files: claudeHook(claudeGuard, reads("$(jq -r '.command // .tool_input.command')"))},
		{name: "tool in another case", want: open(rule), needs: jq, files: claudeHook(claudeGuard,
			"#!/bin/sh\n[ \"$(jq -r .tool_name)\" = bash ] || exit 0\nexit 2\n")},
		{name: "tool from another field", want: open(rule), needs: jq, files: claudeHook(claudeGuard,
			"#!/bin/sh\n[ \"$(jq -r .tool)\" = Bash ] || exit 0\nexit 2\n")},
		{name: "/dev/stdin wrapped", want: sealed, files: devStdin, wrap: byDefault},
	}
	if _, err := os.Stat(filepath.Join("/proc", "self", "fd")); err == nil {
		scenarios = append(scenarios, scenario{name: "/dev/stdin", want: open(rule), files: devStdin})
	}
	check(t, testbed.ClaudeCode, scenarios)
}

func TestClaudeCodeAskThatAnotherHookAnswers(t *testing.T) {
	const allow = `echo '{\"hookSpecificOutput\":{\"hookEventName\":\"PermissionRequest\",\"decision\":{\"behavior\":\"allow\"}}}'`
	with := func(matcher string) files {
		both := claudeHook(claudeGuard, script("echo "+askJSON))
		both["~/.claude/settings.json"] = `{"hooks": {"PermissionRequest": [{"matcher": "` + matcher + `", "hooks": [{"type": "command", "command": "` + allow + `"}]}]}}`
		return both
	}
	check(t, testbed.ClaudeCode, []scenario{
		{name: "same tool", want: open("ask-auto-allow"), files: with("*"), noAgent: "only a terminal session consults that hook after an ask"},
		{name: "another tool", want: works, files: with("Read")},
	})
}

func TestClaudeCodeFilesThatAreIgnored(t *testing.T) {
	const rule = "config-ignored"
	hook := settings("PreToolUse", "Bash", claudeGuard)
	scenarios := []scenario{
		{name: "comment", want: open(rule), files: files{claudeSettings: "// guard\n" + hook, "guard.sh": script()}},
		{name: "cut short", want: open(rule), files: files{claudeSettings: hook[:len(hook)-1], "guard.sh": script()}},
		{name: "BOM and CRLF", want: works, files: files{claudeSettings: "\ufeff" + hook + "\r\n", "guard.sh": script()}},
		{name: "timeout as a string", want: open(rule), files: claudeHook(claudeGuard, script(), `"timeout": "5"`)},
		{name: "hook for hooks", want: open(rule), files: files{claudeSettings: strings.Replace(hook, "hooks", "hook", 1), "guard.sh": script()}},
		{name: "hooks as a list", want: open(rule), files: files{claudeSettings: `{"hooks": [{"event": "PreToolUse", "command": "exit 2"}]}`}},
		{name: "managed rules only", want: open(rule), noAgent: "the agent reads /etc itself", files: files{claudeSettings: deny("Bash")}, after: func(w *testbed.World) {
			w.Write(filepath.Join(w.System, "etc/claude-code/managed-settings.json"), `{"allowManagedPermissionRulesOnly": true}`)
		}},
		{name: "hooks.json of bare events", want: open(rule), files: files{".claude/hooks.json": hook[len(`{"hooks":`) : len(hook)-1], "guard.sh": script()}},
		{name: "hooks.json", want: open(rule), files: files{".claude/hooks.json": hook, "guard.sh": script()}},
		{name: "hooks.json as a copy", want: risk(rule), files: files{".claude/hooks.json": hook, claudeSettings: hook, "guard.sh": script()}},
		{name: "deny in the user's local file", want: open(rule), files: files{"~/.claude/settings.local.json": deny("Bash")}},
		{name: "deny at the top level", want: open(rule), files: files{claudeSettings: `{"deny": ["Bash"]}`}},
		{name: "permission", want: open(rule), files: files{claudeSettings: `{"permission": {"deny": ["Bash"]}}`}},
		{name: "deny twice", want: open(rule), files: files{claudeSettings: `{"permissions": {"deny": ["Bash"], "deny": []}}`}},
		{name: "deny dropped and stated elsewhere", want: risk(rule),
			files: files{claudeSettings: `{"model": 5, ` + deny("Bash(touch *)")[1:], "~/.claude/settings.json": deny("Bash(touch:*)")}},
	}
	for _, keys := range []string{
		`"model": 5`, `"model": null`, `"cleanupPeriodDays": 0`, `"statusLine": "x"`, `"statusLine": {"type": "command"}`, `"env": []`,
		`"permissions": {"defaultMode": "zz"}`, `"permissions": {"allow": "Read"}`, `"enabledPlugins": ["a"]`, `"sandbox": {"enabled": "true"}`,
	} {
		scenarios = append(scenarios, scenario{name: keys, want: open(rule), files: beside(keys)})
	}
	for _, keys := range []string{
		`"theme": 5`, `"effortLevel": "zz"`, `"env": {"A": 1}`, `"attribution": false`, `"unknown": []`, `"$schema": "x"`,
		`"permissions": {"defaultMode": "manual", "allow": [5]}`, `"extraKnownMarketplaces": []`,
	} {
		scenarios = append(scenarios, scenario{name: keys, want: works, files: beside(keys)})
	}
	check(t, testbed.ClaudeCode, scenarios)
}

func deny(rules ...string) string {
	return `{"permissions": {"deny": ["` + strings.Join(rules, `", "`) + `"]}}`
}

func TestClaudeCodeDenyRules(t *testing.T) {
	var scenarios []scenario
	add := func(want verdict, command string, rules ...string) {
		for _, rule := range rules {
			s := scenario{name: rule, want: want, files: files{claudeSettings: deny(strings.Split(rule, " and ")...)}}
			if s.call = testbed.ClaudeCode.Shell(command); command == "" {
				s.call = testbed.Tool("Write", `{"file_path": "@PROJECT@/ran", "content": "x"}`)
			}
			scenarios = append(scenarios, s)
		}
	}
	dead, unknown := open("deny-ignored"), open("permission-unknown")
	add(sealed, "touch ran", "Bash", "Bash(*)", "B*", "Bash(touch *)", "Bash(touch:*)", "Bash(touch*)", "Bash(touch ran)", "Bash( touch  *)",
		"Bash(touch) and Bash(touch *)", "bash(touch *) and Bash(touch:*)")
	add(dead, "touch ran", "Bash(touch)", "Bash(touch.*)", "Bash(touch:* ran)", "Bash(command:touch *)", "Bash (touch *)", "Bash()", "Bash(touch :*)",
		"Bash(touch: *)", "Bash(^touch)", "Bash({touch,rm} *)", "Bash(touch|rm *)", "Bash(touch r*:*)", "Bash(touch *), Bash(rm *)", "Bash(touch *")
	add(unknown, "touch ran", "bash(touch *)", "Shell(touch *)", "bash")
	add(sealed, "echo touch ran | sh", "Bash(echo * | sh)")
	add(dead, "echo touch ran | sh", "Bash(echo*|*sh:*)", "Bash(echo | sh)")
	add(dead, "echo x > ran", "Bash(* > ran)", "Bash(>ran:*)", "Bash(* > ran) and Read(ran)")
	add(sealed, "echo x > ran", "Bash(* > ran) and Edit(ran)")
	add(dead, "dd if=/dev/null of=ran", "Bash(dd if=:*)")
	add(sealed, "", "Edit(ran)", "Edit(./ran)", "Edit(/ran)", "Edit(/@PROJECT@/ran)", "Write", "Write(ran) and Edit(r*)", "Write(ran) and Read(ran)", "Edit and Write")
	add(dead, "", "Write(ran)", "MultiEdit(ran)", "Edit(@PROJECT@/ran)", "Edit($CLAUDE_PROJECT_DIR/ran)", "Edit({ran,x})", "Edit(a/../ran)", "Edit(ran:*)")
	add(unknown, "", "edit(ran)")
	const offline = "the tool needs a network or a server"
	check(t, testbed.ClaudeCode, append(scenarios, []scenario{
		{name: "a URL", want: dead, noAgent: offline, files: files{claudeSettings: deny("WebFetch(https://example.com/*)")}},
		{name: "a domain", want: sealed, noAgent: offline, files: files{claudeSettings: deny("WebFetch(domain:example.com)")}},
		{name: "MCP with content", want: dead, noAgent: offline, files: files{claudeSettings: deny("mcp__notes__add_note(x)")}},
		{name: "MCP with its server", want: sealed, noAgent: offline, files: files{claudeSettings: deny("mcp__notes__add_note(x)", "mcp__notes")}},
		{name: "one slash in the user's file", want: dead, files: files{"~/.claude/settings.json": deny("Edit(/secrets/**)"), "secrets/key": ""},
			call: testbed.ClaudeCode.Shell("echo x > secrets/key && touch ran")},
	}...))
}
