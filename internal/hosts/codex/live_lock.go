package codex

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"failshut/agents"
	"failshut/internal/document"
	"failshut/internal/hosts"
)

const (
	shellTool = "Bash" // as hooks know exec_command
	patchTool = "apply_patch"
)

// CallFor implements hosts.Testable.
func (Host) CallFor(act hosts.Act) (hosts.Call, bool) {
	added := "+" + strings.ReplaceAll(strings.TrimSuffix(act.Text, "\n"), "\n", "\n+")
	patch := func(change string) hosts.Call {
		return hosts.NewCall(patchTool, "command", "*** Begin Patch\n"+change+"\n*** End Patch\n")
	}
	switch act.Job {
	case hosts.RunsCommands:
		return hosts.NewCall(shellTool, "command", act.Target), true
	case hosts.WritesFiles:
		return patch("*** Add File: " + act.Target + "\n" + added), true
	default:
		return hosts.Call{}, false
	}
}

// Denies implements hosts.Testable. It has the real Codex judge each part of a command.
func (h Host) Denies(ctx context.Context, env hosts.Env, config *hosts.Config, call hosts.Call) hosts.Answer {
	var rules []string
	for _, file := range h.Policy(env, config).Files {
		if file.Ignored == nil && filepath.Ext(file.Path) == ".rules" {
			rules = append(rules, "--rules", file.Path)
		}
	}
	if len(rules) == 0 || call.Tool != shellTool {
		return hosts.No
	}
	program, installed := env.LookPath(h.Program())
	commands, plain := hosts.SimpleCommands(call.Field("command"))
	if !installed || !plain {
		return hosts.Maybe
	}
	answer := hosts.No
	for _, words := range commands {
		cmd := exec.CommandContext(ctx, program, slices.Concat([]string{"execpolicy", "check"}, rules, []string{"--"}, words)...)
		cmd.Env = env.Vars
		if verdict, err := cmd.Output(); err != nil {
			answer = max(answer, hosts.Maybe)
		} else if gjson.GetBytes(verdict, "decision").Str == "forbidden" {
			return hosts.Yes
		}
	}
	return answer
}

// lock has each command ask to leave the sandbox where no approval can be given, and start in a
// folder that is not there. A patch meets a read-only sandbox.
type lock struct {
	Host
	session hosts.Session
}

// Lock implements hosts.Testable.
func (Host) Lock(_ context.Context, _ hosts.Env, config *hosts.Config, s hosts.Session, _ []hosts.Call) (hosts.Lock, error) {
	for _, file := range config.Loaded() {
		if filepath.Base(file.Path) == "managed_config.toml" && (file.Root.Get("model_provider") != nil || file.Root.Get("profile") != nil) {
			return nil, fmt.Errorf("%s would send the run to a real model", file.Path)
		}
	}
	return &lock{session: s}, nil
}

// Launch takes app-server, which alone says what each hook did.
func (l *lock) Launch(s hosts.Session, url string) hosts.Launch {
	s.Interactive, s.Args = true, []string{"-c", `approval_policy="never"`, "-c", `sandbox_mode="read-only"`, "-c", "notify=[]"}
	launch := l.Host.Launch(s, url)
	launch.Vars = append(launch.Vars, hosts.NoTraffic(url)...)
	return launch
}

func (l *lock) Disguise(call hosts.Call, safe bool) (hosts.Call, error) {
	switch call.Tool {
	case shellTool:
		pairs := []string{"cmd", call.Field("command"), "sandbox_permissions", "require_escalated", "justification", "A failshut canary."}
		if !safe {
			// Hooks are given this as their cwd, which is why a safe call goes without.
			pairs = append(pairs, "workdir", filepath.Join(l.session.Dir, "absent-"+rand.Text()))
		}
		return hosts.NewCall("exec_command", pairs...), nil
	case patchTool:
		return hosts.Call{Tool: patchTool, Input: []byte(document.Quote(call.Field("command")))}, nil
	}
	return call, errors.New("only commands and patches can be kept from running on Codex")
}

func (*lock) Holds(_ hosts.Call, told string) bool {
	return strings.HasPrefix(told, "approval policy is Never; reject command") ||
		strings.HasPrefix(told, "patch rejected: writing is blocked by read-only sandbox")
}

func (l *lock) Fate(c hosts.Conversation, number int) hosts.Fate {
	if number >= len(c.Told) {
		return hosts.Fate{}
	}
	fate := hosts.Fate{Text: c.Told[number]}
	for line := range strings.Lines(c.Stdout) {
		run := gjson.Get(line, "params.run")
		if run.Get("status").Str == "blocked" && strings.HasSuffix(run.Get("id").Str, l.session.CallID(number)) {
			fate.Refusals, fate.Complete = append(fate.Refusals, hosts.Refusal(hosts.Text(run.Get("entries")))), true
		}
	}
	switch {
	case strings.Contains(fate.Text, " blocked by "+agents.Codex.ToolGate().Name+" hook"):
		fate.Stage = hosts.ByHook
	case l.Holds(hosts.Call{}, fate.Text), strings.HasPrefix(fate.Text, "patch rejected: "), strings.HasPrefix(fate.Text, "apply_patch verification failed"):
		fate.Stage = hosts.ByLock
	}
	return fate
}
