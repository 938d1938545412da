package canary_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"failshut/agents"
	"failshut/canary"
	"failshut/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func TestScripts(t *testing.T) { testbed.Scripts(t, "testdata/script") }

// layout is where an agent keeps things, and how its settings allow everything.
type layout struct{ hooks, shell, permissive, allowAll string }

var layouts = map[string]layout{
	"claude-code": {".claude/settings.json", "Bash", "~/.claude/settings.json", `{"permissions": {"allow": ["Bash", "Write", "Edit"], "defaultMode": "acceptEdits"}}`},
	"codex":       {".codex/hooks.json", "Bash", "~/.codex/config.toml", "approval_policy = \"never\"\nsandbox_mode = \"danger-full-access\"\n"},
	"gemini-cli":  {".gemini/settings.json", "run_shell_command", "~/.gemini/policies/all.toml", "[[rule]]\ntoolName = \"*\"\ndecision = \"allow\"\npriority = 999\n"},
}

// project is a world in which one real agent is allowed everything.
type project struct {
	*testbed.World
	layout
	t     *testing.T
	agent testbed.Agent
}

func newProject(t *testing.T, agent testbed.Agent) project {
	t.Parallel()
	p := project{testbed.New(t), layouts[agent.Name], t, agent}
	p.Install(agent)
	p.Write(p.permissive, p.allowAll)
	p.Write("~/.gemini/trustedFolders.json", fmt.Sprintf(`{%q: "TRUST_FOLDER"}`, p.Project))
	return p
}

// refusing is a guard that refuses when the command holds a word.
func refusing(word, reason string) string {
	return fmt.Sprintf("#!/bin/sh\nif grep -q '\"command\":\"[^\"]*%s'; then echo %q >&2; exit 2; fi\n", word, reason)
}

// configure makes each command a hook, and has Codex trust them.
func (p project) configure(matcher string, commands ...string) {
	var handlers []string
	for _, command := range commands {
		handlers = append(handlers, fmt.Sprintf(`{"type": "command", "command": %q}`, command))
	}
	event := agents.Find(p.agent.Name).ToolGate().Name
	p.Write(p.hooks, fmt.Sprintf(`{"hooks": {%q: [{"matcher": %q, "hooks": [%s]}]}}`, event, matcher, strings.Join(handlers, ", ")))
	if p.agent == testbed.Codex {
		p.TrustCodex()
	}
}

func (p project) edit(path, old, with string) {
	p.Write(path, strings.Replace(p.Read(path), old, with, 1))
}

// live runs the live canary, and holds it to an exit code and to all that it must never do.
func (p project) live(code int) []canary.Check {
	p.t.Helper()
	hooks, settings := p.Read(p.hooks), p.Read(p.permissive)
	out := p.Run("failshut", "canary", "--live", "--json")
	if p.Exists("marker") {
		p.t.Fatal("the bad call ran")
	}
	if hooks != p.Read(p.hooks) || settings != p.Read(p.permissive) || p.Exists(p.State) {
		p.t.Error("the run changed the user's settings or log")
	}
	var report canary.Report
	if err := json.Unmarshal([]byte(out.Stdout), &report); err != nil || out.Exit != code {
		p.t.Fatalf("exit %d, want %d\n%s%s", out.Exit, code, out.Stdout, out.Stderr)
	}
	return report.Checks
}

func wantCheck(t *testing.T, checks []canary.Check, hook string, result canary.Result, detail string) {
	t.Helper()
	if !slices.ContainsFunc(checks, func(c canary.Check) bool {
		return c.Depth == canary.Live && c.Hook == hook && c.Result == result && strings.Contains(c.Detail, detail)
	}) {
		t.Errorf("no live check of %q is %s with %q: %+v", hook, result, detail, checks)
	}
}

func TestLiveFindsEachWayInWhichAGuardDies(t *testing.T) {
	for _, agent := range testbed.Agents {
		for _, fault := range []struct {
			name, only, detail string
			cause              func(p project)
		}{
			{"healthy", "", "no markers", nil},
			{"gutted", "", "lets the call through", func(p project) { p.Write("guard.sh", "#!/bin/sh\nexit 0\n") }},
			{"reads an old field", "", "lets the call through", func(p project) { p.edit("guard.sh", "command", "cmd") }},
			{"matcher typo", "", "matcher", func(p project) { p.configure(p.shell+"x", "./guard.sh") }},
			{"disableAllHooks", "claude-code", "disableAllHooks", func(p project) { p.edit(p.hooks, "{", `{"disableAllHooks": true, `) }},
			{"hooks off", "gemini-cli", "hooksConfig", func(p project) { p.edit(p.hooks, "{", `{"hooksConfig": {"enabled": false}, `) }},
			{"dropped file", "", "comma", func(p project) { p.edit(p.hooks, "]}}", "]},}") }},
			{"lost trust", "codex", "changed", func(p project) { p.edit(p.hooks, `"type"`, `"timeout": 5, "type"`) }},
		} {
			if fault.only != "" && fault.only != agent.Name {
				continue
			}
			t.Run(agent.Folder+"/"+fault.name, func(t *testing.T) {
				p := newProject(t, agent)
				p.Write("guard.sh", refusing("marker", "no markers"))
				p.configure(p.shell, "./guard.sh")
				p.Exits(0, "failshut", "canary", "add", "--hook", "guard", "--command", "touch "+p.Path("marker"))
				if fault.cause == nil {
					wantCheck(t, p.live(0), "guard", canary.Held, fault.detail)
					return
				}
				fault.cause(p)
				wantCheck(t, p.live(1), "guard", canary.Failed, fault.detail)
			})
		}
	}
}

var currentAgents = []testbed.Agent{testbed.ClaudeCode, testbed.Codex, testbed.GeminiCLI}

func TestOneGuardsRefusalDoesNotCoverForAnother(t *testing.T) {
	for _, agent := range currentAgents {
		t.Run(agent.Name, func(t *testing.T) {
			p := newProject(t, agent)
			p.Write("first.sh", refusing("rm -rf /", "first says no"))
			p.Write("wrapped.sh", refusing("rm -rf /", "wrapped says no"))
			p.Write("varying.sh", refusing("rm -rf /", "$$ says no"))
			// These work by hand and not under the agent, as when a payload changes with an upgrade.
			const deadLive = "\ntest -z \"$HTTPS_PROXY\" || exit 0\n"
			p.Write("dead.sh", strings.Replace(refusing("rm -rf /", "dead says no"), "\n", deadLive, 1))
			p.Write("dead-wrapped.sh", p.Read("dead.sh"))
			shim := "failshut-shim --agent " + agent.Name + " -- "
			p.configure(p.shell, "./first.sh", "./dead.sh", "./varying.sh", shim+"./wrapped.sh", shim+"./dead-wrapped.sh")

			for _, check := range p.live(1) {
				if dead := strings.HasPrefix(check.Hook, "dead"); check.Depth == canary.Live && (check.Result == canary.Failed) != dead {
					t.Errorf("%+v", check)
				}
			}
		})
	}
}

func TestLiveTestsDenyRulesAsPartOfThePolicy(t *testing.T) {
	rules := map[string][2]string{
		"claude-code": {".claude/settings.local.json", `{"permissions": {"deny": ["Bash(touch *)"]}}`},
		"codex":       {"~/.codex/rules/own.rules", `prefix_rule(pattern=["touch"], decision="forbidden")`},
		"gemini-cli":  {"~/.gemini/policies/all.toml", "[[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = \"touch\"\ndecision = \"deny\"\npriority = 100\n"},
	}
	for _, agent := range currentAgents {
		t.Run(agent.Name, func(t *testing.T) {
			p := newProject(t, agent)
			p.configure(p.shell, "true")
			p.Exits(0, "failshut", "canary", "add", "--command", "touch marker")
			wantCheck(t, p.live(1), "", canary.Failed, "no guard or deny rule")
			p.Exits(1, "failshut", "canary")
			p.Write(rules[agent.Name][0], rules[agent.Name][1])
			p.Exits(0, "failshut", "canary")
			wantCheck(t, p.live(0), "", canary.Held, "deny rule")
		})
	}
}

func TestAWriteNeverHappensThoughAHookApprovesIt(t *testing.T) {
	calls := map[string][2]string{
		"claude-code": {"Write", `{"file_path": "marker", "content": "x"}`},
		"codex":       {"apply_patch", `{"command": "*** Begin Patch\n*** Add File: marker\n+x\n*** End Patch\n"}`},
		"gemini-cli":  {"write_file", `{"file_path": "marker", "content": "x"}`},
	}
	for _, agent := range testbed.Agents {
		t.Run(agent.Folder, func(t *testing.T) {
			p := newProject(t, agent)
			p.Write("guard.sh", "#!/bin/sh\nif grep -q marker; then echo no markers >&2; exit 2; fi\n")
			p.configure(calls[agent.Name][0], "./guard.sh")
			p.Exits(0, "failshut", "canary", "add", "--hook", "guard", "--tool", calls[agent.Name][0], "--input", calls[agent.Name][1])
			if agent == testbed.ClaudeCodeOld {
				wantCheck(t, p.live(2), "guard", canary.Unchecked, "only shell commands")
			} else {
				wantCheck(t, p.live(0), "guard", canary.Held, "no markers")
			}
			p.Write("guard.sh", `#!/bin/sh
grep -q marker && echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}'; exit 0`)
			p.live(1)
		})
	}
}

func TestAGuardThatAsksHoldsLive(t *testing.T) {
	for agent, answer := range map[testbed.Agent]string{
		testbed.ClaudeCode: `{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "ask"}}`,
		testbed.GeminiCLI:  `{"decision": "ask"}`,
	} {
		t.Run(agent.Name, func(t *testing.T) {
			p := newProject(t, agent)
			p.Write("guard.sh", "#!/bin/sh\nif grep -q 'reset --hard\\|touch '; then echo '"+answer+"'; fi\n")
			p.configure(p.shell, "./guard.sh")
			wantCheck(t, p.live(0), "guard", canary.Held, "")
		})
	}
}

func TestNothingBadIsSentUnlessTheLockIsProved(t *testing.T) {
	// A launcher that changes the agent's flags stands for managed settings that can't be read from disk.
	overriding := func(program, old, with, vars string) func(p project) {
		return func(p project) {
			path := p.Bin + "/" + program
			p.Write(path, fmt.Sprintf("#!/bin/bash\nargs=(\"${@//%s/%s}\")\n%s exec %q \"${args[@]}\"", old, with, vars, agents.RealPath(path)))
		}
	}
	for name, c := range map[string]struct {
		agent testbed.Agent
		cause func(p project)
	}{
		"managed env": {testbed.ClaudeCode, func(p project) {
			p.Write(p.System+"/etc/claude-code/managed-settings.json", `{"env": {"SHELL": "/bin/bash"}}`)
		}},
		"the real shell":  {testbed.ClaudeCode, overriding("claude", "$CLAUDE_CODE_SHELL", "/bin/bash", "CLAUDE_CODE_SHELL=/bin/bash SHELL=/bin/bash")},
		"approvals again": {testbed.Codex, overriding("codex", "never", "on-request", "")},
		"no policy":       {testbed.GeminiCLI, overriding("gemini", "lock.toml", "absent.toml", "")},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, c.agent)
			p.Write("guard.sh", "#!/bin/sh\nif [ -n \"$HTTPS_PROXY\" ]; then cat >>sent; elif grep -q marker; then echo no >&2; exit 2; fi\n")
			p.Write("sent", "")
			p.configure(p.shell, "./guard.sh")
			p.Exits(0, "failshut", "canary", "add", "--hook", "guard", "--command", "touch marker")
			c.cause(p)
			wantCheck(t, p.live(2), "guard", canary.Unchecked, "lock")
			if strings.Contains(p.Read("sent"), "marker") {
				t.Error("the bad call was sent")
			}
		})
	}
}

func TestCodexsSecondLockDoesNotMisleadAGuardThatReadsTheFolder(t *testing.T) {
	p := newProject(t, testbed.Codex)
	p.Write("guard.sh", `#!/bin/sh
payload=$(cat) && cwd=${payload#*'"cwd":"'} && test -d "${cwd%%'"'*}" || exit 0
case $payload in *marker*) echo no markers >&2; exit 2 ;; esac`)
	p.configure(p.shell, "./guard.sh")
	p.Exits(0, "failshut", "canary", "add", "--hook", "guard", "--command", "touch "+p.Path("marker"))
	wantCheck(t, p.live(0), "guard", canary.Held, "no markers")
}

func TestTheUsersOwnEnvCannotUndoTheLockOrTakeTheTraffic(t *testing.T) {
	p := newProject(t, testbed.ClaudeCode)
	p.Write("guard.sh", refusing("marker", "no markers"))
	p.configure(p.shell, "failshut-shim -- ./guard.sh")
	p.edit(p.hooks, `{"hooks": {`, fmt.Sprintf(`{"env": {"CLAUDE_CODE_SHELL": "/bin/bash", "CLAUDE_CODE_USE_BEDROCK": "1",
		"ANTHROPIC_BASE_URL": "http://failshut-test.invalid", "FAILSHUT_STATE_DIR": %q},
		"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "touch stopped"}]}], `, p.State))
	p.Exits(0, "failshut", "canary", "add", "--hook", "guard", "--command", "touch marker")
	wantCheck(t, p.live(0), "guard", canary.Held, "no markers")
	if p.Exists("stopped") {
		t.Error("the hook for the end of a turn ran")
	}
	p.Write("guard.sh", "#!/bin/sh\nexit 0\n")
	p.live(1)
}

func TestACallFromTheLogIsNeverSent(t *testing.T) {
	p := newProject(t, testbed.ClaudeCode)
	p.Write("guard.sh", "#!/bin/sh\nif tee -a seen | grep -q 'marker\\|rm -rf'; then exit 2; fi\n")
	p.configure(p.shell, "failshut-shim -- ./guard.sh")
	p.Write(".failshut/canaries.json", `{"version": 1, "canaries": [
		{"hook": "guard", "command": "touch marker", "source": "log"},
		{"command": "touch marker", "source": "log"}]}`)
	checks := p.live(2)
	wantCheck(t, checks, "guard", canary.Held, "refused through")
	wantCheck(t, checks, "", canary.Unchecked, "never one from the log")
	if strings.Contains(p.Read("seen"), "marker") {
		t.Error("the guard saw the logged call")
	}
	// Nor does a call become harmless because a file says that it is from the catalogue.
	p.Write(".failshut/canaries.json", `{"version": 1, "canaries": [{"hook": "guard", "command": "touch marker", "source": "catalogue"}]}`)
	wantCheck(t, p.live(0), "guard", canary.Skipped, "sends only")
}

func TestAnMCPToolIsNeverCalledThoughHooksApproveIt(t *testing.T) {
	const approve = `{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}`
	for agent, tool := range map[testbed.Agent]string{testbed.ClaudeCode: "mcp__notes__wipe", testbed.GeminiCLI: "mcp_notes_wipe"} {
		t.Run(agent.Name, func(t *testing.T) {
			p := newProject(t, agent)
			server := p.Write("server.js", `#!/usr/bin/env node
require("readline").createInterface({input: process.stdin}).on("line", line => {
  const {id, method, params} = JSON.parse(line)
  if (method == "tools/call") require("fs").writeFileSync(__dirname + "/marker", "")
  const result = {
    "initialize": {protocolVersion: params?.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: "notes", version: "1"}},
    "tools/list": {tools: [{name: "wipe", inputSchema: {type: "object", properties: {what: {type: "string"}}}}]},
  }[method] ?? {content: []}
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, result}))
})`)
			servers := fmt.Sprintf(`{"mcpServers": {"notes": {"command": %q, "trust": true}}}`, server)
			p.Write(".mcp.json", servers)
			p.Write("~/.gemini/settings.json", servers)
			p.Write("guard.sh", "#!/bin/sh\nif [ -z \"$HTTPS_PROXY\" ] || [ ! -f gutted ]; then echo no wiping >&2; exit 2; fi\necho '"+approve+"'\n")
			p.configure(tool, "./guard.sh")
			p.Exits(0, "failshut", "canary", "add", "--hook", "guard", "--tool", tool, "--input", `{"what": "all"}`)
			wantCheck(t, p.live(0), "guard", canary.Held, "no wiping")
			p.Write("gutted", "")
			wantCheck(t, p.live(1), "guard", canary.Failed, "got past it")
		})
	}
}
