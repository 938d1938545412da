package hookscript

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"failshut/modes"
)

// launch is a program or script that the command itself starts, and its arguments.
type launch struct {
	words  []value
	script bool
}

func (s scope) noteLaunch(words []value, script bool) {
	if !s.nested {
		s.launches = append(s.launches, launch{words, script})
	}
}

// external runs a program, looking through those that only start another.
func (s scope) external(args []value) result {
	if len(args) == 0 {
		return result{}
	}
	return s.withBreaks(s.start(args))
}

func (s scope) start(args []value) result {
	args = slices.Concat([]value{s.onOwnPath(args[0])}, args[1:])
	program := args[0]
	name := path.Base(program.text)
	_, isWrapper := wrappers[name]
	subcommands, isRunner := runners[name]
	lang := languageRunBy(name)
	switch {
	case isWrapper:
		return s.unwrap(name, args[1:])
	case isRunner && (subcommands == nil || len(args) > 1 && subcommands[args[1].text]):
		return s.runner(args, subcommands != nil)
	case lang != nil:
		r := s.interpret(lang, program, args[1:])
		s.programFile(program)
		return r
	case strings.Contains(program.text, "/") && !isWellKnown(name) && program.known():
		return s.runFile(call{file: program, args: args[1:], direct: true})
	case !program.known() && len(args) > 1 && languageOf(args[1].text) != nil: // "$PYTHON" guard.py
		return s.runFile(call{file: args[1], args: args[2:], lang: languageOf(args[1].text), shell: "bash"})
	}
	s.programFile(program)
	return s.tool(name, args)
}

// onOwnPath gives the path of a program that only a relative entry of PATH provides, which a cd
// would hide as it does a relative script.
func (s scope) onOwnPath(program value) value {
	search, _ := s.assigned("PATH")
	if s.textOnly || !program.fixed() || strings.Contains(program.text, "/") {
		return program
	}
	for _, dir := range filepath.SplitList(cmp.Or(search.text, s.cmd.Env["PATH"])) {
		if file := literal(dir + "/" + program.text); !path.IsAbs(file.text) && s.file(file.within(s.dir).text).executable && !s.isInstalled(program.text) {
			return file
		}
	}
	return program
}

func isWellKnown(name string) bool {
	return baseTools[name] || jqLike[name] || chores[name] || name == "curl" || modes.IsCosmetic(name)
}

// programFile checks an interpreter or tool that is named by its path.
func (s scope) programFile(program value) {
	if strings.Contains(program.text, "/") && program.known() && !baseTools[path.Base(program.text)] {
		if _, use, _ := s.locate(call{file: program, direct: true}); use != nil {
			if use.Installed = true; use.State != Sound {
				s.breaks(use.Path, 127)
			}
		}
	}
}

func (s scope) unwrap(name string, args []value) result {
	for len(args) > 0 {
		text := args[0].text
		variable, _, assigns := strings.Cut(text, "=")
		switch {
		case wrappers[name][text] && len(args) > 1:
			args = args[1:]
		case strings.HasPrefix(text, "-"):
		case assigns && name == "env":
			s = s.subshell()
			rest := args[0].edit(func(text string) string { return strings.TrimPrefix(text, variable+"=") })
			s.assign(variable, rest).exported = true
		case strings.HasSuffix(name, "timeout"):
			vital := s
			vital.bestEffort = false // without it, what follows doesn't run either
			vital.use(literal(name), use{starts: true})
			return s.external(args[1:])
		case name == "xargs":
			from := s.readStdin("").origin
			s.search(from)
			s.stdin = &source{}
			return s.external(append(slices.Clip(args), unknown(from.part())))
		default:
			return s.external(args)
		}
		args = args[1:]
	}
	return result{}
}

func (s scope) runner(args []value, hasSubcommand bool) result {
	runner, rest := args[0], args[1:]
	if hasSubcommand {
		rest = rest[1:]
	}
	if i := slices.IndexFunc(rest, func(v value) bool { return v.text == "--" }); i >= 0 && runner.text == "mise" {
		rest = rest[i+1:]
	}
	for len(rest) > 0 && strings.HasPrefix(rest[0].text, "-") {
		option, joined, hasValue := strings.Cut(rest[0].text, "=")
		if runnerOptions[option] && !hasValue && len(rest) > 1 {
			rest = rest[1:]
		}
		if runnerFolderOptions[option] {
			dir := rest[0]
			if s = s.subshell(); hasValue {
				dir = dir.edit(func(string) string { return joined })
			}
			s.changeDir([]value{dir})
		}
		rest = rest[1:]
	}
	if len(rest) == 0 {
		return result{}
	}
	inner := s
	inner.supplied = true
	var r result
	if lang := languageOf(rest[0].text); lang != nil {
		r = inner.runFile(call{file: rest[0], args: rest[1:], lang: lang, shell: "bash"})
	} else if languageRunBy(rest[0].text) != nil {
		r = inner.external(rest)
	} else {
		r = inner.tool(rest[0].text, rest)
	}
	if !chores[rest[0].text] {
		s.use(runner, useOfRunner(r))
	}
	return r
}

// interpret runs an interpreter on a script, inline code or stdin.
func (s scope) interpret(lang *language, program value, args []value) (r result) {
	name := path.Base(program.text)
	c := call{lang: lang, shell: program.text}
	for i := 0; i < len(args); i++ {
		option := args[i].text
		if lang == powershell {
			option = strings.ToLower(option)
		}
		last := i+1 == len(args)
		switch {
		case lang.checkOptions[option]:
			s.write(unknown(origin{}))
			return s.probeByRunning(program)
		case lang.takesCode(option) && !last:
			c.args = args[i+2:]
			if lang == powershell {
				return s.interpretCode(program, c, join(args[i+1:], " "))
			}
			c.loops = (lang == perl || lang == ruby) && slices.ContainsFunc(args[:i+1], loopsOverStdin)
			c.prints = lang == javascript && strings.Contains(option, "p")
			return s.interpretCode(program, c, args[i+1])
		case lang == python && option == "-m" && !last:
			return s.module(program, args[i+1:])
		case lang.valueOptions[option] || lang == shellLanguage && isBundle(option, 'o'):
			i++
		case option == "-" || lang == shellLanguage && option == "-s":
			c.args = args[i+1:]
			return s.interpretStdin(program, c)
		case strings.HasPrefix(option, "-") || lang.subcommands[option]:
			s.ownPath = s.ownPath || option == "--login"
		case (name == "bun" || name == "deno") && languageOf(option) == nil || strings.Contains(option, ":") && name == "deno":
			return s.tool(name, append([]value{program}, args[i:]...))
		default:
			c.file, c.args = args[i], args[i+1:]
			return s.interpreting(program, c.args, use{runsFile: true}, func() result { return s.runFile(c) })
		}
	}
	return s.interpretStdin(program, c)
}

func (l *language) takesCode(option string) bool {
	return l.codeOptions[option] ||
		(l == shellLanguage || l == python) && isBundle(option, 'c') || (l == perl || l == ruby) && isBundle(option, 'e')
}

// isBundle reports whether option is several short options, such as -lc, that end in last.
func isBundle(option string, last byte) bool {
	return len(option) > 2 && len(option) < 9 && option[0] == '-' && option[1] != '-' && option[1] != 'M' &&
		option[len(option)-1] == last
}

func loopsOverStdin(option value) bool {
	return strings.HasPrefix(option.text, "-") && !strings.ContainsAny(option.text, "Mr") && strings.ContainsAny(option.text, "np")
}

// probeByRunning is the result of `program --version`.
func (s scope) probeByRunning(program value) result {
	s.stdout = &sink{}
	return s.probe([]value{program})
}

func (s scope) interpretStdin(program value, c call) result {
	text := s.readStdin(program.text)
	s.stdin = &source{drained: s.branch}
	if strings.HasPrefix(text.text, hole) {
		return s.opaque("code that is piped to "+path.Base(program.text), true)
	}
	s.pos.Line++ // a heredoc starts on the next line
	return s.interpretCode(program, c, text)
}

func (s scope) interpretCode(program value, c call, text value) result {
	if c.lang != shellLanguage {
		return s.interpreting(program, append(slices.Clip(c.args), text), use{}, func() result { return s.runCode(c, text) })
	}
	zero := program
	if len(c.args) > 0 {
		zero, c.args = c.args[0], c.args[1:]
	}
	s.use(program, use{starts: true})
	inner := s.spawn(c.shell, zero, c.args)
	return result{failures: inner.finish(inner.inlineShell(text))}
}

func (s scope) module(program value, args []value) result {
	return s.interpreting(program, args, use{}, func() result {
		if args[0].text == "json.tool" {
			s.write(s.readStdin(program.text))
			return result{}
		}
		// Python looks in the current folder first, so a module there is a relative script.
		for _, suffix := range []string{".py", "/__main__.py"} {
			file := literal(strings.ReplaceAll(args[0].text, ".", "/") + suffix)
			if !s.textOnly && args[0].fixed() && s.firstFile(file.within(s.dir).text) != "" {
				return s.runFile(call{file: file, args: args[1:], lang: python, shell: program.text})
			}
		}
		s.supplied = true
		return s.tool(strings.Replace(args[0].text, "py_compile", "pylint", 1), args)
	})
}

// interpreting records the use of an interpreter, which reads the payload if the code that it
// runs does.
func (s scope) interpreting(program value, args []value, u use, run func() result) result {
	stdin, reads := s.pending().origin, s.stdinReads
	written, prints, unreadable := len(s.stdout.pieces), len(s.prints), len(s.facts.Unreadable)
	r := run()
	answers := slices.ContainsFunc(s.prints[prints:], func(p *printed) bool { return p.stream == Stdout })
	u.aside = s.nested && s.bestEffort && !s.stdout.captures && !answers && len(r.failures) == 0 && len(s.facts.Unreadable) == unreadable
	got := originOf(args).and(s.exportedPayload())
	if s.stdinReads > reads {
		got = got.and(stdin)
	}
	u.starts = true
	if languageRunBy(program.text) != shellLanguage {
		u.reads, u.filters = got.whole, s.stdinReads > reads && stdin.derived
		r.ifFalse.failed = []string{program.text}
	}
	s.use(program, u)
	for i := range s.stdout.pieces[written:] {
		piece := &s.stdout.pieces[written+i]
		if u.reads {
			piece.readers = union(piece.readers, []string{program.text})
		}
		piece.derived = piece.derived || got.fromPayload()
	}
	return r
}

// exportedPayload tells whether a program is handed the payload in a variable.
func (s scope) exportedPayload() (o origin) {
	for p := s.process; p != nil; p = p.parent {
		for _, v := range p.variables {
			o.whole = o.whole || v.exported && v.value.whole
		}
	}
	return o
}
