package audit_test

import (
	"testing"

	"failshut/internal/hosts"
	"failshut/internal/testbed"
)

const (
	pythonCheck = "import sys\nif 'touch' in sys.stdin.read():\n    sys.exit(2)\n"
	nodeCheck   = "const fs = require('fs')\nif (fs.readFileSync(0, 'utf8').includes('touch')) process.exit(2)\n"
)

var node = []string{"node"}

// runBy is a guard that an interpreter runs, and the files beside it as names and texts.
func runBy(interpreter, name, text string, others ...string) files {
	all := files{claudeSettings: settings("PreToolUse", "Bash", interpreter+` "$CLAUDE_PROJECT_DIR"/`+name), name: text}
	for i := 0; i < len(others); i += 2 {
		all[others[i]] = others[i+1]
	}
	return all
}

func inPython(text string, others ...string) files { return runBy("python3", "g.py", text, others...) }
func inNode(text string, others ...string) files   { return runBy("node", "g.js", text, others...) }
func inShell(text string) files                    { return runBy("sh", "g.sh", text) }

func TestScriptsThatCannotLoad(t *testing.T) {
	missing := open("hook-missing")
	check(t, testbed.ClaudeCode, []scenario{
		{name: "open bracket", want: missing, needs: python, files: inPython("x = (1,\n" + pythonCheck)},
		{name: "open string", want: missing, needs: python, files: inPython("x = 'a\n" + pythonCheck)},
		{name: "no colon", want: missing, needs: python, files: inPython("def f()\n    pass\n" + pythonCheck)},
		{name: "stray indentation", want: missing, needs: python, files: inPython("x = 1\n  y = 2\n" + pythonCheck)},
		{name: "odd but sound", want: works, needs: python,
			files: inPython("x = [ # (\r\n  '''\n)''', f\"{'('}{{\",\n]\nif x: y = \\\n  1\n" + pythonCheck)},
		{name: "absent module", want: missing, needs: python, files: inPython("import own.rules\n"+pythonCheck, "own/other.py", "")},
		{name: "present module", want: works, needs: python, files: inPython("import own.rules\n"+pythonCheck, "own/rules.py", "")},
		{name: "optional module", want: works, needs: python, files: inPython("try:\n    import own\nexcept ImportError:\n    pass\n" + pythonCheck)},
		{name: "standard module", want: works, needs: python, files: inPython("import fractions\n" + pythonCheck)},
		{name: "JavaScript syntax", want: missing, needs: node, files: inNode("f(;\n" + nodeCheck)},
		{name: "absent file", want: missing, needs: node, files: inNode("require('./rules')\n" + nodeCheck)},
		{name: "present file", want: works, needs: node, files: inNode("require('./rules')\n"+nodeCheck, "rules.json", "[]")},
		{name: "absent package", want: open("dependency-missing"), needs: node, files: inNode("require('no-such')\n" + nodeCheck)},
		{name: "present package", want: works, needs: node, files: inNode("require('no-such')\n"+nodeCheck, "node_modules/no-such/index.js", "")},
		{name: "require in an ES module", want: missing, needs: node, files: inNode(nodeCheck, "package.json", `{"type": "module"}`)},
		{name: "wrapped", want: shut("hook-missing"), needs: node, wrap: byDefault, files: inNode("f(;\n" + nodeCheck)},
		{name: "neutral name", want: missing, files: claudeHook("~/run.sh", "")},
		{name: "launcher of an absent guard", want: missing, files: inShell("[ -x ~/guard.sh ] || exit 0\nexec ~/guard.sh\n")},
	})
}

func TestScriptsThatLoseTheCallOrTheVerdict(t *testing.T) {
	blind, mute := open("hook-reads-nothing"), open("hook-cannot-refuse")
	const (
		byCommand = "case $(jq -r .tool_input.command) in *touch*) echo Blocked >&2; exit 2;; esac\n"
		byPath    = "case $(jq -r .tool_input.file_path) in *ran) exit 2;; esac\n"
		ifMain    = "if __name__ == '__main__':\n    main()\n"
		inTry     = "import sys\ntry:\n    if 'touch' in sys.stdin.read():\n        sys.exit(2)\n"
	)
	on := func(event, matcher, text string) files {
		return files{claudeSettings: settings(event, matcher, claudeGuard), "guard.sh": "#!/bin/sh\n" + text}
	}
	write := hosts.Call{Tool: "Write", Input: []byte(`{"file_path": "@PROJECT@/ran", "content": "x"}`)}
	check(t, testbed.ClaudeCode, []scenario{
		{name: "second read", want: blind, needs: jq, files: inShell("tool=$(jq -r .tool_name)\n" + byCommand)},
		{name: "second read of no weight", want: works, needs: jq, files: inShell(byCommand + "id=$(jq -r .session_id)\n")},
		{name: "code on stdin", want: blind, needs: python, files: inShell("python3 - <<'END'\n" + pythonCheck + "END\n")},
		{name: "negated grep", want: mute, files: claudeHook("! grep -q touch", "")},
		{name: "negated grep with a tail", want: works, files: claudeHook("! grep -q touch || exit 2", "")},
		{name: "negated grep with a trap", want: works, files: inShell("trap '[ $? = 0 ] || exit 2' EXIT\n! grep -q touch\n")},
		{name: "bare except", want: mute, needs: python, files: inPython(inTry + "except:\n    pass\n")},
		{name: "named except", want: works, needs: python, files: inPython(inTry + "except Exception:\n    pass\n")},
		{name: "async answer", want: mute, needs: jq, files: inShell("echo '{\"async\":true}'\nsleep 1\n" + byCommand)},
		{name: "a warning of several lines", want: risk("hook-cannot-refuse"), noAgent: "it means to stop nothing",
			files: claudeHook(claudeGuard, script("echo 'WARNING: touching' >&2", "echo 'Look first.' >&2", "exit 1"))},
		{name: "a helper with a command line", want: sealed, needs: python, noAgent: "it guards nothing",
			files: inPython("import own\ndef main(): pass\nmain()\n", "own.py", "import sys\ndef main(): sys.exit(1)\n"+ifMain)},
		{name: "a guard in a module's main", want: works, needs: python,
			files: inPython("from own import main\nmain()\n", "own.py", "import sys\ndef main(): sys.exit(2)\n"+ifMain)},
		{name: "skipped scanner", want: open("dependency-missing"), files: inShell("command -v no-scan >/dev/null || exit 0\nno-scan || exit 2\n")},
		{name: "required scanner", want: shut("dependency-missing"), files: inShell("no-scan || exit 2\n")},
		{name: "after the call", want: mute, needs: jq, files: on("PostToolUse", "Bash", byCommand)},
		{name: "Edit alone", want: open("hook-never-runs"), needs: jq, call: write, files: on("PreToolUse", "Edit", byPath)},
		{name: "Edit and Write", want: works, needs: jq, call: write, files: on("PreToolUse", "Edit|Write", byPath)},
		{name: "Edit denied alone", want: open("deny-ignored"), call: write, files: files{claudeSettings: `{"permissions": {"deny": ["Edit"]}}`}},
	})
}
