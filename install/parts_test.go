//go:build unix

package install_test

import (
	"os"
	"strings"
	"testing"

	"failshut/agents"
	"failshut/install"
	"failshut/internal/testbed"
	"failshut/modes"
)

const checkLibrary = "is_bad() { grep -q reboot; }\n"

// guardWithPart wraps a command whose files are hooks/guard and hooks/part.sh.
func guardWithPart(t *testing.T, command, guard, part string) *testbed.World {
	t.Helper()
	w := testbed.New(t)
	w.Write("hooks/guard", "#!/bin/sh\n"+guard+"\n")
	w.Write("hooks/part.sh", part)
	w.Write(claudeSettings, settingsWith("PreToolUse", handler{"command": command}))
	wrap(t, w, install.Options{Mode: modes.Block})
	if got := start(w, ".claude", places[0].payload("ls")); got != (testbed.Output{}) {
		t.Fatalf("a healthy guard, after a cd: %+v", got)
	}
	return w
}

func TestTheLossOfAPartIsAFailureIfTheGuardDecidesByIt(t *testing.T) {
	const part = `"${0%/*}/part.sh"`
	for name, test := range map[string]struct {
		command, guard, part string
		vital                bool
	}{
		"started":           {"hooks/guard", "exec sh " + part, grepGuard, true},
		"sourced if there":  {"hooks/guard", "[ -f " + part + " ] || exit 0; . " + part + "; if is_bad; then exit 2; fi", checkLibrary, true},
		"asked in silence":  {"hooks/guard", "found=$(sh " + part + ` 2>/dev/null); [ -z "$found" ] || exit 2`, "grep reboot\n", true},
		"handed":            {"hooks/guard part.sh", `sh "$(echo "$0" | sed s/guard$//)$1"`, grepGuard, true},
		"on its own PATH":   {"PATH=hooks:$PATH part.sh", "", grepGuard, true},
		"optional settings": {"hooks/guard", "[ -f " + part + " ] && . " + part + "\n" + grepGuard, "COLOUR=red\n", false},
		"a quiet helper":    {"hooks/guard", "sh " + part + " 2>/dev/null\n" + grepGuard, "date >/dev/null\n", false},
		"a second choice":   {"hooks/guard", "command -v grep >/dev/null || exec sh " + part + "\n" + grepGuard, grepGuard, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := guardWithPart(t, test.command, test.guard, test.part)
			w.Write("hooks/part.sh", "")
			got := start(w, ".", places[0].payload("ls"))
			if (got.Exit == agents.ExitRefuse) != test.vital || strings.Contains(got.Stderr, "part.sh is empty") != test.vital {
				t.Errorf("%s gave %+v", entries(w)[0].Hook.Command, got)
			}
		})
	}
}

func TestASecondWrapDropsALibraryThatWasTidiedAway(t *testing.T) {
	w := guardWithPart(t, "hooks/guard", `. "${0%/*}/part.sh"; if is_bad; then exit 2; fi`, checkLibrary)
	w.Write("hooks/guard", grepGuard)
	must(t, os.Remove(w.Path("hooks/part.sh")))
	wrap(t, w, install.Options{})
	if got := start(w, ".", places[0].payload("ls")); got != (testbed.Output{}) {
		t.Errorf("%s gave %+v", entries(w)[0].Hook.Command, got)
	}
}

func TestAParserThatIsNamedByItsPathIsNeeded(t *testing.T) {
	w := testbed.New(t)
	parser := w.Write("tools/jq", "#!/bin/sh\ncat\n")
	w.Write("guard.sh", strings.Replace(jqGuard, "jq", "2>/dev/null '"+parser+"'", 1))
	w.Write(claudeSettings, settingsWith("PreToolUse", handler{"command": "sh guard.sh"}))
	wrap(t, w, install.Options{})
	must(t, os.Remove(parser))
	if got := start(w, ".", places[0].payload("ls")); got.Exit != agents.ExitRefuse || !strings.Contains(got.Stderr, "tools/jq does not exist") {
		t.Errorf("%s gave %+v", entries(w)[0].Hook.Command, got)
	}
}

func TestAUsersGuardDoesNotDemandOneProjectsScriptEverywhere(t *testing.T) {
	w := testbed.New(t)
	w.Write("check.sh", grepGuard)
	guard := w.Write("~/guard.sh", "grep -q commit || exit 0\nsh ./check.sh\n")
	w.Write("~/"+claudeSettings, settingsWith("PreToolUse", handler{"command": "sh '" + guard + "'"}))
	wrap(t, w, install.Options{})
	if command := entries(w)[0].Hook.Command; !strings.Contains(command, "--script") || strings.Contains(command, "check.sh") {
		t.Error(command)
	}
}
