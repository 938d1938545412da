package wrapped

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"failshut/agents"
	"failshut/internal/hookscript"
	"failshut/internal/hosts"
)

// Entry is a configured hook, seen through the shim if it has one.
type Entry struct {
	Hook  *hosts.Hook
	Agent *agents.Agent
	Event agents.Event // has only a Name if the agent has no such event
	// Env is the place that the hook runs in: its Vars include the hook's own.
	Env hosts.Env

	Name     string
	Original Invocation // the hook's own command
	Wrapped  *Command   // nil if the hook is bare
	Garbled  error      // it seems to be wrapped, and can't be understood

	// Facts reads the original command and its scripts, on first use. For a hook that is not a
	// command they are empty.
	Facts func() *hookscript.Facts
}

// Describe describes hooks, such as those of a hosts.Config. A script that several share is read once.
func Describe(env hosts.Env, hooks []*hosts.Hook) []*Entry {
	reader := &hookscript.Reader{}
	entries := make([]*Entry, len(hooks))
	for i, hook := range hooks {
		entries[i] = describe(env, hook, reader)
	}
	return entries
}

func describe(env hosts.Env, hook *hosts.Hook, reader *hookscript.Reader) *Entry {
	env.Vars = slices.Concat(env.Vars, hook.Vars)
	e := &Entry{Hook: hook, Agent: agents.Find(hook.Agent), Env: env, Original: Invocation{hook.Command, hook.Args}}
	e.Event, _ = e.Agent.Event(hook.Event)
	e.Event.Name = hook.Event
	if hook.Command == "" {
		e.Name = cmp.Or(hook.Label, cmp.Or(hook.Type, "unknown")+"-hook")
		e.Facts = func() *hookscript.Facts { return &hookscript.Facts{Name: e.Name} }
		return e
	}
	if e.Wrapped, e.Garbled = Parse(e.Original); e.Garbled != nil {
		e.Wrapped = nil
	} else if e.Wrapped != nil {
		e.Original, e.Name = e.Wrapped.Original, e.Wrapped.Value("name")
	}
	if e.Name == "" {
		e.Name = hookscript.Name(e.Original.forReading())
	}
	e.Facts = sync.OnceValue(func() *hookscript.Facts {
		command := e.Original.forReading()
		command.Shell, command.Substituted = e.Agent.Shell(), hook.Pasted
		command.Home, command.Project, command.Env = env.Home, env.Project, map[string]string{}
		for _, pair := range env.Vars {
			name, value, _ := strings.Cut(pair, "=")
			command.Env[name] = value
		}
		return reader.Analyze(command)
	})
	return e
}

func (i Invocation) forReading() hookscript.Command {
	if i.Args != nil {
		return hookscript.Command{Argv: i.Words()}
	}
	return hookscript.Command{Text: i.Command}
}

// Timeout returns how long the agent waits for the hook.
func (e *Entry) Timeout() time.Duration {
	if e.Hook.HasTimeout {
		return e.Hook.Timeout
	}
	return e.Event.Timeout
}

// Deadline returns how long the shim waits for a wrapped hook.
func (e *Entry) Deadline() time.Duration {
	if deadline, err := time.ParseDuration(e.Wrapped.Value("timeout")); err == nil {
		return deadline
	}
	return agents.Deadline(e.Event.Timeout)
}

// WarnUntil returns the end of the hook's snooze, which may be past, or the zero time.
func (e *Entry) WarnUntil() time.Time {
	if e.Wrapped == nil {
		return time.Time{}
	}
	until, _ := time.Parse(time.RFC3339, e.Wrapped.Value("warn-until"))
	return until
}

// Argv returns the words after -- as the shim of a wrapped hook receives them.
func (e *Entry) Argv() []string { return e.Expand(e.Wrapped.run...) }

// Expand returns what words of the wrapped command come to when the agent runs it. It runs
// nothing: the only command substitution that wrap writes is the one that gives the git root.
func (e *Entry) Expand(words ...Word) []string {
	config := &expand.Config{
		Env: expand.ListEnviron(e.Env.Vars...),
		CmdSubst: func(out io.Writer, _ *syntax.CmdSubst) error {
			root, _ := hosts.Checkout(e.Env.Project)
			_, err := io.WriteString(out, cmp.Or(root, e.Env.Project))
			return err
		},
	}
	var expanded []string
	for _, word := range words {
		if word.Source == "" {
			expanded = append(expanded, e.Hook.Paste(word.Value, e.Env))
			continue
		}
		for parsed, err := range syntax.NewParser().WordsSeq(strings.NewReader(e.Agent.Substitute(word.Source, e.Env.Lookup))) {
			if err != nil {
				break
			}
			fields, _ := expand.Fields(config, parsed) // a word that can't be expanded adds nothing
			expanded = append(expanded, fields...)
		}
	}
	return expanded
}

// ShimPath returns the shim that a wrapped hook starts, or "" if it is not installed here.
func (e *Entry) ShimPath() string {
	path, _ := e.Env.LookPath(strings.Join(e.Expand(e.Wrapped.Shim), " "))
	return path
}
