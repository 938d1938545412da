package hookscript

import (
	"errors"
	"path"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// Shape is how a command's text is built.
type Shape struct {
	// Simple reports that the text can follow another program's arguments, and be followed by
	// `|| exit 2`, and still do the same. The args form is always simple.
	Simple bool
	// SyntaxError says why the shell can't parse the text, if it can't.
	SyntaxError string
	// Bashism names syntax in the text that the command's shell lacks, because that is dash.
	Bashism string
}

func parseShell(text string, dialect syntax.LangVariant) (*syntax.File, error) {
	return syntax.NewParser(syntax.Variant(dialect)).Parse(strings.NewReader(text), "")
}

func parseOnce(text string, dialect syntax.LangVariant) parsed {
	file, err := parseShell(text, dialect)
	if err != nil {
		return parsed{err: err, bashism: func() string { return "" }}
	}
	return parsed{file: file, bashism: sync.OnceValue(func() string { return bashism(text, file) })}
}

func dialectOf(shell string) syntax.LangVariant {
	if path.Base(shell) == "zsh" {
		return syntax.LangZsh
	}
	return syntax.LangBash
}

// isSimple reports whether text, parsed as file, is one program and its arguments.
func isSimple(text string, file *syntax.File) bool {
	if len(file.Stmts) != 1 || strings.ContainsAny(text, "\n\r") {
		return false
	}
	stmt := file.Stmts[0]
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || stmt.Negated || len(stmt.Redirs) > 0 || len(call.Assigns) > 0 {
		return false
	}
	// Whatever follows the last word is a comment, `;` or `&`.
	if strings.Trim(text[call.End().Offset():], " \t") != "" || strings.HasSuffix(text, `\`) {
		return false
	}
	simple := namesProgram(call.Args[0])
	syntax.Walk(call, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst, *syntax.ArithmExp, *syntax.ExtGlob:
			simple = false
		case *syntax.ParamExp:
			simple = simple && isPlainVariable(node)
		}
		return simple
	})
	return simple
}

// namesProgram reports whether word is sure to name a file, where a builtin or a variable that
// holds nothing would need a shell.
func namesProgram(word *syntax.Word) bool {
	var literal strings.Builder
	variable := false
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Lit:
			literal.WriteString(strings.ReplaceAll(node.Value, `\`, ""))
		case *syntax.SglQuoted:
			literal.WriteString(node.Value)
		case *syntax.ParamExp:
			variable = true
			return false
		}
		return true
	})
	name := literal.String()
	return strings.Contains(name, "/") || !variable && name != "" && !builtins[name]
}

// isPlainVariable reports whether exp is $NAME or ${NAME:-default}, which can't fail or assign.
func isPlainVariable(exp *syntax.ParamExp) bool {
	if exp.Param == nil || !syntax.ValidName(exp.Param.Value) || isComputed(exp) {
		return false
	}
	return exp.Exp == nil || exp.Exp.Op == syntax.DefaultUnset || exp.Exp.Op == syntax.DefaultUnsetOrNull
}

func isComputed(exp *syntax.ParamExp) bool {
	return exp.Excl || exp.Length || exp.Index != nil || exp.Slice != nil || exp.Repl != nil
}

// bashism names the first thing in text, parsed as file, that dash can't do.
func bashism(text string, file *syntax.File) (found string) {
	var lacking syntax.LangError
	if _, err := parseShell(text, syntax.LangPOSIX); errors.As(err, &lacking) {
		return lacking.Feature
	} else if err != nil || strings.Contains(text, "pipefail") {
		return "syntax or options of bash"
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.TestClause:
			found = "[[ … ]]"
		case *syntax.CallExpr:
			if len(node.Args) > 0 && node.Args[0].Lit() == "source" {
				found = "source"
			}
		}
		return true
	})
	return found
}
