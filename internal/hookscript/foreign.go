package hookscript

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// maxImports bounds the modules that are followed for one hook.
const maxImports = 24

// runCode passes through a script, or inline code, that is not shell.
func (s scope) runCode(c call, text value) result {
	if c.lang == nil || c.lang == foreignLanguage {
		return s.unfollowed(c, "a script in a language that can't be inspected")
	}
	if strings.HasPrefix(text.text, hole) {
		return s.unfollowed(c, "computed code can't be inspected")
	}
	if s.textOnly {
		return result{}
	}
	s.lineOffset = s.pos.Line - 1
	s = s.spawn("", value{}, c.args)
	in := originOf(c.args).and(text.origin).and(s.exportedPayload())
	if c.loops {
		in = in.and(s.readStdin(c.shell).origin)
		s.search(in)
	}
	written := len(s.stdout.pieces)
	reads := s.stdinReads
	fields := s.passThrough(c.lang, text.text, in)
	if s.stdinReads > reads && c.file.text == "" { // inline code is too short to read only now and then
		s.drain(c.shell)
	}
	if c.loops || c.prints {
		s.write(unknown(in.part()))
	}
	for i := range s.stdout.pieces[written:] {
		s.stdout.pieces[written+i].fields = fields
	}
	return result{failures: s.finish(result{})}
}

func (s scope) line(line int) scope {
	s.pos.Line = s.lineOffset + line
	return s
}

// module is a script, or a file that it imports.
type module struct {
	*outline
	at       scope
	imported bool
}

// passThrough notes the facts of a script and its imports, and gives the fields that they read.
// in is what it is given besides stdin.
func (s scope) passThrough(lang *language, text string, in origin) (fields []string) {
	modules := s.load(lang, text)
	for _, m := range modules {
		if m.devStdin > 0 {
			byName := m.at.line(m.devStdin)
			byName.stdin = s.stdin.reopened()
			in = in.and(byName.readStdin("script").origin)
		}
		if m.readsStdin > 0 {
			in = in.and(m.at.line(m.readsStdin).readStdin("script").origin)
		}
	}
	for _, m := range modules {
		for _, read := range m.fields {
			if path := m.at.line(read.line).field(in, read.text); path != "" {
				fields = append(fields, path)
			}
		}
		s.facts.SearchesRaw = s.facts.SearchesRaw || m.raw && in.whole
		// A shared library's helper for refusing doesn't make a guard of each script that imports it.
		called := func(function string) bool {
			mentions, borrowsMain := 0, false
			for _, other := range modules {
				mentions, borrowsMain = mentions+other.words[function], borrowsMain || other.borrowsMain
			}
			isOwnMain := function == mainBlock || function == "main" && m.words["__name__"] > 0 && !borrowsMain
			return !m.imported || mentions != 1 && !isOwnMain
		}
		m.noteMentions(called)
		m.at.onBranch(premises{}, func(s scope) result {
			s.replay(m.outline, m.steps, block{}, called)
			return result{}
		})
	}
	s.facts.SearchesRaw = s.facts.SearchesRaw || in.whole && len(fields) == 0
	return fields
}

func (r *Reader) outlineOf(lang *language, text string) *outline {
	return r.outlines.get(code{text: text, lang: lang}, func() *outline { return readOutline(lang, text) })
}

// load gives the script and the modules that it imports, directly or not.
func (s scope) load(lang *language, text string) []module {
	modules := []module{{outline: s.outlineOf(lang, text), at: s}}
	seen := []string{s.pos.File}
	for i := 0; i < len(modules); i++ {
		m := modules[i]
		dir := s.dir.text
		if m.at.lineOffset == 0 && m.at.pos.File != "" {
			dir = filepath.Dir(m.at.pos.File)
		}
		for _, named := range m.imports {
			files, ok := s.resolveImport(lang, dir, named.text)
			if !ok {
				what, _, _ := strings.Cut(named.text, " ")
				if strings.Contains(what, hole) {
					what = "a module that is chosen at run time"
				}
				m.at.line(named.line).handOver(what + " can't be inspected")
				continue
			}
			for _, name := range files {
				if slices.Contains(seen, name) {
					continue
				}
				if seen = append(seen, name); len(seen) > maxImports || s.file(name).unreadable != "" {
					m.at.line(named.line).handOver("its imports are too large to read")
					continue
				}
				s.pos, s.lineOffset = Pos{File: name}, 0
				modules = append(modules, module{s.outlineOf(lang, s.file(name).text), s, true})
			}
		}
	}
	return modules
}

func (m module) noteMentions(called func(function string) bool) {
	for _, tool := range m.tools {
		m.at.line(tool.line).noteTool(tool.text)
	}
	for _, read := range m.environ {
		if m.at.variable(read.text) == nil {
			m.at.line(read.line).input(Variable, read.text)
		}
	}
	for _, read := range m.arguments {
		if n, _ := strconv.Atoi(read.text); n > len(m.at.frame.args) && !m.imported {
			m.at.line(read.line).input(Argument, read.text)
		}
	}
	for _, part := range m.handOvers {
		if called(part.within) {
			m.at.line(part.line).handOver(part.text)
		}
	}
	for _, piece := range m.loose[:min(len(m.loose), maxFindings)] {
		answer := readAnswer(piece.text, false)
		if answer == nil || m.at.stdout.opener != nil || !called(piece.within) {
			continue
		}
		answer.Pos, answer.Stream = m.at.line(piece.line).pos, m.at.stdout.stream
		if m.fails {
			answer.Exit = UnknownCode
		}
		m.at.weigh(answer, strings.Contains(piece.text, "permissionDecision"))
		if answer.Stream != "" {
			m.at.prints = append(m.at.prints, &printed{branch: m.at.branch, answer: answer, settled: true})
		}
	}
	if word := m.unexplained; word.text != "" && called(word.within) {
		add(&m.at.facts.Refusals, Evidence{Pos: m.at.line(word.line).pos, What: "an answer that may say " + word.text, Guess: true})
	}
}

// handOver notes that unreadable code runs in this process.
func (s scope) handOver(what string) {
	s.leaves = union(s.leaves, s.opaque(what, true).failures)
}

// skipBlock gives the steps after the block that steps starts inside.
func skipBlock(steps []step) []step {
	for depth := 1; depth > 0 && len(steps) > 0; steps = steps[1:] {
		switch steps[0].kind {
		case enters:
			depth++
		case leaves:
			depth--
		}
	}
	return steps
}

// replay takes an outline's steps up to the end of the block, and gives the steps after it.
func (s scope) replay(o *outline, steps []step, within block, called func(string) bool) (rest []step, r result) {
	for len(steps) > 0 && !s.exhausted() {
		next := steps[0]
		steps = steps[1:]
		here := s.line(next.line)
		switch next.kind {
		case leaves:
			return steps, r
		case enters:
			if !called(next.text) {
				steps = skipBlock(steps)
				continue
			}
			inner := within
			if next.block == functionBlock {
				inner = block{kind: functionBlock, name: next.text}
			}
			s.onBranch(premises{trouble: next.block == handlerBlock}, func(s scope) (ended result) {
				if steps, ended = s.replay(o, steps, inner, called); next.block == functionBlock {
					s.returnTo(o, inner)
				}
				return ended
			})
		case prints:
			if next.stream == Stderr {
				here.stdout = s.stderr
			}
			here.write(value{text: next.text, source: hole, varies: !next.exact})
		case exits:
			e := here.newExit(next.code, deliberate)
			e.Stderr = e.Stderr || o.helperComplains && s.stderr.stream == Stderr
			if here.conclude([]*exit{e}); next.caught {
				swallow([]*exit{e}, here.evidence("a bare `except`"))
			} else if next.code != 0 {
				s.leaves = append(s.leaves, e)
			}
			r.stops = leavesProcess
		case returns:
			s.returnTo(o, within)
		case raises:
			if !o.handlesErrors {
				here.stderr.note(here, hole)
				s.leaves = append(s.leaves, here.newExit(1, returned))
			}
		}
	}
	return nil, r
}

// returnTo settles the answers that a function leaves to its caller, which may exit with any code.
func (s scope) returnTo(o *outline, function block) {
	for _, p := range s.prints {
		if p.answer != nil && !p.settled && p.branch.inside(s.branch) {
			if p.settled = true; o.fails && function.name != "" && function.name != "main" {
				p.answer.Exit = UnknownCode
			}
		}
	}
}
