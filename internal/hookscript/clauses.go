package hookscript

import (
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (s scope) ifClause(clause *syntax.IfClause) result {
	if len(clause.Cond) == 0 {
		return s.sequence(clause.Then)
	}
	cond := s.condition(clause.Cond)
	otherwise := func(s scope) result {
		if clause.Else == nil {
			return result{}
		}
		s.status = cond.failures
		return s.at(clause.Else).ifClause(clause.Else)
	}
	switch cond.truth {
	case always:
		return s.sequence(clause.Then)
	case never:
		return otherwise(s)
	}
	yes, no := s.block(cond.ifTrue, clause.Then), s.onBranch(cond.ifFalse, otherwise)
	r := result{failures: union(yes.failures, no.failures), stops: min(yes.stops, no.stops)}
	switch {
	case yes.stops != goesOn:
		r.after = cond.ifFalse.beyond(yes.stops).and(no.after)
	case no.stops != goesOn:
		r.after = cond.ifTrue.beyond(no.stops).and(yes.after)
	}
	// A function may wrap a probe in `if …; then return 0; fi`.
	r.ifTrue.present, r.ifFalse.lacking = cond.ifTrue.present, cond.ifFalse.lacking
	return r
}

func (s scope) caseClause(clause *syntax.CaseClause) (r result) {
	subject := s.word(clause.Word)
	settled := true // no earlier pattern may have matched
	for _, item := range clause.Items {
		matched := result{truth: never}
		for _, word := range item.Patterns {
			matched = both(matched.negated(), s.at(word).matches(subject, s.word(word)).negated()).negated()
		}
		switch {
		case matched.truth == never:
			continue
		case matched.truth == always && settled && item.Op == syntax.Break:
			return s.sequence(item.Stmts)
		}
		settled = false
		r.failures = union(r.failures, s.block(dependsOn(subject.origin).ifTrue, item.Stmts).failures)
	}
	return r
}

func (s scope) forClause(clause *syntax.ForClause) result {
	s.looping = true
	iter, ok := clause.Loop.(*syntax.WordIter)
	if !ok {
		return s.loop(clause.Do)
	}
	items := s.words(iter.Items)
	if !iter.InPos.IsValid() {
		items = s.frame.args
	}
	each := unknown(origin{})
	for i, item := range items {
		if item = s.glob(item); i == 0 {
			each = item
		} else {
			each = each.or(item)
		}
	}
	s.assign(iter.Name.Value, each)
	return s.loop(clause.Do)
}

// glob gives the files that a dispatcher's "$dir"/*.sh stands for.
func (s scope) glob(pattern value) value {
	if !strings.Contains(pattern.text, "*") {
		return pattern
	}
	full := pattern.within(s.dir)
	if s.textOnly || !full.known() || strings.Contains(filepath.Dir(full.text), "*") {
		return unknown(pattern.origin)
	}
	names, _ := filepath.Glob(full.text)
	if len(names) == 0 {
		return unknown(pattern.origin)
	}
	v := value{text: names[0], source: hole, varies: true}
	for _, name := range names {
		v.allow(name)
	}
	return v
}

func (s scope) loop(body []*syntax.Stmt) result {
	return result{failures: s.block(premises{onOther: true}, body).failures}
}
