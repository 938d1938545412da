package testbed

import (
	"errors"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

type worldKey struct{}

// Scripts runs each testscript scenario in dir in a world of its own. $WORK is the world's root,
// so a scenario names its files project/… and home/…, and starts in $PROJECT. It has three more
// commands:
//
//	exits CODE PROGRAM [ARG]...   like exec, but wants exactly that exit code
//	needs PROGRAM...              skips the scenario unless they are installed
//	without PROGRAM...            takes them off PATH
func Scripts(t *testing.T, dir string) {
	t.Helper()
	testscript.Run(t, testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Setup: func(env *testscript.Env) error {
			w := newWorld(env.T().(testing.TB), env.WorkDir)
			env.Vars = append(env.Vars, w.vars...)
			env.Setenv("PROJECT", w.Project)
			env.Cd = w.Project
			env.Values[worldKey{}] = w
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits,
			"needs": func(ts *testscript.TestScript, _ bool, args []string) {
				Needs(ts.Value(worldKey{}).(*World).t, args...)
			},
			"without": func(ts *testscript.TestScript, _ bool, args []string) {
				w := ts.Value(worldKey{}).(*World)
				w.Without(args...)
				ts.Setenv("PATH", w.Env().Get("PATH"))
			},
		},
	})
}

func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM [ARG]...")
	}
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("%s exited %d, want %s", args[1], code, args[0])
	}
}
