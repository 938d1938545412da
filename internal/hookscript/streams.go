package hookscript

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// source is what a command has on stdin.
type source struct {
	value   value
	agent   bool    // it is the agent's own stream
	byName  bool    // which was opened as /dev/stdin
	drained *branch // where it was read to its end
	drainer string  // by which program, if that may be absent
}

// sink is where a command's stdout or stderr goes.
type sink struct {
	stream   Stream   // empty for a file, a pipe or a substitution
	opener   *process // the program that sent it to a file
	captures bool
	pieces   []value
}

// printed is text that reaches the agent, or that a script's caller throws away.
type printed struct {
	text    string
	stream  Stream
	branch  *branch
	answer  *Answer
	exits   []*exit // what follows it
	settled bool
	// uncertain reports that it is one of several texts that a command may print.
	uncertain bool
}

func isStdinPath(name string) bool {
	return name == "/dev/stdin" || name == "/dev/fd/0" || name == "/proc/self/fd/0"
}

func (s scope) redirect(stmt *syntax.Stmt) scope {
	outer := s
	for _, redirect := range stmt.Redirs {
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			s.stdin = &source{value: s.heredoc(redirect)}
		case syntax.WordHdoc:
			s.stdin = &source{value: s.word(redirect.Word)}
		case syntax.RdrIn:
			if file := s.word(redirect.Word); isStdinPath(file.text) {
				s.stdin = s.stdin.reopened()
			} else {
				s.stdin = &source{value: s.contents(file)}
			}
		case syntax.RdrAll, syntax.AppAll:
			s.stdout = s.open(s.word(redirect.Word), false)
			s.stderr = s.stdout
		case syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.DplOut:
			target := s.open(s.word(redirect.Word), redirect.Op == syntax.DplOut)
			if redirect.N == nil || redirect.N.Value == "1" {
				s.stdout = target
			} else if redirect.N.Value == "2" {
				s.stderr = target
			}
		}
	}
	// A bare exec redirects the rest of the script.
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok && len(call.Args) == 1 && call.Args[0].Lit() == "exec" {
		outer.redirected = &[2]*sink{s.stdout, s.stderr}
	}
	return s
}

func (in *source) reopened() *source {
	return &source{value: in.value, agent: in.agent, byName: true, drained: in.drained, drainer: in.drainer}
}

func (s scope) heredoc(redirect *syntax.Redirect) value {
	if redirect.Hdoc == nil {
		return value{}
	}
	if delimiter := redirect.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return literal(redirect.Hdoc.Lit())
	}
	return s.parts(redirect.Hdoc.Parts, inHeredoc)
}

// contents stands for a file that the hook reads, which may be where it put the payload.
func (s scope) contents(file value) value {
	from := file.part()
	from.whole = file.whole || s.spooled && !file.derived && (!file.known() || s.isWritten(file))
	return unknown(from)
}

// isWritten reports whether the hook has itself written the file.
func (s scope) isWritten(file value) bool {
	return slices.Contains(s.written, filepath.Clean(file.within(s.dir).text))
}

func (s scope) open(target value, duplicate bool) *sink {
	switch {
	case target.text == "/dev/stderr" || target.text == "/dev/fd/2" || duplicate && target.text == "2":
		return s.stderr
	case target.text == "/dev/stdout" || target.text == "/dev/fd/1" || duplicate && target.text == "1":
		return s.stdout
	case duplicate && target.text != "-":
		return &sink{stream: Stdout} // a descriptor that was set aside is most likely the answer's
	}
	if target.known() && target.text != "/dev/null" {
		add(&s.written, filepath.Clean(target.within(s.dir).text))
	}
	return &sink{opener: s.program}
}

// pending is what a command would get by reading stdin.
func (s scope) pending() value {
	if s.isDrained() {
		return value{varies: true}
	}
	return s.stdin.value
}

// isDrained reports whether nothing is left on stdin. A program that is absent leaves it for its fallback.
func (s scope) isDrained() bool {
	isFallback := s.stdin.drainer != "" && len(s.failed)+len(s.lacking) > 0
	return s.stdin.drained != nil && !s.stdin.drained.closed && !isFallback
}

// drain notes that program, or the shell itself, has read the agent's stream to its end.
func (s scope) drain(program string) {
	if s.stdin.agent && s.pending().whole && (program == "" || !s.textOnly && s.isInstalled(program)) {
		s.stdin.drained, s.stdin.drainer = s.branch, program
	}
}

func (s scope) noteStdin() {
	switch {
	case !s.stdin.agent:
	case s.stdin.byName:
		s.input(DevStdin, "")
	default:
		s.input(Stdin, "")
	}
}

// readStdin gives what program reads from stdin.
func (s scope) readStdin(program string) value {
	v := s.pending()
	s.stdinReads++
	s.noteStdin()
	if s.isDrained() {
		s.input(Drained, "")
	}
	if program == "" || jqLike[program] {
		s.drain(program)
	}
	return v
}

// readFileOrStdin gives what program reads when it is given files, which may be none.
func (s scope) readFileOrStdin(program string, files []value) value {
	if len(files) > 0 && !isStdinPath(files[0].text) {
		return s.contents(files[0])
	}
	if len(files) > 0 {
		s.stdin = s.stdin.reopened()
	}
	return s.readStdin(program)
}

// captured is what a pipe or substitution got. Its pieces count as alternatives, because most
// come from different branches.
func (k *sink) captured() value {
	if len(k.pieces) == 0 {
		return value{varies: true}
	}
	v := k.pieces[0]
	for _, piece := range k.pieces[1:] {
		v = v.or(piece)
	}
	return v
}

// write prints v on stdout.
func (s scope) write(v value) {
	out := s.stdout
	switch {
	case out.captures:
		if v.whole && len(out.pieces) > 0 {
			s.fallBack("")
		} else if v.derived && len(out.pieces) > 0 {
			s.standsInFor(s.failed, v.origin)
		}
		out.pieces = append(out.pieces, v)
	case out.stream == "":
		s.spooled = s.spooled || v.whole
	case v.opaque != nil && out.stream == Stdout:
		add(&s.facts.Unreadable, *v.opaque)
	}
	for _, text := range v.texts() {
		if p := s.print(text, v.fixed()); p != nil {
			p.uncertain = len(v.others) > 0
		}
	}
}

// note records that text is printed, and gives the record if the agent or its absence matters.
func (k *sink) note(s scope, text string) *printed {
	p := &printed{text: text, stream: k.stream, branch: s.branch}
	if k.opener != nil && k.opener != s.program && text != hole {
		p.stream = Discarded
	}
	if p.stream == "" || strings.TrimSpace(text) == "" {
		return nil
	}
	s.prints = append(s.prints, p)
	return p
}

func (s scope) echo(args []value) {
	escapes := s.isDash(s.shell)
	for len(args) > 0 && slices.Contains([]string{"-n", "-e", "-E", "-ne", "-en"}, args[0].text) {
		escapes, args = escapes || strings.Contains(args[0].text, "e"), args[1:]
	}
	text := join(args, " ")
	if escapes && strings.Contains(text.text, `\`) {
		text = text.edit(echoEscapes.Replace)
	}
	s.write(text)
}

var echoEscapes = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\t`, "\t")

func (s scope) printf(args []value) {
	target := ""
	if len(args) > 2 && args[0].text == "-v" {
		target, args = args[1].text, args[2:]
	}
	if len(args) > 0 && args[0].text == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		return
	}
	format, rest := args[0].text, args[1:]
	out := value{origin: args[0].origin, varies: !args[0].fixed()}
	for format != "" {
		text, directive, found := strings.Cut(format, "%")
		if !found {
			text = strings.TrimSuffix(text, `\n`)
		}
		if s.isDash(s.shell) {
			text = strings.ReplaceAll(text, `\"`, `\\"`)
		}
		out, format = out.then(literal(backslashes(text))), strings.TrimLeft(directive, "-+ #0123456789.")
		switch {
		case format == "":
			continue
		case format[0] == '%':
			out = out.then(literal("%"))
		case len(rest) > 0:
			out, rest = out.then(rest[0]), rest[1:]
		}
		format = format[1:]
	}
	for _, more := range rest {
		out = out.then(literal("\n")).then(more)
	}
	if target != "" {
		s.assign(target, out)
		return
	}
	s.write(out)
}
