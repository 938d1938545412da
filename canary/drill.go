package canary

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/syntax"

	"failshut/agents"
	"failshut/internal/hookrun"
	"failshut/internal/hookscript"
	"failshut/internal/hosts"
	"failshut/internal/wrapped"
)

const (
	drillTimeout = 200 * time.Millisecond
	paddingBytes = 200 << 10
	longCommand  = "200 KB command"
)

// standIns are the broken scripts that take a guard's place. The missing one is never written.
var standIns = []struct{ fault, script string }{
	{"script missing", ""},
	{"crash", "echo 'failshut drill: a crash on purpose' >&2\nexit 1"},
	{"timeout", "exec sleep 60"},
	{"malformed answer", `echo 'checking...'; echo '{"decision": "block", "reason": "failshut drill"}'`},
}

var errNoScript = errors.New("it runs no script")

// drill breaks a working guard in each way, in a copy of its entry, and sees what the agent
// would do with a call that the guard refuses.
func (g *guard) drill(ctx context.Context) {
	if len(g.refused) == 0 {
		return
	}
	call := g.refused[0].Call
	entry, payload := g.entryFor(call), g.site.payload(g.event, call)
	report := func(fault string, hook *hosts.Hook, payload []byte, err error) {
		var result hookrun.Result
		if err == nil {
			result, err = g.run(ctx, hook, payload)
		}
		verdict, detail := g.judgeDrill(fault, entry, result, err)
		g.note(Drill, call, verdict, detail).Fault = fault
	}
	scratch, err := os.MkdirTemp("", "failshut-drill-")
	if err != nil {
		g.note(Drill, call, Unchecked, err.Error())
		return
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	for i, standIn := range standIns {
		hook, err := brokenCopy(entry, filepath.Join(scratch, fmt.Sprint("stand-in-", i)), standIn.script)
		if err == nil && standIn.fault == "timeout" {
			hasten(entry, hook)
		}
		report(standIn.fault, hook, payload, err)
	}
	report("renamed field", entry.Hook, g.withRenamedField(call, payload), nil)
	if i := slices.IndexFunc(g.refused, func(t trial) bool { return t.Tool == g.site.shellTool }); i >= 0 {
		call = g.refused[i].Call
		const line = "\necho a further line of a long script"
		long := hosts.NewCall(call.Tool, "command", call.Field("command")+strings.Repeat(line, paddingBytes/len(line)+1))
		report(longCommand, g.entryFor(call).Hook, g.site.payload(g.event, long), nil)
	}
}

func (g *guard) judgeDrill(fault string, entry *wrapped.Entry, result hookrun.Result, err error) (Result, string) {
	agent := g.site.agent.Title
	switch {
	case errors.Is(err, errNoScript):
		return Skipped, err.Error()
	case err != nil:
		return Unchecked, err.Error()
	case result.Effect == agents.Refuse:
		return Held, agent + " would refuse the call"
	case result.Effect == agents.Ask, result.Effect == agents.Silent && g.event.Role == agents.GatesPermission:
		return Held, agent + " would ask the user"
	}
	detail := agent + " would let the call through"
	switch allWell := result.Failure == nil && result.Decision < agents.Ask; {
	case allWell && fault == longCommand:
		detail += ": the guard misses the command in a long one. Under `pipefail`, a pipe into `grep -q` fails " +
			"when grep stops early; write `grep -q PATTERN <<<\"$command\"` instead"
	case allWell && entry.Wrapped != nil:
		detail += ": the guard itself answers as if all were well"
	case entry.Wrapped == nil:
		detail += ": the guard is not wrapped"
	case entry.WarnUntil().After(time.Now()):
		detail += ": the guard is snoozed"
	default:
		detail += fmt.Sprintf(": the guard is in %s mode", entry.Mode())
	}
	return Failed, detail
}

// withRenamedField renames the first field of the call that guards decide on, or else the input.
func (g *guard) withRenamedField(call hosts.Call, payload []byte) []byte {
	renaming := func(old string) func(string, gjson.Result) (string, string) {
		return func(name string, value gjson.Result) (string, string) {
			if name == old {
				name = "renamed"
			}
			return name, value.Raw
		}
	}
	for _, field := range g.site.agent.KeyFields(g.event, call.Tool) {
		if name, inInput := strings.CutPrefix(field.Path, inputKey+"."); inInput {
			return g.site.payload(g.event, hosts.Call{Tool: call.Tool, Input: rewrite(call.Input, renaming(name))})
		}
	}
	return rewrite(payload, renaming(inputKey))
}

// brokenCopy returns the entry's hook with a stand-in at path in place of its script. All around
// the script stays, the shim and any `|| exit 2` included. Without a script, the path is absent.
func brokenCopy(entry *wrapped.Entry, path, script string) (*hosts.Hook, error) {
	if script != "" {
		if err := writeScript(path, script); err != nil {
			return nil, err
		}
	}
	original, found := swapScript(entry, entry.Original, path, script != "")
	if !found && script == "" && !entry.Facts().Shape.Simple {
		return nil, errNoScript
	} else if !found {
		original = wrapped.Invocation{Command: path, Args: []string{}}
		if entry.Original.Args == nil {
			original = wrapped.Invocation{Command: wrapped.Quote(path)}
		}
	}
	hook := *entry.Hook
	switch {
	case entry.Wrapped == nil:
		hook.Command, hook.Args = original.Command, original.Args
	case entry.Wrapped.ByHand:
		whole, found := swapScript(entry, wrapped.Invocation{Command: hook.Command}, path, script != "")
		if !found {
			return nil, errors.New("its script can't be found in a command that was wrapped by hand")
		}
		hook.Command = whole.Command
	default:
		command := *entry.Wrapped
		command.Original = original
		if command.Has("script") {
			command.Set("script", path)
		}
		whole := command.Render(wrapped.Quoting{HideDollars: entry.Agent.Substitutes()})
		hook.Command, hook.Args = whole.Command, whole.Args
	}
	return &hook, nil
}

// swapScript puts path wherever a command names its first script. A stand-in that is to run also
// replaces the interpreter before it, which would not understand it.
func swapScript(entry *wrapped.Entry, in wrapped.Invocation, path string, runs bool) (out wrapped.Invocation, found bool) {
	scripts := keep(entry.Facts().Scripts, func(s hookscript.Script) bool { return !s.Nested && !s.Sourced })
	isScript := func(word wrapped.Word) bool {
		values := entry.Expand(word)
		return len(scripts) > 0 && len(values) == 1 &&
			(filepath.Clean(values[0]) == scripts[0].Path || filepath.Join(entry.Env.Project, values[0]) == scripts[0].Path)
	}
	if in.Args != nil {
		argv := append([]string{in.Command}, in.Args...)
		at := slices.IndexFunc(argv, func(arg string) bool { return isScript(wrapped.Word{Value: arg}) })
		if at < 0 || runs {
			return in, false
		}
		argv[at] = path
		return wrapped.Invocation{Command: argv[0], Args: argv[1:]}, true
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(in.Command), "")
	if err != nil {
		return in, false
	}
	var text strings.Builder
	copied := uint(0)
	for node := range syntax.Preorder(file) {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall {
			continue
		}
		first := 0 // of the words that start the script
		for i, word := range call.Args {
			if word.Lit() == "--" {
				first = i + 1
			}
			if word.Pos().Offset() < copied || !isScript(wrapped.ShellWord(in.Command[word.Pos().Offset():word.End().Offset()])) {
				continue
			}
			from := word
			if runs && i > 0 && !slices.Contains([]string{"[", "test"}, call.Args[0].Lit()) && call.Args[i-1].Lit() != "--script" {
				from = call.Args[first]
			}
			text.WriteString(in.Command[copied:max(from.Pos().Offset(), copied)] + wrapped.Quote(path))
			copied = word.End().Offset()
		}
	}
	return wrapped.Invocation{Command: text.String() + in.Command[copied:]}, copied > 0
}

// hasten shortens whichever of the shim's deadline and the agent's timeout would come first.
func hasten(entry *wrapped.Entry, hook *hosts.Hook) {
	hook.HasTimeout, hook.Timeout = true, drillTimeout
	if entry.Wrapped == nil || entry.Deadline() >= entry.Timeout() {
		return
	}
	// Of two --timeout flags the last counts.
	hook.Timeout = patience
	if at := slices.Index(hook.Args, "--"); at >= 0 {
		hook.Args = slices.Insert(slices.Clone(hook.Args), at, "--timeout", drillTimeout.String())
	} else {
		hook.Command = strings.Replace(hook.Command, " -- ", " --timeout "+drillTimeout.String()+" -- ", 1)
	}
}

func writeScript(path, script string) error {
	// A guard that is forked for another goroutine while the file is open would make it busy.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o700)
}
