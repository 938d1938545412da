package hookscript

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (s scope) callExpr(call *syntax.CallExpr) result {
	if len(call.Args) == 0 {
		return s.assignments(call.Assigns)
	}
	args := s.words(call.Args)
	if len(args) == 0 {
		return result{}
	}
	if len(call.Assigns) > 0 && !builtins[args[0].text] && s.function(args[0].text) == nil {
		s = s.subshell()
		for _, assign := range call.Assigns {
			s.assignment(assign).exported = true
		}
	}
	return s.call(args)
}

// assignments has the status of the last command substitution in them.
func (s scope) assignments(assigns []*syntax.Assign) (r result) {
	before := s.status
	for _, assign := range assigns {
		v := s.assignment(assign).value
		r.ifFalse.failed, r.ifFalse.trouble = v.readers, len(v.readers) > 0
		if len(v.probed) > len(s.present)+len(s.lacking) {
			r.ifTrue.present, r.ifFalse.lacking = v.probed, v.probed
		}
	}
	if !slices.Equal(before, s.status) {
		r.failures = s.status
	}
	return r
}

func (s scope) assignment(assign *syntax.Assign) *variable {
	v := s.word(assign.Value)
	if assign.Array != nil {
		var words []*syntax.Word
		for _, element := range assign.Array.Elems {
			if element.Value != nil {
				words = append(words, element.Value)
			}
		}
		items := s.words(words)
		v = unknown(originOf(items))
		v.items = items
	}
	if assign.Append || assign.Index != nil {
		old, _ := s.assigned(assign.Name.Value)
		items := slices.Concat(old.items, v.items)
		v = unknown(old.and(v.origin))
		v.items = items[:min(len(items), maxWords)]
	}
	return s.assign(assign.Name.Value, v)
}

func (s scope) declare(clause *syntax.DeclClause) {
	exports := clause.Variant.Value == "export"
	for _, assign := range clause.Args {
		if assign.Name == nil {
			continue
		}
		name := assign.Name.Value
		entry := s.variable(name)
		switch {
		case !assign.Naked:
			entry = s.assignment(assign)
		case !exports && clause.Variant.Value != "readonly":
			entry = s.assign(name, value{varies: true})
		case entry == nil:
			continue
		}
		entry.exported = entry.exported || exports
		if clause.Variant.Value == "local" {
			entry.local = s.frame.function
		}
	}
}

func (s scope) define(decl *syntax.FuncDecl) {
	if decl.Name == nil {
		return
	}
	if s.functions == nil {
		s.functions = map[string]*function{}
	}
	if s.function(decl.Name.Value) != nil {
		s.standsInFor(s.present, origin{}) // where they are absent, the old one stays
	}
	s.functions[decl.Name.Value] = &function{
		body: decl.Body, file: s.pos.File, lineOffset: s.lineOffset, given: premises{present: s.present, lacking: s.lacking},
	}
}

// call runs a function, a builtin or a program.
func (s scope) call(args []value) result {
	name := args[0]
	if f := s.function(name.text); f != nil && len(name.others) == 0 {
		return s.invoke(f, args[1:])
	}
	if builtins[name.text] && len(name.others) == 0 {
		return s.builtin(name.text, args[1:])
	}
	if len(name.probed) > 0 && (name.text == "true" || name.text == "false") { // if $HAS_JQ
		return dependsOn(name.origin)
	}
	// A computed name may be any function that fits what is known of it.
	var r result
	found := false
	for _, text := range name.texts() {
		prefix, _, computed := strings.Cut(text, hole)
		if !computed && s.function(text) == nil {
			continue
		}
		for _, other := range slices.Sorted(maps.Keys(s.program.functions)) {
			if f := s.program.functions[other]; other == text || computed && f.calls == 0 && strings.HasPrefix(other, prefix) {
				called := s.onBranch(premises{onOther: true}, func(s scope) result { return s.invoke(f, args[1:]) })
				r.failures, found = union(r.failures, called.failures), prefix != ""
			}
		}
	}
	if found {
		return r
	}
	return s.external(args)
}

func (s scope) invoke(f *function, args []value) result {
	// Once a hook has proved large, its helpers are not walked again for every call.
	if f.calls++; f.running || f.calls > 2 && s.statements > maxStatements/10 && !slices.ContainsFunc(args, isVerdict) {
		s.write(unknown(originOf(args).part()))
		return result{}
	}
	f.running = true
	defer func() { f.running = false }()
	if f.file != s.pos.File {
		s.consult(f.file)
	}
	s.pos.File, s.lineOffset, s.spared = f.file, f.lineOffset, false
	s.depth++
	return s.onBranch(f.given, func(s scope) result {
		s.frame = &frame{args: args, function: s.branch}
		return s.returnFrom(s.statement(f.body))
	})
}

func isVerdict(v value) bool { return verdictWords[v.text] || v.text == "2" }

// returnFrom is the result of a function or sourced file whose last statement gave r.
func (s scope) returnFrom(r result) result {
	r.failures = union(r.failures, s.frame.returns)
	if s.frame.returned {
		r.ifFalse.lacking = union(r.ifFalse.lacking, r.after.lacking)
		r.ifTrue.present = union(r.ifTrue.present, r.after.lacking)
		r.stops, r.truth, r.after = goesOn, maybe, premises{}
	}
	return r
}

func (s scope) builtin(name string, args []value) result {
	switch name {
	case "exit":
		s.leaves = union(s.leaves, s.statuses(args, deliberate))
		return result{stops: leavesProcess}
	case "return":
		s.frame.returns, s.frame.returned = union(s.frame.returns, s.statuses(args, returned)), true
		return result{stops: leavesFunction}
	case "break", "continue":
		return result{stops: leavesLoop}
	case "false":
		return result{failures: []*exit{s.newExit(1, returned)}}
	case "test", "[":
		if name == "[" && len(args) > 0 {
			args = args[:len(args)-1]
		}
		r := s.test(args)
		r.failures = s.testFailure()
		return r
	case "echo", "print":
		s.echo(args)
	case "printf":
		s.printf(args)
	case "pwd":
		s.write(s.dir)
	case "cd", "pushd", "popd":
		s.changeDir(args)
		return result{ifFalse: premises{trouble: true}}
	case "read", "mapfile", "readarray", "getopts":
		return s.read(name, args)
	case "set":
		s.setOptions(args)
	case "shift":
		s.shift(args)
	case "type", "hash", "which", "whence":
		return s.probe(args)
	default:
		return s.runningBuiltin(name, args)
	}
	return result{}
}

// runningBuiltin walks the builtins that run other code.
func (s scope) runningBuiltin(name string, args []value) result {
	if len(args) == 0 {
		return result{}
	}
	switch name {
	case "command", "builtin", "time":
		if strings.EqualFold(args[0].text, "-v") {
			return s.probe(args)
		}
		if builtins[args[0].text] {
			return s.builtin(args[0].text, args[1:])
		}
		return s.external(args)
	case "exec":
		r := s.external(args)
		s.leaves = union(s.leaves, r.failures)
		return result{stops: leavesProcess}
	case ".", "source":
		return s.sourceFile(args[0], args[1:])
	case "eval":
		return s.eval(join(args, " "))
	case "trap":
		s.trap(args[0], args[1:])
	}
	return result{}
}

func (s scope) eval(text value) result {
	if strings.HasPrefix(text.text, hole) {
		s.program.murky = true
		s.ownPath = s.ownPath || !text.fromPayload() // as after eval "$(mise activate)"
		return result{}
	}
	s.depth++
	return s.inlineShell(text)
}

// inlineShell walks shell code that stands in a string.
func (s scope) inlineShell(text value) result {
	s.assign("failshut_hole", unknown(text.origin))
	tree := s.parse(strings.ReplaceAll(text.text, hole, "${failshut_hole}"), s.shell)
	if tree.err != nil {
		s.unreadable("inline code doesn't parse")
		return result{}
	}
	s.lineOffset = s.pos.Line - 1
	return s.sequence(tree.file.Stmts)
}

func (s scope) trap(handler value, signals []value) {
	onExit := slices.ContainsFunc(signals, func(v value) bool { return v.text == "EXIT" || v.text == "0" })
	if onExit && strings.TrimSpace(handler.text) == "exit 0" {
		muffled := s.evidence("trap 'exit 0' EXIT")
		s.muffled = &muffled
	}
	if handler.text != "-" {
		s.traps = true
		s.depth++
		s.onBranch(premises{onOther: true, trouble: true}, func(s scope) result { return s.inlineShell(handler) })
	}
}

func (s scope) changeDir(args []value) {
	args = operands(args)
	if len(args) == 0 {
		s.dir = unknown(origin{})
		return
	}
	dir := args[0].within(s.dir)
	switch {
	case args[0].text == "" && len(args[0].others) == 0: // cd "" stays, but the variable may be set elsewhere
		dir = s.dir
		dir.source = hole
	case (s.onOther || s.onPayload) && s.branch != s.began:
		dir = dir.or(s.dir)
	}
	s.dir = dir
}

// operands drops the options in front of a command's arguments.
func operands(args []value) []value {
	for len(args) > 0 && strings.HasPrefix(args[0].text, "-") {
		args = args[1:]
	}
	return args
}

func (s scope) read(name string, args []value) result {
	got := unknown(origin{})
	if name != "getopts" {
		// With -d, a heredoc is read whole.
		if got = s.readStdin(""); !slices.ContainsFunc(args, func(v value) bool { return strings.HasSuffix(v.text, "d") && v.text[0] == '-' }) {
			got = unknown(got.origin)
		}
	}
	s.assign("REPLY", got)
	for _, arg := range args {
		if syntax.ValidName(arg.text) {
			s.assign(arg.text, got)
		}
	}
	return dependsOn(got.origin)
}

func (s scope) setOptions(args []value) {
	for i, arg := range args {
		on := strings.HasPrefix(arg.text, "-")
		switch {
		case arg.text == "--":
			s.frame.args = args[i+1:]
			s.frame.unsure = s.frame.unsure || s.conditional() || !join(args, "").known()
			return
		case arg.text == "pipefail" && i > 0:
			s.pipefail = strings.HasPrefix(args[i-1].text, "-")
		case arg.text == "errexit" && i > 0:
			s.errexit = strings.HasPrefix(args[i-1].text, "-")
		case (on || strings.HasPrefix(arg.text, "+")) && strings.Contains(arg.text, "e"):
			s.errexit = on
		}
	}
}

func (s scope) shift(args []value) {
	n := 1
	if len(args) > 0 {
		n, _ = strconv.Atoi(args[0].text)
	}
	s.frame.unsure = s.frame.unsure || s.looping || n < 1
	s.frame.args = s.frame.args[min(max(n, 0), len(s.frame.args)):]
}

// changesPath reports whether sourcing a file of this name commonly adds to PATH.
func changesPath(file string) bool {
	return pathSetters[path.Base(file)] || strings.HasSuffix(file, "/.cargo/env")
}

var pathSetters = set(`activate nvm.sh asdf.sh conda.sh sdkman-init.sh profile .profile .bashrc .bash_profile
	.zshrc .zshenv .zprofile .envrc`)
