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
	if s.textOnly {
		return result{}
	}
	s.lineOffset = s.pos.Line - 1
	s = s.spawn("", value{}, c.args)
	in := originOf(c.args).and(text.origin).and(s.parentPayload())
	if c.loops {
		in = in.and(s.readStdin(c.shell).origin)
		s.search(in)
	}
	written := len(s.stdout.pieces)
	fields := s.passThrough(c.lang, text.text, in)
	if c.loops || c.prints {
		s.write(unknown(in.part()))
	}
	for i := range s.stdout.pieces[written:] {
		s.stdout.pieces[written+i].fields = fields
	}
	return result{failures: s.finish(result{})}
}

func (s scope) parentPayload() origin {
	s.process = s.parent
	return s.exportedPayload()
}

func (s scope) line(line int) scope {
	s.pos.Line = s.lineOffset + line
	return s
}

// passThrough notes the facts of one module and of those that it imports, and gives the fields
// that it reads. in is what it is given besides stdin.
func (s scope) passThrough(lang *language, text string, in origin) (fields []string) {
	o := s.outlines.get(code{text: text, lang: lang}, func() *outline { return readOutline(lang, text) })
	if o.devStdin > 0 {
		byName := s.line(o.devStdin)
		byName.stdin = s.stdin.reopened()
		in = in.and(byName.readStdin("script").origin)
	}
	if o.stdin > 0 {
		in = in.and(s.line(o.stdin).readStdin("script").origin)
	}
	before := s.stdinReads
	s.followImports(lang, o, in)
	if s.stdinReads > before {
		in = in.and(s.pending().origin)
	}
	for _, m := range o.fields {
		if path := s.line(m.line).field(in, m.text); path != "" {
			fields = append(fields, path)
		}
	}
	if o.raw || len(o.fields) == 0 {
		s.facts.SearchesRaw = s.facts.SearchesRaw || in.whole
	}
	s.noteMentions(o)
	s.replay(o, o.steps, block{})
	return fields
}

func (s scope) noteMentions(o *outline) {
	for _, m := range o.tools {
		s.line(m.line).noteTool(m.text)
	}
	for _, m := range o.variables {
		if s.variable(m.text) == nil {
			s.line(m.line).input(Variable, m.text)
		}
	}
	for _, m := range o.arguments {
		if n, _ := strconv.Atoi(m.text); n > len(s.frame.args) {
			s.line(m.line).input(Argument, m.text)
		}
	}
	for _, m := range o.unreadable {
		s.line(m.line).handOver(m.text)
	}
	for _, m := range o.loose {
		answer := readAnswer(m.text, false)
		if answer == nil || s.stdout.opener != nil {
			continue
		}
		answer.Pos, answer.Stream = s.line(m.line).pos, s.stdout.stream
		if o.fails {
			answer.Exit = UnknownCode
		}
		s.weigh(answer, strings.Contains(m.text, "permissionDecision"))
		if answer.Stream != "" {
			s.prints = append(s.prints, &printed{branch: s.branch, answer: answer, settled: true})
		}
	}
}

// handOver notes that unreadable code runs in this process.
func (s scope) handOver(what string) {
	s.leaves = union(s.leaves, s.opaque(what, true).failures)
}

func (s scope) followImports(lang *language, o *outline, in origin) {
	dir := s.dir.text
	if s.lineOffset == 0 && languageOf(s.pos.File) != shellLanguage && s.pos.File != "" {
		dir = filepath.Dir(s.pos.File)
	}
	for _, m := range o.imports {
		files, ok := s.resolveImport(lang, dir, m.text)
		if name, _, _ := strings.Cut(m.text, " "); !ok && strings.Contains(name, hole) {
			s.line(m.line).handOver("a module that is chosen at run time can't be inspected")
		} else if !ok {
			s.line(m.line).handOver("the module " + name + " can't be inspected")
		}
		for _, name := range files {
			if !ok || slices.Contains(s.imported, name) || slices.Contains(s.reading, name) {
				continue
			}
			s.imported = append(s.imported, name)
			if f := s.file(name); f.unreadable != "" || len(s.imported) > maxImports {
				s.line(m.line).handOver("its imports are too large to read")
			} else {
				module := s
				module.pos, module.lineOffset = Pos{File: name}, 0
				module.onBranch(premises{}, func(s scope) result {
					s.passThrough(lang, f.text, in.and(s.pending().origin))
					return result{}
				})
			}
		}
	}
}

// replay takes an outline's steps up to the end of the block, and gives the steps after it.
func (s scope) replay(o *outline, steps []step, within block) (rest []step, r result) {
	for len(steps) > 0 {
		next := steps[0]
		steps = steps[1:]
		here := s.line(next.line)
		switch next.kind {
		case leaves:
			return steps, r
		case enters:
			inner := within
			if next.block == functionBlock {
				inner = block{kind: functionBlock, name: next.text}
			}
			s.onBranch(premises{trouble: next.block == handlerBlock}, func(s scope) (ended result) {
				if steps, ended = s.replay(o, steps, inner); next.block == functionBlock {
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
			if here.conclude([]*exit{e}); next.code != 0 {
				s.leaves = append(s.leaves, e)
			}
			r.stops = leavesProcess
		case returns:
			s.returnTo(o, within)
		case raises:
			if !slices.ContainsFunc(o.steps, func(other step) bool { return other.block == handlerBlock }) {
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
