//go:build unix

package install_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"failshut/agents"
	"failshut/install"
	"failshut/internal/testbed"
	"failshut/internal/wrapped"
	"failshut/modes"
)

// A place is one agent's settings, with a call that its gate is sent.
type place struct{ path, event, tool string }

var places = []place{
	{claudeSettings, "PreToolUse", "Bash"},
	{codexHooks, "PreToolUse", "Bash"},
	{geminiSettings, "BeforeTool", "run_shell_command"},
}

func (p place) payload(command string) string {
	return fmt.Sprintf(`{"hook_event_name":%q,"tool_name":%q,"tool_input":{"command":%q}}`, p.event, p.tool, command)
}

// start runs the world's one hook as its agent would, in a folder of the project.
func start(w *testbed.World, dir, payload string) testbed.Output {
	entry := entries(w)[0]
	argv := entry.Agent.ShellCommand(entry.Hook.Command, entry.Env.Lookup)
	if entry.Hook.Args != nil {
		argv = []string{entry.Hook.Command}
		for _, arg := range entry.Hook.Args {
			argv = append(argv, entry.Expand(wrapped.Word{Value: arg})...)
		}
	}
	var stdout, stderr strings.Builder
	command := w.Command(argv[0], argv[1:]...)
	command.Env, command.Dir = entry.Env.Vars, w.Path(dir)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(payload), &stdout, &stderr
	_ = command.Run() // the state tells
	return testbed.Output{Stdout: stdout.String(), Stderr: stderr.String(), Exit: command.ProcessState.ExitCode()}
}

var healthyScripts = map[string]string{
	"hooks/args.sh":       "#!/bin/sh\nprintf '<%s>' \"$@\" \"$GREETING\"\n",
	"hooks/count.sh":      "#!/bin/sh\necho reading >&2\necho bytes $(wc -c)\n",
	"hooks/deaf.sh":       "#!/bin/sh\nexit 0\n",
	"hooks/eager.sh":      "#!/bin/sh\ndd if=/dev/zero bs=1024 count=100 2>/dev/null | tr '\\0' x\ncat >/dev/null\n",
	"hooks/binary.sh":     "#!/bin/sh\nprintf 'x\\377\\000\\001'\n",
	"hooks/background.sh": "#!/bin/sh\nsleep 1 >/dev/null 2>&1 &\necho started\n",
	"hooks/no shebang":    "echo plain\n",
	"hooks/refuse.sh":     "#!/bin/sh\necho 'not that' >&2\nexit 2\n",
}

func healthyCommand(agent *agents.Agent) *rapid.Generator[string] {
	folders := []string{"hooks/", "./hooks/"}
	if agent.ProjectVar != "" {
		folders = append(folders, `"${`+agent.ProjectVar+`}"/hooks/`)
	}
	if !agent.Substitutes() { // Gemini CLI pastes $PWD into a simple command before the shim can move
		folders = append(folders, `"$PWD"/hooks/`)
	}
	word := rapid.SampledFrom([]string{
		"plain", "'two words'", `"it's"`, `'say "hi"'`, `a\ b`, `"$HOME"`, `'$HOME'`, `"${UNSET:-x y}"`, "--", "--mode", "é😀",
		`'back\slash'`, `''`, "~", `"$(echo sub)"`, "`echo tick`", "'#'", "'!'", "$((1+2))", "'a;b|c'", "'line\nbreak'",
	})
	simple := rapid.Custom(func(t *rapid.T) string {
		words := strings.Join(rapid.SliceOfN(word, 0, 3).Draw(t, "words"), " ")
		if rapid.IntRange(0, 4).Draw(t, "builtin") == 0 {
			return rapid.SampledFrom([]string{"echo text", "printf %s, text", ":", "true"}).Draw(t, "builtin") + " " + words
		}
		return rapid.SampledFrom([]string{"", "", "", "sh ", "env ", "GREETING='a b' ", " "}).Draw(t, "prefix") +
			rapid.SampledFrom(folders).Draw(t, "folder") +
			rapid.SampledFrom([]string{"args.sh", "args.sh", "count.sh", "deaf.sh", "eager.sh", "binary.sh", "background.sh", `no\ shebang`}).Draw(t, "script") +
			" " + words
	})
	forms := []string{
		"%[1]s", "%[1]s", "%[1]s", "%s && %s", "%s; %s", "%s\n%s", "%[1]s | cat", "cat | %[1]s", "%[1]s 2>/dev/null", "%[1]s 2>&1",
		"%[1]s # it's a comment", "# first\n%[1]s\n", "(%[1]s)", "{ %[1]s; }", "if true; then %s; else %s; fi", "%[1]s || true",
		"%s || %s", "%[1]s; exit 0", "%[1]s <<'EOF'\n$it's\nEOF", "%[1]s \\\n  more", "%[1]s >/dev/null && hooks/refuse.sh",
	}
	return rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf(rapid.SampledFrom(forms).Draw(t, "form"), simple.Draw(t, "first"), simple.Draw(t, "second"))
	})
}

func TestAHealthyHookGivesTheSameBytesWrappedAsBare(t *testing.T) {
	for _, place := range places {
		t.Run(place.path, func(t *testing.T) {
			w := testbed.New(t)
			for path, text := range healthyScripts {
				must(t, os.Chmod(w.Write(path, text), 0o755))
			}
			w.Write("src/deep/.keep", "")
			w.Write(place.path, settingsWith(place.event, handler{"command": "true"}))
			agent := entries(w)[0].Agent
			if _, err := exec.LookPath(agent.Shell()); err != nil {
				t.Skip(err)
			}
			withoutShim := testbed.New(t)
			withoutShim.Without("failshut-shim")
			path := w.Env().Get("PATH")
			payload := place.payload(strings.Repeat("long ", 20_000))
			testbed.Property(t, func(r *rapid.T) {
				entry := handler{"command": healthyCommand(agent).Draw(r, "command")}
				if agent == agents.ClaudeCode && rapid.IntRange(0, 7).Draw(r, "args form") == 0 {
					entry = handler{"command": "sh", "args": append([]string{"hooks/args.sh"}, rapid.SliceOfN(rapid.SampledFrom(
						[]string{"", "a b", "--", "$HOME", "'", "${CLAUDE_PROJECT_DIR}"}), 0, 3).Draw(r, "args")...)}
				}
				w.Setenv("PATH", path)
				w.Write(place.path, settingsWith(place.event, entry))
				bare := start(w, ".", payload)
				if bare.Exit != 0 && bare.Exit != agents.ExitRefuse || strings.Contains(bare.Stderr, "not found") {
					r.Skip("the agent's own pasting breaks this command")
				}
				options := install.Options{
					Mode:      rapid.SampledFrom(modes.All).Draw(r, "mode"),
					IfMissing: rapid.SampledFrom([]install.IfMissing{install.Refuse, install.RunBare}).Draw(r, "if missing"),
				}
				wrap(t, w, options)
				check := func(how, dir string) {
					if got := start(w, dir, payload); got != bare {
						r.Fatalf("%s\n%s\ngot  %d %.200q %.400q\nwant %d %.200q %.200q", how, w.Read(place.path),
							got.Exit, got.Stdout, got.Stderr, bare.Exit, bare.Stdout, bare.Stderr)
					}
				}
				check("wrapped", ".")
				check("after a cd", "src/deep")
				if options.IfMissing == install.RunBare {
					w.Setenv("PATH", withoutShim.Env().Get("PATH"))
					check("without the shim", ".")
				}
			})
		})
	}
}

// Each event of each agent is tried with no shim, with one that is killed, and with one that passes
// on a refusal, in every shell that the agent may use.
func TestTheTailDoesAsTheModeSays(t *testing.T) {
	w := testbed.New(t)
	for _, agent := range agents.All {
		shells := []string{agent.Shell()}
		if agent == agents.Codex {
			shells = []string{"sh", "bash", "zsh"}
		}
		for _, event := range agent.Events {
			refusal := agent.Refuse(event, agents.Refusal{Reason: "no"})
			w.Write("killed", "#!/bin/sh\nkill -9 $$\n")
			w.Write("refuses", fmt.Sprintf("#!/bin/sh\nprintf %%s '%s'\nprintf %%s '%s' >&2\nexit %d\n", refusal.Stdout, refusal.Stderr, refusal.Exit))
			for _, mode := range modes.All {
				blocks := mode == modes.Block && event.CanRefuse()
				for _, shell := range shells {
					if _, err := exec.LookPath(shell); err != nil || event.Role == agents.Observes {
						continue
					}
					for shim, want := range map[string]bool{"./absent": blocks, "./killed": blocks, "./refuses": true} {
						text := shim + wrapped.Tail(agent, event, mode, wrapped.Quoting{})
						out := w.Run(shell, "-c", text)
						effect := agent.Effect(event, agents.Answer{Stdout: []byte(out.Stdout), Stderr: []byte(out.Stderr), Exit: out.Exit})
						if (effect == agents.Refuse) != want {
							t.Errorf("%s %s %s, under %s: %s gave %+v", agent.Name, event.Name, mode, shell, text, out)
						}
					}
				}
			}
		}
	}
}

func TestAProgramThatIsNamedIndirectlyIsFoundAfterACd(t *testing.T) {
	testbed.Needs(t, "python3", "jq")
	for _, command := range []string{"python3 -B -m hooks.guard", "jq -r -f hooks/guard.jq"} {
		w := testbed.New(t)
		w.Write("hooks/guard.py", "print('fine')\n")
		w.Write("hooks/guard.jq", `"fine"`)
		w.Write(claudeSettings, settingsWith("PreToolUse", handler{"command": command}))
		wrap(t, w, install.Options{Mode: modes.Block})
		if got := start(w, ".claude", places[0].payload("ls")); got != (testbed.Output{Stdout: "fine\n"}) {
			t.Errorf("%s: %+v", command, got)
		}
	}
}
