package hookscript

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// scope is the walk's place in a hook. It is passed by value, so a change holds for what is
// inside the construct that makes it.
type scope struct {
	*analysis
	*process
	premises
	frame  *frame
	branch *branch

	stdin          *source
	stdout, stderr *sink

	pos          Pos
	lineOffset   int // of inline code within its file
	depth        int
	nested       bool     // inside a script
	reading      []string // the scripts that it is inside
	supplied     bool     // a runner provides the programs
	oneOfSeveral bool     // the script's path may be another
	tested       bool     // the status is looked at, so set -e does not apply
	looping      bool
	bestEffort   bool // in the background, or before `|| true`
	background   bool
	spared       bool // before `|| another-program`
}

// process is a shell or a subshell.
type process struct {
	parent   *process
	program  *process // the shell that a subshell belongs to
	shell    string
	zero     value  // $0
	sourcing *value // $BASH_SOURCE, where it differs
	dir      value
	began    *branch // where it was started

	variables map[string]*variable
	functions map[string]*function

	errexit, pipefail bool
	traps             bool     // a handler may change its exit code
	murky             bool     // unreadable code may have set variables
	status, piped     []*exit  // $? and PIPESTATUS
	sought            []string // the programs whose presence $? tells
	leaves            []*exit
	muffled           *Evidence // an EXIT trap that replaces every code
	redirected        *[2]*sink // stdout and stderr, after a bare exec
	done              bool
}

// frame is one call of a script or function.
type frame struct {
	args     []value
	unsure   bool // the arguments were shifted on a branch
	function *branch
	returns  []*exit
	returned bool
}

// branch is a stretch of code that a run may or may not enter.
type branch struct {
	parent *branch
	closed bool
	ends   *process // the process that always exits in it
}

// abandoned reports that no run gets from b to where the walk is now.
func (b *branch) abandoned() bool {
	for ; b != nil && b.closed; b = b.parent {
		if b.ends != nil && !b.ends.done {
			return true
		}
	}
	return false
}

func (b *branch) inside(outer *branch) bool {
	for b != nil && b != outer {
		b = b.parent
	}
	return b != nil
}

// premises are what must be so for a run to take a branch.
type premises struct {
	present, lacking []string // programs that were looked for
	passed           []string // programs without which the hook has stopped by now
	failed           []string // programs that failed or printed nothing
	existing, absent []string // files that were looked for
	instead          []string // scripts that failed
	unable           []string // programs and scripts that are known not to start
	onPayload        bool
	onOther          bool
	notEnded         bool // an earlier exit, for some other reason than the payload, was not taken
	trouble          bool // something is wrong with the hook itself
}

func (p premises) and(q premises) premises {
	return premises{
		union(p.present, q.present), union(p.lacking, q.lacking), union(p.passed, q.passed), union(p.failed, q.failed),
		union(p.existing, q.existing), union(p.absent, q.absent), union(p.instead, q.instead), union(p.unable, q.unable),
		p.onPayload || q.onPayload, p.onOther || q.onOther, p.notEnded || q.notEnded, p.trouble || q.trouble,
	}
}

func (p premises) conditional() bool { return p.onPayload || p.onOther || p.notEnded }

// variable is one assignment, on top of those before it.
type variable struct {
	value    value
	branch   *branch
	local    *branch // the function that it is local to
	exported bool
	previous *variable
}

func (v *variable) expired() bool {
	return v.local != nil && v.local.closed || v.branch.abandoned()
}

type function struct {
	body       *syntax.Stmt
	file       string
	lineOffset int
	given      premises // the programs that were looked for before it was defined
	calls      int
	running    bool
}

func (p *process) variable(name string) *variable {
	for q := p; q != nil; q = q.parent {
		if v := q.variables[name]; v != nil && (v.exported || q.program == p.program) {
			return v
		}
	}
	return nil
}

func (p *process) function(name string) *function {
	for q := p; q != nil && q.program == p.program; q = q.parent {
		if f := q.functions[name]; f != nil {
			return f
		}
	}
	return nil
}

// assigned gives all that the hook may have put in a variable.
func (s scope) assigned(name string) (v value, found bool) {
	for entry := s.variable(name); entry != nil; entry = entry.previous {
		if entry.expired() {
			continue
		}
		if found {
			v = v.or(entry.value)
		} else {
			v, found = entry.value, true
		}
		if !entry.branch.closed {
			return v, true
		}
	}
	// Some runs may not have set it.
	v.varies, v.source = true, hole
	return v, found
}

func (s scope) assign(name string, v value) *variable {
	if name == "PATH" {
		s.ownPath = true
	}
	if v.whole {
		s.fallBack("")
	}
	if old, _ := s.assigned(name); old.fromPayload() && slices.ContainsFunc(v.readers, func(reader string) bool { return slices.Contains(s.present, reader) }) {
		s.standsInFor(s.present, old.origin) // where they are absent, the old value stays
	}
	v.probed = union(v.probed, union(s.present, s.lacking))
	v.splits = false
	_, inherited := s.cmd.Env[name]
	entry := &variable{value: v, branch: s.branch, exported: inherited, previous: s.variable(name)}
	for entry.previous != nil && entry.previous.expired() {
		entry.previous = entry.previous.previous
	}
	if old := entry.previous; old != nil {
		entry.local, entry.exported = old.local, old.exported
	}
	if s.variables == nil {
		s.variables = map[string]*variable{}
	}
	s.variables[name] = entry
	return entry
}

// environment gives a variable that the hook has not set.
func (s scope) environment(name string, braces bool) value {
	switch {
	case name == "PWD":
		return s.dir
	case name == "BASH":
		return literal("bash")
	case name == "BASH_SOURCE" && s.sourcing != nil:
		return *s.sourcing
	case name == "BASH_SOURCE":
		return s.zero
	case shellVariables[name] || strings.HasPrefix(name, "BASH") || s.program.murky && s.cmd.Env[name] == "" && name != "HOME":
		return unknown(origin{})
	}
	s.input(Variable, name)
	text, isSet := s.cmd.Env[name]
	if name == "HOME" && s.cmd.Home != "" {
		text, isSet = s.cmd.Home, true
	}
	// Braces keep the agent from pasting its own quotes inside ours.
	spelled := "$" + name
	if braces || slices.Contains(s.cmd.Substituted, name) {
		spelled = "${" + name + "}"
	}
	v := value{text: text, source: expansion(spelled), varies: true}
	if !isSet {
		v.unset = name
	}
	return v
}

var shellVariables = set(`RANDOM SECONDS LINENO PPID UID EUID OSTYPE HOSTNAME IFS OLDPWD FUNCNAME OPTARG
	OPTIND REPLY EPOCHSECONDS EPOCHREALTIME`)

// subshell starts a copy of the shell.
func (s scope) subshell() scope {
	p := s.process
	s.process = &process{
		parent: p, program: p.program, shell: p.shell, zero: p.zero, dir: p.dir, began: s.branch, sourcing: p.sourcing,
		errexit: p.errexit, pipefail: p.pipefail, status: p.status,
	}
	s.frame = &frame{args: s.frame.args, unsure: s.frame.unsure, function: s.frame.function}
	return s
}

// spawn starts another program, which inherits only the folder and the exported variables.
func (s scope) spawn(shell string, zero value, args []value) scope {
	s.process = &process{parent: s.process, shell: shell, zero: zero, dir: s.dir, began: s.branch}
	s.program = s.process
	s.frame = &frame{args: args}
	s.tested, s.looping, s.bestEffort, s.spared = false, false, false, false
	s.depth++
	return s
}

// finish ends the process after its last command, and gives the failures that it may end with.
func (s scope) finish(last result) []*exit {
	s.done = true
	for _, e := range last.failures {
		e.judges = e.judges || e.kind == tested && last.ifFalse.onPayload && s.process == s.program && !s.traps
	}
	failures := union(union(s.leaves, last.failures), s.frame.returns)
	if s.muffled != nil {
		swallow(failures, *s.muffled)
		return nil
	}
	return failures
}

func (s scope) at(node syntax.Node) scope {
	s.pos.Line = s.lineOffset + int(node.Pos().Line())
	return s
}

func (s scope) evidence(what string) Evidence { return Evidence{Pos: s.pos, What: what} }

func (s scope) unreadable(what string) { add(&s.facts.Unreadable, s.evidence(what)) }

// exhausted reports that the walk has reached one of its limits.
func (s scope) exhausted() bool {
	if s.depth <= maxDepth && s.statements <= maxStatements && len(s.exits) <= maxFindings && len(s.prints) <= maxFindings {
		return false
	}
	add(&s.facts.Unreadable, Evidence{What: "it is too large to read"})
	return true
}
