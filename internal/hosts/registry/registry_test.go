package registry_test

import (
	"fmt"
	"strings"
	"testing"

	"failshut/internal/hosts"
	"failshut/internal/hosts/claudecode"
	"failshut/internal/hosts/codex"
	"failshut/internal/hosts/registry"
	"failshut/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

type files map[string]string

const guard = `{"type": "command", "command": "./guard.sh"}`

// on returns settings with handlers on one event, and any further top-level members.
func on(event, matcher, handlers string, members ...string) string {
	return fmt.Sprintf(`{%s"hooks": {%q: [{"matcher": %q, "hooks": [%s]}]}}`,
		strings.Join(append(members, ""), ", "), event, matcher, handlers)
}

func with(member string) string { return strings.Replace(guard, "}", ", "+member+"}", 1) }

type situation struct {
	name  string
	files files // $P stands for the project, $H for the home folder and $S for the system's root
	from  string
	want  string // for each hook, weakest first, its cause or "runs"
}

func check(t *testing.T, agent string, prepare func(*testbed.World), situations []situation) {
	for _, s := range situations {
		t.Run(s.name, func(t *testing.T) {
			w := testbed.New(t)
			places := strings.NewReplacer("$P", w.Project, "$H", w.Home, "$S", w.System)
			for path, text := range s.files {
				w.Write(places.Replace(path), places.Replace(text))
			}
			prepare(w)
			env := w.Env()
			env.Dir = w.Path(s.from)
			var got []string
			for _, hook := range registry.Find(agent).Load(env).Hooks() {
				switch {
				case hook.Off == nil:
					got = append(got, "runs")
				case hook.Off.StopsAgent:
					got = append(got, "stops-agent")
				default:
					got = append(got, string(hook.Off.Cause))
				}
			}
			if strings.Join(got, " ") != s.want {
				t.Errorf("got %q, want %q", got, s.want)
			}
		})
	}
}

func TestWhenClaudeCodeStartsAHook(t *testing.T) {
	const user, project, local = "~/.claude/settings.json", ".claude/settings.json", ".claude/settings.local.json"
	const managed = "$S/etc/claude-code/managed-settings.json"
	sound, other := on("PreToolUse", "Bash", guard), on("PreToolUse", "Bash", `{"type": "command", "command": "other"}`)
	plugin := func(enabled bool) files {
		return files{
			user: fmt.Sprintf(`{"enabledPlugins": {"g@m": %t}}`, enabled),
			"~/.claude/plugins/installed_plugins.json": `{"plugins": {"g@m": [{"installPath": "$H/g"}]}}`,
			"~/g/hooks/hooks.json":                     sound,
			"~/g/.claude-plugin/plugin.json":           other,
		}
	}
	check(t, "claude-code", func(*testbed.World) {}, []situation{
		{"a BOM, beside an empty file", files{project: "\ufeff" + sound, user: ""}, "", "runs"},
		{"a comment", files{project: "// x\n" + sound}, "", "unparsable"},
		{"a comment in a managed file", files{managed: "// x\n" + sound}, "", "stops-agent"},
		{"a wrong type elsewhere", files{project: on("PreToolUse", "", guard, `"model": 5`)}, "", "invalid-value"},
		{"a bad guard", files{project: on("PreToolUse", "", guard+","+with(`"timeout": "5"`))}, "", "invalid-value invalid-value"},
		{"a bad hook on another event", files{project: on("Stop", "", guard+","+with(`"timeout": 0`))}, "", "runs malformed"},
		{"a gate outside hooks", files{project: `{"PreToolUse": [{"hooks": [` + guard + `]}]}`}, "", "invalid-value"},
		{"hooks given twice", files{project: strings.TrimSuffix(sound, "}") + `, "hooks": {}}`}, "", "misplaced"},
		{"a misspelt event", files{project: on("preToolUse", "", guard)}, "", "unknown-event"},
		{"inline flags", files{project: on("PreToolUse", "(?i)bash", guard)}, "", "bad-matcher"},
		{"an if without a tool", files{project: on("PreToolUse", "", with(`"if": "touch"`))}, "", "bad-if"},
		{"a file in the wrong place", files{".claude/hooks.json": sound}, "", "never-read"},
		{"a subfolder", files{project: sound, local: other}, "src", "subfolder subfolder"},
		{"a subfolder in git", files{project: sound, local: other, ".git/HEAD": ""}, "src", "subfolder runs"},
		{"a worktree", files{".git": "gitdir: $H/main/.git/worktrees/a\n", "~/main/" + local: sound}, "", "runs"},
		{"a duplicate", files{user: sound, project: on("PreToolUse", "*", guard)}, "", "duplicate runs"},
		{"an equal for fewer tools", files{user: on("PreToolUse", "*", guard), project: sound}, "", "runs runs"},
		{"all off", files{user: `{"disableAllHooks": true}`, project: sound, managed: other}, "", "switched-off runs"},
		{"on again locally", files{user: `{"disableAllHooks": true}`, local: on("Stop", "", guard, `"disableAllHooks": false`)}, "", "runs"},
		{"not by a project", files{user: `{"disableAllHooks": true}`, project: on("Stop", "", guard, `"disableAllHooks": false`)}, "", "switched-off"},
		{"managed only", files{project: sound, managed: `{"allowManagedHooksOnly": true}`}, "", "managed-only"},
		{"a plugin", plugin(true), "", "runs runs"},
		{"a disabled plugin", plugin(false), "", "plugin-disabled plugin-disabled"},
	})
}

func TestWhenCodexStartsAHook(t *testing.T) {
	const user, project, config = "~/.codex/hooks.json", ".codex/hooks.json", "~/.codex/config.toml"
	const trusted = "[projects.\"$P\"]\ntrust_level = \"trusted\"\n"
	sound := on("PreToolUse", "Bash", guard)
	// Each hook is approved, except those that say otherwise in their status message.
	approve := func(w *testbed.World) {
		for _, hook := range (codex.Host{}).Load(w.Env()).Hooks() {
			entry := codex.TrustEntry(hook)
			switch hook.Node.Get("statusMessage").Text() {
			case "new":
				continue
			case "edited":
				entry = strings.Replace(entry, "sha256:", "sha256:0", 1)
			case "disabled":
				entry += "enabled = false\n"
			}
			if w.Exists(config) {
				entry = w.Read(config) + entry
			}
			w.Write(config, entry)
		}
	}
	unapproved := with(`"statusMessage": "new"`)
	check(t, "codex", approve, []situation{
		{"trust", files{user: on("Stop", "", guard+","+unapproved+","+with(`"statusMessage": "edited"`)+","+with(`"statusMessage": "disabled"`))},
			"", "runs untrusted modified disabled"},
		{"a managed hook", files{"$S/etc/codex/hooks.json": on("Stop", "", unapproved)}, "", "runs"},
		{"an untrusted project", files{project: sound}, "", "untrusted-folder"},
		{"a subfolder", files{project: sound, config: trusted}, "src", "subfolder"},
		{"a subfolder in git", files{project: sound, config: trusted, ".git/HEAD": ""}, "src", "runs"},
		{"a worktree", files{
			".git": "gitdir: $H/main/.git/worktrees/a\n", "~/main/" + project: sound, project: sound,
			config: strings.Replace(trusted, "$P", "$H/main", 1),
		}, "", "runs other-checkout"},
		{"a BOM", files{user: "\ufeff" + sound}, "", "unparsable"},
		{"another top-level key", files{user: on("Stop", "", guard, `"$schema": "x"`)}, "", "invalid-value"},
		{"a fractional timeout", files{user: on("Stop", "", with(`"timeout": 5.0`))}, "", "invalid-value"},
		{"a wrong type in TOML", files{config: "hooks.Stop = [{hooks = [{type = 'command', command = 5}]}]\n"}, "", "stops-agent"},
		{"a prompt hook", files{user: on("Stop", "", `{"type": "prompt"},`+guard)}, "", "malformed runs"},
		{"look-ahead", files{user: on("PreToolUse", "^(?!Read)", guard)}, "", "bad-matcher"},
		{"off from a project", files{user: sound, config: trusted, ".codex/config.toml": "features.hooks = false"}, "", "switched-off"},
		{"managed only", files{user: sound, "$S/etc/codex/requirements.toml": "allow_managed_hooks_only = true"}, "", "managed-only"},
		{"a plugin", files{
			config: "[plugins.\"g@m\"]\n", "~/.codex/plugins/cache/m/g/1/.codex-plugin/plugin.json": "{}",
			"~/.codex/plugins/cache/m/g/1/hooks/hooks.json": on("Stop", "", unapproved),
		}, "", "untrusted"},
	})
}

func TestWhenGeminiStartsAHook(t *testing.T) {
	const user, project, trust = "~/.gemini/settings.json", ".gemini/settings.json", "~/.gemini/trustedFolders.json"
	sound := on("BeforeTool", "shell", guard)
	trustProject := func(w *testbed.World) {
		if !w.Exists(trust) {
			w.Write(trust, fmt.Sprintf(`{%q: "TRUST_FOLDER"}`, w.Project))
		}
	}
	extension := func(rule string) files {
		return files{
			"~/.gemini/extensions/e/gemini-extension.json": `{"name": "e"}`, "~/.gemini/extensions/e/hooks/hooks.json": sound,
			"~/.gemini/extensions/extension-enablement.json": `{"e": {"overrides": ["` + rule + `"]}}`,
		}
	}
	check(t, "gemini-cli", trustProject, []situation{
		{"a comment", files{project: "// x\n" + sound}, "", "runs"},
		{"a trailing comma", files{project: on("BeforeTool", "", guard+",")}, "", "stops-agent"},
		{"an untrusted folder", files{user: sound, project: sound, trust: "{}"}, "", "untrusted-folder untrusted-folder"},
		{"a trusted parent", files{project: sound, trust: `{"$H": "TRUST_PARENT"}`}, "", "runs"},
		{"the longest rule", files{project: sound, trust: `{"/": "TRUST_FOLDER", "$P": "DO_NOT_TRUST"}`}, "", "untrusted-folder"},
		{"a subfolder", files{user: sound, project: sound}, "src", "runs subfolder"},
		{"off from a project", files{user: sound, project: `{"hooksConfig": {"enabled": false}}`}, "", "switched-off"},
		{"listed by its command", files{
			user: `{"hooksConfig": {"disabled": ["./guard.sh"]}}`, project: on("BeforeTool", "", guard+","+with(`"name": "g"`)),
		}, "", "disabled runs"},
		{"a duplicate", files{user: sound, project: sound}, "", "runs duplicate"},
		{"another agent's event", files{project: on("PreToolUse", "", guard)}, "", "unknown-event"},
		{"an extension", extension("!/elsewhere/*"), "", "runs"},
		{"a disabled extension", extension("!$P/*"), "", "plugin-disabled"},
	})
}

func TestWhichCallsAHookCovers(t *testing.T) {
	for _, test := range []struct {
		agent, matcher, condition, tool, input string
		want                                   hosts.Answer
	}{
		{"claude-code", "Edit, Bash", "", "Bash", "", hosts.Yes},
		{"claude-code", "Bas", "", "Bash", "", hosts.No},
		{"claude-code", "as.", "", "Bash", "", hosts.Yes},
		{"claude-code", "^(?!Read)", "", "Read", "", hosts.No},
		{"claude-code", "Task", "", "Agent", "", hosts.Yes},
		{"claude-code", "mcp__notes", "", "mcp__notes__add", "", hosts.No},
		{"claude-code", "", "Bash(git push:*)", "Bash", `{"command": "git push"}`, hosts.Yes},
		{"claude-code", "", "Bash(git push *)", "Bash", `{"command": "git pull"}`, hosts.No},
		{"claude-code", "", "Bash(git push *)", "Bash", `{"command": "true && git push x"}`, hosts.Maybe},
		{"claude-code", "", "Edit(*.go)", "Edit", `{"file_path": "/p/a.go"}`, hosts.Yes},
		{"claude-code", "", "Edit(*.go)", "Read", `{"file_path": "/p/a.go"}`, hosts.No},
		{"codex", "Edit|Write", "", "apply_patch", "", hosts.Yes},
		{"codex", "Bash, Edit", "", "Bash", "", hosts.No},
		{"gemini-cli", " shell ", "", "run_shell_command", "", hosts.Yes},
		{"gemini-cli", "Bash", "", "run_shell_command", "", hosts.No},
	} {
		w := testbed.New(t)
		event := map[bool]string{false: "PreToolUse", true: "BeforeTool"}[test.agent == "gemini-cli"]
		path := w.Write("settings.json", on(event, test.matcher, with(fmt.Sprintf(`"if": %q`, test.condition))))
		hook := registry.Find(test.agent).LoadFile(w.Env(), path).Hooks[0]
		if got := hook.Covers(hosts.Call{Tool: test.tool, Input: []byte(test.input)}); got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

func TestTheVariablesThatAHookIsGiven(t *testing.T) {
	w := testbed.New(t)
	w.Write("~/.claude/settings.json", on("Stop", "", guard, `"env": {"A": "user", "B": "user"}`))
	w.Write(".claude/settings.json", `{"env": {"B": "project"}}`)
	w.Write(".gemini/settings.json", on("BeforeTool", "", with(`"env": {"B": "$A!"}`)))
	w.Write(".env", "A=dotenv\n")
	for agent, want := range map[string]string{claudecode.Host{}.Name(): "user project", "gemini-cli": "dotenv dotenv!"} {
		env := hosts.Env{Vars: registry.Find(agent).Load(w.Env()).Hooks()[0].Vars}
		if got := env.Get("A") + " " + env.Get("B"); got != want || env.Get("CLAUDE_PROJECT_DIR") != w.Project {
			t.Errorf("%s: got %q, want %q, in %q", agent, got, want, env.Vars)
		}
	}
}

// The hashes are those that Codex 0.177.4 gives.
func TestCodexTrustHashes(t *testing.T) {
	for settings, want := range map[string]string{
		on("PreToolUse", "Bash", guard): "9895404babd7fa6a0b3e60f261e5e10c668cfc5c268d6a39a2c23b5b0fe94219",
		on("PreToolUse", "", guard):     "54ad128fa15b011061bcbf87afbccd5c3b8cc3d6863721813c00984e59345a5a",
		on("Stop", "x", guard):          "c81ee4795be0d76e08b05b6387b3702208cde358ba9b2be37c355eaa4191f5c3",
		on("PreToolUse", "Bash", with(`"timeout": 30, "statusMessage": "Checking"`)): "803a0c7c53ba68f4184321c53c9cab6dbfa06ec5bd922c567232ff18e91383f1",
		on("PreToolUse", "Bash", `{"type": "command", "command": "a && b <\"é\">"}`): "cd5d84fe340b3d447a4a52d9162591fa4403a57d8be445e7132c5affa68c70e5",
		`{"hooks": {"SessionEnd": [{"hooks": [` + with(`"timeout": 30`) + `]}]}}`:    "c2df10a79f75381aaaff7828dc0bf7a03a8b8e645bb53158bca6eb91231f171b",
	} {
		w := testbed.New(t)
		if got := codex.TrustEntry(codex.Host{}.LoadFile(w.Env(), w.Write("hooks.json", settings)).Hooks[0]); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", settings, got)
		}
	}
}
