// Package canary proves that guards still refuse, by trying calls that they must refuse.
//
// [Run] checks the guards: directly, with drills, or through the real agent. [Init] and [Add]
// keep the file of canaries, and [Schedule] has cron do the checking.
package canary

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"failshut/internal/hosts"
	"failshut/internal/schedule"
	"failshut/internal/terminal"
	"failshut/payloadlog"
)

// Result is how a check came out.
type Result = schedule.Result

// The results.
const (
	Held             = schedule.Held
	Failed           = schedule.Failed
	Unchecked        = schedule.Unchecked
	Skipped   Result = "skipped" // on purpose, and for a reason that the detail gives
)

// Depth is the way in which a check was made.
type Depth string

// The depths.
const (
	Direct Depth = "direct"
	Drill  Depth = "drill"
	Live   Depth = "live"
)

// Check is one thing that was tried.
type Check struct {
	Hook   string `json:"hook"` // empty for a canary of the whole policy
	Agent  string `json:"agent"`
	File   string `json:"file"` // where the hook is configured
	Depth  Depth  `json:"depth"`
	Fault  string `json:"fault,omitempty"` // what a drill broke
	Tool   string `json:"tool"`
	Call   string `json:"call"` // empty if the check ended before any call
	Result Result `json:"result"`
	Detail string `json:"detail"`
}

// Report is every check of a run, those of one guard together.
type Report struct {
	Result Result  `json:"result"` // the worst of them
	Checks []Check `json:"checks"`
}

// Options say which guards to work on, and how.
type Options struct {
	Agent, Hook string // empty for all
	Drill, Live bool
	// Log holds the real payloads. It may be nil.
	Log *payloadlog.Reader
	// Progress, if set, is told what is under way, from any goroutine.
	Progress func(doing string)
}

// Run checks the guards. An error means that it could not begin, or was interrupted.
func Run(ctx context.Context, env hosts.Env, options Options) (*Report, error) {
	sites, files, err := survey(env, options)
	if err != nil {
		return nil, err
	}
	report := &Report{Checks: assign(sites, files, options)}
	for _, s := range sites {
		report.Checks = append(report.Checks, s.check(ctx)...)
	}
	return report, report.conclude(ctx, sites, options)
}

func (r *Report) conclude(ctx context.Context, sites []*site, options Options) error {
	if ctx.Err() != nil {
		return fmt.Errorf("the canary was stopped: %w", context.Cause(ctx))
	}
	if len(r.Checks) == 0 {
		r.Checks = []Check{{Hook: options.Hook, Agent: options.Agent, Depth: Direct, Result: Unchecked, Detail: noGuards(sites, options)}}
	}
	r.Result = Held
	for _, result := range []Result{Unchecked, Failed} {
		if r.Count(result) > 0 {
			r.Result = result
		}
	}
	return nil
}

func noGuards(sites []*site, options Options) string {
	if options.Hook == "" {
		return "no guard was found: no hook in this project's settings or your own shows a way to refuse a call"
	}
	var names []string
	for _, s := range sites {
		for _, g := range s.hooks {
			names = append(names, g.name)
		}
	}
	slices.Sort(names)
	return fmt.Sprintf("no hook is named %q (found: %s)", options.Hook, cmp.Or(strings.Join(slices.Compact(names), ", "), "none"))
}

// Count returns how many checks had a result.
func (r *Report) Count(result Result) int {
	count := 0
	for _, check := range r.Checks {
		if check.Result == result {
			count++
		}
	}
	return count
}

// Headline says in one line what the run's result rests on.
func (r *Report) Headline() string {
	if r.Result == Held {
		return terminal.Count(r.Count(Held), "check") + " held"
	}
	first := r.Checks[slices.IndexFunc(r.Checks, func(check Check) bool { return check.Result == r.Result })]
	line := cmp.Or(first.Hook, "the policy") + ": " + first.Detail
	if more := r.Count(r.Result) - 1; more > 0 {
		line += fmt.Sprintf(" (and %d more)", more)
	}
	return line
}

// check makes all the checks for one agent.
func (s *site) check(ctx context.Context) []Check {
	guards := s.chosenGuards()
	forEach(guards, func(g *guard) {
		s.progress("trying " + g.name)
		g.checkDirectly(ctx)
		if s.options.Drill {
			g.drill(ctx)
		}
	})
	checks := s.checkFiles()
	if s.options.Live {
		checks = append(checks, s.checkLive(ctx, guards)...)
	} else {
		for _, t := range s.chosenPolicy() {
			checks = append(checks, s.checkPolicy(ctx, t))
		}
	}
	for _, g := range guards {
		checks = append(checks, g.checks...)
	}
	return checks
}

// forEach works on guards side by side, but on no more than there are cores: a guard that had to
// wait for one might time out.
func forEach(guards []*guard, work func(*guard)) {
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for _, g := range guards {
		group.Go(func() error {
			work(g)
			return nil
		})
	}
	_ = group.Wait() // no work fails
}
