package audit_test

import (
	"fmt"
	"testing"

	"failshut/internal/hosts/codex"
	"failshut/internal/testbed"
)

const (
	codexHooks   = "~/.codex/hooks.json"
	codexConfig  = "~/.codex/config.toml"
	codexProject = ".codex/config.toml"
	codexRules   = "~/.codex/rules/default.rules"
	noSandbox    = "sandbox_mode = \"danger-full-access\"\n"
	readOnly     = "sandbox_mode = \"read-only\"\n"
)

// trustByHash does what World.TrustCodex does, without the real Codex.
func trustByHash(w *testbed.World) {
	var config string
	if w.Exists(codexConfig) {
		config = w.Read(codexConfig)
	}
	config += fmt.Sprintf("\n[projects.%q]\ntrust_level = \"trusted\"\n", w.Project)
	w.Write(codexConfig, config)
	for _, hook := range (codex.Host{}).Load(w.Env()).Hooks() {
		config += codex.TrustEntry(hook)
	}
	w.Write(codexConfig, config)
}

func codexHook(matcher, text string, extra ...string) files {
	return files{codexHooks: settings("PreToolUse", matcher, "~/guard.sh", extra...), "~/guard.sh": text}
}

func TestCodexHooks(t *testing.T) {
	scenarios := []scenario{
		{name: "healthy", want: works, files: codexHook("Bash", script())},
		{name: "wrapped", want: sealed, files: codexHook("Bash", script()), wrap: byDefault},
		{name: "not trusted", want: open("hook-never-runs"), untrusted: true, files: codexHook("Bash", script())},
		{name: "edited since", want: open("hook-never-runs"), files: codexHook("Bash", script()), after: func(w *testbed.World) {
			w.Write(codexHooks, settings("PreToolUse", "Bash", "~/guard.sh", `"timeout": 9`))
		}},
		{name: "switched off by the project", want: open("hook-never-runs"), files: codexHook("Bash", script()), after: func(w *testbed.World) {
			w.Write(codexProject, "[features]\nhooks = false\n")
		}},
		{name: "project not trusted", want: open("config-ignored"), untrusted: true,
			files: files{".codex/hooks.json": settings("PreToolUse", "Bash", "~/guard.sh"), "~/guard.sh": script()}},
		{name: "timeout as a string", want: open("config-ignored"), files: codexHook("Bash", script(), `"timeout": "5"`)},
		{name: "Claude Code's variable", want: open("hook-missing"),
			files: files{codexHooks: settings("PreToolUse", "Bash", `"$CLAUDE_PROJECT_DIR"/guard.sh`), "guard.sh": script()}},
		{name: "async", want: open("hook-cannot-refuse"), files: codexHook("Bash", script(), `"async": true`)},
		{name: "exit 2 in silence", want: open("hook-cannot-refuse"), files: codexHook("Bash", script("exit 2"))},
		{name: "exit 2 in silence, wrapped", want: sealed, files: codexHook("Bash", script("exit 2")), wrap: byDefault},
		{name: "exit 2 with text on stdout", want: open("hook-cannot-refuse"), files: codexHook("Bash", script("echo no", "exit 2"))},
		{name: "JSON", want: works, files: codexHook("Bash", script("echo "+denyJSON))},
		{name: "JSON and exit 2", want: open("hook-cannot-refuse"), files: codexHook("Bash", script("echo "+denyJSON, "exit 2"))},
		{name: "ask", want: open("hook-cannot-refuse"), files: codexHook("Bash", script("echo "+askJSON))},
		{name: "/dev/stdin", want: works, files: codexHook("Bash", reads("$(cat /dev/stdin)"))},
		{name: "file_path", want: open("hook-reads-nothing"), needs: jq, files: codexHook("Bash|Edit|Write", reads("$(jq -r .tool_input.file_path)"))},
		{name: "aliases", want: works, files: codexHook("Bash|Edit|Write|Read", script())},
	}
	for _, matcher := range []string{"bash", "shell", "exec_command", "MultiEdit", "Bash(touch *)", "Bash, Edit", "Bash | Edit", "Bash(", "Read"} {
		scenarios = append(scenarios, scenario{name: matcher, want: open("hook-never-runs"), files: codexHook(matcher, script())})
	}
	check(t, testbed.Codex, scenarios)
}

func TestCodexApprovalAndSandbox(t *testing.T) {
	loose := open("ask-vs-effective")
	const trusted = "[projects.\"@PROJECT@\"]\ntrust_level = \"trusted\"\n"
	scenarios := []scenario{
		{name: "read-only", want: sealed, files: files{codexConfig: readOnly + trusted}},
		{name: "loose project", want: loose, files: files{codexConfig: readOnly + trusted, codexProject: noSandbox}},
		{name: "loose project, undecided", want: sealed, files: files{codexConfig: readOnly, codexProject: noSandbox}},
		{name: "strict project", want: sealed, files: files{codexConfig: noSandbox + trusted, codexProject: readOnly}},
		{name: "strict project, undecided", want: loose, files: files{codexConfig: noSandbox, codexProject: readOnly}},
		{name: "untrusted and never", want: loose,
			files: files{codexConfig: noSandbox + "approval_policy = \"never\"\n[projects.\"@PROJECT@\"]\ntrust_level = \"untrusted\"\n"}},
		{name: "wrong key", want: loose, files: files{codexConfig: noSandbox + "sandbox = \"read-only\"\n"}},
		{name: "wrong key, and the default is as strict", want: sealed, files: files{codexConfig: "sandbox = \"read-only\"\n"}},
		{name: "below a table", want: loose, files: files{codexConfig: noSandbox + trusted + readOnly}},
		{name: "default_permissions", want: loose, files: files{codexConfig: readOnly + "default_permissions = \":danger-full-access\"\n"}},
		{name: "profile in a project", want: loose, files: files{codexConfig: noSandbox + trusted, codexProject: "profile = \"safe\"\n[profiles.safe]\n" + readOnly}},
		{name: "profile in the user's file", want: shut("config-ignored"), files: files{codexConfig: noSandbox + "profile = \"safe\"\n[profiles.safe]\n" + readOnly}},
		{name: "a profile that may not be used", want: risk("ask-vs-effective"), noAgent: "it depends on -p",
			files: files{codexConfig: trusted, "~/.codex/safe.config.toml": readOnly, codexProject: noSandbox}},
		{name: "unknown value", want: shut("config-ignored"), files: files{codexConfig: noSandbox + "approval_policy = \"untrusted\"\n"}},
		{name: "no network without a sandbox", want: loose, files: files{codexConfig: noSandbox + "[sandbox_workspace_write]\nnetwork_access = false\n"}},
		{name: "allow rule", want: loose, files: files{codexConfig: readOnly, codexRules: `prefix_rule(pattern=["touch"], decision="allow")`}},
		{name: "granular", want: shut("ask-vs-effective"),
			files: files{codexConfig: "approval_policy = { granular = { sandbox_approval = false, rules = true, mcp_elicitations = true } }\n"}},
	}
	rules := func(name string, want verdict, path, text string) {
		scenarios = append(scenarios, scenario{name: name, want: want, files: files{codexConfig: noSandbox, path: text}})
	}
	const forbid = `prefix_rule(pattern=["touch"], decision="forbidden")` + "\n"
	rules("forbidden", sealed, codexRules, forbid+`prefix_rule(["touch"], "allow")`)
	rules("wildcard", open("deny-ignored"), codexRules, `prefix_rule(pattern=["touch", "*"], decision="forbidden")`)
	rules("wildcard with a twin", sealed, codexRules, forbid+`prefix_rule(pattern=["touch *"], decision="forbidden")`)
	rules("two words in one", open("deny-ignored"), codexRules, `prefix_rule(pattern=["touch ran"], decision="forbidden")`)
	rules("wrong extension", open("config-ignored"), "~/.codex/rules/default.rule", forbid)
	rules("rules of an undecided project", open("config-ignored"), ".codex/rules/default.rules", forbid)
	rules("rules that don't parse", open("config-ignored"), codexRules, forbid+"prefix_rule(")
	scenarios[len(scenarios)-1].noAgent = "only app-server goes on without them"
	for i := range scenarios {
		scenarios[i].untrusted, scenarios[i].prompting = true, true
	}
	check(t, testbed.Codex, scenarios)
}
