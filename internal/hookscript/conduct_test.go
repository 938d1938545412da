package hookscript_test

import (
	"testing"

	"failshut/internal/hookscript"
)

func TestConduct(t *testing.T) {
	const refuses, mayRefuse, opaque, approves, neither = "refuses", "may refuse", "opaque", "approves", "neither"
	names := map[hookscript.Conduct]string{
		hookscript.Refuses: refuses, hookscript.Opaque: opaque, hookscript.Approves: approves, hookscript.Bystander: neither,
	}
	for _, c := range []struct{ want, extension, text string }{
		{refuses, "", `./guard.sh`},
		{refuses, "", `for f in "$DIR"/guard*.sh; do "$f" || exit $?; done`},
		{refuses, "sh", `. ./lib.sh; grep -q rm && refuse no`},
		{refuses, "sh", `rc=0; grep -q rm && rc=2; exit $rc`},
		{refuses, "sh", `main() { grep -q rm && return 2; return 0; }; main`},
		{refuses, "sh", `say() { printf '{"decision":"%s"}' "$1"; }; grep -q rm && say block`},
		{refuses, "sh", `d=allow; grep -q rm && d=ask; echo "{\"permissionDecision\": \"$d\"}"`},
		{refuses, "sh", `on_rm() { exit 2; }; "on_$(jq -r .tool_name)"`},
		{refuses, "sh", `[ -z "$1" ] && exit 0; exit 2`},
		{refuses, "sh", `jq 'if .a then {decision: "deny"} else empty end'`},
		{refuses, "py", "import sys\nBLOCK = 2\ndef main():\n    if x:\n        return BLOCK\n    return 0\nsys.exit(main())"},
		{refuses, "py", "from shared import refuse\nrefuse('no')"},
		{refuses, "py", "out = {}\nout['hookSpecificOutput']['permissionDecision'] = 'deny'"},
		{refuses, "js", `const quote = /'/; if (bad) process.exitCode = 2`},
		{refuses, "js", `require('./shared').refuse('no')`},
		{refuses, "ts", `const answer = (d: string): void => { console.log(JSON.stringify({decision: d})) }; answer('deny')`},
		{refuses, "", `awk '/rm/ { print "no" > "/dev/stderr"; exit 2 }'`},
		{refuses, "sh", "read -r -d '' code <<'E'\nimport sys as s\ns.exit(2)\nE\npython3 -c \"$code\""},
		{refuses, "rb", "warn 'no'\nexit 2 if bad"},
		{refuses, "pl", `if (/rm/) { print STDERR "no"; exit 2; }`},
		{refuses, "ps1", "if ($c -match 'rm') { @{ decision = 'block' } | ConvertTo-Json }"},

		{mayRefuse, "", `./guard.sh || true`},
		{mayRefuse, "", `! grep -q rm`},
		{mayRefuse, "", `npm test`},
		{mayRefuse, "sh", `grep -q rm && exit 1; exit 0`},
		{mayRefuse, "py", "import sys\nsys.exit('no')"},
		{mayRefuse, "py", "if bad:\n    raise ValueError('no')"},
		{mayRefuse, "js", `process.exit(result.status)`},
		{mayRefuse, "js", `function judge() { return {decision: 'block'} }`},
		{mayRefuse, "py", "import json\ndef form(d):\n    return {'decision': d}\nprint(json.dumps(form('block')))"},
		{mayRefuse, "", `jq -r .a | grep -v rm`},

		{opaque, "sh", `python3 -c "$(cat rules)"`},
		{opaque, "", `./binary`},
		{opaque, "", `npx some-guard`},
		{opaque, "", `some-guard | tee log`},
		{opaque, "", `./gone.sh || true`},
		{opaque, "", `curl -s -d @- localhost:1/judge`},
		{opaque, "", `"open`},
		{opaque, "sh", `. ./gone.sh; exit 0`},
		{opaque, "sh", `answer=$(some-guard); echo "$answer"; exit 0`},
		{opaque, "py", "from rules.engine import run\nrun()"},
		{opaque, "py", "import json, subprocess, sys\nsys.stdin.read()\nr = subprocess.run(argv, capture_output=True)\nprint(json.dumps(parse(r)))"},
		{opaque, "js", `require('./hooks/' + process.argv[2])`},
		{opaque, "js", `require('child_process').spawnSync(file, {stdio: 'inherit'})`},

		{approves, "", `grep -q ls && echo '{"decision":"approve"}' || true`},
		{approves, "py", "import json\nprint(json.dumps({'hookSpecificOutput': {'decision': {'behavior': 'allow'}}}))"},

		{neither, "", `echo 'exit 2'`},
		{neither, "", `notify-send done`},
		{neither, "", `curl -d done localhost:1/topic`},
		{neither, "", `jq -r .tool_input.command >>log`},
		{neither, "", `prettier --write . || true`},
		{neither, "", `some-logger >/dev/null 2>&1 &`},
		{neither, "", `./quiet.sh || ./gone.sh`},
		{neither, "sh", "# exit 2\ngrep -q rm && echo careful >&2"},
		{neither, "sh", `. ./lib.sh; echo '{"decision":"block"}' >>log`},
		{neither, "py", "'''Prints {\"decision\": \"block\"}, then sys.exit(2)'''\n# sys.exit(2)\nprint('sys.exit(2)')"},
		{neither, "py", "from shared import log\nlog('hello')"},
		{neither, "py", "import subprocess\nsubprocess.run(['notify-send', 'done'])"},
		{neither, "js", "/* process.exit(2) */ console.error(`process.exit(2) ${1}`); process.exit(0)"},
		{neither, "ps1", "<# exit 2 #>\nWrite-Host 'exit 2'"},
	} {
		conduct, evidence := script(t, c.extension, c.text).Conduct()
		got := names[conduct]
		if conduct == hookscript.Refuses && evidence.Guess {
			got = mayRefuse
		}
		check(t, c.text+" ("+evidence.What+")", got, c.want)
	}
}

func TestArgumentsChooseADispatchersBranch(t *testing.T) {
	tree := files{"d.sh": "#!/bin/sh\ncase $1 in\nsecrets) exit 2;;\n*) echo hello;;\nesac\n"}
	conduct, evidence := analyze(t, "./d.sh secrets", tree).Conduct()
	check(t, "secrets", []any{conduct, evidence.Line}, []any{hookscript.Refuses, 3})
	conduct, _ = analyze(t, "./d.sh greet", tree).Conduct()
	check(t, "greet", conduct, hookscript.Bystander)
}
