package canary

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"failshut/agents"
	"failshut/internal/hosts"
	"failshut/internal/hosts/registry"
	"failshut/internal/wrapped"
	"failshut/payloadlog"
)

// site is one agent in one project.
type site struct {
	env     hosts.Env
	options Options
	agent   *agents.Agent
	host    hosts.Testable
	config  *hosts.Config

	hooks  []*guard // every hook, guard or not
	policy []trial  // the canaries that name no hook

	shellTool     string
	bad, harmless []trial // the catalogue
	samples       func() []sample
}

// survey reads the agents' settings and the files of canaries.
func survey(env hosts.Env, options Options) ([]*site, files, error) {
	env.Dir = env.Project // from a subfolder, an agent would miss the project's hooks
	both, err := loadFiles(env)
	if err != nil {
		return nil, both, err
	}
	var sites []*site
	for _, host := range registry.All {
		testable, ok := host.(hosts.Testable)
		if !ok {
			continue
		}
		s := &site{env: env, options: options, agent: agents.Find(host.Name()), host: testable, config: host.Load(env)}
		s.shellTool = testable.Tools().Jobs[hosts.RunsCommands]
		s.bad, s.harmless = s.trialsOf(badActs()), s.trialsOf(harmlessActs())
		s.samples = sync.OnceValue(s.readSamples)
		s.groupHooks()
		if options.Agent == "" || options.Agent == s.agent.Name {
			sites = append(sites, s)
		}
	}
	return sites, both, nil
}

// groupHooks makes one guard of the entries that run one command on one event.
func (s *site) groupHooks() {
	byKey := map[string]*guard{}
	for _, entry := range wrapped.Describe(s.env, s.config.Hooks()) {
		hook := entry.Hook
		if hook.Off != nil && (hook.Off.Cause == hosts.PluginDisabled || hook.Off.Cause == hosts.OtherCheckout) {
			continue
		}
		event, known := s.agent.EventLike(hook.Event)
		if !known {
			event = entry.Event
		}
		which := payloadlog.Digest(append([]string{hook.File.Plugin, hook.URL, entry.Original.Command}, entry.Original.Args...))
		key := event.Name + " " + entry.Name + " " + which
		if byKey[key] == nil {
			byKey[key] = &guard{site: s, name: entry.Name, event: event, which: which}
			s.hooks = append(s.hooks, byKey[key])
		}
		// An entry with a misspelt event is a guard if it would be one under the right name.
		entry.Event = event
		byKey[key].entries = append(byKey[key].entries, entry)
	}
}

func (s *site) chosenGuards() []*guard {
	return slices.DeleteFunc(slices.Clone(s.hooks), func(g *guard) bool {
		named := g.name == s.options.Hook
		return s.options.Hook != "" && !named || !g.isGuard() && (!named || !g.gatesCalls())
	})
}

func (s *site) chosenPolicy() []trial {
	if s.options.Hook != "" {
		return nil
	}
	return s.policy
}

func (s *site) progress(doing string) {
	if s.options.Progress != nil {
		s.options.Progress(s.agent.Title + ": " + doing)
	}
}

// explain words why the agent takes no notice of something.
func (s *site) explain(reason *hosts.Reason) string {
	text := reason.Detail
	if reason.Path != "" {
		text += " (" + strings.TrimSuffix(fmt.Sprintf("%s:%d", s.env.Short(reason.Path), reason.Line), ":0") + ")"
	}
	if reason.Fix != "" {
		text += "; " + reason.Fix
	}
	return text
}

// checkFiles reports the settings files that are too broken to show their guards.
func (s *site) checkFiles() []Check {
	var checks []Check
	for _, file := range s.config.Files {
		check := Check{Hook: s.env.Short(file.Path), Agent: s.agent.Name, File: file.Path, Depth: Direct}
		switch {
		case file.Err != nil:
			check.Result, check.Detail = Unchecked, file.Err.Error()
		case file.Root == nil && file.Syntax != nil && bytes.Contains(file.Data, []byte("hooks")):
			check.Result, check.Detail = Failed, s.agent.Title+" runs none of its hooks: "+file.Syntax.Error()
		default:
			continue
		}
		checks = append(checks, check)
	}
	return checks
}

// assign hands each canary to its guards, and reports those whose guard is gone.
func assign(sites []*site, both files, options Options) []Check {
	var lost []Check
	for _, f := range both.all() {
		for _, c := range f.Canaries {
			candidates := slices.DeleteFunc(slices.Clone(sites), func(s *site) bool { return c.Agent != "" && c.Agent != s.agent.Name })
			found := false
			if c.Hook == "" {
				for _, s := range policySites(candidates) {
					s.policy, found = append(s.policy, s.trialFor(c)), true
				}
			}
			for _, s := range candidates {
				for _, g := range s.guardsOf(c, f) {
					g.take(c)
					found = true
				}
			}
			chosen := len(candidates) > 0 && cmp.Or(options.Hook, c.Hook) == c.Hook
			if !found && chosen && !c.Optional && c.Skip == "" {
				s := candidates[0]
				t := s.trialFor(c)
				lost = append(lost, Check{
					Hook: c.Hook, Agent: c.Agent, File: f.path, Depth: Direct, Tool: t.Tool, Call: s.summary(t.Call), Result: Failed,
					Detail: "its guard is no longer in the settings; put it back, or take its canaries out of " + s.env.Short(f.path),
				})
			}
		}
	}
	return lost
}

// policySites returns the agents that the project is set up for or, failing that, the user is.
func policySites(sites []*site) []*site {
	forProject := func(s *site) bool {
		return slices.ContainsFunc(s.hooks, (*guard).isGuard) ||
			slices.ContainsFunc(s.config.Files, func(f *hosts.File) bool { return f.Scope == hosts.Project || f.Scope == hosts.Local })
	}
	forUser := func(s *site) bool { return len(s.config.Files) > 0 }
	for _, inUse := range []func(*site) bool{forProject, forUser} {
		if found := keep(sites, inUse); len(found) > 0 {
			return found
		}
	}
	if len(sites) == 1 {
		return sites
	}
	return nil
}

// guardsOf finds the guards that a canary of this file names. Where several share the name, a
// file's canaries go to the guards that it is the file for.
func (s *site) guardsOf(c Canary, f *file) []*guard {
	named := keep(s.hooks, func(g *guard) bool {
		return g.name == c.Hook && (c.Skip != "" || g.event.Name == cmp.Or(c.Event, s.agent.ToolGate().Name))
	})
	for _, narrower := range []func(*guard) bool{
		func(g *guard) bool { return g.which == c.Which },
		func(g *guard) bool { return g.isPersonal() == f.personal },
		func(g *guard) bool { return c.Skip != "" || g.covers(s.trialFor(c).Call) != hosts.No },
	} {
		if found := keep(named, narrower); len(found) > 0 {
			named = found
		}
	}
	return named
}

func keep[T any](all []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !wanted(item) })
}
