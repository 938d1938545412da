package hookscript

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// result is what a statement leaves behind.
type result struct {
	failures        []*exit // how it may end with another status than 0
	truth           truth
	ifTrue, ifFalse premises
	after           premises // what holds for the statements that follow it
	stops           stop
}

// truth is a statement's success, where the hook's arguments settle it.
type truth int8

const (
	never truth = iota - 1
	maybe
	always
)

// stop is how far a statement always jumps.
type stop int8

const (
	goesOn stop = iota
	leavesLoop
	leavesFunction
	leavesProcess
)

func (r result) negated() result {
	r.truth, r.ifTrue, r.ifFalse = -r.truth, r.ifFalse, r.ifTrue
	return r
}

// beyond keeps the premises that still matter after the other way has stopped.
func (p premises) beyond(other stop) premises {
	kept := premises{lacking: p.lacking, passed: p.present, existing: p.existing, absent: p.absent, notEnded: p.onOther}
	if other == leavesFunction {
		kept.failed = p.failed
	}
	return kept
}

func (s scope) sequence(stmts []*syntax.Stmt) (last result) {
	var after premises
	for _, stmt := range stmts {
		swallow(last.failures, s.at(stmt).evidence("a later command"))
		last = s.statement(stmt)
		s.status, s.sought = last.failures, last.ifFalse.lacking
		if last.stops != goesOn {
			break
		}
		if s.redirected != nil {
			s.stdout, s.stderr, s.redirected = s.redirected[0], s.redirected[1], nil
		}
		after = after.and(last.after)
		s.premises = s.and(last.after)
	}
	last.after = after
	return last
}

// onBranch walks code that runs only on the given premises.
func (s scope) onBranch(p premises, walk func(scope) result) result {
	s.premises = s.and(p)
	s.branch = &branch{parent: s.branch}
	r := walk(s)
	s.branch.closed = true
	if r.stops == leavesProcess {
		s.branch.ends = s.process
	}
	return r
}

func (s scope) block(p premises, stmts []*syntax.Stmt) result {
	return s.onBranch(p, func(s scope) result { return s.sequence(stmts) })
}

func (s scope) statement(stmt *syntax.Stmt) result {
	if s.statements++; s.exhausted() {
		return result{}
	}
	s = s.at(stmt)
	if len(stmt.Redirs) > 0 {
		s = s.redirect(stmt)
	}
	if stmt.Background {
		s = s.subshell()
		s.bestEffort, s.background, s.stdin = true, true, &source{}
		swallow(s.finish(s.command(stmt.Cmd)), s.evidence("&"))
		return result{}
	}
	if stmt.Negated {
		inner := s
		inner.tested = true
		r := inner.command(stmt.Cmd)
		swallow(r.failures, s.evidence("!"))
		r.failures = s.testFailure()
		return r.negated()
	}
	r := s.command(stmt.Cmd)
	if list, ok := stmt.Cmd.(*syntax.BinaryCmd); s.errexit && !s.tested && (!ok || list.Op != syntax.AndStmt) {
		s.leaves = union(s.leaves, r.failures)
	}
	return r
}

func (s scope) command(cmd syntax.Command) result {
	switch cmd := cmd.(type) {
	case *syntax.CallExpr:
		return s.callExpr(cmd)
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.AndStmt || cmd.Op == syntax.OrStmt {
			return s.andOr(cmd)
		}
		return s.pipeline(cmd)
	case *syntax.IfClause:
		return s.ifClause(cmd)
	case *syntax.CaseClause:
		return s.caseClause(cmd)
	case *syntax.ForClause:
		return s.forClause(cmd)
	case *syntax.WhileClause:
		s.looping = true
		s.condition(cmd.Cond)
		return s.loop(cmd.Do)
	case *syntax.Block:
		return s.sequence(cmd.Stmts)
	case *syntax.Subshell:
		inner := s.subshell()
		r := inner.sequence(cmd.Stmts)
		r.failures, r.stops, r.after = inner.finish(r), goesOn, premises{}
		swallow(r.failures, s.evidence("a subshell"))
		return r
	case *syntax.TestClause:
		r := s.testExpr(cmd.X)
		r.failures = s.testFailure()
		return r
	case *syntax.DeclClause:
		s.declare(cmd)
	case *syntax.FuncDecl:
		s.define(cmd)
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return s.statement(cmd.Stmt)
		}
	case *syntax.ArithmCmd, *syntax.LetClause:
		return dependsOn(s.arithmetic(cmd))
	case nil: // $(<file)
		s.write(s.readStdin(""))
	}
	return result{}
}

func (s scope) condition(stmts []*syntax.Stmt) result {
	s.tested = true
	r := s.sequence(stmts)
	swallow(r.failures, s.evidence("a condition"))
	return r.asCondition()
}

// asCondition makes both ways conditional, unless it is known what the test looks for.
func (r result) asCondition() result {
	if r.truth == maybe && len(r.ifTrue.present)+len(r.ifTrue.existing)+len(r.ifFalse.present)+len(r.ifFalse.existing) == 0 {
		r.ifTrue.onOther = r.ifTrue.onOther || !r.ifTrue.onPayload
		r.ifFalse.onOther = r.ifFalse.onOther || !r.ifFalse.onPayload
	}
	return r
}

func (s scope) andOr(list *syntax.BinaryCmd) result {
	or := list.Op == syntax.OrStmt
	first := s
	first.tested = true
	first.bestEffort = s.bestEffort || or && isShrug(list.Y)
	first.spared = or && s.isProgramCall(list.Y) || s.spared && or
	left := first.statement(list.X)
	s.status = left.failures
	if or {
		succeeds := left.ifTrue
		left = left.asCondition().negated()
		left.ifFalse = succeeds // after `cd x || exit`, the rest is as sure as before
	}
	// From here on the right side runs when left is true.
	r := left
	if left.truth != never && left.stops == goesOn {
		r = s.rightSide(left, list.Y, or)
	}
	if or {
		return r.negated()
	}
	// A test that merely skips the right side says nothing by failing.
	deliberate := slices.DeleteFunc(slices.Clone(left.failures), (*exit).isPredicate)
	if left.truth != never {
		r.failures = union(deliberate, r.failures)
	}
	return r
}

func (s scope) rightSide(left result, stmt *syntax.Stmt, or bool) result {
	var right result
	if left.truth == always {
		s.premises = s.and(left.ifTrue)
		right = s.statement(stmt)
	} else {
		right = s.block(left.ifTrue, []*syntax.Stmt{stmt})
	}
	if or {
		swallow(left.failures, s.evidence(strings.TrimSpace("|| "+firstWords(stmt))))
		right = right.negated()
	}
	r := both(left, right)
	r.failures, r.after = right.failures, left.after
	switch {
	case left.truth == always:
		r.stops = right.stops
	case right.stops != goesOn:
		// Only the runs that skipped the right side are left.
		r.after = r.after.and(left.ifFalse.beyond(right.stops))
	}
	return r
}

// both is the result of two tests that must both hold.
func both(a, b result) result {
	return result{truth: min(a.truth, b.truth), ifTrue: a.ifTrue.and(b.ifTrue), ifFalse: a.ifFalse.and(b.ifFalse)}
}

func firstWords(stmt *syntax.Stmt) string {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return "…"
	}
	if call.Args[0].Lit() == "exit" && len(call.Args) > 1 {
		return "exit " + call.Args[1].Lit()
	}
	return call.Args[0].Lit()
}

// isProgramCall reports whether stmt starts a program by a name that is written out.
func (s scope) isProgramCall(stmt *syntax.Stmt) bool {
	name, _, _ := strings.Cut(firstWords(stmt), " ")
	return name != "" && name != "…" && !builtins[name] && s.function(name) == nil
}

// isShrug reports whether stmt, after ||, just carries on.
func isShrug(stmt *syntax.Stmt) bool {
	return slices.Contains([]string{"true", ":", "echo", "printf", "exit 0"}, firstWords(stmt))
}

func (s scope) pipeline(pipe *syntax.BinaryCmd) result {
	writer := s.subshell()
	writer.stdout, writer.errexit = &sink{captures: true}, false
	if pipe.Op == syntax.PipeAll {
		writer.stderr = writer.stdout
	}
	left := writer.statement(pipe.X)
	early := writer.finish(left)

	reader := s.subshell()
	reader.stdin = &source{value: writer.stdout.captured()}
	r := reader.statement(pipe.Y)
	r.failures, r.stops, r.after = reader.finish(r), goesOn, premises{}
	r.ifFalse.failed = union(r.ifFalse.failed, left.ifFalse.failed)
	swallow(union(early, r.failures), s.evidence("a pipeline"))
	if s.pipefail {
		r.failures = union(early, r.failures)
	}
	s.piped = union(early, r.failures)
	return r
}
