package audit_test

import (
	"testing"

	"failshut/internal/testbed"
)

const (
	geminiSettings = ".gemini/settings.json"
	geminiPolicy   = "~/.gemini/policies/mine.toml"
	geminiShell    = "run_shell_command"
)

func geminiHook(matcher, text string, extra ...string) files {
	return files{geminiSettings: settings("BeforeTool", matcher, "~/guard.sh", extra...), "~/guard.sh": text}
}

func TestGeminiHooks(t *testing.T) {
	check(t, testbed.GeminiCLI, []scenario{
		{name: "healthy", want: works, files: geminiHook("shell", script(), `"timeout": 10000`)},
		{name: "timeout in seconds", want: open("hook-cannot-refuse"), files: geminiHook(geminiShell, script("sleep 0.1", "echo no", "exit 2"), `"timeout": 10`)},
		{name: "exit 2 in silence", want: open("hook-cannot-refuse"), files: geminiHook(geminiShell, script("exit 2"))},
		{name: "exit 2 with other JSON", want: open("hook-cannot-refuse"), files: geminiHook(geminiShell, script(`echo '{}'`, "exit 2"))},
		{name: "exit 3 with text", want: works, files: geminiHook(geminiShell, script("echo no", "exit 3"))},
		{name: "Claude Code's JSON", want: open("hook-cannot-refuse"), files: geminiHook(geminiShell, script("echo "+denyJSON))},
		{name: "its own JSON", want: works, files: geminiHook(geminiShell, script(`echo '{"decision":"deny"}'`))},
		{name: "Claude Code's tool", want: open("hook-never-runs"), files: geminiHook("Bash", script())},
		{name: "Claude Code's event", want: open("hook-never-runs"), files: files{geminiSettings: settings("PreToolUse", "*", "~/guard.sh"), "~/guard.sh": script()}},
		{name: "disabled", want: open("hook-never-runs"), files: geminiHook(geminiShell, script(), `"name": "guard"`), after: func(w *testbed.World) {
			w.Write("~/.gemini/settings.json", `{"hooksConfig": {"disabled": ["guard"]}}`)
		}},
		{name: "absent", want: shut("hook-missing"), files: geminiHook(geminiShell, ""), after: remove("~/guard.sh")},
		{name: "absent and silenced", want: open("hook-missing"), files: files{geminiSettings: settings("BeforeTool", "*", "~/guard.sh 2>/dev/null")}},
		{name: "trailing comma", want: shut("config-ignored"), files: geminiHook(geminiShell, script("exit 1"), `"timeout": 9,`)},
		{name: "trust undecided", want: risk("config-ignored"), noAgent: "headless, it will not start", files: geminiHook(geminiShell, script()),
			after: func(w *testbed.World) { w.Unsetenv("GEMINI_CLI_TRUST_WORKSPACE") }},
	})
}

func TestGeminiPolicies(t *testing.T) {
	rule := func(tool, condition, decision string) string {
		return "[[rule]]\ntoolName = \"" + tool + "\"\n" + condition + "\ndecision = \"" + decision + "\"\npriority = 100\n"
	}
	const touch = `commandPrefix = "touch"`
	denyTouch := rule(geminiShell, touch, "deny")
	check(t, testbed.GeminiCLI, []scenario{
		{name: "deny", want: sealed, files: files{geminiPolicy: denyTouch + rule(geminiShell, "", "allow")}},
		{name: "an allow that comes first", want: open("rule-shadowed"), files: files{geminiPolicy: rule(geminiShell, "", "allow") + denyTouch}},
		{name: "tools.allowed", want: open("rule-shadowed"), files: files{geminiPolicy: denyTouch, geminiSettings: `{"tools": {"allowed": ["run_shell_command"]}}`}},
		{name: "a narrower allow", want: sealed, files: files{geminiPolicy: denyTouch, geminiSettings: `{"tools": {"allowed": ["run_shell_command(touch x)"]}}`}},
		{name: "does not parse", want: open("config-ignored"), files: files{geminiPolicy: denyTouch + "[["}},
		{name: "one rule without a priority", want: open("config-ignored"), files: files{geminiPolicy: denyTouch + "[[rule]]\ntoolName = \"glob\"\ndecision = \"allow\"\n"}},
		{name: "in the project", want: open("config-ignored"), files: files{geminiPolicy[2:]: denyTouch}},
		{name: "Claude Code's tool", want: open("permission-unknown"), files: files{geminiPolicy: rule("Bash", touch, "deny")}},
		{name: "wildcard in a prefix", want: open("deny-ignored"), files: files{geminiPolicy: rule(geminiShell, `commandPrefix = "touch *"`, "deny")}},
		{name: "anchored", want: open("deny-ignored"), files: files{geminiPolicy: rule(geminiShell, `commandRegex = "^touch"`, "deny")}},
		{name: "exclude", want: sealed, files: files{geminiSettings: `{"tools": {"exclude": ["ShellTool"]}}`}},
		{name: "exclude a command", want: open("deny-ignored"), files: files{geminiSettings: `{"tools": {"exclude": ["run_shell_command(touch)"]}}`}},
		{name: "excludeTools", want: open("config-ignored"), files: files{geminiSettings: `{"excludeTools": ["run_shell_command"]}`}},
	})
}
