package hookscript_test

import (
	"fmt"
	"strings"
	"testing"

	"failshut/internal/hookscript"
)

func TestNeeds(t *testing.T) {
	const read, jq, py = "in=$(cat)\n", `echo "$in" | jq -r .a`, `echo "$in" | python3 -c 'import sys; print(sys.stdin.read())'`
	const sed, call = `echo "$in" | sed s/a/b/`, `echo "$in" | jq -r .tool_input.command 2>/dev/null`
	for _, c := range []struct{ extension, text, needs, optional string }{
		{"", `./guard.sh`, "jq", ""},
		{"", `python3 guard.py || true`, "python3", ""},
		{"", `python3 gone.py || python3 guard.py`, "python3", ""},
		{"", `command -v node >/dev/null || exit 0; node gone.js`, "node", ""},
		{"", `uv run guard.py`, "", ""},
		{"", `uv run python3 guard.py 2>/dev/null || true`, "uv", ""},
		{"", `some-guard run`, "", ""},
		{"", `some-guard run 2>/dev/null || true`, "some-guard", ""},
		{"", `PATH=/opt/bin:$PATH ./guard.sh`, "", ""},
		{"", `notify-send done || true`, "", ""},
		{"sh", read + `c=$(` + jq + ` 2>/dev/null || echo "")`, "jq", ""},
		{"sh", read + `c=$(jq -r .a <<<"$in") || true`, "jq", ""},
		{"sh", `command -v jq >/dev/null || exit 0` + "\n" + `c=$(jq -r .a)`, "jq", ""},
		{"sh", read + `command -v jq >/dev/null && ` + jq + ` >>log; if echo "$in" | grep -q rm; then exit 2; fi`, "", ""},
		{"sh", `if type jq; then c=$(jq -r .a); fi`, "jq", ""},
		{"sh", read + `case $in in *git*) ;; *) exit 0;; esac; c=$(` + jq + `)`, "jq", ""},
		{"sh", `read -r line; c=$(printf %s "$line" | jq .a)`, "jq", ""},
		{"sh", `t=$(mktemp); cat >"$t"; c=$(jq -r .a "$t")`, "jq", ""},
		{"sh", `JQ=$(command -v jq) || exit 0; c=$("$JQ" .a)`, "jq", ""},
		{"sh", `c=$("${JQ:-jq}" .a)`, "jq", ""},
		{"sh", read + `if echo "$in" | jq -e .a >/dev/null; then exit 2; else last=$in; fi`, "jq", ""},
		{"sh", `export IN=$(cat); c=$(python3 -c 'import os')`, "python3", ""},
		{"sh", `. ./lib.sh; input=$(cat); c=$(field .a)`, "jq", ""},
		{"sh", read + `c=$(` + py + `)`, "python3", ""},
		{"sh", read + `IN="$in" python3 - <<'E'` + "\nimport os\nE", "python3", ""},
		{"sh", `[ -n "$SKIP" ] && exit 0; exec python3 guard.py`, "python3", ""},
		{"sh", read + `c=$(` + jq + `); echo "$c" | rg -q x && exit 2`, "jq rg", ""},

		{"sh", read + `if command -v jq; then c=$(` + jq + `); else c=$(echo "$in" | sed s/a/b/); fi`, "", ""},
		{"sh", read + `if hash jq; then c=$(` + jq + `); elif hash python3; then c=$(` + py + `); fi`, "", ""},
		{"sh", read + `c=$(` + jq + ` || ` + py + `)`, "", "jq"},
		{"sh", read + `c=$(` + jq + ` 2>/dev/null) || c=$in`, "", ""},
		{"sh", read + `c=$(` + jq + `); [ -z "$c" ] && c=$(echo "$in" | grep -o x)`, "", "jq"},
		{"sh", read + `c=$(` + jq + ` 2>/dev/null); echo "${c:-$in}" | grep x`, "", ""},
		{"sh", read + `has() { command -v "$1" >/dev/null; }; get() { if has jq; then ` + jq + `; return; fi; grep -o x <<<"$in"; }; c=$(get)`, "", ""},
		{"sh", read + `J=0; which jq && J=1; if [ $J = 1 ]; then c=$(` + jq + `); else c=$(echo "$in" | cut -c1); fi`, "", ""},
		{"sh", read + `c=$(echo "$in" | grep -o x); if command -v jq; then echo "$in" | jq . >>log; fi`, "", ""},
		{"sh", read + `J=false; hash jq && J=true; if $J; then c=$(` + jq + `); else c=$(` + sed + `); fi`, "", ""},
		{"sh", read + `J=0; hash jq && J=1; if ((J)); then c=$(` + jq + `); else c=$(` + sed + `); fi`, "", ""},
		{"sh", read + `hash jq; if [ $? -eq 0 ]; then c=$(` + jq + `); else c=$(` + sed + `); fi`, "", ""},
		{"sh", read + `if [ -x "$(command -v jq)" ]; then c=$(` + jq + `); else c=$(` + sed + `); fi`, "", ""},
		{"sh", read + `if echo 1 | jq . >/dev/null; then c=$(` + jq + `); else c=$(` + sed + `); fi`, "", ""},
		{"sh", read + `c=$in; if hash jq; then c=$(` + jq + `); fi`, "", ""},
		{"sh", read + `get() { ` + sed + `; }; if hash jq; then get() { ` + jq + `; }; fi; c=$(get)`, "", ""},
		{"sh", read + `hash jq || { ` + sed + `; exit; }; c=$(` + call + `)`, "", ""},
		{"sh", read + `c=$(` + call + `); : "${c:=$in}"`, "", ""},
		{"sh", read + `id=$(jq -r .session_id <<<"$in" 2>/dev/null); echo "$in" | grep -q rm && exit 2`, "", ""},
		{"sh", read + `if hash jq; then t=$(` + jq + `); else t=$(` + sed + `); fi; c=$(` + call + `)`, "jq", ""},
		{"sh", read + `[ -x "$(command -v jq)" ] || exit 0; c=$(` + jq + `)`, "jq", ""},
		{"sh", read + `hash jq; [ $? -ne 0 ] && exit 0; c=$(` + jq + `)`, "jq", ""},
		{"sh", read + `hash jq || exit 0; c=$(` + jq + `); c=$(echo "$c" | tr a b)`, "jq", ""},
		{"sh", read + `hash jq || exit 0; c=$in; c=$(` + jq + `)`, "jq", ""},
		{"sh", read + `c=$(` + jq + `); c=$(perl -pe s/a/b/ <<<"$c" 2>/dev/null || echo "$c")`, "jq", ""},
		{"sh", read + `c=$(` + jq + `); echo "$in" | python3 -c 'import sys; save(sys.stdin.read())' || true`, "jq", "python3"},
		{"sh", `c=$(jq -r .a); count-call || true`, "jq", "count-call"},
		{"sh", `j=$(jq .a); now=$(gdate +%s || date +%s); c=$(normalise || echo)`, "jq", "gdate"},
		{"sh", read + `c=$(` + jq + `); echo "$in" | send-stats &`, "jq", "send-stats"},
		{"sh", read + `c=$(` + jq + `); echo "$in" | send-stats >/dev/null || true`, "jq", "send-stats"},
		{"sh", read + `c=$(` + jq + `); echo "$in" | real-guard || true`, "jq", ""},
		{"sh", "# jq is not used\necho 'install jq | python3'", "", ""},
		{"sh", `jq() { cat; }; c=$(jq)`, "", ""},
		{"sh", `jq -n '{a: 1}'; jq .a config.json; python3 -c 'print(1)'`, "", ""},
		{"sh", `sed -i s/a/b/ notes; jshon -e a config`, "", ""},
		{"", `timeout 5 ./guard.sh || true`, "jq", ""},
		{"sh", `. ./gone.sh; log_it done || true`, "", ""},
		{"sh", `report=$(node gone.js) || exit 2`, "", ""},
		{"sh", `export PATH="$HOME/bin:$PATH"; jq .a`, "", ""},
		{"sh", `. .venv/bin/activate; python3 guard.py`, "", ""},
		{"sh", `f=$(jq -r .a); case $f in *.py) python3 -m py_compile "$f";; esac`, "jq", ""},
		{"sh", `f=$(jq -r .a); black "$f" || true; ruff "$f" 2>/dev/null || true; ping-me & eslint "$f"`, "jq", "black ping-me"},
	} {
		facts := script(t, c.extension, c.text)
		check(t, "needs of "+c.text, strings.Join(hookscript.Names(facts.Needs), " "), c.needs)
		check(t, "optional of "+c.text, strings.Join(hookscript.Names(facts.Optional), " "), c.optional)
	}
}

func TestNeedsTheInterpreterBehindEnv(t *testing.T) {
	for shebang, want := range map[string]string{
		"#!/usr/bin/env python3": "[python3]", "#!/usr/bin/env -S python3 -u": "[python3]",
		"#!/usr/bin/python3": "[]", "#!/usr/bin/env -S uv run --script": "[]",
	} {
		facts := analyze(t, "./g", files{"g": shebang + "\n" + library["guard.py"]})
		check(t, shebang, hookscript.Names(facts.Needs), want)
		check(t, shebang, len(facts.Refusals), 1)
	}
}

func TestWhatAnAbsentProgramFailsWith(t *testing.T) {
	for text, want := range map[string]int{
		`c=$(gojq .a); exit 0`:                          0,
		`set -e; c=$(gojq .a); exit 0`:                  127,
		`command -v gojq || exit 2; c=$(gojq .a)`:       2,
		`command -v gojq || exit 0; c=$(gojq .a)`:       0,
		`c=$(gojq .a); if [ -z "$c" ]; then exit 2; fi`: 2,
		`c=$(gojq .a) || exit 2`:                        2,
		`exec ruby -e 'STDIN.read'`:                     127,
	} {
		needs := script(t, "sh", text).Needs
		got := describe(needs, func(p hookscript.Program) string { return fmt.Sprint(p.Installed, p.FailsWith) })
		check(t, text, got, fmt.Sprint(false, want))
	}
}
