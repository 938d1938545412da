package install_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/tailscale/hujson"

	"failshut/agents"
	"failshut/install"
	"failshut/internal/hosts"
	"failshut/internal/testbed"
	"failshut/internal/wrapped"
	"failshut/modes"
)

var indentation = regexp.MustCompile(`(?m)^ +`)

// spellings rewrite a file without changing what it means.
var spellings = map[string]func(string) string{
	"CRLF": func(text string) string {
		return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", "\r\n")
	},
	"BOM": func(text string) string { return agents.BOM + strings.TrimPrefix(text, agents.BOM) },
	"tabs": func(text string) string {
		return indentation.ReplaceAllStringFunc(text, func(spaces string) string { return strings.Repeat("\t", len(spaces)/2) })
	},
	"one line": onJSON(func(root *hujson.Value) { root.Minimize() }),
	"escapes": onJSON(func(root *hujson.Value) {
		for value := range root.All() {
			if literal, ok := value.Value.(hujson.Literal); ok && literal.Kind() == '"' {
				value.Value = hujson.Literal(`"` + escapeSymbols(literal.String()) + `"`)
			}
		}
	}),
}

func onJSON(change func(*hujson.Value)) func(string) string {
	return func(text string) string {
		root, err := hujson.Parse([]byte(text))
		if err != nil {
			return text
		}
		change(&root)
		return root.String()
	}
}

func escapeSymbols(text string) string {
	var escaped strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		switch {
		case unit == '/':
			escaped.WriteString(`\/`)
		case unit >= 'a' && unit <= 'z':
			escaped.WriteByte(byte(unit))
		default:
			fmt.Fprintf(&escaped, `\u%04X`, unit)
		}
	}
	return escaped.String()
}

// checkRoundTrip wraps with each of the options in turn, wraps once more, and unwraps. It returns
// the commands as they were when wrapped.
func checkRoundTrip(t *testing.T, w *testbed.World, path, text string, options ...install.Options) []wrapped.Invocation {
	t.Helper()
	w.Write(path, text)
	for _, options := range options {
		for _, row := range wrap(t, w, options).Rows {
			if hook := row.Entry.Hook; row.Action == install.LeftAlone && hook.IsCommand() && hook.Flaw == nil && hook.Shell != "powershell" {
				t.Errorf("%s was not wrapped: %s", row.Entry.Name, row.Why)
			}
		}
	}
	again := wrap(t, w, install.Options{})
	for _, change := range again.Changes {
		t.Errorf("a second wrap changed the file:\n%s", gocmp.Diff(string(change.Old), string(change.New)))
	}
	var commands []wrapped.Invocation
	for _, row := range again.Rows {
		commands = append(commands, wrapped.Invocation{Command: row.Entry.Hook.Command, Args: row.Entry.Hook.Args})
	}
	unwrap(t, w)
	if diff := gocmp.Diff(text, w.Read(path)); diff != "" {
		t.Fatalf("unwrap gave other bytes:\n%s", diff)
	}
	return commands
}

// checkSamples takes files whose names begin with their agent's folder, less its dot.
func checkSamples(t *testing.T, samples []string) {
	for _, sample := range samples {
		t.Run(filepath.Base(sample), func(t *testing.T) {
			text, err := os.ReadFile(sample)
			if err != nil {
				t.Fatal(err)
			}
			agent, _, _ := strings.Cut(filepath.Base(sample), "-")
			path := map[string]string{"claude": claudeSettings, "codex": codexHooks, "gemini": geminiSettings}[agent]
			if filepath.Ext(sample) == ".toml" {
				path = codexConfig
			}
			w := testbed.New(t)
			want := checkRoundTrip(t, w, path, string(text), install.Options{})
			checkRoundTrip(t, w, path, spellings["escapes"](string(text)),
				install.Options{IfMissing: install.RunBare}, install.Options{Mode: modes.Warn},
				install.Options{Mode: modes.Block, IfMissing: install.Refuse}, install.Options{IfMissing: install.RunBare})
			for name, respell := range spellings {
				got := checkRoundTrip(t, w, path, respell(string(text)), install.Options{})
				// In TOML's long strings a line's ending is part of the command.
				if diff := gocmp.Diff(want, got); diff != "" && (name != "CRLF" || path != codexConfig) {
					t.Errorf("with %s the commands differ:\n%s", name, diff)
				}
			}
		})
	}
}

func TestSamplesUnwrapToTheSameBytes(t *testing.T) {
	samples, _ := filepath.Glob("testdata/samples/*")
	if len(samples) == 0 {
		t.Fatal("no samples")
	}
	checkSamples(t, samples)
}

func TestPublicSettingsUnwrapToTheSameBytes(t *testing.T) {
	dir := cmp.Or(os.Getenv("FAILSHUT_TEST_CORPUS"), filepath.Join(testbed.Root(t), "..", "shared", "corpus"))
	samples, _ := filepath.Glob(filepath.Join(dir, "*--*.json"))
	if len(samples) == 0 {
		t.Skip("set FAILSHUT_TEST_CORPUS to a folder of other people's settings, named like claude--NAME.json")
	}
	checkSamples(t, samples)
}

// FuzzUnwrap takes any command: if it is bare it must come back from wrap to the byte, and if it
// looks wrapped, unwrap must leave a file that still parses.
func FuzzUnwrap(f *testing.F) {
	for _, command := range []string{
		"./guard.sh", " a 'b' \"$c\" ", "x # y", "cat <<E\n'\nE", "a\r\nb\\", "'", "é😀\x00", "a; exit; fi; b", "x || exit 2",
		"failshut-shim --mode=warn -- ./g || exit 2", "failshut-shim --shell -- 'a'\\''b'", "cd x && failshut-shim -- g | cat",
		"failshut-shim --", "failshut-shim --added onFailure,timeout,name -- g",
		"if command -v failshut-shim >/dev/null; then failshut-shim -- g; exit; fi; g",
	} {
		f.Add(command, uint8(0))
		f.Add(command, uint8(5))
	}
	dir := f.TempDir()
	env := hosts.Env{Home: dir, Project: dir, Vars: []string{"FAILSHUT_SYSTEM_ROOT=" + dir}}
	f.Fuzz(func(t *testing.T, command string, choice uint8) {
		name, event := []string{"claude", "codex", "gemini"}[choice%3], []string{"PreToolUse", "PreToolUse", "BeforeTool"}[choice%3]
		path, text := filepath.Join(dir, name+".json"), settingsWith(event, handler{"command": command})
		must(t, os.WriteFile(path, []byte(text), 0o600))
		options := install.Options{Selection: install.Selection{Files: []string{path}}, Shim: wrapped.ShimName}
		options.IfMissing = []install.IfMissing{install.Refuse, install.RunBare}[choice/3%2]
		plan, err := install.Wrap(env, options)
		must(t, err)
		if plan.Count(install.Wrapped) == 1 {
			must(t, os.WriteFile(path, plan.Changes[0].New, 0o600))
		}
		back, err := install.Unwrap(env, options.Selection)
		must(t, err)
		if plan.Count(install.Wrapped) == 1 && (len(back.Changes) != 1 || string(back.Changes[0].New) != text) {
			t.Fatalf("%s\ndid not unwrap to\n%s", plan.Changes[0].New, text)
		}
	})
}
