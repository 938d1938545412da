package hookscript_test

import (
	"fmt"
	"testing"

	"failshut/internal/hookscript"
)

func TestExits(t *testing.T) {
	for _, c := range []struct{ extension, text, want string }{
		{"", `./guard.sh`, "2 stderr"},
		{"", `./guard.sh 2>/dev/null`, "2"},
		{"", `./guard.sh 2>&1`, "2 stdout"},
		{"", `./guard.sh; exit $?`, "2 stderr"},
		{"", `./guard.sh || exit`, "2 stderr"},
		{"", `./guard.sh && echo fine`, "2 stderr"},
		{"", `cat | ./guard.sh`, "2 stderr"},
		{"", `set -o pipefail; ./guard.sh | cat`, "2 stderr"},
		{"", `set -e; ./guard.sh; echo fine`, "2 stderr"},
		{"", `./guard.sh | cat; exit ${PIPESTATUS[0]}`, "2 stderr"},
		{"", `./guard.sh || true`, "2 stderr lost to || true"},
		{"", `./guard.sh; exit 0`, "2 stderr lost to a later command; 0 stderr"},
		{"", `./guard.sh | cat`, "2 stderr lost to a pipeline"},
		{"", `./guard.sh &`, "2 stderr lost to &"},
		{"sh", `cat | while read -r l; do exit 2; done; echo fine`, "2 lost to a pipeline"},
		{"sh", `x=$(exit 2); echo fine`, "2 lost to a command substitution"},
		{"sh", `if grep -q a; then echo no >&2; exit 1; fi; exit 2`, "1 stderr; 2"},
		{"sh", `exec >&2; echo no; exit 2`, "2 stderr"},
		{"sh", `command -v jq >/dev/null || exit 1; cd x || exit 3`, "1 on error; 3 on error"},
		{"py", "import sys\ntry:\n    if a: print('no', file=sys.stderr); sys.exit(2)\nexcept Exception:\n    sys.exit(1)", "2 stderr; 1 on error"},
		{"py", "import sys\nsys.exit(2 if bad else 0)", "2; 0"},
		{"js", `if (a) { console.log('no'); process.exit(2) }`, "2 stdout"},
		{"rb", `abort "no" unless fine`, "1 stderr"},
	} {
		got := describe(script(t, c.extension, c.text).Exits, func(e hookscript.Exit) string {
			text := fmt.Sprint(e.Code, flag(e.Stdout, "stdout"), flag(e.Stderr, "stderr"), flag(e.OnError, "on error"))
			if e.Swallowed != nil {
				text += " lost to " + e.Swallowed.What
			}
			return text
		})
		check(t, c.text, got, c.want)
	}
}

func TestAnswers(t *testing.T) {
	const block = `{"decision":"block","reason":"…"}`
	for _, c := range []struct{ extension, text, want string }{
		{"sh", `echo "{\"decision\":\"block\",\"reason\":\"$(date)\"}"; exit 1`, block + " stdout 1"},
		{"sh", `printf '{"decision":"block","reason":%s}\n' "$(date)" >&2; exit 2`, block + " stderr 2"},
		{"sh", "if grep -q a; then cat <<E\n{\"decision\":\"block\",\"reason\":\"$(date)\"}\nE\nfi\nexit 0", block + " stdout 0"},
		{"sh", `a=$(jq -n --arg d block --arg r "$(date)" '{decision: $d, reason: $r}'); echo "$a"`, block + " stdout 0"},
		{"sh", `echo checking; echo '{"a":1}'`, `{"a":1} stdout 0 after text`},
		{"sh", `if grep -q a; then echo checking; fi; echo '{"a":1}'`, `{"a":1} stdout 0`},
		{"sh", `echo '{"decision":"block",}'`, `{"decision":"block",} stdout 0 malformed`},
		{"sh", `echo '{'; echo '"decision": "block"'; echo '}'`, `map[decision:block] stdout 0`},
		{"sh", `echo "{\"decision\":\"block\",\"event\":\"$(date)\"}"`, `map[decision:block event:…] stdout 0`},
		{"", `bash -c "echo '{\"a\":1}'; exit 2" >/dev/null || true`, `{"a":1} discarded 0`},
		{"py", "import json, sys\nif a:\n    out = {'decision': 'block', 'reason': f'{a}'}\n    print(json.dumps(out))\n    sys.exit(1)\nsys.exit(0)", block + " stdout 1"},
		{"py", "import json, sys\njson.dump({'a': {'b': True}}, sys.stdout)\njson.dump({'c': 1}, log)", `{"a":{"b":true}} stdout 0`},
		{"py", `print({"decision": "block"})`, `{'decision':'block'} stdout 0 malformed`},
		{"js", `console.error(JSON.stringify({decision: 'block', reason})); process.exit(2)`, block + " stderr 2"},
		{"js", `console.log('{"decision":"block","reason":"' + why + '"}')`, block + " stdout 0"},
		{"js", `console.log(JSON.stringify({...rest, decision: 'block'}))`, "map[decision:block] stdout 0"},
		{"rb", `puts({ decision: "block", :reason => why }.to_json)`, block + " stdout 0"},
		{"pl", `print encode_json({decision => "block", reason => $why});`, block + " stdout 0"},
		{"ps1", "$a = @{\n decision = 'block'\n reason = $why\n} | ConvertTo-Json\nWrite-Output $a", block + " stdout 0"},
	} {
		got := describe(script(t, c.extension, c.text).Answers, func(a hookscript.Answer) string {
			text := a.JSON
			if text == "" {
				text = fmt.Sprint(a.Values)
			}
			return fmt.Sprint(text, " ", a.Stream, " ", a.Exit, flag(a.Malformed, "malformed"), flag(a.AfterText, "after text"))
		})
		check(t, c.text, got, c.want)
	}
}

func TestWhatIsRead(t *testing.T) {
	for _, c := range []struct{ extension, text, inputs, fields, tools string }{
		{"sh", `jq -r '.tool_input.command // .tool_input["cmd"]'`, "stdin", "tool_input.command; tool_input.cmd", ""},
		{"sh", `jq -r '.tool_input | .url'`, "stdin", "tool_input.url", ""},
		{"sh", `i=$(jq .tool_input); echo "$i" | jq -r '"at \(.path)"'`, "stdin", "tool_input.path", ""},
		{"sh", `jq 'select(.tool_name == "Bash")' </dev/stdin`, "/dev/stdin", "tool_name", "Bash"},
		{"sh", `t=$(jq -r .tool_name); [ "$t" = bash ]; case $t in Edit|Write|mcp*) ;; esac`, "stdin", "tool_name", "bash; Edit; Write"},
		{"sh", `cat /dev/stdin | grep -q rm`, "/dev/stdin", "raw", ""},
		{"sh", `own=1; echo "$1 $own $TOOL_INPUT" | jq .a`, "argument 1; variable TOOL_INPUT", "", ""},
		{"py", "import json, sys\nd = json.load(sys.stdin)\ni = d.get('tool_input', {})\nif d['tool_name'] in ('Edit', 'Write'):\n    check(i.get('path'))", "stdin", "tool_name; tool_input.path", "Edit; Write"},
		{"py", "import json, sys\nd = json.loads(sys.stdin.read())\nc = json.load(open('c'))\nprint(d['command'], c['limit'])", "stdin", "command", ""},
		{"py", "import os, sys\nc = os.environ.get('TOOL_INPUT') or sys.argv[1]", "variable TOOL_INPUT; argument 1", "", ""},
		{"py", "import sys\nif 'rm' in sys.stdin.read(): pass", "stdin", "raw", ""},
		{"js", "const {tool_name: t, tool_input} = JSON.parse(fs.readFileSync(0))\nif (t !== 'Bash') f(tool_input?.command)", "stdin", "tool_name; tool_input.command", "Bash"},
		{"js", "const d = JSON.parse(fs.readFileSync('/dev/stdin')); f(d.a, process.env.X, d)", "/dev/stdin; variable X", "a raw", ""},
		{"rb", `d = JSON.parse(STDIN.read); f(d.dig("tool_input", "command"))`, "stdin", "tool_input.command", ""},
		{"pl", `my $d = decode_json(<STDIN>); f($d->{tool_input}{command});`, "stdin", "tool_input.command", ""},
		{"ps1", "$d = [Console]::In.ReadToEnd() | ConvertFrom-Json\nif ($d.tool_name -eq 'Bash') { }", "stdin", "tool_name", "Bash"},
	} {
		facts := script(t, c.extension, c.text)
		inputs := describe(facts.Inputs, func(in hookscript.Input) string { return string(in.Channel) + " " + in.Name })
		fields := describe(facts.Fields, func(f hookscript.Field) string { return f.Path }) + flag(facts.SearchesRaw, "raw")
		check(t, "inputs of "+c.text, inputs, c.inputs)
		check(t, "fields of "+c.text, describe([]string{fields}, func(text string) string { return text }), c.fields)
		check(t, "tools of "+c.text, describe(facts.Tools, func(tool hookscript.Tool) string { return tool.Name }), c.tools)
	}
}
