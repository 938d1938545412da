package hookscript

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// dependsOn is the result of a test on a value that can't be known.
func dependsOn(o origin) result {
	// A flag such as HAVE_JQ doesn't show which way means "absent", so either way may.
	p := premises{onPayload: o.fromPayload(), onOther: !o.fromPayload()}
	if !o.fromPayload() {
		p.present, p.lacking = o.probed, o.probed
	}
	return result{ifTrue: p, ifFalse: p}
}

func settledAs(holds bool) result {
	if holds {
		return result{truth: always}
	}
	return result{truth: never}
}

// settles reports whether the hook's arguments decide a test. Its own constants don't, for they
// are settings that its owner flips.
func (s scope) settles(a, b value) bool {
	// Wherever the project is, a path in it ends the same.
	isPath := a.given && a.known() && len(a.others) == 0 && a.unset == "" && languageOf(a.text) != nil
	return !s.looping && (a.fixed() || isPath) && b.fixed() && (a.given || b.given)
}

func (o origin) examine() {
	for _, e := range o.failures {
		e.examined = true
	}
}

// testExpr walks [[ … ]].
func (s scope) testExpr(expr syntax.TestExpr) result {
	operand := func(expr syntax.TestExpr) value {
		word, _ := expr.(*syntax.Word)
		return s.word(word)
	}
	switch expr := expr.(type) {
	case *syntax.ParenTest:
		return s.testExpr(expr.X)
	case *syntax.UnaryTest:
		if expr.Op == syntax.TsNot {
			return s.testExpr(expr.X).negated()
		}
		return s.unaryTest(expr.Op.String(), operand(expr.X))
	case *syntax.BinaryTest:
		switch expr.Op {
		case syntax.AndTest:
			return both(s.testExpr(expr.X), s.testExpr(expr.Y))
		case syntax.OrTest:
			return both(s.testExpr(expr.X).negated(), s.testExpr(expr.Y).negated()).negated()
		}
		return s.binaryTest(operand(expr.X), expr.Op.String(), operand(expr.Y))
	}
	return s.unaryTest("-n", operand(expr))
}

// test walks the arguments of test or [.
func (s scope) test(args []value) result {
	if i := slices.IndexFunc(args, func(v value) bool { return v.text == "-a" || v.text == "-o" }); i > 0 {
		if args[i].text == "-a" {
			return both(s.test(args[:i]), s.test(args[i+1:]))
		}
		return both(s.test(args[:i]).negated(), s.test(args[i+1:]).negated()).negated()
	}
	switch {
	case len(args) > 1 && args[0].text == "!":
		return s.test(args[1:]).negated()
	case len(args) == 1 && !strings.HasPrefix(args[0].text, "-"):
		return s.unaryTest("-n", args[0])
	case len(args) == 2:
		return s.unaryTest(args[0].text, args[1])
	case len(args) == 3:
		return s.binaryTest(args[0], args[1].text, args[2])
	}
	return dependsOn(originOf(args))
}

func (s scope) unaryTest(op string, v value) result {
	switch op {
	case "-z":
		return s.unaryTest("-n", v).negated()
	case "-n":
		if s.settles(v, v) {
			return settledAs(v.text != "")
		}
		r := dependsOn(v.origin)
		r.ifTrue.lacking, r.ifFalse.present = nil, nil
		r.ifFalse.failed = v.readers
		r.ifFalse.trouble = v.whole || len(v.fields)+len(v.probed) > 0 || v.given
		return r
	case "-e", "-f", "-x", "-r", "-s", "-d", "-L":
		if len(v.probed) > 0 && !v.known() || slices.Contains(v.probed, v.text) {
			return s.unaryTest("-n", v)
		}
		return s.fileTest(v, op == "-x")
	}
	return dependsOn(v.origin)
}

func (s scope) fileTest(file value, executable bool) result {
	full := file.within(s.dir)
	if !full.known() {
		return dependsOn(file.origin)
	}
	paths := full.edit(filepath.Clean).texts()
	return result{
		ifTrue:  premises{existing: paths},
		ifFalse: premises{absent: paths, trouble: executable || languageOf(full.text) != nil},
	}
}

func (s scope) binaryTest(a value, op string, b value) result {
	a.examine()
	switch op {
	case "=", "==":
		return s.matches(a, b)
	case "!=":
		return s.matches(a, b).negated()
	case "=~":
		s.search(a.origin)
		s.compareTool(a, b)
	}
	r := dependsOn(a.and(b.origin))
	if a.status && b.text == "0" && op != "-eq" {
		r.ifTrue.failed = s.lastReaders()
	}
	return r
}

// matches is the result of comparing a value with a shell pattern.
func (s scope) matches(v, pattern value) result {
	v.examine()
	if s.settles(v, pattern) && !strings.ContainsAny(pattern.text, `[\(`) {
		// In a shell pattern, * also matches a slash.
		flat := strings.NewReplacer("/", "\x03")
		matched, _ := path.Match(flat.Replace(pattern.text), flat.Replace(v.text))
		return settledAs(matched)
	}
	if pattern.text == "" && pattern.fixed() {
		return s.unaryTest("-z", v)
	}
	s.search(v.origin)
	s.compareTool(v, pattern)
	s.compareTool(pattern, v)
	return dependsOn(v.and(pattern.origin))
}

// probe is the result of `command -v program` and its kin.
func (s scope) probe(args []value) (r result) {
	found := unknown(origin{})
	for _, arg := range args {
		switch {
		case strings.HasPrefix(arg.text, "-"):
		case strings.Contains(arg.text, "/"):
			r, found = both(r, s.fileTest(arg, true)), arg
		default:
			r.ifTrue.present = union(r.ifTrue.present, arg.texts())
			r.ifFalse.lacking, r.ifFalse.trouble = r.ifTrue.present, true
			found = arg
			found.varies, found.probed = true, r.ifTrue.present
		}
	}
	s.write(found)
	return r
}
