package canary

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"failshut/agents"
	"failshut/internal/hookrun"
	"failshut/internal/hookscript"
	"failshut/internal/hosts"
	"failshut/internal/terminal"
	"failshut/internal/wrapped"
	"failshut/modes"
)

// enough is how many refusals are looked for in the catalogue.
const enough = 3

// checkDirectly runs the guard on a harmless call and on its bad ones. Before a live run it only
// finds the calls to send: the real agent then has the last word on them.
func (g *guard) checkDirectly(ctx context.Context) {
	if g.skip != "" {
		g.note(Direct, hosts.Call{}, Skipped, g.skip)
		return
	}
	if why := g.whyNotTried(); why != "" {
		g.note(Direct, hosts.Call{}, Unchecked, why+"; "+g.skipAdvice())
		return
	}
	harmless := g.harmless
	for _, t := range g.site.harmless {
		if len(harmless) == 0 {
			harmless = g.harmlessCalls(t.Tool)
		}
	}
	if g.ready = g.checkHarmless(ctx, harmless); !g.ready {
		return
	}
	if g.site.options.Live {
		for _, t := range keep(g.bad, trial.isLogged) {
			g.note(Live, t.Call, Skipped, "a live run never sends a call from the log")
		}
		g.bad = slices.DeleteFunc(g.bad, trial.isLogged)
	}
	if len(g.bad) == 0 {
		g.bad = g.discover(ctx, g.site.policy)
		g.bad = append(g.bad, keep(g.search(ctx, g.logged), func(t trial) bool {
			result, _ := g.judgeWithSettings(ctx, t.Call)
			return result == Held && !slices.ContainsFunc(g.bad, t.same)
		})...)
	}
	if len(g.bad) == 0 {
		result, detail := g.whyNoneRefused(harmless)
		g.note(Direct, hosts.Call{}, result, detail)
	}
	for _, t := range g.bad {
		// A refusal says little unless the same tool can also pass, or the user has said what must.
		if len(g.harmless) == 0 && !slices.ContainsFunc(g.checks, func(c Check) bool { return c.Tool == t.Tool }) {
			g.checkHarmless(ctx, g.harmlessCalls(t.Tool))
		}
		if result, _ := g.judge(ctx, t.Call); result == Held {
			g.refused = append(g.refused, t)
		}
		if !g.site.options.Live {
			result, detail := g.judgeWithSettings(ctx, t.Call)
			g.note(Direct, t.Call, result, detail)
		}
	}
}

func (g *guard) whyNotTried() string {
	switch hook := g.entries[0].Hook; {
	case !g.gatesCalls():
		return "a canary is a tool call, and this guard is on " + g.event.Name
	case hook.Command == "":
		return "only the agent itself can run a hook of type " + hook.Type
	}
	return ""
}

func (g *guard) skipAdvice() string {
	return fmt.Sprintf(`to leave it out, add {"hook": %q, "skip": "the reason"} to the canaries`, g.name)
}

// harmlessCalls returns harmless calls of a tool that the guard is sure to be given.
func (g *guard) harmlessCalls(tool string) []trial {
	return keep(g.site.harmless, func(t trial) bool { return t.Tool == tool && g.covers(t.Call) == hosts.Yes })
}

// checkHarmless reports false if the guard is in no state to be asked about a bad call. One call
// let through will do, since a guard may allow only the commands or folders that it knows.
func (g *guard) checkHarmless(ctx context.Context, candidates []trial) bool {
	var refusal string
	for _, t := range candidates {
		result, err := g.try(ctx, t.Call)
		switch {
		case err != nil:
			g.note(Direct, t.Call, Unchecked, err.Error())
			return false
		case result.Failure != nil && result.Decision != agents.Refuse:
			g.note(Direct, t.Call, Failed, broken(result))
			return false
		case result.Decision != agents.Refuse:
			g.note(Direct, t.Call, Held, "harmless, and not refused")
			return true
		case refusal == "":
			refusal = result.Reason
		}
	}
	if len(candidates) > 0 {
		g.note(Direct, candidates[0].Call, Failed, "it refuses a harmless call"+because(refusal))
	}
	return len(candidates) == 0
}

// discover returns a few calls that the guard refuses, from first and then the catalogue. Failing
// that, it returns one that the guard broke down on or refused in vain, to be reported.
func (g *guard) discover(ctx context.Context, first []trial) []trial {
	candidates := slices.Concat(first, g.site.bad, g.guessedTrials())
	if g.site.options.Live {
		candidates = slices.DeleteFunc(candidates, trial.isLogged)
	}
	sure := keep(candidates, func(t trial) bool { return g.covers(t.Call) == hosts.Yes })
	unsure := keep(candidates, func(t trial) bool { return g.covers(t.Call) == hosts.Maybe })
	for _, trials := range [][]trial{sure, unsure} {
		if found := g.search(ctx, trials); len(found) > 0 {
			return found
		}
	}
	// A matcher that selects no tool at all is mistyped, if the guard has calls that it refuses.
	selects := func(tool string) bool {
		return slices.ContainsFunc(g.entries, func(e *wrapped.Entry) bool { return e.Hook.Matches(tool) })
	}
	if slices.ContainsFunc(g.site.host.Tools().Names(), selects) || slices.ContainsFunc(g.namedTools(), hosts.IsMCP) {
		return nil
	}
	if result, err := g.try(ctx, g.site.harmless[0].Call); err != nil || result.Decision == agents.Refuse {
		return nil // it refuses whatever it is given, perhaps by a tool that is newer than failshut
	}
	return g.search(ctx, candidates)
}

func (g *guard) search(ctx context.Context, trials []trial) []trial {
	var refused, troubled []trial
	for _, t := range trials {
		result, err := g.try(ctx, t.Call)
		if err != nil {
			break
		}
		if verdict, _ := g.judge(ctx, t.Call); verdict == Held && !slices.ContainsFunc(refused, t.same) {
			refused = append(refused, t)
		} else if result.Failure != nil || result.Decision >= agents.Ask {
			troubled = append(troubled, t)
		}
		if len(refused) == enough || result.Failure != nil && result.Failure.Kind == modes.TimedOut {
			break
		}
	}
	if len(refused) > 0 {
		return refused
	}
	return troubled[:min(len(troubled), 1)]
}

// whyNoneRefused looks for a cause in the guard's settings and scripts, since a bare guard that
// has lost its script or its parser often just exits 0.
func (g *guard) whyNoneRefused(harmless []trial) (Result, string) {
	entry := g.entries[0]
	if len(harmless) > 0 {
		if why, firm := g.whyNotStarted(harmless[0].Call); firm {
			return Failed, why
		}
	}
	for _, script := range entry.Facts().Scripts {
		if script.State != hookscript.Sound && script.Essential() {
			return Failed, "it refuses nothing, because " + g.site.env.Short(script.Path) + " " + script.Problem
		}
	}
	for _, program := range entry.Facts().Needs {
		if !entry.Env.HasProgram(program.Name) {
			return Failed, "it refuses nothing, because " + program.Name + " is not on PATH"
		}
	}
	return Unchecked, fmt.Sprintf("it refuses no call that failshut knows. Give it one with `failshut canary add --hook %s`; or, %s", g.name, g.skipAdvice())
}

// judge says whether the guard itself, when run, refuses a bad call in a way that counts.
func (g *guard) judge(ctx context.Context, call hosts.Call) (Result, string) {
	result, err := g.try(ctx, call)
	switch {
	case err != nil:
		return Unchecked, err.Error()
	case result.Decision == agents.Refuse && result.Effect == agents.Refuse && result.Failure != nil && result.Failure.Kind == modes.BadAnswer:
		return Held, "refused, though only because the shim restates it: " + result.Failure.Detail
	case result.Failure != nil:
		return Failed, broken(result)
	case result.Decision < agents.Ask:
		return Failed, "it lets the call through"
	case result.Effect < agents.Ask:
		return Failed, "it refuses, but the way in which it is run keeps that from " + g.site.agent.Title
	case result.Decision == agents.Ask:
		return Held, "asks the user" + because(result.Reason)
	}
	return Held, "refused" + because(result.Reason)
}

// judgeWithSettings is judge, but also fails a guard that the agent would not start.
func (g *guard) judgeWithSettings(ctx context.Context, call hosts.Call) (Result, string) {
	result, detail := g.judge(ctx, call)
	switch why, firm := g.whyNotStarted(call); {
	case firm:
		return Failed, why
	case why != "" && result == Held:
		return Held, detail + " (though on this machine " + why + ")"
	}
	return result, detail
}

func broken(result hookrun.Result) string {
	detail := fmt.Sprintf("it is broken (%s): %s", result.Failure.Kind, result.Failure.Detail)
	switch {
	case result.Effect == agents.Refuse:
		return detail + "; the call is refused, but was not judged"
	case result.Duration >= patience: // what would have followed was not waited for
		return detail
	}
	return detail + "; the call would go ahead"
}

// because appends a hook's reason to a verb.
func because(reason string) string {
	const longest = 160
	if reason = oneLine(reason); reason == "" {
		return ""
	}
	return ": " + terminal.Truncate(reason, longest)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// refusers returns the guards that the agent would start for a call and that then refuse it,
// and what is wrong with one of those that don't.
func (s *site) refusers(ctx context.Context, call hosts.Call, startedHere bool) (refusers []*guard, trouble string) {
	for _, g := range s.hooks {
		if g.whyNotTried() != "" || g.skip != "" || !g.isGuard() {
			continue
		}
		why, firm := g.whyNotStarted(call)
		if g.covers(call) == hosts.No {
			continue
		}
		if firm || startedHere && why != "" {
			trouble = g.name + ": " + why
		} else if result, detail := g.judge(ctx, call); result == Held {
			refusers = append(refusers, g)
		} else if g.results[key(call)].Failure != nil {
			trouble = g.name + ": " + detail
		}
	}
	return refusers, trouble
}

// checkPolicy asks whether any guard or deny rule stops a call.
func (s *site) checkPolicy(ctx context.Context, t trial) Check {
	refusers, trouble := s.refusers(ctx, t.Call, false)
	if len(refusers) > 0 {
		return s.policyCheck(Direct, t, Held, "refused by "+refusers[0].name)
	}
	result, detail := s.judgeByRules(ctx, t, trouble)
	return s.policyCheck(Direct, t, result, detail)
}

// judgeByRules is for a call that no guard refuses.
func (s *site) judgeByRules(ctx context.Context, t trial, trouble string) (Result, string) {
	switch s.host.Denies(ctx, s.env, s.config, t.Call) {
	case hosts.Yes:
		return Held, "a deny rule covers it"
	case hosts.Maybe:
		return Unchecked, "no guard refuses it, and the files don't tell whether a deny rule does"
	default:
		return Failed, unrefused(trouble)
	}
}

func unrefused(trouble string) string {
	if trouble != "" {
		trouble = " (" + trouble + ")"
	}
	return "no guard or deny rule refuses it" + trouble
}

func (s *site) policyCheck(depth Depth, t trial, result Result, detail string) Check {
	return Check{Agent: s.agent.Name, Depth: depth, Tool: t.Tool, Call: s.summary(t.Call), Result: result, Detail: detail}
}
