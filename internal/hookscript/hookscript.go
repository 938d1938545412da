// Package hookscript tells what a hook's command and scripts do, without running anything.
//
// Most callers need only [Reader.Analyze]. It walks shell code as a shell would run it, but takes
// every branch and keeps a hole for each value that it can't know. Code in other languages is cut
// into tokens and reduced to an outline, which the same walk then passes through.
package hookscript

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Past these limits the rest of a hook counts as unreadable.
const (
	maxFileSize   = 1 << 20
	maxDepth      = 24     // scripts, functions and inline code inside each other
	maxStatements = 30_000 // for one hook
	maxFindings   = 2_000  // exits, printed texts or fields of one hook
	maxNesting    = 2_000  // brackets inside each other
)

// Command is a hook's command and the setting in which its agent starts it.
type Command struct {
	Text string   // shell text
	Argv []string // the args form, program first, in place of Text
	// Shell runs Text: "/bin/sh", which is the default, "bash", or the account's shell.
	Shell string
	// Env is the hook's whole environment, PATH included. A name that it lacks is unset.
	Env map[string]string
	// Substituted are the variables of Env that the agent itself pastes into the command: as
	// ${NAME} in Argv, and already quoted in Text.
	Substituted []string
	Home        string
	Project     string // the folder in which the hook starts
}

// Reader analyses hooks, and reads each file once however many of them share it. The zero value
// is ready, and safe for concurrent use.
type Reader struct {
	files     memo[string, *file]
	shells    memo[code, parsed]
	outlines  memo[code, *outline]
	filters   memo[string, *filter]
	installed memo[[2]string, bool]

	syntaxFaults memo[string, string]
	pythonHomes  memo[[2]string, []string]
}

// memo computes each key's value once.
type memo[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]func() V
}

func (m *memo[K, V]) get(key K, compute func() V) V {
	m.mu.Lock()
	get, ok := m.values[key]
	if !ok {
		if m.values == nil {
			m.values = map[K]func() V{}
		}
		get = sync.OnceValue(compute)
		m.values[key] = get
	}
	m.mu.Unlock()
	return get()
}

// Analyze reads cmd and the scripts behind it. What it can't read is among the facts.
func (r *Reader) Analyze(cmd Command) *Facts {
	a := &analysis{Reader: r, cmd: cmd}
	a.walk()
	a.facts.Name = r.name(cmd)
	a.settleScripts()
	a.settleExits()
	a.settleAnswers()
	a.settleDeciders()
	a.settlePrograms()
	a.settleFields()
	return &a.facts
}

// analysis gathers what one walk over a hook meets.
type analysis struct {
	*Reader
	cmd      Command
	textOnly bool // files are not looked at
	facts    Facts

	statements int
	stdinReads int
	exits      []*exit
	broken     []*exit // found in starting the present command
	prints     []*printed
	uses       []use
	scripts    []*scriptUse
	launches   []launch
	// replaced are the programs whose absence leads to another way of reading the payload.
	replaced []string
	// retried are the programs whose failure, and not only a look for them, leads there.
	retried []string
	// consulted are the files with code whose answer the hook uses.
	consulted []string
	// opened says of a field whether it was only a step to deeper ones.
	opened map[string]bool
	// ownPath reports that programs may come from elsewhere than the agent's PATH.
	ownPath bool
	// written are the files that the hook writes.
	written []string
	// spooled reports that the payload was written to a file.
	spooled bool
}

func (a *analysis) walk() {
	a.opened = map[string]bool{}
	shell := cmp.Or(a.cmd.Shell, "/bin/sh")
	s := scope{
		analysis: a,
		process:  &process{shell: shell, dir: value{text: a.cmd.Project, source: ".", relative: true, varies: true}},
		frame:    &frame{},
		branch:   &branch{},
		stdin:    &source{value: payload(), agent: true},
		stdout:   &sink{stream: Stdout},
		stderr:   &sink{stream: Stderr},
		pos:      Pos{Line: 1},
	}
	s.program = s.process
	var last result
	if len(a.cmd.Argv) > 0 {
		a.facts.Shape.Simple = true
		last = s.external(a.argv())
	} else {
		last = s.commandText(shell)
	}
	for _, e := range s.finish(last) {
		e.arrives = true
	}
}

func (s scope) commandText(shell string) result {
	text := s.cmd.Text
	tree := s.parse(text, shell)
	if tree.err != nil {
		s.facts.Shape.SyntaxError = tree.err.Error()
		s.unreadable("the command doesn't parse")
		return result{}
	}
	s.facts.Shape.Simple = isSimple(text, tree.file)
	if !s.textOnly && s.isDash(shell) {
		s.facts.Shape.Bashism = tree.bashism()
	}
	return s.sequence(tree.file.Stmts)
}

// argv gives the args form's words as the agent passes them.
func (a *analysis) argv() []value {
	words := make([]value, len(a.cmd.Argv))
	for i, arg := range a.cmd.Argv {
		words[i] = literal(arg)
		for _, name := range a.cmd.Substituted {
			if spelled := "${" + name + "}"; strings.Contains(arg, spelled) {
				words[i].text = strings.ReplaceAll(words[i].text, spelled, a.cmd.Env[name])
				words[i].source = strings.ReplaceAll(words[i].source, spelled, expansion(spelled))
				words[i].varies = true
			}
		}
	}
	return words
}

// isDash reports whether shell is one that has none of bash's extensions.
func (a *analysis) isDash(shell string) bool {
	if name := path.Base(shell); name != "sh" {
		return name == "dash"
	}
	return systemShell() == "dash"
}

var systemShell = sync.OnceValue(func() string {
	target, _ := filepath.EvalSymlinks("/bin/sh")
	return filepath.Base(target)
})

// add appends item unless the list has it.
func add[T comparable](list *[]T, item T) {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
}

// union joins two lists without writing to either, since values and scopes share them.
func union[T comparable](a, b []T) []T {
	if len(a) == 0 {
		return b
	}
	a = slices.Clip(a)
	for _, item := range b {
		add(&a, item)
	}
	return a
}
