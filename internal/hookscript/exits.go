package hookscript

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// exit is a way for a command to end, which may or may not get as far as the agent.
type exit struct {
	Exit
	kind     exitKind
	what     string // the unreadable program whose status it is
	arrives  bool
	judges   bool      // it is the status of a test on the payload, with which a script ends
	examined bool      // a test looks at it
	causes   []string  // the programs and scripts whose failure leads to it
	lost     *Evidence // the first thing on its way that could swallow it
}

type exitKind int

const (
	deliberate exitKind = iota // exit N
	returned                   // return N, or false
	tested                     // a test that fails
	passedOn                   // the status of a program that is not given the payload
	delegated                  // the status of an unreadable program that is given the payload
	broken                     // the status of a program or script that can't start
)

func (e *exit) isPredicate() bool { return e.kind == tested || e.kind == returned && e.Code != 2 }

func swallow(exits []*exit, by Evidence) {
	for _, e := range exits {
		if e.lost == nil {
			lost := by
			e.lost = &lost
		}
	}
}

func (s scope) testFailure() []*exit {
	if s.tested {
		return nil
	}
	return []*exit{s.newExit(1, tested)}
}

func (s scope) newExit(code int, kind exitKind) *exit {
	e := &exit{Exit: Exit{Pos: s.pos, Code: code, OnError: s.trouble}, kind: kind}
	s.exits = append(s.exits, e)
	if kind != deliberate && kind != returned {
		return e
	}
	if s.trouble || len(s.unable) > 0 {
		e.causes = slices.Concat(s.lacking, s.failed, s.absent, s.unable)
	}
	for _, p := range s.prints {
		if p.branch.abandoned() {
			continue
		}
		e.Stdout, e.Stderr = e.Stdout || p.stream == Stdout, e.Stderr || p.stream == Stderr
		if p.branch.inside(s.branch) && strings.Trim(p.text, hole+" \n") != "" {
			e.Message = strings.ReplaceAll(strings.TrimSpace(p.text), hole, Placeholder)
			e.Opening = cmp.Or(e.Opening, e.Message)
		}
	}
	return e
}

// statuses gives the failures that `exit args` or `return args` may end with.
func (s scope) statuses(args []value, kind exitKind) []*exit {
	code := unknown(origin{status: true, failures: s.status})
	if len(args) > 0 {
		code = args[0]
	}
	failures := code.failures
	var codes []*exit
	for _, text := range code.texts() {
		n, err := strconv.Atoi(text)
		switch {
		case err == nil:
			codes = append(codes, s.newExit(n&0xff, kind))
		case !code.status && text != "":
			codes = append(codes, s.newExit(UnknownCode, kind))
		}
	}
	if len(args) > 0 && len(failures) == 0 && len(codes) == 1 && codes[0].Code == 0 {
		swallow(s.status, s.evidence("exit 0"))
	}
	if kind == deliberate {
		s.conclude(union(failures, codes))
	}
	return union(failures, slices.DeleteFunc(slices.Clone(codes), func(e *exit) bool { return e.Code == 0 }))
}

// opaque stands for a program that can't be read. If it is given the payload, it may well be the
// guard itself.
func (s scope) opaque(what string, givenPayload bool) result {
	e := s.newExit(UnknownCode, passedOn)
	e.what = what
	var from origin
	if givenPayload {
		evidence := s.evidence(what)
		e.kind, from = delegated, origin{opaque: &evidence, derived: true}
		s.facts.SearchesRaw = true
		// A helper whose output is collected merely inherits stdin; that doesn't make it the reader.
		if !s.nested || !s.stdin.agent || !s.stdout.captures {
			s.stdinReads++
		}
		s.noteStdin()
	}
	s.write(unknown(from))
	s.stderr.note(s, hole)
	return result{failures: []*exit{e}}
}

func (a *analysis) settleExits() {
	for _, e := range a.exits {
		refusal := Evidence{Pos: e.Pos, Guess: true}
		switch {
		case e.kind == deliberate || e.kind == returned && e.arrives:
			a.listExit(e)
			// A swallowed exit 2 still shows what its author meant.
			if e.Code == 0 || !e.arrives && e.Code != 2 {
				continue
			}
			refusal.What, refusal.Guess = fmt.Sprintf("exit %d", e.Code), e.Code != 2 || !e.arrives
			if e.Code == UnknownCode {
				refusal.What = "a computed exit code"
			}
		case !e.arrives || e.kind == broken:
			continue
		case e.kind == tested:
			if refusal.What = "the status of a test"; e.judges {
				a.listExit(e)
			}
		case e.kind == passedOn:
			refusal.What = "the status of " + strings.Fields(e.what)[0]
		case e.kind == delegated:
			add(&a.facts.Unreadable, Evidence{Pos: e.Pos, What: e.what})
			continue
		}
		add(&a.facts.Refusals, refusal)
	}
}

// listExit gives each line one entry, however often its function is called.
func (a *analysis) listExit(e *exit) {
	listed := e.Exit
	if !e.arrives && e.Code != 0 {
		if listed.Swallowed = e.lost; e.lost == nil {
			listed.Swallowed = &Evidence{Pos: e.Pos, What: "a later command"}
		}
	}
	i := slices.IndexFunc(a.facts.Exits, func(old Exit) bool { return old.Pos == e.Pos && old.Code == e.Code && old.Message == e.Message })
	if i < 0 {
		a.facts.Exits = append(a.facts.Exits, listed)
		return
	}
	old := &a.facts.Exits[i]
	old.Stdout, old.Stderr, old.OnError = old.Stdout || e.Stdout, old.Stderr || e.Stderr, old.OnError && e.OnError
	if listed.Swallowed == nil {
		old.Swallowed = nil
	}
}
