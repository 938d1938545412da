package hookscript

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// call is one start of a script or of inline code.
type call struct {
	file  value
	args  []value
	lang  *language // nil until the file tells
	shell string    // the interpreter

	direct, sourced bool
	loops, prints   bool // perl -n and node -p
}

// scriptUse is a script, and what had to be so for it to be run.
type scriptUse struct {
	Script
	premises premises
	hiding   *Evidence // what its absence hides, unless another script stands in
}

func (s scope) sourceFile(file value, args []value) result {
	if changesPath(file.text) {
		s.ownPath = true
		return result{}
	}
	if s.bestEffort { // as good as a test that it exists
		s.existing = union(s.existing, s.fileTest(file, false).ifTrue.existing)
		s.bestEffort = false
	}
	return s.runFile(call{file: file, args: args, lang: shellLanguage, shell: s.shell, sourced: true})
}

// runFile follows a script. If its path may be one of several, it follows each.
func (s scope) runFile(c call) (r result) {
	if !c.sourced {
		s.noteLaunch(append([]value{c.file}, c.args...), true)
	}
	if s.textOnly {
		return result{}
	}
	if len(c.file.others) == 0 {
		return s.runPath(c)
	}
	for _, text := range c.file.texts() {
		one := c
		one.file.text, one.file.others, one.file.source = text, nil, hole
		s.oneOfSeveral = true
		r.failures = union(r.failures, s.runPath(one).failures)
	}
	return r
}

func (s scope) runPath(c call) result {
	if !c.file.within(s.dir).known() || c.file.text == "" && c.file.unset == "" || s.isWritten(c.file) {
		return s.unfollowed(c, "a script at a computed path can't be inspected")
	}
	// A script whose helper may fail does not depend on it.
	s.onOther = s.onOther || s.nested && s.bestEffort
	c, use, f := s.locate(c)
	name := filepath.Base(use.Path)
	known := len(s.scripts)
	var r result
	switch {
	case f.state != Sound:
		r = s.missing(c, use, name)
	case slices.Contains(s.reading, use.Path):
	case f.text == "":
		r = s.unfollowed(c, name+" "+f.unreadable)
	default:
		r = s.enter(c, use.Path, f)
	}
	if !s.nested && !c.sourced {
		r.failures = union(r.failures, s.handed(c, use.Path, s.scripts[known:]))
	}
	r.ifFalse.instead = []string{use.Path}
	if use.State != Sound {
		s.breaks(use.Path, s.failureCode(c, use.State))
	}
	return s.withBreaks(r)
}

func (s scope) unfollowed(c call, what string) result {
	if !c.sourced {
		return s.opaque(what, s.pending().fromPayload() || originOf(c.args).fromPayload())
	}
	s.program.murky = true
	if !s.conditional() && len(s.existing) == 0 {
		s.unreadable(what)
	}
	return result{}
}

func (s scope) missing(c call, use *scriptUse, name string) result {
	what := name + " " + use.Problem
	switch {
	case use.State == Sound: // an empty library
		return result{}
	case s.oneOfSeveral || len(s.instead)+len(s.absent) > 0 && slices.ContainsFunc(s.scripts, s.standsIn):
		evidence := s.evidence(what)
		use.hiding = &evidence
		return result{}
	}
	return s.unfollowed(c, what)
}

// standsIn reports whether other is the script to which the present one is a second choice.
func (s scope) standsIn(other *scriptUse) bool {
	return slices.Contains(s.instead, other.Path) || slices.Contains(s.absent, other.Path)
}

// locate records a script, and completes c from what the file says about itself.
func (s scope) locate(c call) (call, *scriptUse, *file) {
	if s.textOnly {
		return c, nil, nil
	}
	full := c.file.within(s.dir)
	use := &scriptUse{premises: s.premises, Script: Script{
		Pos: s.pos, Path: filepath.Clean(full.text), Source: s.sourceText(full), Relative: full.relative,
		Direct: c.direct, Sourced: c.sourced, Nested: s.nested, Fallback: s.oneOfSeveral || len(full.others) > 0,
		Quiet: s.stderr.stream == "",
	}}
	if !c.sourced {
		s.consult(use.Path)
	}
	f := s.file(use.Path)
	if !c.direct && (c.lang == javascript && f.state != Sound || c.lang == python && f.state == Folder) {
		if main := s.firstFile(use.Path+".js", use.Path+"/index.js", use.Path+"/__main__.py"); main != "" {
			use.Path, use.Source, f = main, "", s.file(main)
		}
	}
	if c.direct {
		c = s.byShebang(c, f, use.Path)
	}
	use.State, use.Problem = s.diagnose(f, c)
	if use.State == Sound && (c.lang == python || c.lang == javascript) {
		use.State, use.Problem = s.loadFault(use.Path, c)
	}
	switch {
	case c.file.splits:
		use.State, use.Problem = SplitAtSpace, stateProblems[SplitAtSpace]
	case use.State == Sound && f.state == Empty: // an empty library would fail the shim's check
		use.Source = ""
	case use.State != Absent:
	case full.unset != "":
		use.State, use.Problem = UnsetVariable, fmt.Sprintf("can't be found, because $%s is not set", full.unset)
		if use.Source != "" {
			use.Path = strings.Trim(use.Source, `"`)
		}
	default:
		s.rejoin(use, c.args)
	}
	if c.lang == shellLanguage && f.text != "" && s.isDash(c.shell) {
		use.Bashism = s.parse(f.text, c.shell).bashism()
	}
	s.scripts = append(s.scripts, use)
	return c, use, f
}

func (r *Reader) firstFile(names ...string) string {
	for _, name := range names {
		if state := r.file(name).state; state == Sound || state == Empty {
			return filepath.Clean(name)
		}
	}
	return ""
}

// rejoin recognises a path that was written with its spaces and without quotes.
func (s scope) rejoin(use *scriptUse, args []value) {
	for n := range min(len(args), 4) {
		if joined := use.Path + " " + join(args[:n+1], " ").text; s.firstFile(joined) != "" {
			use.Path, use.State, use.Problem = joined, SplitAtSpace, stateProblems[SplitAtSpace]
			return
		}
	}
}

func (s scope) byShebang(c call, f *file, name string) call {
	interpreter, _ := f.interpreter()
	_, runner := runners[path.Base(interpreter)]
	c.lang, c.shell = languageRunBy(interpreter), interpreter
	switch {
	case interpreter == "" && languageOf(name) == powershell:
		c.lang = powershell
	case interpreter == "":
		c.lang, c.shell = shellLanguage, s.shell
	case c.lang == nil && runner:
		c.lang = cmp.Or(languageOf(name), languageRunBy(f.shebang[len(f.shebang)-1]), python)
	}
	return c
}

func (s scope) sourceText(full value) string {
	source := strings.ReplaceAll(full.source, "/./", "/")
	switch {
	case strings.ContainsAny(source, hole+"\n") || len(full.others) > 0:
		return ""
	case len(s.cmd.Argv) == 0:
		return `"` + quoteSource(source) + `"`
	}
	// With no shell, only the agent's own variables are expanded.
	for _, name := range s.cmd.Substituted {
		source = strings.ReplaceAll(source, expansion("${"+name+"}"), "${"+name+"}")
	}
	if strings.Contains(source, expansionStart) {
		return ""
	}
	return source
}

// enter walks a readable script.
func (s scope) enter(c call, name string, f *file) result {
	outer := s
	s.reading = append(slices.Clip(s.reading), name)
	s.pos, s.lineOffset, s.nested = Pos{File: name, Line: 1}, 0, true
	if s.oneOfSeveral {
		s.onOther, s.oneOfSeveral = true, false
	}
	run := func() result { return s.runCode(c, literal(f.text)) }
	if c.lang == shellLanguage {
		run = func() result { return s.shellScript(c, f) }
	}
	interpreter, onPath := f.interpreter()
	if !c.direct || !onPath {
		return run()
	}
	if _, runner := runners[interpreter]; runner && languageRunBy(interpreter) == nil {
		s.supplied = true
		r := run()
		outer.pos = s.pos
		outer.use(literal(interpreter), useOfRunner(r))
		return r
	}
	outer.pos = s.pos
	return outer.interpreting(literal(interpreter), c.args, use{runsFile: true}, run)
}

func useOfRunner(r result) use { return use{starts: true, evident: true, failures: r.failures} }

func (s scope) shellScript(c call, f *file) result {
	tree := s.parse(f.text, c.shell)
	if tree.err != nil {
		return s.unfollowed(c, filepath.Base(s.pos.File)+" doesn't parse")
	}
	zero := c.file.within(s.dir)
	zero.splits = false
	if !c.sourced {
		s = s.spawn(c.shell, zero, c.args)
		s.errexit = c.direct && len(f.shebang) == 2 && strings.HasPrefix(f.shebang[1], "-e")
		return result{failures: s.finish(s.sequence(tree.file.Stmts))}
	}
	caller := s.sourcing
	defer func() { s.sourcing = caller }()
	s.sourcing = &zero
	if len(c.args) == 0 {
		c.args = s.frame.args
	}
	s.frame = &frame{args: c.args, unsure: s.frame.unsure, function: s.frame.function}
	s.depth++
	r := s.returnFrom(s.sequence(tree.file.Stmts))
	r.ifFalse.trouble = true
	return r
}

// handed follows the script that a launcher is given, if the launcher's own code didn't lead there.
func (s scope) handed(c call, launcher string, reached []*scriptUse) []*exit {
	if len(c.args) == 0 || languageOf(c.args[0].text) == nil || !c.args[0].known() || c.args[0].fromPayload() {
		return nil
	}
	file, name := c.args[0], filepath.Base(c.args[0].text)
	found := false
	for _, use := range reached {
		if filepath.Base(use.Path) == name {
			// The command names it, so the launcher's other branches don't make it conditional.
			tested := slices.Contains(use.premises.existing, use.Path)
			use.premises, use.Nested, use.Pos, found = s.premises, false, s.pos, true
			use.IfExists = tested
		}
	}
	if found {
		return nil
	}
	if !filepath.IsAbs(file.text) && s.firstFile(file.within(s.dir).text) == "" {
		beside := filepath.Join(filepath.Dir(launcher), file.text)
		if s.firstFile(beside) == "" {
			return nil // relative to some folder that only the launcher knows
		}
		if file = c.file.within(s.dir).dirname().then(literal("/" + file.text)); filepath.Clean(file.text) != beside {
			file = value{text: beside, source: hole}
		}
	}
	s.nested, s.bestEffort = true, false // its own arguments are not scripts
	first := len(s.scripts)
	r := s.runPath(call{file: file, args: c.args[1:], lang: languageOf(file.text), shell: "bash"})
	if len(s.scripts) > first {
		s.scripts[first].Nested = false
	}
	return r.failures
}

func (a *analysis) settleScripts() {
	run, replaced := map[string]bool{}, map[string]bool{}
	for _, use := range a.scripts {
		run[use.Path] = true
	}
	for _, use := range a.scripts {
		p := use.premises
		use.Conditional = p.conditional()
		use.Fallback = use.Fallback || use.Nested && len(p.lacking) > 0
		for _, tested := range p.existing {
			own := tested == use.Path || strings.HasPrefix(use.Path, tested+string(filepath.Separator))
			use.IfExists, use.Conditional = use.IfExists || own, use.Conditional || !own
		}
		for _, first := range union(p.absent, p.instead) {
			second := run[first] && first != use.Path
			replaced[first] = replaced[first] || second
			use.Fallback, use.Conditional = use.Fallback || second, use.Conditional || !second
		}
	}
	covered := slices.ContainsFunc(a.scripts, func(use *scriptUse) bool {
		return use.State == Sound && (use.Fallback || replaced[use.Path])
	})
	for _, use := range a.scripts {
		use.Fallback = use.Fallback || replaced[use.Path]
		if use.State != Sound {
			use.FailsWith = a.failsWith(use.Path)
		}
		if use.hiding != nil && !covered {
			add(&a.facts.Unreadable, *use.hiding)
		}
		i := slices.IndexFunc(a.facts.Scripts, func(old Script) bool { return old.Path == use.Path })
		switch {
		case i < 0:
			a.facts.Scripts = append(a.facts.Scripts, use.Script)
		case use.Essential() && !a.facts.Scripts[i].Essential():
			a.facts.Scripts[i] = use.Script
		case use.Relative && !use.Nested && !a.facts.Scripts[i].Relative && use.Essential():
			a.facts.Scripts[i] = use.Script // this spelling is the one that a cd breaks
		}
	}
}
