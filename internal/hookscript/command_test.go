package hookscript_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"failshut/internal/hookscript"
)

func TestShape(t *testing.T) {
	for _, text := range []string{
		`./guard.sh`, `"$DIR"/guard.sh --strict 'a b'`, `bash "${DIR:-.}/guard.sh"`, `~/guard.sh`, `bash -c 'a; b # c'`, ` uv run x.py `,
	} {
		check(t, text, analyze(t, text, nil).Shape, hookscript.Shape{Simple: true})
	}
	for _, text := range []string{
		``, `A=1 ./g`, `exit 2`, `"echo" hi`, `cd x`, `. ./g`, `./g 2>/dev/null`, `./g # why`, "# why\n./g", `./g;`, `./g &`, `! ./g`,
		`./g || true`, `./g | cat`, `$(pwd)/g`, "./g `x`", "./g\n", `./g \`, `$GUARD`, `./g ${X:?}`, `./g "$0"`, `{ ./g; }`, `time ./g`,
	} {
		check(t, text, analyze(t, text, nil).Shape, hookscript.Shape{})
	}
	if shape := analyze(t, `./g "open`, nil).Shape; shape.Simple || !strings.Contains(shape.SyntaxError, "quote") {
		t.Errorf("an open quote gave %+v", shape)
	}
}

func TestBashismsUnderDash(t *testing.T) {
	for text, want := range map[string]bool{`[[ -n $x ]]`: true, `cat <<<x`: true, `source x`: true, `[ -n "$x" ]`: false} {
		facts := new(hookscript.Reader).Analyze(hookscript.Command{Text: text, Shell: "/bin/dash"})
		check(t, text, facts.Shape.Bashism != "", want)
	}
}

func TestName(t *testing.T) {
	hash := regexp.MustCompile(`-[0-9a-f]{6}$`)
	for text, want := range map[string]string{
		`${CLAUDE_PROJECT_DIR}/.claude/hooks/check-command.sh`:  "check-command",
		`node "$ROOT/dispatch.js" secrets`:                      "dispatch-secrets",
		`cd "$D" && A=1 timeout 5 uv run --with x g.py || true`: "g",
		`bun gate.ts --mode ask`:                                "gate-ask",
		`python3 stop.py --chat`:                                "stop-chat",
		`./launch.sh "$D"/hooks/paths.py`:                       "launch-paths",
		`f=~/h/paths.sh; [ -x "$f" ] && "$f"`:                   "paths",
		`node hooks/secrets/index.js`:                           "secrets",
		`npx -y some-guard@1.2.0 run files`:                     "some-guard-run-files",
		`./prüfen.sh`:                                           "prüfen",
		`osascript -e 'display notification "a" with title x'`:  "osascript-HASH",
		`echo hello`:                   "inline-HASH",
		`jq -r .a | grep -q b`:         "inline-HASH",
		`python3 -c 'import a; a.b()'`: "inline-HASH",
		`"open`:                        "inline-HASH",
	} {
		check(t, text, hash.ReplaceAllString(hookscript.Name(hookscript.Command{Text: text}), "-HASH"), want)
	}
	if hookscript.Name(hookscript.Command{Text: "echo a"}) == hookscript.Name(hookscript.Command{Text: "echo b"}) {
		t.Error("two inline commands share a name")
	}
}

func describeScripts(facts *hookscript.Facts, root string) string {
	return describe(facts.Scripts, func(s hookscript.Script) string {
		return fmt.Sprint(strings.TrimPrefix(s.Path, root+"/"), " ", s.Source, flag(s.Relative, "relative"), flag(s.IfExists, "if-exists"),
			flag(s.Fallback, "fallback"), flag(s.Conditional, "conditional"), flag(s.Sourced, "sourced"), " ", s.State)
	})
}

func TestScripts(t *testing.T) {
	cmd := project(t, "project", files{
		"g.sh": bashGuard, "g.py": "pass\n", "g.ts": "1\n", "sub/g.sh": bashGuard, "home/g.sh": bashGuard, "sub/lib.sh": "x=1\n",
		"sub/uses.sh":  "#!/bin/sh\nhere=$(cd \"$(dirname \"$0\")\" && pwd)\n. \"$here/lib.sh\"\n. \"${0%/*}/gone.sh\"\n",
		"sub/maybe.sh": "#!/bin/sh\n[ -f \"$DIR/local.sh\" ] && . \"$DIR/local.sh\"\nexec python3 \"$DIR/g.py\"\n",
		"launch.sh":    "#!/bin/sh\ncase $1 in *.py) exec python3 \"$@\";; *) exec bash \"$@\";; esac\n",
		"launch.js":    "require(process.argv[2])\n",
		"dispatch.sh":  "#!/bin/sh\nexec \"$(dirname \"$0\")/sub/$1.sh\"\n",
		"logs.sh":      "#!/bin/sh\n./gone.sh || true\n",
		"ping.sh":      "#!/bin/sh\n./pong.sh\n",
		"pong.sh":      "#!/bin/sh\n./ping.sh\n",
	})
	for text, want := range map[string]string{
		`$DIR/g.sh`:                   `g.sh "$DIR/g.sh"`,
		`./g.sh | cat`:                `g.sh "./g.sh" relative`,
		`bash -eu -o pipefail ~/g.sh`: `home/g.sh "$HOME/g.sh"`,
		`env A=1 timeout 5 python3 -u "${DIR:-.}"/g.py || true`: `g.py "${DIR:-.}/g.py"`,
		`uv run --with yaml g.py`:                               `g.py "g.py" relative`,
		`npx tsx g.ts`:                                          `g.ts "g.ts" relative`,
		`deno run -A g.ts`:                                      `g.ts "g.ts" relative`,
		`bash -c 'exec "$DIR/g.sh"'`:                            `g.sh "$DIR/g.sh"`,
		`cd "$DIR/sub" && ./g.sh`:                               `sub/g.sh "$DIR/sub/g.sh"`,
		`cd sub; ./g.sh`:                                        `sub/g.sh "sub/g.sh" relative`,
		`(cd sub); ./g.sh`:                                      `g.sh "./g.sh" relative`,
		`DIR=$HOME; $DIR/g.sh`:                                  `home/g.sh "$HOME/g.sh"`,
		`"$(git rev-parse --show-toplevel)/g.sh"`:               `g.sh "$(git rev-parse --show-toplevel)/g.sh"`,
		`"$(git rev-parse --show-toplevel || pwd)/g.sh"`:        `g.sh`,
		`"$(mktemp -d)/g.sh"`:                                   ``,
		`[ -x "$DIR/g.sh" ] && "$DIR/g.sh"`:                     `g.sh "$DIR/g.sh" if-exists`,
		`[ ! -f g.py ] || python3 g.py`:                         `g.py "g.py" relative if-exists`,
		`test -f g.py || exit 0; python3 g.py`:                  `g.py "g.py" relative if-exists`,
		`[ -n "$CI" ] && ./g.sh`:                                `g.sh "./g.sh" relative conditional`,
		`[ -n "$CI" ] || exit 0; ./g.sh`:                        `g.sh "./g.sh" relative conditional`,
		`$DIR/g.sh && $DIR/sub/g.sh`:                            `g.sh "$DIR/g.sh"; sub/g.sh "$DIR/sub/g.sh"`,
		`$DIR/gone.sh || ~/g.sh`:                                `gone.sh "$DIR/gone.sh" fallback absent; home/g.sh "$HOME/g.sh" fallback conditional`,
		`$DIR/sub/uses.sh`:                                      `sub/uses.sh "$DIR/sub/uses.sh"; sub/lib.sh "$DIR/sub/lib.sh" sourced; sub/gone.sh "$DIR/sub/gone.sh" sourced absent`,
		`$DIR/sub/maybe.sh`:                                     `sub/maybe.sh "$DIR/sub/maybe.sh"; local.sh "$DIR/local.sh" if-exists sourced absent; g.py "$DIR/g.py"`,
		`$DIR/launch.sh $DIR/g.py`:                              `launch.sh "$DIR/launch.sh"; g.py "$DIR/g.py"`,
		`node $DIR/launch.js $DIR/gone.js`:                      `launch.js "$DIR/launch.js"; gone.js "$DIR/gone.js" absent`,
		`node $DIR/launch.js somewhere/else.js`:                 `launch.js "$DIR/launch.js"`,
		`$DIR/dispatch.sh g`:                                    `dispatch.sh "$DIR/dispatch.sh"; sub/g.sh "$DIR/sub/g.sh"`,
		`./ping.sh`:                                             `ping.sh "./ping.sh" relative; pong.sh "./pong.sh" relative`,
		`. ./gone.sh 2>/dev/null || true`:                       `gone.sh "./gone.sh" relative if-exists sourced absent`,
		`echo pass >made.py; python3 made.py`:                   ``,
		`./logs.sh`:                                             `logs.sh "./logs.sh" relative; gone.sh "./gone.sh" relative conditional absent`,
		`$ELSEWHERE/g.sh`:                                       `$ELSEWHERE/g.sh "$ELSEWHERE/g.sh" unset-variable`,
		`prettier --write g.ts; bash -n g.sh; echo ./g.sh`:      ``,
	} {
		cmd.Text = text
		check(t, text, describeScripts(new(hookscript.Reader).Analyze(cmd), cmd.Project), want)
	}

	cmd.Text, cmd.Substituted = "", []string{"DIR"}
	for want, argv := range map[string][]string{
		"g.sh ${DIR}/g.sh if-exists":          {"bash", "-c", `[ -f "$0" ] && exec bash "$0"; exit 0`, "${DIR}/g.sh"},
		"$DIR/g.py $DIR/g.py relative absent": {"python3", "$DIR/g.py"},
	} {
		cmd.Argv = argv
		check(t, fmt.Sprint(argv), describeScripts(new(hookscript.Reader).Analyze(cmd), cmd.Project), want)
	}
}

func TestStates(t *testing.T) {
	cmd := project(t, "my project", files{
		"ok.sh": bashGuard, "plain.sh:644": bashGuard, "empty.sh": "\n", "folder.sh/": "", "a b.sh": bashGuard,
		"crlf.sh": "#!/bin/sh\r\nif true; then\r\n:\r\nfi\r\n", "crlf.py": "#!/usr/bin/env python3\r\npass\r\n",
		"bom.py": "\ufeff#!/usr/bin/env python3\npass\n", "env.rb": "#!/usr/bin/env ruby\n1\n", "abs.py": "#!/no/python\n1\n",
		"syntax.sh": "#!/bin/sh\nif true; then\n",
	})
	for text, want := range map[string]string{
		`"$DIR/ok.sh"`: " 0", `bash plain.sh`: " 0", `python3 crlf.py`: " 0", `python3 bom.py`: " 0",
		`./gone.sh`: "absent 127", `python3 gone.py`: "absent 2", `node gone.js`: "absent 1", `uv run gone.py`: "absent 2",
		`./gone.sh || true`: "absent 0", `./gone.sh | cat`: "absent 0", `./gone.sh || exit 2`: "absent 2",
		`[ -f gone.sh ] || exit 0; ./gone.sh`: "absent 0", `[ -f gone.sh ] || exit 2; ./gone.sh`: "absent 2",
		`./gone.sh; [ $? = 2 ] && exit 2; exit 0`: "absent -1",
		`./plain.sh`: "not-executable 126", `./empty.sh || exit 2`: "empty 0", `./folder.sh`: "folder 126",
		`./crlf.py`: "crlf-shebang 127", `bash crlf.sh`: "syntax-error 2", `./bom.py`: "bom-shebang -1",
		`./env.rb`: "no-interpreter 127", `./abs.py`: "no-interpreter 127", `./syntax.sh`: "syntax-error 2",
		`$DIR/ok.sh`: "split-at-space 127", `bash ./a b.sh`: "split-at-space 127",
	} {
		cmd.Text = text
		first := new(hookscript.Reader).Analyze(cmd).Scripts[0]
		check(t, text, fmt.Sprint(first.State, " ", first.FailsWith), want)
	}

	cmd.Text, cmd.Substituted = `$DIR/ok.sh`, []string{"DIR"}
	check(t, "a variable that the agent quotes", describeScripts(new(hookscript.Reader).Analyze(cmd), cmd.Project), `ok.sh "${DIR}/ok.sh"`)
}
