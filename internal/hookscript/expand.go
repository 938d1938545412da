package hookscript

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const maxWords = 256

// words expands a command's words into its arguments.
func (s scope) words(words []*syntax.Word) []value {
	args := make([]value, 0, len(words))
	for _, word := range words {
		if len(args) > maxWords {
			return append(args[:maxWords], unknown(origin{}))
		}
		if list, ok := s.list(word); ok {
			args = append(args, list...)
			continue
		}
		v := s.word(word)
		_, bare := word.Parts[0].(*syntax.ParamExp)
		switch {
		case !bare || len(word.Parts) > 1:
			args = append(args, v)
		case v.text == "" && len(v.others) == 0: // an unquoted empty variable leaves no word
		case v.splits && !v.varies && v.known():
			for field := range strings.FieldsSeq(v.text) {
				args = append(args, literal(field))
			}
		default:
			args = append(args, v)
		}
	}
	return args
}

// list expands "$@" and "${array[@]}".
func (s scope) list(word *syntax.Word) ([]value, bool) {
	parts := word.Parts
	if quoted, ok := parts[0].(*syntax.DblQuoted); ok && len(parts) == 1 {
		parts = quoted.Parts
	}
	if len(parts) != 1 {
		return nil, false
	}
	exp, ok := parts[0].(*syntax.ParamExp)
	if !ok || exp.Param == nil || exp.Length || exp.Slice != nil {
		return nil, false
	}
	if exp.Param.Value == "@" && !s.frame.unsure {
		return s.frame.args, true
	}
	if index, ok := exp.Index.(*syntax.Word); ok && index.Lit() == "@" {
		v, _ := s.assigned(exp.Param.Value)
		return v.items, len(v.items) > 0
	}
	return nil, false
}

// word expands a word without splitting it.
func (s scope) word(word *syntax.Word) value {
	if word == nil || len(word.Parts) == 0 {
		return value{}
	}
	v := s.parts(word.Parts, "")
	if first, ok := word.Parts[0].(*syntax.Lit); ok && strings.HasPrefix(first.Value, "~") {
		if v.text != "~" && !strings.HasPrefix(v.text, "~/") {
			return unknown(v.origin)
		}
		rest := v.edit(func(text string) string { return strings.TrimPrefix(text, "~") })
		rest.source = strings.TrimPrefix(v.source, "~")
		return s.named("HOME", false).then(rest)
	}
	return v
}

// What a backslash escapes inside quotes. Outside them it escapes everything.
const (
	inHeredoc = "$`\\\n"
	inQuotes  = inHeredoc + `"`
)

func (s scope) parts(parts []syntax.WordPart, escapable string) (v value) {
	for i, part := range parts {
		next := s.part(part, escapable)
		if i == 0 {
			v = next
		} else {
			v = v.then(next)
		}
	}
	return v
}

func (s scope) part(part syntax.WordPart, escapable string) (v value) {
	switch part := part.(type) {
	case *syntax.Lit:
		return literal(unescape(part.Value, escapable))
	case *syntax.SglQuoted:
		if part.Dollar {
			return literal(backslashes(part.Value))
		}
		return literal(part.Value)
	case *syntax.DblQuoted:
		return s.parts(part.Parts, inQuotes)
	case *syntax.ParamExp:
		v = s.parameter(part)
		pasted := !s.nested && part.Short && part.Param != nil && slices.Contains(s.cmd.Substituted, part.Param.Value)
		if pasted && len(s.cmd.Argv) == 0 && path.Base(s.shell) == "bash" || path.Base(s.shell) == "zsh" {
			return v
		}
	case *syntax.CmdSubst:
		v = s.substitute(part.Stmts)
	case *syntax.ProcSubst:
		return unknown(s.substitute(part.Stmts).origin)
	case *syntax.ArithmExp:
		s.arithmetic(part)
		return unknown(origin{})
	default:
		return unknown(origin{})
	}
	v.splits = escapable == "" && strings.ContainsAny(v.text, " \t")
	return v
}

func unescape(text, escapable string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (escapable == "" || strings.IndexByte(escapable, text[i+1]) >= 0) {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// backslashes interprets \n and its kin.
func backslashes(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	out, _, _ := expand.Format(nil, text, nil)
	return out
}

// substitute gives what $(…) prints, and leaves its failures in $?.
func (s scope) substitute(stmts []*syntax.Stmt) value {
	inner := s.subshell()
	inner.stdout = &sink{captures: true}
	last := inner.sequence(stmts)
	s.status = inner.finish(last)
	swallow(s.status, s.evidence("a command substitution"))
	v := inner.stdout.captured()
	v.probed = union(v.probed, last.ifTrue.present)
	return v
}

// arithmetic forgets the variables that an expression may change, and gives the probes that they record.
func (s scope) arithmetic(node syntax.Node) (from origin) {
	syntax.Walk(node, func(node syntax.Node) bool {
		if word, ok := node.(*syntax.Word); ok && s.variable(word.Lit()) != nil {
			old, _ := s.assigned(word.Lit())
			from.probed = union(from.probed, old.probed)
			s.assign(word.Lit(), unknown(origin{probed: old.probed}))
		}
		return true
	})
	return from
}

func (s scope) named(name string, braces bool) value {
	if n, err := strconv.Atoi(name); err == nil {
		return s.argument(n)
	}
	switch name {
	case "?":
		return unknown(origin{status: true, failures: s.status, probed: s.sought})
	case "PIPESTATUS":
		return unknown(origin{status: true, failures: s.piped})
	case "#":
		return unknown(origin{})
	case "@", "*":
		if len(s.frame.args) == 0 || s.frame.unsure {
			return s.argument(1)
		}
		return join(s.frame.args, " ")
	}
	if v, ok := s.assigned(name); ok {
		return v
	}
	if !syntax.ValidName(name) {
		return unknown(origin{})
	}
	return s.environment(name, braces)
}

func (s scope) argument(n int) value {
	switch {
	case n == 0:
		return s.zero
	case s.frame.unsure:
		return unknown(originOf(s.frame.args))
	case n <= len(s.frame.args):
		v := s.frame.args[n-1]
		v.given = true
		return v
	case s.frame.function == nil:
		s.input(Argument, strconv.Itoa(n))
	}
	return value{varies: true}
}

func (s scope) parameter(exp *syntax.ParamExp) value {
	if exp.Param == nil {
		return unknown(origin{})
	}
	name := exp.Param.Value
	v := s.named(name, !exp.Short)
	switch {
	case exp.Length:
		return unknown(v.part())
	case isComputed(exp) && name != "BASH_SOURCE":
		return unknown(v.origin)
	case exp.Exp == nil:
		return v
	}
	operand := s.word(exp.Exp.Word)
	switch exp.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull:
		return s.withDefault(name, v, operand)
	case syntax.AssignUnset, syntax.AssignUnsetOrNull:
		return s.assign(name, s.withDefault(name, v, operand)).value
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return v
	case syntax.RemSmallSuffix:
		if operand.text == "/*" && strings.Contains(v.text, "/") {
			return v.dirname()
		}
	}
	s.search(v.origin)
	return unknown(v.part())
}

// withDefault is ${name:-fallback}.
func (s scope) withDefault(name string, v, fallback value) value {
	if fallback.whole {
		s.replaced, s.retried = union(s.replaced, v.readers), union(s.retried, v.readers)
	}
	inherited := v.source == expansion("${"+name+"}")
	switch {
	case v.text == "" && len(v.others) == 0:
		fallback.varies = fallback.varies || v.varies
		if fallback.text == "" {
			fallback.unset = cmp.Or(fallback.unset, v.unset)
		}
		v = fallback
	case !v.known():
		v = v.or(fallback)
	}
	if inherited {
		v.source = expansion("${" + name + ":-" + quoteSource(fallback.source) + "}")
		if strings.ContainsAny(fallback.text, "}'") {
			v.source = hole
		}
	}
	return v
}
