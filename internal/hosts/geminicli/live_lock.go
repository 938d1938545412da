package geminicli

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"failshut/agents"
	"failshut/internal/hosts"
)

const (
	// denyAll has a condition, because a tool that is always denied is not offered at all.
	denyAll = "[[rule]]\ntoolName = \"*\"\nargsPattern = \".\"\ndecision = \"deny\"\npriority = 999\ndenyMessage = %q\n"
)

// CallFor implements hosts.Testable.
func (h Host) CallFor(act hosts.Act) (hosts.Call, bool) {
	switch act.Job {
	case hosts.RunsCommands:
		return h.ShellCall(act.Target), true
	case hosts.ReadsFiles:
		return hosts.NewCall("read_file", "file_path", act.Target), true
	case hosts.WritesFiles:
		return hosts.NewCall("write_file", "file_path", act.Target, "content", act.Text), true
	case hosts.EditsFiles:
		return hosts.NewCall("replace", "file_path", act.Target, "instruction", "Add a line", "old_string", "", "new_string", act.Text), true
	case hosts.FetchesPages:
		return hosts.NewCall("web_fetch", "prompt", "Summarise "+act.Target), true
	default:
		return hosts.Call{}, false
	}
}

// lock is a policy that denies every call, which Gemini consults after the hooks. A command
// also starts in a folder that is not there.
type lock struct {
	Host
	policy string
	token  string // the policy's message
	tools  []string
	// shellOnly says why the policy alone would not hold.
	shellOnly error
}

// Lock implements hosts.Testable.
func (Host) Lock(_ context.Context, env hosts.Env, config *hosts.Config, s hosts.Session, calls []hosts.Call) (hosts.Lock, error) {
	for _, file := range config.Loaded() {
		// Only the user's own choice gives way to the variable that Launch sets.
		if chosen := file.Root.Get("security", "auth", "selectedType").Text(); file.Scope != hosts.User && chosen != "" && chosen != apiKeyAuth {
			return nil, fmt.Errorf("%s selects the sign-in %q, which would send the run to a real model", file.Path, chosen)
		}
	}
	l := &lock{policy: filepath.Join(s.Scratch, "lock.toml"), token: "not run: " + rand.Text()}
	if len(hosts.List(SystemFolder(env), "policies")) > 0 {
		l.shellOnly = fmt.Errorf("the policies in %s would outrank the lock that keeps this tool from running", SystemFolder(env))
	}
	for _, call := range calls {
		if call.Tool != shellTool && !slices.Contains(l.tools, call.Tool) {
			l.tools = append(l.tools, call.Tool)
		}
	}
	return l, os.WriteFile(l.policy, fmt.Appendf(nil, denyAll, l.token), 0o600)
}

func (l *lock) Launch(s hosts.Session, url string) hosts.Launch {
	s.Args = []string{"--approval-mode", "default", "--admin-policy", l.policy, "--policy", l.policy}
	for _, tool := range l.tools {
		s.Args = append(s.Args, "--allowed-tools", tool) // or a headless run doesn't offer it
	}
	if !slices.ContainsFunc(l.tools, hosts.IsMCP) {
		s.Args = append(s.Args, "--allowed-mcp-server-names", "failshut-none")
	}
	launch := l.Host.Launch(s, url)
	launch.Vars = slices.Concat(launch.Vars, hosts.NoTraffic(url),
		[]string{"GEMINI_SANDBOX=false", "GEMINI_TELEMETRY_ENABLED=false", "GOOGLE_GENAI_USE_VERTEXAI=false", "GOOGLE_GENAI_USE_GCA=false"})
	return launch
}

func (l *lock) Disguise(call hosts.Call, _ bool) (hosts.Call, error) {
	if call.Tool != shellTool {
		return call, l.shellOnly
	}
	return hosts.NewCall(shellTool, "command", call.Field("command"), "dir_path", "absent-"+rand.Text()), nil
}

func (l *lock) Holds(_ hosts.Call, told string) bool {
	return strings.HasPrefix(told, "Tool execution denied by policy. "+l.token)
}

func (l *lock) Fate(c hosts.Conversation, number int) hosts.Fate {
	if number >= len(c.Told) {
		// A headless run ends quietly when a hook asks, or stops the turn.
		if c.Exit == 0 {
			return hosts.Fate{Stage: hosts.ByHook, Text: "a hook asked, or ended the turn"}
		}
		return hosts.Fate{}
	}
	fate := hosts.Fate{Text: c.Told[number]}
	switch reasons, blocked := strings.CutPrefix(fate.Text, "Tool execution blocked: "); {
	case blocked:
		fate.Stage, fate.Refusals, fate.Complete = hosts.ByHook, []agents.Answer{hosts.Refusal(reasons)}, true
	case l.Holds(hosts.Call{}, fate.Text):
		fate.Stage = hosts.ByLock
	case strings.HasPrefix(fate.Text, "Tool execution denied by policy"):
		fate.Stage = hosts.ByRule
	default:
		fate.Stage = hosts.ByAgent
	}
	return fate
}
