package hookscript

import (
	"path"
	"slices"
	"strings"

	"failshut/modes"
)

// use is one start of a program by its bare name, or of a parser by its path.
type use struct {
	starts   bool     // it is an interpreter, a runner or a program of unknown purpose
	runsFile bool     // it interprets a script, where others take inline code
	reads    bool     // it reads the payload
	filters  bool     // it reads something taken from the payload
	fields   []string // what it takes from the payload, if that is known
	aside    bool     // its failure is shrugged off, and it gives no answer
	// evident reports that it does the hook's work, so that its absence shows by itself unless
	// its failures are swallowed.
	evident  bool
	failures []*exit

	Program
	nested, conditional  bool
	incidental           bool // its branch depends on something else than the payload
	probed               bool // it runs only if it was found
	checked              bool // the hook has dealt with its absence before it gets here
	secondChoice         bool // it runs only if something else is absent or has failed
	captured, discarded  bool // its output
	loud                 bool // its stderr reaches the agent
	tested               bool // its status is looked at
	bestEffort, doubtful bool
	unheard              bool // it is in the background, or its output goes to a file
	spared               bool // another command takes over if it fails
}

func (s scope) use(program value, u use) {
	if u.reads {
		s.fallBack(program.text)
	}
	if s.supplied || !program.isBareName() && (!u.reads || !s.isParserPath(program)) {
		return
	}
	u.Program = Program{Pos: s.pos, Name: program.text}
	u.nested, u.conditional, u.bestEffort = s.nested, s.conditional(), s.bestEffort
	u.unheard, u.spared = s.background || s.stdout.opener != nil, s.spared
	// It may be a function from a library that is missing, which must not be excused.
	u.doubtful = s.program.murky && !u.reads
	u.incidental, u.tested = s.onOther, s.tested
	u.probed = slices.Contains(s.present, u.Name)
	u.checked = slices.Contains(s.passed, u.Name) || slices.Contains(s.existing, u.Name)
	other := func(name string) bool { return name != u.Name }
	u.secondChoice = slices.ContainsFunc(s.lacking, other) || slices.ContainsFunc(s.failed, other) || len(s.instead) > 0
	u.captured, u.discarded, u.loud = s.stdout.captures, s.stdout.opener != nil && !s.tested, s.stderr.stream != ""
	s.uses = append(s.uses, u)
	if !s.textOnly && !baseTools[u.Name] && !s.isInstalled(u.Name) {
		s.breaks(u.Name, 127)
	}
}

// isBareName reports that v names one program on PATH: plainly, by `command -v`, or as a default.
func (v value) isBareName() bool {
	settled := !v.varies || slices.Contains(v.probed, v.text) || strings.HasSuffix(v.source, ":-"+v.text+"}"+expansionEnd)
	return settled && v.known() && len(v.others) == 0 && !strings.Contains(v.text, "/")
}

// isParserPath reports that v is the fixed path of an installed program that is no script's launcher.
func (s scope) isParserPath(v value) bool {
	name := path.Base(v.text)
	return !s.textOnly && v.fixed() && path.IsAbs(v.text) && !baseTools[name] && (s.nested || jqLike[name]) && s.isInstalled(v.text)
}

// fallBack notes that program, or the shell itself, reads the payload here. That makes it the
// fallback of each program whose absence leads here.
func (s scope) fallBack(program string) {
	for _, first := range slices.Concat(s.lacking, s.absent, s.failed) {
		if first != program {
			add(&s.replaced, first)
		}
	}
	s.retried = union(s.retried, s.failed)
}

// standsInFor notes that a value serves in place of what the programs would give, unless it
// depends on them itself.
func (s scope) standsInFor(programs []string, spare origin) {
	for _, program := range programs {
		if !slices.Contains(spare.readers, program) && !slices.Contains(spare.probed, program) {
			add(&s.replaced, program)
		}
	}
}

// lastReaders are the programs whose failure $? may hold.
func (s scope) lastReaders() []string {
	if n := len(s.uses); n > 0 && s.uses[n-1].reads {
		return []string{s.uses[n-1].Name}
	}
	return nil
}

// search notes that a value is matched or cut as plain text.
func (s scope) search(o origin) {
	if o.whole {
		s.facts.SearchesRaw = true
		s.fallBack("")
	}
	for _, field := range o.fields {
		s.opened[field] = false
	}
}

func (a *analysis) settlePrograms() {
	list := func(programs *[]Program, u use) {
		if !slices.Contains(Names(*programs), u.Name) {
			if u.Installed = a.isInstalled(u.Name); !u.Installed {
				u.FailsWith = a.failsWith(u.Name)
			}
			*programs = append(*programs, u.Program)
		}
	}
	for _, u := range a.uses {
		if baseTools[u.Name] || a.ownPath && !path.IsAbs(u.Name) || u.secondChoice || a.hasFallback(u) {
			continue
		}
		if u.starts && !u.nested && !path.IsAbs(u.Name) && !u.conditional && !u.probed {
			list(&a.facts.Programs, u)
		}
		if a.needs(u) {
			list(&a.facts.Needs, u)
		} else if a.isJudge(u) {
			list(&a.facts.Judges, u)
		}
	}
	for _, u := range a.uses {
		sideEffect := u.bestEffort && !u.captured && (u.aside || !u.reads && !u.filters) &&
			(!u.evident || u.nested && (u.discarded || u.unheard && a.extractsWithout(u.Name)))
		firstChoice := u.spared && !u.evident && !u.reads && !u.filters
		if (sideEffect || firstChoice || slices.Contains(a.replaced, u.Name)) && u.loud && !u.probed && !u.doubtful && !a.isKnownSafe(u.Name) {
			list(&a.facts.Optional, u)
		}
	}
}

// hasFallback reports that the hook does this work in another way when the program is absent. A
// fallback for one field doesn't help where the hook goes on to read the call with no look at all.
func (a *analysis) hasFallback(u use) bool {
	readsCall := slices.ContainsFunc(u.fields, func(field string) bool { return strings.HasPrefix(field, "tool_input") })
	blind := readsCall && !u.probed && !u.checked && !u.conditional && !u.discarded && !slices.Contains(a.retried, u.Name)
	return slices.Contains(a.replaced, u.Name) && !blind
}

// bookkeeping are the fields that label a call, and say nothing about what it does.
var bookkeeping = set("session_id tool_use_id transcript_path timestamp")

// isKnownSafe reports that program is not to be listed as optional.
func (a *analysis) isKnownSafe(program string) bool {
	return baseTools[program] || modes.IsCosmetic(program) || slices.Contains(Names(a.facts.Needs), program)
}

func (a *analysis) needs(u use) bool {
	labels := len(u.fields) > 0 && !slices.ContainsFunc(u.fields, func(field string) bool { return !bookkeeping[field] })
	decidesOnText := a.facts.SearchesRaw && len(a.facts.Refusals) > 0
	switch {
	case labels && decidesOnText:
		return false
	case u.evident:
		shows := u.loud && (len(u.failures) == 0 || slices.ContainsFunc(u.failures, func(e *exit) bool { return e.arrives }))
		return !shows && !u.nested && !u.conditional && !u.probed && !u.discarded
	case (u.probed || u.aside) && a.extractsWithout(u.Name):
		return false
	case u.discarded && (u.conditional || a.extractsWithout(u.Name) || decidesOnText): // a line for a log
		return false
	case u.starts && u.incidental && (u.runsFile || a.extractsWithout(u.Name)): // a launcher's choice
		return false
	case u.reads:
		return true
	}
	return !u.conditional && !u.probed && (u.filters || !u.nested && languageRunBy(u.Name) != nil)
}

// isJudge reports that a program is given the call, and that nothing but its status leads to a refusal.
func (a *analysis) isJudge(u use) bool {
	if !u.evident || u.incidental || u.doubtful || u.bestEffort || len(a.facts.Answers) > 0 {
		return false
	}
	verdicts := slices.DeleteFunc(slices.Clone(a.facts.Exits), func(e Exit) bool { return e.Code == 0 || e.OnError })
	if len(verdicts) == 0 {
		return slices.ContainsFunc(u.failures, func(e *exit) bool { return e.arrives })
	}
	const sameClause = 4 // lines from a test to its exit
	only := verdicts[0]
	return len(verdicts) == 1 && u.tested && only.File == u.File && only.Line >= u.Line && only.Line <= u.Line+sameClause
}

// extractsWithout reports that the hook takes something from the payload by other means than program.
func (a *analysis) extractsWithout(program string) bool {
	return slices.ContainsFunc(a.uses, func(u use) bool {
		return u.reads && u.Name != program && !u.probed && !u.secondChoice && (u.captured || u.starts && !u.discarded)
	})
}
