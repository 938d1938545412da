package shim_test

import (
	"strings"
	"testing"

	"failshut/agents"
	"failshut/internal/testbed"
	"failshut/modes"
)

// Each real program is made to give up, so that no pattern rests on remembered wording.
func TestRealDiagnosticsAreKnownWhateverTheExitCode(t *testing.T) {
	for _, c := range []struct {
		program, script string
		kind            modes.Kind
	}{
		{"dash", "set -u; echo $UNSET", modes.Crashed},
		{"dash", "set -o no-such-option", modes.Crashed},
		{"dash", "list=(a b)", modes.Crashed},
		{"dash", "echo ${HOME/a/b}", modes.Crashed},
		{"dash", "[ a == a ] && exit 2", modes.Crashed},
		{"dash", "[[ a = a ]] && exit 2", modes.DependencyMissing},
		{"dash", ". ./library", modes.HookMissing},
		{"dash", "\r\nexit 0\r", modes.HookMissing},
		{"bash", "\r\nexit 0\r", modes.HookMissing},
		{"bash", "set -u; echo $UNSET", modes.Crashed},
		{"bash", `echo "open`, modes.Crashed},
		{"bash", "fi", modes.Crashed},
		{"bash", "[[ a b ]]", modes.Crashed},
		{"bash", "./gone.sh", modes.HookMissing},
		{"bash", "sh -c 'kill -SEGV $$'; exit 0", modes.Crashed},
		{"bash", "awk '{(' </dev/null; exit 0", modes.Crashed},
		{"zsh", "fi", modes.Crashed},
		{"python3", "import no_such_module", modes.Crashed},
		{"python3", "import argparse; argparse.ArgumentParser().parse_args(['--new'])", modes.Crashed},
		{"node", "require('no-such-module')", modes.Crashed},
		{"node", "if (", modes.Crashed},
		{"node", "Promise.reject(new Error('x'))", modes.Crashed},
		{"node", "throw 'text'", modes.Crashed},
		{"perl", "use NoSuchModule;", modes.HookMissing},
		{"perl", "if (", modes.Crashed},
	} {
		t.Run(c.program+" "+strings.TrimSpace(c.script), func(t *testing.T) {
			t.Parallel()
			testbed.Needs(t, c.program)
			w := testbed.New(t)
			w.Write("guard", c.script+"\n")
			for _, tail := range []string{"", " || true"} {
				got := w.Pipe(shellCall(t, agents.ClaudeCode, "ls"), "failshut-shim", "--mode", "warn", "--script", "guard", "--shell", "--", c.program+" guard"+tail)
				if record := lastRecord(t, w); got.Exit != 0 || record.Failure != c.kind {
					t.Errorf("with the tail %q: exit %d, %s %s: %s", tail, got.Exit, record.Outcome, record.Failure, record.Detail)
				}
			}
		})
	}
}

func TestAComplaintAboutTheCallsFileOrALogLineIsNoFailure(t *testing.T) {
	testbed.Needs(t, "bash", "python3")
	for _, command := range []string{
		"bash -n edited.sh || true",
		"python3 -m py_compile edited.py || true",
		`echo '{"event":"rule","action":"block","matched":false}' >&2`,
	} {
		w := testbed.New(t)
		w.Write("edited.sh", "fi\n")
		w.Write("edited.py", "if (\n")
		got := w.Pipe(shellCall(t, agents.ClaudeCode, "git add edited.sh edited.py"), "failshut-shim", "--shell", "--", command)
		if record := lastRecord(t, w); got.Exit != 0 || got.Stderr == "" || record.Failure != "" {
			t.Errorf("%s: %+v", command, got)
		}
	}
}
