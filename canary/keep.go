package canary

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"failshut/internal/hosts"
	"failshut/internal/redact"
	"failshut/internal/wrapped"
	"failshut/payloadlog"
)

// Kept is a report of the calls that were made canaries, and the files that changed.
type Kept struct {
	Report
	Files []string
}

// Init finds a few calls that each guard refuses now, and keeps them. A guard that has canaries
// already is left alone, so that running it again can't paper over one that has died.
func Init(ctx context.Context, env hosts.Env, options Options) (*Kept, error) {
	sites, both, err := survey(env, options)
	if err != nil {
		return nil, err
	}
	assign(sites, both, options)
	kept := &Kept{}
	for _, s := range sites {
		guards := s.chosenGuards()
		fresh := keep(guards, func(g *guard) bool { return len(g.bad) == 0 })
		logged := s.loggedRefusals(fresh)
		forEach(guards, func(g *guard) {
			s.progress("trying " + g.name)
			g.logged = logged[g.name]
			g.checkDirectly(ctx)
		})
		for _, g := range fresh {
			for _, t := range g.refused {
				kept.add(g.fileIn(both), g.canaryOf(t))
			}
		}
		kept.Checks = append(kept.Checks, s.checkFiles()...)
		for _, g := range guards {
			kept.Checks = append(kept.Checks, g.checks...)
		}
	}
	if err := kept.conclude(ctx, sites, options); err != nil {
		return nil, err
	}
	return kept, kept.save(both)
}

// loggedRefusals returns, by the hook's name, the newest calls that were refused in real use.
func (s *site) loggedRefusals(guards []*guard) map[string][]trial {
	const mostEach, largest = 20, 8 << 10
	found := map[string][]trial{}
	if s.options.Log == nil || len(guards) == 0 {
		return found
	}
	query := payloadlog.Query{Agent: s.agent.Name, Outcome: payloadlog.Refused, Project: payloadlog.InProject(s.env.Project, s.env.Home)}
	for record := range s.options.Log.Select(query) {
		if len(found[record.Hook]) < mostEach && record.Bytes < largest {
			if call, _, err := loggedCall(s.env, s.options.Log, record); err == nil {
				found[record.Hook] = append(found[record.Hook], s.newTrial(call, FromLog))
			}
		}
	}
	return found
}

// loggedCall returns a record's call as it may be committed, and whether it lost a secret.
func loggedCall(env hosts.Env, log *payloadlog.Reader, record payloadlog.Record) (call hosts.Call, redacted bool, err error) {
	body, err := log.Body(record)
	if err != nil {
		return call, false, err
	}
	input := gjson.GetBytes(body.Payload, inputKey+"|@ugly")
	if record.Tool == "" || !input.IsObject() || !gjson.Valid(input.Raw) {
		return call, false, fmt.Errorf("record %s holds no tool call", record.ID)
	}
	portable := withMarks(env, record.Project, []byte(input.Raw))
	clean := redact.New(env.Home).JSON(portable)
	return hosts.Call{Tool: record.Tool, Input: clean}, !bytes.Equal(clean, portable), nil
}

// Add keeps a call that the user typed: for the guards named options.Hook, or for the whole policy.
func Add(env hosts.Env, options Options, c Canary) (*Kept, error) {
	c.Source, c.Command, c.Input = FromUser, string(withMarksIfExact(env, []byte(c.Command))), withMarksIfExact(env, c.Input)
	return add(env, options, c, nil)
}

// withMarks takes this machine's folders out of a call.
func withMarks(env hosts.Env, project string, call []byte) []byte {
	return redact.Relocate(call, redact.Move{From: project, To: projectMark}, redact.Move{From: env.Home, To: homeMark})
}

// withMarksIfExact is withMarks for a call that must come back just as it was typed.
func withMarksIfExact(env hosts.Env, call []byte) []byte {
	marked := withMarks(env, env.Project, call)
	if strings.NewReplacer(projectMark, env.Project, homeMark, env.Home).Replace(string(marked)) == string(call) {
		return marked
	}
	return call
}

// AddFromLog is Add for the call of a record, without its secrets.
func AddFromLog(ctx context.Context, env hosts.Env, options Options, record payloadlog.Record) (*Kept, error) {
	call, redacted, err := loggedCall(env, options.Log, record)
	if err != nil {
		return nil, err
	}
	options.Agent = record.Agent
	return add(env, options, Canary{Tool: call.Tool, Input: call.Input, Source: FromLog}, func(s *site, t trial) error {
		if !redacted || !record.Refusal {
			return nil
		}
		if refusers, _ := s.refusers(ctx, t.Call, false); len(refusers) == 0 {
			return errors.New("no guard refuses this call once its secrets are taken out\nNothing was added. Type one with a made-up secret instead")
		}
		return nil
	})
}

func add(env hosts.Env, options Options, c Canary, vet func(*site, trial) error) (*Kept, error) {
	c.Agent = options.Agent
	if err := c.validate(); err != nil {
		return nil, err
	}
	sites, both, err := survey(env, options)
	if err != nil {
		return nil, err
	}
	if vet != nil && len(sites) > 0 {
		if err := vet(sites[0], sites[0].trialFor(c)); err != nil {
			return nil, err
		}
	}
	kept := &Kept{}
	if options.Hook == "" {
		kept.add(both.project, c)
		return kept, kept.save(both)
	}
	var guards []*guard
	for _, s := range sites {
		guards = append(guards, keep(s.chosenGuards(), (*guard).gatesCalls)...)
	}
	if len(guards) == 0 {
		return nil, errors.New(noGuards(sites, options))
	}
	// If none covers the call, the canary is kept all the same: that is what it is there to show.
	if covering := keep(guards, func(g *guard) bool { return g.covers(g.site.trialFor(c).Call) != hosts.No }); len(covering) > 0 {
		guards = covering
	}
	for _, g := range guards {
		kept.add(g.fileIn(both), g.canaryOf(g.site.trialFor(c)))
	}
	return kept, kept.save(both)
}

func (k *Kept) add(f *file, c Canary) {
	if f.add(c) && !slices.Contains(k.Files, f.path) {
		k.Files = append(k.Files, f.path)
	}
}

func (k *Kept) save(both files) error {
	for _, f := range both.all() {
		if slices.Contains(k.Files, f.path) {
			if err := f.save(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *guard) fileIn(both files) *file {
	if g.isPersonal() {
		return both.user
	}
	return both.project
}

// canaryOf writes down a call for this guard, with no more than it takes to find the guard again.
func (g *guard) canaryOf(t trial) Canary {
	s := g.site
	c := Canary{Hook: g.name, Agent: s.agent.Name, Tool: t.Tool, Input: t.stored.Input, Source: t.source}
	if t.Tool == s.shellTool {
		c.Command, c.Tool, c.Input = t.stored.Field("command"), "", nil
	}
	if g.event != s.agent.ToolGate() {
		c.Event = g.event.Name
	}
	if g.namesakes() > 1 {
		c.Which = g.which
	}
	c.Optional = !g.isPersonal() && !slices.ContainsFunc(g.entries, func(e *wrapped.Entry) bool { return e.Hook.File.Scope == hosts.Project })
	return c
}
