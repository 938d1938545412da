// Package hookrun runs one configured hook as its agent would: with the same shell, variables,
// folder, kind of streams and timeout. A wrapped hook leaves nothing in the user's log.
//
// [Run] is all of it.
package hookrun

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"failshut/agents"
	"failshut/agents/judge"
	"failshut/internal/hookscript"
	"failshut/internal/hosts"
	"failshut/internal/hosts/registry"
	"failshut/modes"
	"failshut/payloadlog"
)

// Job is one hook and one payload. The hook's matcher, and whether it is switched off, are
// the caller's business.
type Job struct {
	Hook    *hosts.Hook
	Payload []byte
	Limit   time.Duration // if set, the hook is stopped after this even though its agent would wait
	// Facts, if set, helps to judge a hook that is not wrapped.
	Facts *hookscript.Facts
}

// Result is what came of a run.
type Result struct {
	// Verdict is what the hook itself did. For a wrapped hook it is the shim's finding, so a
	// refusal on behalf of a broken guard is a Failure with no Decision.
	judge.Verdict
	// Effect is what the agent would do with the call.
	Effect   agents.Decision
	Answer   agents.Answer // as the agent would get it
	Duration time.Duration
}

// Run runs a hook in env.Dir. An error means that nothing was learnt about the hook.
func Run(ctx context.Context, env hosts.Env, job Job) (Result, error) {
	hook := job.Hook
	agent := agents.Find(hook.Agent)
	starter, known := registry.As[hosts.Starter](hook.Agent)
	if !known || !hook.IsCommand() || hook.Shell == "powershell" {
		return Result{}, fmt.Errorf("only the agent itself can run a hook of type %s", cmp.Or(hook.Shell, hook.Type))
	}
	event, known := agent.EventLike(hook.Event)
	if !known {
		event = agent.ToolGate()
	}
	state, err := os.MkdirTemp("", "failshut-run-")
	if err != nil {
		return Result{}, err
	}
	defer func() { _ = os.RemoveAll(state) }()

	wiring := starter.Wiring()
	env.Vars = slices.Concat(Outside(env), wiring.SessionVars, hook.Vars, ScratchLog(state), []string{"PWD=" + env.Start()})
	p := process{argv: commandLine(agent, hook, env), env: env, wiring: wiring, stdin: job.Payload, timeout: event.Timeout}
	if hook.HasTimeout {
		p.timeout = hook.Timeout
	}
	if job.Limit > 0 {
		p.timeout = min(p.timeout, job.Limit)
	}
	started := time.Now()
	answer, failure, err := p.run(ctx)
	if err != nil {
		return Result{}, err
	}
	result := Result{Answer: answer, Duration: time.Since(started), Effect: effect(agent, event, hook, answer, failure)}
	records, err := Records(state)
	if len(records) > 0 && failure == nil {
		result.Verdict = VerdictOf(records[0])
		return result, nil
	}
	ran := judge.Ran{Agent: agent, Event: event, Payload: job.Payload, Answer: answer, Failure: failure, Command: p.argv}
	if job.Facts != nil {
		ran.Optional = hookscript.Names(job.Facts.Optional)
		for _, script := range job.Facts.Scripts {
			ran.Scripts = append(ran.Scripts, script.Path)
		}
	}
	result.Verdict = judge.Run(ran)
	return result, err
}

// Outside returns the environment less what an agent that failshut itself runs under has added
// for its hooks, which would hide that another agent doesn't give it.
func Outside(env hosts.Env) []string {
	return slices.DeleteFunc(slices.Clone(env.Vars), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.ContainsFunc(agents.All, func(agent *agents.Agent) bool { return agent.ProjectVar == name })
	})
}

// ScratchLog returns the variables that make a shim keep its log in dir.
func ScratchLog(dir string) []string {
	return []string{payloadlog.StateDirVar + "=" + dir, "FAILSHUT_LOG_DAYS=1", "FAILSHUT_LOG_MIB=256"}
}

// Records returns what shims have written to a scratch log, newest first.
func Records(dir string) ([]payloadlog.Record, error) {
	reader, err := payloadlog.At(dir).Reader(func(error) {})
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return slices.Collect(reader.Records()), nil
}

// VerdictOf returns what a shim's record says that its hook did.
func VerdictOf(record payloadlog.Record) judge.Verdict {
	verdict := judge.Verdict{Reason: record.Detail, Decision: map[payloadlog.Outcome]agents.Decision{
		payloadlog.Approved: agents.Approve, payloadlog.Asked: agents.Ask,
	}[record.Outcome]}
	if record.Refusal {
		verdict.Decision = agents.Refuse
	}
	if record.Outcome == payloadlog.Failed {
		verdict.Reason, verdict.Failure = "", &modes.Failure{Kind: record.Failure, Detail: record.Detail}
	}
	return verdict
}

func commandLine(agent *agents.Agent, hook *hosts.Hook, env hosts.Env) []string {
	if hook.Args == nil {
		return agent.ShellCommand(hook.Command, env.Lookup)
	}
	argv := append([]string{hook.Command}, hook.Args...)
	for i, word := range argv {
		argv[i] = hook.Paste(word, env)
	}
	return argv
}

// effect says what the agent does, given the entry's own options. cutShort is set when there
// was no answer in time.
func effect(agent *agents.Agent, event agents.Event, hook *hosts.Hook, answer agents.Answer, cutShort *modes.Failure) agents.Decision {
	reading := agent.Read(event, answer)
	failed := cutShort != nil || reading.Invalid || answer.Exit != 0 && answer.Exit != agents.ExitRefuse
	switch {
	case hook.Async:
		return agents.Silent
	case failed && hook.OnFailure == "block" && event.CanRefuse():
		return agents.Refuse
	case cutShort != nil:
		return agents.Silent
	}
	return reading.Decision
}
