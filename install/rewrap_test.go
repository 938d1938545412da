package install_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"failshut/install"
	"failshut/internal/hosts/registry"
	"failshut/internal/testbed"
	"failshut/internal/wrapped"
)

const (
	jqGuard   = "#!/bin/sh\n[ \"$(jq -r .tool_input.command)\" != reboot ] || { echo no >&2; exit 2; }\n"
	grepGuard = "#!/bin/sh\n# No jq here.\nif grep -q reboot; then echo no >&2; exit 2; fi\n"
)

// edit changes the first old in a file, as a person would.
func edit(t *testing.T, w *testbed.World, path, old, replacement string) {
	t.Helper()
	text := w.Read(path)
	if !strings.Contains(text, old) {
		t.Fatalf("no %q in\n%s", old, text)
	}
	w.Write(path, strings.Replace(text, old, replacement, 1))
}

func entries(w *testbed.World) []*wrapped.Entry {
	var all []*wrapped.Entry
	for _, config := range registry.Load(w.Env()) {
		all = append(all, wrapped.Describe(w.Env(), config.Hooks())...)
	}
	return all
}

func TestASecondWrap(t *testing.T) {
	const first = "--name guard --mode block --timeout 9s --script guard.sh --needs jq --added onFailure -- sh guard.sh || exit 2"
	const same = ""
	for name, test := range map[string]struct {
		old, replacement string // an edit of the settings
		script           string // the guard's new text, or "gone"
		want             string
	}{
		"follows the timeout":            {old: `"timeout": 10`, replacement: `"timeout": 30`, want: strings.Replace(first, "9s", "29s", 1)},
		"pulls in a deadline too late":   {old: "9s", replacement: "20s", want: first},
		"keeps a deadline set earlier":   {old: "9s", replacement: "3s", want: same},
		"keeps a name":                   {old: "--name guard", replacement: "--name 'my guard'", want: same},
		"keeps other flags":              {old: " -- ", replacement: ` --require=cwd --schema $HOME/s.json --future x -- `, want: same},
		"keeps a program added":          {old: "--needs jq", replacement: "--needs git --needs jq", want: same},
		"keeps a script added":           {old: "--needs", replacement: "--script rules.txt --needs", want: same},
		"keeps all for a lost script":    {script: "gone", want: same},
		"keeps all for an empty script":  {script: "\n", want: same},
		"drops a program no longer used": {script: grepGuard, want: strings.Replace(first, " --needs jq", "", 1)},
		"follows the script": {
			old: "sh guard.sh", replacement: "sh other.sh",
			want: strings.ReplaceAll(first, "guard.sh", "other.sh"),
		},
		"suits the rest to a new mode": {
			old: "--mode block", replacement: "--mode warn",
			want: "--name guard --mode warn --timeout 9s --script guard.sh --needs jq -- sh guard.sh",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := testbed.New(t)
			w.Write("guard.sh", jqGuard)
			w.Write("other.sh", jqGuard)
			w.Write(claudeSettings, settingsWith("PreToolUse", handler{"command": "sh guard.sh", "timeout": 10}))
			wrap(t, w, install.Options{})
			if got := entries(w)[0].Hook.Command; got != "failshut-shim "+first {
				t.Fatalf("the first wrap gave %s", got)
			}
			edit(t, w, claudeSettings, test.old, test.replacement)
			if test.script == "gone" {
				if err := os.Remove(w.Path("guard.sh")); err != nil {
					t.Fatal(err)
				}
			} else if test.script != "" {
				w.Write("guard.sh", test.script)
			}
			plan := wrap(t, w, install.Options{})
			got := strings.TrimPrefix(entries(w)[0].Hook.Command, "failshut-shim ")
			if test.want == same && len(plan.Changes) > 0 || test.want != same && got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
		})
	}
}

func TestUnwrapKeepsLaterEdits(t *testing.T) {
	for name, test := range map[string]struct{ path, wrapped, want string }{
		"an argument and a timeout": {
			claudeSettings,
			`{"type":"command","command":"failshut-shim --added timeout,onFailure -- ./g --strict || exit 2","timeout":30,"onFailure":"block"}`,
			`{"type":"command","command":"./g --strict","timeout":30}`,
		},
		"keys in another order": {
			claudeSettings,
			`{"onFailure": "block", "timeout": 600, "type": "command", "command": "failshut-shim --added timeout,onFailure -- ./g", "if": "Bash"}`,
			`{"type": "command", "command": "./g", "if": "Bash"}`,
		},
		"a pipe": {
			claudeSettings,
			`{"type":"command","command":"failshut-shim -- ./g | tee log || exit 2","onFailure":"block"}`,
			`{"type":"command","command":"./g | tee log","onFailure":"block"}`,
		},
		"a comment": {
			geminiSettings,
			"{\"type\":\"command\",\"command\":\"failshut-shim --added name -- ./g\" /* a, b */, // c\n\"name\":\"./g\"}",
			"{\"type\":\"command\",\"command\":\"./g\" /* a, b */ // c\n}",
		},
		"a name": {
			geminiSettings,
			`{"type":"command","command":"failshut-shim --added name -- ./g","name":"mine"}`,
			`{"type":"command","command":"./g","name":"mine"}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := testbed.New(t)
			settings := func(entry string) string { return `{"hooks":{"PreToolUse":[{"hooks":[` + entry + `]}]}}` }
			w.Write(test.path, settings(test.wrapped))
			unwrap(t, w)
			if got := w.Read(test.path); got != settings(test.want) {
				t.Errorf("got  %s\nwant %s", got, settings(test.want))
			}
		})
	}
}

func TestAmendSetsAndRemovesAFlag(t *testing.T) {
	w := testbed.New(t)
	w.Write(claudeSettings, settingsWith("PreToolUse", handler{"command": "./a | cat"}, handler{"command": "./b", "args": []string{"x"}}))
	wrap(t, w, install.Options{IfMissing: install.RunBare})
	before := w.Read(claudeSettings)
	amend := func(values ...string) {
		plan, err := install.Amend(w.Env(), entries(w), func(_ *wrapped.Entry, c *wrapped.Command) { c.Set("warn-until", values...) })
		apply(t, plan, err)
	}
	amend("2030-01-31T17:00:00Z")
	for _, entry := range entries(w) {
		if entry.WarnUntil().Year() != 2030 {
			t.Errorf("%s is not snoozed: %s", entry.Name, entry.Hook.Command)
		}
	}
	if amend(); w.Read(claudeSettings) != before {
		t.Errorf("got\n%s\nwant\n%s", w.Read(claudeSettings), before)
	}
}

func TestHowTheShimIsNamed(t *testing.T) {
	beside := filepath.Dir(testbed.Program(t, "failshut-shim"))
	for name, test := range map[string]struct {
		onPath  bool
		options install.Options
		want    string // "" for an error
	}{
		"on PATH":         {true, install.Options{Beside: beside}, "failshut-shim"},
		"beside failshut": {false, install.Options{Beside: beside}, filepath.Join(beside, "failshut-shim")},
		"as asked":        {true, install.Options{Shim: "/opt/it's here/shim"}, "/opt/it's here/shim"},
		"for later":       {false, install.Options{IfMissing: install.RunBare}, "failshut-shim"},
		"nowhere":         {false, install.Options{Beside: t.TempDir()}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := testbed.New(t)
			w.Write(claudeSettings, settingsWith("PreToolUse", handler{"command": "./guard.sh"}))
			if !test.onPath {
				w.Without("failshut-shim")
			}
			plan, err := install.Wrap(w.Env(), test.options)
			if test.want == "" {
				if err == nil || !strings.Contains(err.Error(), "--shim") {
					t.Fatalf("got error %v", err)
				}
				return
			}
			apply(t, plan, err)
			if got := entries(w)[0].Wrapped.Shim.Value; got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}

func TestAUsersHookDoesNotComeToNeedOneProjectsScript(t *testing.T) {
	w := testbed.New(t)
	w.Write("guard.sh", grepGuard)
	w.Write("~/guard.sh", grepGuard)
	w.Write("~/"+claudeSettings, settingsWith("PreToolUse",
		handler{"command": `[ ! -f "$CLAUDE_PROJECT_DIR/guard.sh" ] || "$CLAUDE_PROJECT_DIR/guard.sh"`},
		handler{"command": `[ ! -f ~/guard.sh ] || ~/guard.sh`}))
	wrap(t, w, install.Options{})
	if all := entries(w); all[0].Wrapped.Has("script") || !all[1].Wrapped.Has("script") {
		t.Error(w.Read("~/" + claudeSettings))
	}
}

func TestANamedFileIsReadInItsOwnProject(t *testing.T) {
	w := testbed.New(t)
	w.Write("~/other/guard.sh", jqGuard)
	path := w.Write("~/other/"+claudeSettings, settingsWith("PreToolUse", handler{"command": "./guard.sh"}))
	wrap(t, w, install.Options{Selection: install.Selection{Files: []string{path}}})
	if !strings.Contains(w.Read(path), "--needs jq") {
		t.Error(w.Read(path))
	}
}

func TestAFileThatIsNeverReadIsLeftAlone(t *testing.T) {
	w := testbed.New(t)
	w.Setenv("CLAUDE_CONFIG_DIR", w.Path("~/work"))
	w.Write("~/"+claudeSettings, manyHooks(1))
	inForce := w.Write("~/work/settings.json", manyHooks(1))
	plan := wrap(t, w, install.Options{})
	if len(plan.Changes) != 1 || plan.Changes[0].Path != inForce || !strings.Contains(fmt.Sprint(plan.Notes), "does not read") {
		t.Errorf("%d changes, notes %v", len(plan.Changes), plan.Notes)
	}
}

func TestAnAsyncHookWithNoTimeoutIsNotCutShort(t *testing.T) {
	w := testbed.New(t)
	w.Write(claudeSettings, settingsWith("SessionStart", handler{"command": "./watch.sh", "async": true}))
	wrap(t, w, install.Options{})
	if deadline := entries(w)[0].Deadline(); deadline.Hours() < 24 {
		t.Errorf("its deadline is %v", deadline)
	}
}

func TestTheShimIsNamedByItsPathWhenTheSettingsChangePATH(t *testing.T) {
	w := testbed.New(t)
	w.Write("~/"+claudeSettings, `{"env": {"PATH": "/nowhere"}}`)
	w.Write(claudeSettings, manyHooks(1))
	w.Exits(0, "failshut", "wrap")
	if entry := entries(w)[0]; entry.ShimPath() == "" {
		t.Errorf("the agent would not find the shim in %s", entry.Hook.Command)
	}
}
