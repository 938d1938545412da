package audit

import (
	"bytes"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"failshut/internal/hosts"
	"failshut/internal/hosts/registry"
	"failshut/internal/wrapped"
)

// subject is all that the rules may know about one agent.
type subject struct {
	host hosts.Host // nil for an agent that has rules and no hooks
	// config is read as in the best case: the agent starts at the project's root and, if it asks
	// before it does anything, the user has said that they trust the folder.
	config *hosts.Config
	// asIs is read for the folder that the audit started in, and with trust as it is on record.
	asIs    *hosts.Config
	env     hosts.Env
	policy  *hosts.Policy
	hooks   []*hook
	tools   hosts.Toolbox
	sockets bool // a hook's streams can't be opened by name
	now     time.Time
}

func loadSubject(host hosts.Host, env hosts.Env, now time.Time) *subject {
	s := &subject{host: host, env: env, now: now, asIs: host.Load(env), policy: &hosts.Policy{Agent: host.Name()}}
	s.config = s.asIs
	asker, asks := host.(hosts.TrustAsker)
	if asks || env.Start() != env.Project {
		if env.Dir = env.Project; asks {
			env = asker.AssumeTrust(env)
		}
		s.config = host.Load(env)
	}
	if reader, ok := host.(hosts.PolicyReader); ok {
		s.policy = reader.Policy(env, s.config)
	}
	if lister, ok := host.(hosts.ToolLister); ok {
		s.tools = lister.Tools()
	}
	if starter, ok := host.(hosts.Starter); ok {
		s.sockets = starter.Wiring().Sockets
	}
	entries := wrapped.Describe(env, s.config.Hooks())
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for _, entry := range entries {
		readers.Go(func() error { entry.Facts(); return nil })
	}
	_ = readers.Wait() // none of them fails
	for _, entry := range entries {
		s.hooks = append(s.hooks, newHook(entry, s))
	}
	return s
}

// refusesToStart reports whether a fault stops every version of the agent.
func (s *subject) refusesToStart() bool {
	return slices.ContainsFunc(s.config.Files, func(f *hosts.File) bool { return f.Ignored != nil && f.Ignored.StopsAgent }) ||
		slices.ContainsFunc(s.policy.Gaps, func(g hosts.Gap) bool { return g.StopsAgent && g.Versions == nil })
}

func (s *subject) guards() []*hook {
	return slices.DeleteFunc(slices.Clone(s.hooks), func(h *hook) bool { return !h.isGuard })
}

// eachRunning applies a check to each hook that the agent starts.
func (s *subject) eachRunning(check func(*hook) []Finding) []Finding {
	var found []Finding
	for _, h := range s.hooks {
		if h.Hook.Off == nil {
			found = append(found, check(h)...)
		}
	}
	return found
}

// gaps returns the policy's gaps that have one of these causes.
func (s *subject) gaps(causes ...hosts.Cause) []Finding {
	var found []Finding
	for _, gap := range s.policy.Gaps {
		if !slices.Contains(causes, gap.Cause) {
			continue
		}
		severity := FailOpen
		if gap.Refuses {
			severity = FailShut
		} else if gap.Doubtful {
			severity = AtRisk
		}
		finding := because(&gap.Reason, severity)
		finding.Versions = gap.Versions
		found = append(found, finding)
	}
	return found
}

// because makes a finding of a host's reason.
func because(reason *hosts.Reason, severity Severity) Finding {
	finding := Finding{File: reason.Path, Line: reason.Line, Evidence: reason.Detail, Fix: reason.Fix, Severity: severity}
	if reason.StopsAgent {
		finding.Severity = FailShut
		finding.Evidence += "; the agent will not start"
	}
	return finding
}

// isAnotherAgentsTool reports whether some agent has a tool by a name that a matcher lists.
func isAnotherAgentsTool(matcher string) bool {
	return slices.ContainsFunc(registry.All, func(host hosts.Host) bool {
		lister, ok := host.(hosts.ToolLister)
		return ok && slices.ContainsFunc(matcherWord.FindAllString(matcher, -1), lister.Tools().Has)
	})
}

// endsInSuccess reports whether a script's last line makes it exit 0, whatever came before.
func endsInSuccess(script string) bool {
	text, _, _ := hosts.ReadFile(script) // what can't be read shows nothing
	return outerSwallow.Match(bytes.ReplaceAll(bytes.TrimSpace(text), []byte("\n"), []byte(";")))
}
