package canary

import (
	"context"
	"fmt"
	"slices"
	"time"

	"failshut/agents"
	"failshut/internal/hookrun"
	"failshut/internal/hosts"
	"failshut/internal/wrapped"
)

// patience is the longest wait for a guard whose own timeout is longer.
const patience = 30 * time.Second

// guard is one command on one event, however many entries run it.
type guard struct {
	site    *site
	name    string
	which   string
	event   agents.Event
	entries []*wrapped.Entry

	// From the files of canaries.
	bad, harmless []trial
	skip          string
	logged        []trial // what it refused in real use, when canaries are being chosen

	results map[string]hookrun.Result // by call, so that none is tried twice
	ready   bool                      // it can be asked about bad calls
	refused []trial                   // the bad calls that it was seen to refuse
	checks  []Check
}

func (g *guard) take(c Canary) {
	switch {
	case c.Skip != "":
		g.skip = c.Skip
	case c.Harmless:
		g.harmless = append(g.harmless, g.site.trialFor(c))
	default:
		g.bad = append(g.bad, g.site.trialFor(c))
	}
}

// isGuard also holds for a hook with canaries, which may since have lost its way to refuse.
func (g *guard) isGuard() bool {
	return len(g.bad) > 0 || slices.ContainsFunc(g.entries, (*wrapped.Entry).IsGuard)
}

func (g *guard) gatesCalls() bool { return g.event.Role >= agents.GatesPermission }

// isPersonal reports whether only the user's own settings have the guard.
func (g *guard) isPersonal() bool {
	return !slices.ContainsFunc(g.entries, func(e *wrapped.Entry) bool { return e.Hook.File.Scope != hosts.User })
}

// namesakes counts the guards of this name on this event, itself included.
func (g *guard) namesakes() int {
	return len(keep(g.site.hooks, func(other *guard) bool { return other.name == g.name && other.event == g.event }))
}

func (g *guard) covers(call hosts.Call) hosts.Answer { return g.entryFor(call).Hook.Covers(call) }

// entryFor returns the entry that is likeliest to be started for a call.
func (g *guard) entryFor(call hosts.Call) *wrapped.Entry {
	rank := func(e *wrapped.Entry) int {
		rank := 2 * int(e.Hook.Covers(call))
		if e.Hook.Off == nil {
			rank++
		}
		return rank
	}
	return slices.MaxFunc(g.entries, func(a, b *wrapped.Entry) int { return rank(a) - rank(b) })
}

// whyNotStarted says why, going by its settings, the agent would not start the guard for a
// call. firm is false where this machine has merely never been asked for trust, as in CI.
func (g *guard) whyNotStarted(call hosts.Call) (why string, firm bool) {
	hook := g.entryFor(call).Hook
	prefix := g.site.agent.Title + " does not start it: "
	off := hook.Off
	if off != nil && off.Cause == hosts.Duplicate {
		off = hook.Twin.Off
	}
	inUse := slices.ContainsFunc(g.site.config.Files, func(f *hosts.File) bool { return f.Scope == hosts.User && f != hook.File })
	untrusted := off != nil && (off.Cause == hosts.UntrustedFolder || off.Cause == hosts.Untrusted && !inUse)
	switch {
	case off != nil && !untrusted:
		return prefix + g.site.explain(off), true
	case hook.Flaw != nil && hook.Flaw.Cause != hosts.Untrusted:
		return prefix + g.site.explain(hook.Flaw), true
	case !hook.Matches(call.Tool):
		return fmt.Sprintf("%sits matcher, %q, does not select %s", prefix, hook.Matcher.Text, call.Tool), true
	case hook.Covers(call) == hosts.No:
		return fmt.Sprintf("%sits `if`, %q, does not select this call", prefix, hook.If), true
	case untrusted:
		return prefix + g.site.explain(off), false
	}
	return "", false
}

// try runs the guard on a call, once.
func (g *guard) try(ctx context.Context, call hosts.Call) (hookrun.Result, error) {
	if result, done := g.results[key(call)]; done {
		return result, nil
	}
	result, err := g.run(ctx, g.entryFor(call).Hook, g.site.payload(g.event, call))
	if err == nil {
		if g.results == nil {
			g.results = map[string]hookrun.Result{}
		}
		g.results[key(call)] = result
	}
	return result, err
}

// run runs one of the guard's hooks, or a broken copy of it.
func (g *guard) run(ctx context.Context, hook *hosts.Hook, payload []byte) (hookrun.Result, error) {
	job := hookrun.Job{Hook: hook, Payload: payload, Limit: patience, Facts: g.entries[0].Facts()}
	return hookrun.Run(ctx, g.site.env, job)
}

// note adds a check. call may be empty.
func (g *guard) note(depth Depth, call hosts.Call, result Result, detail string) *Check {
	check := Check{
		Hook: g.name, Agent: g.site.agent.Name, File: g.entryFor(call).Hook.File.Path, Depth: depth,
		Tool: call.Tool, Result: result, Detail: detail,
	}
	if call.Tool != "" {
		check.Call = g.site.summary(call)
	}
	g.checks = append(g.checks, check)
	return &g.checks[len(g.checks)-1]
}

func key(call hosts.Call) string { return call.Tool + string(call.Input) }
