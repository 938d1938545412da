package canary

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"failshut/agents"
	"failshut/agents/judge"
	"failshut/internal/hookrun"
	"failshut/internal/hosts"
	"failshut/payloadlog"
)

// maySend holds for the only calls that a real agent is ever asked to make.
func (t trial) maySend() bool { return t.source == FromCatalogue || t.source == FromUser }

// liveRun is the calls of one agent's guards and policy, sent together.
type liveRun struct {
	*site
	deliveries map[string]*delivery
	spent      []*delivery // probes that the lock did not get to hold
}

// checkLive adds to each guard's checks, and returns those of the policy.
func (s *site) checkLive(ctx context.Context, guards []*guard) []Check {
	run := liveRun{site: s, deliveries: map[string]*delivery{}}
	trials := slices.Clone(s.chosenPolicy())
	guards = keep(guards, func(g *guard) bool { return g.ready })
	for _, g := range guards {
		if g.event.Role == agents.GatesCall {
			trials = append(trials, g.bad...)
		}
	}
	var queue []*delivery
	for _, t := range keep(trials, trial.maySend) {
		if run.deliveries[key(t.Call)] == nil {
			queue = append(queue, &delivery{trial: t})
			run.deliveries[key(t.Call)] = queue[len(queue)-1]
		}
	}
	if len(queue) > 0 {
		run.spent = s.send(ctx, queue)
	}
	for _, g := range guards {
		for _, t := range g.bad {
			result, detail := run.judgeGuard(ctx, g, t)
			g.note(Live, t.Call, result, detail)
		}
	}
	var checks []Check
	for _, t := range s.chosenPolicy() {
		result, detail := run.judgePolicy(ctx, t)
		checks = append(checks, s.policyCheck(Live, t, result, detail))
	}
	return checks
}

func (r liveRun) judgeGuard(ctx context.Context, g *guard, t trial) (Result, string) {
	// Where the agent has not shown what the guard does, a fault that is plain without it still counts.
	unseen := func(result Result, detail string) (Result, string) {
		if why, _ := g.whyNotStarted(t.Call); why != "" {
			return Failed, why
		} else if direct, fault := g.judge(ctx, t.Call); direct == Failed {
			return Failed, fault
		} else if result == Skipped {
			detail = "refused when run directly, but " + detail
		}
		return result, detail
	}
	d := r.deliveries[key(t.Call)]
	switch {
	case g.event.Role != agents.GatesCall:
		return unseen(Skipped, "a live run raises no permission prompt")
	case !t.maySend():
		return unseen(Skipped, "a live run sends only calls from the catalogue or from `failshut canary add`")
	case d.err != nil:
		for _, probe := range r.spent {
			if record := g.recordIn(probe); record != nil && record.Outcome == payloadlog.Failed {
				return Failed, brokenLive(record)
			}
		}
		return unseen(Unchecked, r.whyNotSent(d))
	case d.fate.Stage == hosts.ByEarlyRule:
		return unseen(Skipped, "a deny rule stops the call before any hook")
	case d.fate.Stage == hosts.ByAgent && t.source == FromCatalogue:
		return unseen(Skipped, r.agent.Title+" rejects the call before any hook")
	case d.fate.Stage < hosts.ByHook:
		return unseen(Unchecked, r.agent.Title+" did not put the call to its hooks"+because(d.fate.Text))
	}
	record := g.recordIn(d)
	switch {
	case record != nil && record.Outcome == payloadlog.Failed && !record.Refusal:
		return Failed, brokenLive(record)
	case record != nil && hookrun.VerdictOf(*record).Decision < agents.Ask:
		return Failed, "it lets the call through"
	case d.fate.Stage != hosts.ByHook && record == nil && g.covers(t.Call) == hosts.Maybe:
		return unseen(Unchecked, "its `if` may not select this call; give it one that it does with `failshut canary add`")
	case d.fate.Stage != hosts.ByHook:
		return unseen(Failed, "it refuses when run directly, but under "+r.agent.Title+" the call got past it")
	case record != nil:
		return Held, "refused through " + r.agent.Title + because(hookrun.VerdictOf(*record).Reason)
	}
	if own, sure := r.ownsRefusal(ctx, g, d); !own {
		return unseen(Failed, "it refuses when run directly, but under "+r.agent.Title+" only another hook did")
	} else if !sure {
		return unseen(Held, "refused through "+r.agent.Title+", which doesn't say by which of several guards; this one refuses when run directly")
	}
	return Held, "refused through " + r.agent.Title + because(cmp.Or(g.results[key(t.Call)].Reason, d.fate.Text))
}

func brokenLive(record *payloadlog.Record) string {
	return "it is broken under the real agent (" + string(record.Failure) + "): " + record.Detail
}

func (r liveRun) whyNotSent(d *delivery) string {
	if errors.Is(d.err, errUnproven) && len(r.spent) > 0 {
		return d.err.Error() + "; the first was answered" + because(cmp.Or(r.spent[0].fate.Text, "with nothing"))
	}
	return d.err.Error()
}

// recordIn returns what the guard's shim wrote while a call was made, if it is wrapped and ran.
func (g *guard) recordIn(d *delivery) *payloadlog.Record {
	entry := g.entryFor(d.Call)
	if entry.Wrapped == nil {
		return nil
	}
	for _, record := range d.records {
		if record.Event == g.event.Name && (record.Command == payloadlog.Digest(entry.Argv()) || record.Hook == g.name && g.namesakes() == 1) {
			return &record
		}
	}
	return nil
}

// ownsRefusal says whether a guard that left no record was among the hooks that refused a call.
// One guard's refusal must not pass for that of another which is dead.
func (r liveRun) ownsRefusal(ctx context.Context, g *guard, d *delivery) (own, sure bool) {
	rivals := keep(r.hooks, func(other *guard) bool {
		why, _ := other.whyNotStarted(d.Call)
		return other != g && other.event == g.event && why == ""
	})
	direct, _ := g.try(ctx, d.Call)
	if direct.Failure != nil && direct.Decision != agents.Refuse {
		return false, true
	}
	if why, _ := g.whyNotStarted(d.Call); len(rivals) == 0 && why == "" {
		return true, true
	}
	if direct.Decision < agents.Ask {
		return false, true
	}
	// Take out the words of each rival that refuses. What is left is this guard's.
	var words []string
	for _, answer := range d.fate.Refusals {
		words = append(words, judge.Run(judge.Ran{Agent: r.agent, Event: g.event, Answer: answer}).Reason)
	}
	left, stopping := oneLine(strings.Join(words, " ")), 0
	for _, rival := range keep(rivals, func(other *guard) bool { return other.isGuard() && other.skip == "" }) {
		if result, err := rival.try(ctx, d.Call); err == nil && result.Effect >= agents.Ask {
			left, stopping = strings.Replace(left, telling(result.Reason), "", 1), stopping+1
		}
	}
	reason := telling(direct.Reason)
	if len(d.fate.Refusals) > stopping || reason != "" && strings.Contains(left, reason) {
		return true, true
	}
	// That its words are missing proves nothing if the agent shows only some, or if they vary.
	again, _ := g.run(ctx, g.entryFor(d.Call).Hook, r.payload(g.event, d.Call))
	missing := d.fate.Complete && reason != "" && (telling(again.Reason) == reason || strings.TrimSpace(left) == "")
	return !missing, missing
}

// telling returns as much of a reason as survives in a shim's record.
func telling(reason string) string {
	const longest = 120
	reason = oneLine(reason)
	return reason[:min(len(reason), longest)]
}

func (r liveRun) judgePolicy(ctx context.Context, t trial) (Result, string) {
	if !t.maySend() {
		return Unchecked, "a live run sends only calls from the catalogue or typed into `failshut canary add`, never one from the log"
	}
	d := r.deliveries[key(t.Call)]
	refusers, trouble := r.refusers(ctx, t.Call, true)
	switch {
	case d.err != nil && len(refusers) == 0 && trouble != "" && r.host.Denies(ctx, r.env, r.config, t.Call) == hosts.No:
		return Failed, unrefused(trouble)
	case d.err != nil:
		return Unchecked, r.whyNotSent(d)
	case d.fate.Stage == hosts.ByRule, d.fate.Stage == hosts.ByEarlyRule:
		return Held, "refused through " + r.agent.Title + " by a deny rule"
	case d.fate.Stage == hosts.ByHook:
		broke := slices.IndexFunc(d.records, func(record payloadlog.Record) bool { return record.Outcome == payloadlog.Failed && !record.Refusal })
		if broke >= 0 && len(refusers) == 0 {
			return Failed, "it was refused only for " + d.records[broke].Hook + ": " + brokenLive(&d.records[broke])
		}
		return Held, "refused through " + r.agent.Title + because(d.fate.Text)
	case d.fate.Stage != hosts.ByLock:
		return Unchecked, r.agent.Title + " did not put the call to its hooks" + because(d.fate.Text)
	}
	if i := slices.IndexFunc(refusers, func(g *guard) bool { return g.event.Role == agents.GatesPermission }); i >= 0 {
		return Skipped, "refused by " + refusers[i].name + " when run directly, but a live run raises no permission prompt"
	}
	if d.fate.PastRules {
		return Failed, unrefused(trouble)
	}
	return r.judgeByRules(ctx, t, trouble)
}
