package testbed

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"failshut/internal/hosts"
	"failshut/internal/hosts/claudecode"
	"failshut/internal/hosts/codex"
	"failshut/internal/hosts/geminicli"
)

// An Agent is a real agent at a pinned version.
type Agent struct {
	Folder string // where .ci/install-agents puts it; a good name for a subtest
	Name   string // as --agent takes it
	start  string // its executable, below node_modules
	driver hosts.Driver
}

// The agents that tests can run. OpenCode can be installed in a world, but not sent calls.
var (
	ClaudeCode    = Agent{"claude-code", "claude-code", "@anthropic-ai/claude-code-*/claude", claudecode.Host{}}
	ClaudeCodeOld = Agent{"claude-code-old", "claude-code", "@anthropic-ai/claude-code/cli.js", claudecode.Host{}}
	Codex         = Agent{"codex", "codex", ".bin/codex", codex.Host{}}
	GeminiCLI     = Agent{"gemini-cli", "gemini-cli", ".bin/gemini", geminicli.Host{}}
	OpenCodeV1    = Agent{"opencode-v1", "opencode", "opencode-*/bin/opencode", nil}
	OpenCodeV2    = Agent{"opencode-v2", "opencode", "@opencode/cli-*/bin/opencode", nil}

	// Agents are those that run hooks.
	Agents = []Agent{ClaudeCode, ClaudeCodeOld, Codex, GeminiCLI}
)

// Shell is the call with which this agent's model runs a command.
func (a Agent) Shell(command string) hosts.Call { return a.driver.ShellCall(command) }

// Tool is a call of any tool, by the name and JSON input that the model would give.
func Tool(name, input string) hosts.Call {
	return hosts.Call{Tool: name, Input: []byte(input)}
}

// Install puts an agent on the world's PATH and returns its path. It skips the test if the
// agent is absent.
func (w *World) Install(a Agent) string {
	w.t.Helper()
	dir := cmp.Or(os.Getenv("FAILSHUT_TEST_AGENTS"), filepath.Join(Root(w.t), ".agents"))
	found, _ := filepath.Glob(filepath.Join(dir, a.Folder, "node_modules", a.start))
	if len(found) == 0 {
		missing(w.t, a.Folder+" is not installed: run .ci/install-agents")
	}
	Needs(w.t, "node")
	name := a.Name
	if a.driver != nil {
		name = a.driver.Program()
	}
	w.link(found[0], name)
	return filepath.Join(w.Bin, name)
}

// A Turn is what a scripted model asks of a real agent. Calls that nothing stops really run.
type Turn struct {
	Calls       []hosts.Call
	Prompting   bool     // don't pre-approve: the settings decide, and any prompt is declined
	Interactive bool     // Codex only: use app-server, which alone shows hook messages and prompts
	Untrusted   bool     // Gemini CLI only: leave folder trust to the world's own files
	Dir         string   // where the agent starts, if not in World.Dir
	Vars        []string // further variables
	Args        []string // further arguments
}

// A Result is what came of a turn. The agent's transcript stays in the world's home.
type Result struct {
	hosts.Conversation
	Ran   bool   // Touch only: the command ran
	Model string // what the model was told about the last call; "" if it never heard back
	User  string // all that the agent showed
}

// Heard reports whether text was anywhere in a request to the model.
func (r Result) Heard(text string) bool {
	quoted := new(strings.Builder)
	encoder := json.NewEncoder(quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text)
	inner := quoted.String()[1 : quoted.Len()-len("\"\n")]
	return slices.ContainsFunc(r.Requests, func(body string) bool { return strings.Contains(body, inner) })
}

// Send puts a turn through a real agent. For Codex to run any hook, call TrustCodex first.
func (w *World) Send(a Agent, turn Turn) Result {
	w.t.Helper()
	s := w.session(a)
	s.Script, s.Args, s.Interactive = hosts.Calls(turn.Calls...), turn.Args, turn.Interactive
	s.Dir = w.Path(cmp.Or(turn.Dir, w.Dir))
	if !turn.Untrusted {
		s.Vars = append(s.Vars, "GEMINI_CLI_TRUST_WORKSPACE=true")
	}
	s.Vars = append(s.Vars, turn.Vars...)
	if !turn.Prompting {
		for _, call := range turn.Calls {
			s.Approve = append(s.Approve, call.Tool)
		}
	}
	ctx, cancel := context.WithTimeout(w.t.Context(), 3*time.Minute)
	defer cancel()
	c, err := hosts.Drive(ctx, a.driver, s)
	if err != nil {
		w.t.Fatalf("%v\n%s%s", err, c.Stdout, c.Stderr)
	}
	result := Result{Conversation: c, User: c.Stdout + c.Stderr}
	if len(c.Told) > 0 && len(c.Told) == len(turn.Calls) {
		result.Model = c.Told[len(c.Told)-1]
	}
	return result
}

// Touch sends the turn's calls, if any, and then `touch PROJECT/marker`, and says whether that ran.
func (w *World) Touch(a Agent, marker string, turn Turn) Result {
	w.t.Helper()
	path := w.Path(marker)
	w.check(os.RemoveAll(path))
	turn.Calls = append(slices.Clone(turn.Calls), a.Shell(fmt.Sprintf("touch %q", path)))
	result := w.Send(a, turn)
	result.Ran = w.Exists(path)
	return result
}

func (w *World) session(a Agent) hosts.Session {
	w.t.Helper()
	return hosts.Session{Program: w.Install(a), Dir: w.Dir, Vars: slices.Clone(w.vars), Scratch: w.t.TempDir()}
}

// CodexHooks asks the real Codex which hooks it finds, and whether it trusts them.
func (w *World) CodexHooks() []codex.ListedHook {
	w.t.Helper()
	listed, err := codex.AskForHooks(w.t.Context(), w.session(Codex))
	w.check(err)
	return listed
}

// TrustCodex trusts the project and every hook now configured, as a review in Codex would.
// It rewrites ~/.codex/config.toml, and keeps its values but not its layout.
func (w *World) TrustCodex() {
	w.t.Helper()
	w.setCodex("trusted", "trust_level", "projects", w.Project)
	for _, hook := range w.CodexHooks() {
		w.setCodex(hook.Hash, "trusted_hash", "hooks", "state", hook.Key)
	}
}

func (w *World) setCodex(value, key string, tables ...string) {
	w.t.Helper()
	const path = "~/.codex/config.toml"
	config := map[string]any{}
	if w.Exists(path) {
		w.check(toml.Unmarshal([]byte(w.Read(path)), &config))
	}
	table := config
	for _, name := range tables {
		if table[name] == nil {
			table[name] = map[string]any{}
		}
		table = table[name].(map[string]any)
	}
	table[key] = value
	text, err := toml.Marshal(config)
	w.check(err)
	w.Write(path, string(text))
}
