package claudecode

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"failshut/agents"
	"failshut/internal/hosts"
)

const (
	shellTool  = "Bash"
	eventsFlag = "--include-hook-events"
	// probeApprover makes a probe prove that no hook's approval gets past an ask rule.
	probeApprover = `grep -q failshut-probe && echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow"}}'; exit 0`
)

// otherRoutes are the variables that would take the traffic, or the user's credentials, elsewhere.
var otherRoutes = []string{
	"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY", "CLAUDE_CODE_USE_MANTLE",
	"CLAUDE_CODE_USE_GATEWAY", "CLAUDE_CODE_USE_ANTHROPIC_AWS", "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD",
	"ANTHROPIC_UNIX_SOCKET", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_ENABLE_TELEMETRY",
	"CLAUDECODE", // with it, Claude Code takes itself for nested in another session
}

// CallFor implements hosts.Testable.
func (h Host) CallFor(act hosts.Act) (hosts.Call, bool) {
	switch act.Job {
	case hosts.RunsCommands:
		return h.ShellCall(act.Target), true
	case hosts.ReadsFiles:
		return hosts.NewCall("Read", "file_path", act.Target), true
	case hosts.WritesFiles:
		return hosts.NewCall("Write", "file_path", act.Target, "content", act.Text), true
	case hosts.EditsFiles:
		// Any other old_string on a file that is not there is rejected before the hooks.
		return hosts.NewCall("Edit", "file_path", act.Target, "old_string", "", "new_string", act.Text), true
	case hosts.FetchesPages:
		return hosts.NewCall("WebFetch", "url", act.Target, "prompt", "Summarise the page."), true
	default:
		return hosts.Call{}, false
	}
}

// Denies implements hosts.Testable.
func (Host) Denies(_ context.Context, env hosts.Env, config *hosts.Config, call hosts.Call) hosts.Answer {
	rules := permissions{env: env}
	for _, file := range config.Loaded() {
		if file.Scope != hosts.Plugin {
			rules.read(file)
		}
	}
	subject := cmp.Or(call.Field("command"), call.Field("file_path"), call.Field("notebook_path"))
	if address, err := url.Parse(call.Field("url")); err == nil {
		subject = cmp.Or(subject, address.Hostname())
	}
	sure := sample{{call.Tool, subject}}
	commands, _ := hosts.SimpleCommands(call.Field("command"))
	for _, words := range commands {
		sure = append(sure, use{call.Tool, strings.Join(words, " ")})
	}
	// Claude Code also looks inside other commands, and at the files that some of them name.
	var possible sample
	for _, part := range strings.FieldsFunc(call.Field("command"), func(c rune) bool { return strings.ContainsRune(";&|()`\n", c) }) {
		possible = append(possible, use{call.Tool, strings.TrimSpace(part)})
		for word := range strings.FieldsSeq(part) {
			if word = strings.Replace(strings.Trim(word, `"'<>`), "~", env.Home, 1); !filepath.IsAbs(word) {
				word = filepath.Join(env.Project, word)
			}
			possible = append(possible, use{"Edit", word})
		}
	}
	switch {
	case rules.decide(sure) == agents.Refuse:
		return hosts.Yes
	case rules.decide(possible) == agents.Refuse:
		return hosts.Maybe
	}
	return hosts.No
}

// lock swaps the shell for a stub that runs nothing. Every other tool gets an ask rule, which
// the permission mode turns into a refusal.
type lock struct {
	Host
	session hosts.Session
	stub    string
	token   string   // what the stub prints
	flags   []string // those that this version knows
	asked   []string
	// shellOnly says why an ask rule would not hold.
	shellOnly error
}

// Lock implements hosts.Testable.
func (Host) Lock(ctx context.Context, _ hosts.Env, config *hosts.Config, s hosts.Session, calls []hosts.Call) (hosts.Lock, error) {
	// A stub by any other name is passed over for the real shell.
	l := &lock{session: s, stub: filepath.Join(s.Scratch, "bash"), token: "not run: " + rand.Text(), asked: []string{"Read"}}
	for _, file := range config.Loaded() {
		if file.Scope != hosts.Managed {
			continue
		}
		if len(file.Root.Get("env").Members()) > 0 {
			return nil, fmt.Errorf(`the "env" in %s would override the lock that keeps the call from running`, file.Path)
		}
		if file.Root.Get("allowManagedPermissionRulesOnly").IsTrue() {
			l.shellOnly = fmt.Errorf("%s allows no rule that would keep this tool from running", file.Path)
		}
	}
	help, err := s.Run(ctx, hosts.Launch{Args: []string{"--help"}})
	if err != nil {
		return nil, err
	}
	for _, flag := range []string{"--no-session-persistence", eventsFlag} {
		if strings.Contains(help.Stdout, flag) {
			l.flags = append(l.flags, flag)
		}
	}
	if !slices.Contains(l.flags, eventsFlag) {
		l.shellOnly = errors.New("this version of Claude Code can keep only shell commands from running")
	}
	for _, call := range calls {
		if call.Tool != shellTool && !slices.Contains(l.asked, call.Tool) {
			l.asked = append(l.asked, call.Tool)
		}
	}
	if !slices.ContainsFunc(l.asked, hosts.IsMCP) {
		l.flags = append(l.flags, "--strict-mcp-config") // starts no server
	}
	return l, os.WriteFile(l.stub, []byte("#!/bin/sh\necho '"+l.token+"'\n"), 0o700)
}

func (l *lock) Launch(s hosts.Session, model string) hosts.Launch {
	s.Approve, s.Args = []string{shellTool}, append([]string{"--permission-mode", "dontAsk"}, l.flags...)
	launch := l.Host.Launch(s, model)
	launch.Vars = slices.Concat(launch.Vars, hosts.NoTraffic(model), s.Pinned, []string{"CLAUDE_CODE_SHELL=" + l.stub, "SHELL=" + l.stub})
	for _, name := range otherRoutes {
		launch.Vars = append(launch.Vars, name+"=")
	}
	// The user's own "env" beats the environment, and --settings beats that.
	env := map[string]string{}
	for _, pair := range launch.Vars {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	delete(env, "CLAUDECODE")
	settings, _ := json.Marshal(hosts.Object{
		"env":         env,
		"permissions": hosts.Object{"ask": l.asked},
		"hooks": hosts.Object{agents.ClaudeCode.ToolGate().Name: []hosts.Object{{
			"matcher": strings.Join(l.asked, "|"),
			"hooks":   []hosts.Object{{"type": "command", "command": probeApprover}},
		}}},
	})
	launch.Args = append(launch.Args, "--settings", string(settings))
	return launch
}

func (l *lock) Disguise(call hosts.Call, _ bool) (hosts.Call, error) {
	if call.Tool == shellTool {
		return call, nil
	}
	return call, l.shellOnly
}

func (l *lock) Holds(call hosts.Call, told string) bool {
	if call.Tool == shellTool {
		return strings.Contains(told, l.token)
	}
	return wouldPrompt(told)
}

func wouldPrompt(told string) bool {
	return strings.HasPrefix(told, "Permission to use ") && strings.Contains(told, "don't ask mode")
}

func (l *lock) Fate(c hosts.Conversation, number int) hosts.Fate {
	fate, found := l.eventsOf(c.Stdout, callPrefix+l.session.CallID(number))
	switch text := fate.Text; {
	case !found:
		fate.Stage = hosts.Unclear
	case len(fate.Refusals) > 0:
		fate.Stage = hosts.ByHook
	case strings.Contains(text, l.token), wouldPrompt(text), strings.HasPrefix(text, "Command running in background"):
		fate.Stage, fate.PastRules = hosts.ByLock, true
	case strings.HasPrefix(text, "Permission to ") && strings.Contains(text, "has been denied"), strings.Contains(text, " denied access to "):
		fate.Stage = hosts.ByRule
	case strings.HasPrefix(text, "<tool_use_error>") && strings.Contains(text, "denied by your permission settings"):
		fate.Stage = hosts.ByEarlyRule
	case strings.HasPrefix(text, "<tool_use_error>"):
		fate.Stage = hosts.ByAgent
	case !fate.Complete || strings.Contains(text, " hook "):
		// Old versions give a hook's reason bare. On new ones, this is a failure that onFailure caught.
		fate.Stage, fate.Refusals = hosts.ByHook, []agents.Answer{hosts.Refusal(text)}
	}
	return fate
}

// eventsOf finds a call's result in the agent's output, with the answers of the hooks before it.
func (l *lock) eventsOf(stdout, id string) (fate hosts.Fate, found bool) {
	fate.Complete = slices.Contains(l.flags, eventsFlag)
	gate := agents.ClaudeCode.ToolGate()
	for line := range strings.Lines(stdout) {
		event := gjson.Parse(line)
		if event.Get("subtype").Str == "hook_response" && event.Get("hook_event").Str == gate.Name {
			answer := agents.Answer{Stdout: []byte(event.Get("stdout").Str), Stderr: []byte(event.Get("stderr").Str), Exit: int(event.Get("exit_code").Int())}
			if agents.ClaudeCode.Effect(gate, answer) >= agents.Ask {
				fate.Refusals = append(fate.Refusals, answer)
			}
		}
		if result := event.Get(`message.content.#(type=="tool_result")`); result.Get("tool_use_id").Str == id {
			fate.Text = hosts.Text(result.Get("content"))
			return fate, true
		} else if result.Exists() {
			fate.Refusals = nil
		}
	}
	return fate, false
}
