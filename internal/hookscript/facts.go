package hookscript

import "slices"

// Facts is what can be told about one hook by reading it. Each list is in the order of reading.
type Facts struct {
	Name  string // the same as Name(cmd)
	Shape Shape

	// Scripts are the files that the command runs, and those that they run or source in turn.
	Scripts []Script
	// Programs are those that the command, or a shebang through env, always starts by bare name:
	// interpreters, runners and guards installed on PATH. The base tools of POSIX are left out.
	Programs []Program
	// Needs are the programs without which the hook can't read the payload.
	Needs []Program
	// Judges are the programs to which a script leaves its only verdict.
	Judges []Program
	// Optional are the programs that the hook does without, though the shell says "not found".
	Optional []Program

	// Refusals and Approvals are the ways in which the hook shows that it decides. Asking the
	// user counts as a refusal, whether or not any agent would understand the form.
	Refusals, Approvals []Evidence
	// Unreadable are the parts that could decide and can't be inspected.
	Unreadable []Evidence

	Exits   []Exit
	Answers []Answer

	Inputs []Input
	Fields []Field
	// SearchesRaw reports that the payload is matched, walked or handed on as a whole, so that
	// Fields is not all that the hook sees.
	SearchesRaw bool
	// Tools are the names that tool_name is compared with.
	Tools []Tool
	// Compared are the other top-level fields, and the unset variables as $NAME, that are compared
	// with a fixed text.
	Compared []Field
}

// Pos is a line of a script. File is empty for the command's own text.
type Pos struct {
	File string
	Line int
}

// Evidence is one observation, in words that fit a table's cell: "exit 2".
type Evidence struct {
	Pos
	What  string
	Guess bool // it may be a refusal or an approval, as an error exit may
}

// Conduct sums up the evidence.
type Conduct int

// The conducts, of which a hook has the first that applies.
const (
	Refuses   Conduct = iota // it shows a way to refuse, perhaps only a guessed one
	Opaque                   // a part that could refuse can't be inspected
	Approves                 // it can approve and can't refuse
	Bystander                // it can plainly do neither
)

// Conduct says what the hook can do to a call, with the strongest evidence for it.
func (f *Facts) Conduct() (Conduct, Evidence) {
	if i := slices.IndexFunc(f.Refusals, func(e Evidence) bool { return !e.Guess }); i >= 0 {
		return Refuses, f.Refusals[i]
	}
	switch {
	case len(f.Refusals) > 0:
		return Refuses, f.Refusals[0]
	case len(f.Unreadable) > 0:
		return Opaque, f.Unreadable[0]
	case len(f.Approvals) > 0:
		return Approves, f.Approvals[0]
	}
	return Bystander, Evidence{What: "neither refuses nor approves"}
}

// Program is a program that is looked up on PATH.
type Program struct {
	Pos
	Name      string
	Installed bool // it is on the PATH of Command.Env
	FailsWith int  // if it is not, the code that the agent gets, or UnknownCode
}

// Names lists the programs' names.
func Names(programs []Program) []string {
	var names []string
	for _, p := range programs {
		names = append(names, p.Name)
	}
	return names
}

// Script is a file that the hook runs. Its Pos is where it is named.
type Script struct {
	Pos
	// Source is one quoted word that a shell expands to the same path before the command starts,
	// or one argument in the args form. It is empty when the path depends on more than literals,
	// the environment and the git root.
	Source string
	// Path is absolute, except in the state UnsetVariable, where it is the path as written.
	Path string

	Relative    bool // it is looked for in whatever folder the hook starts in
	Direct      bool // it is executed itself, with no interpreter named before it
	Sourced     bool
	Nested      bool // a script names it, and the command doesn't
	IfExists    bool // it runs only after a test that it is there
	Fallback    bool // it is one of several, of which any one will do
	Conditional bool // it is on a branch that a call may not take
	Quiet       bool // the complaint about its loss would not reach the agent
	Decides     bool // it holds a refusal, or the hook uses its answer or that of one of its functions
	Installed   bool // it is an interpreter or a tool, and no part of the hook

	State   State
	Problem string // the state in words, to follow the path: "is not executable"
	Bashism string // syntax in it that its shell lacks, because that is dash
	// FailsWith is the code that the agent gets because of the state, or UnknownCode.
	FailsWith int
}

// Essential reports whether the hook is broken without the script, on every call.
func (s Script) Essential() bool { return !s.IfExists && !s.Fallback && !s.Conditional }

// State says whether a script can start.
type State string

// The states of a script.
const (
	Sound         State = ""
	Absent        State = "absent"
	Empty         State = "empty"
	NotExecutable State = "not-executable"
	NotReadable   State = "not-readable"
	Folder        State = "folder"
	CRLFShebang   State = "crlf-shebang"
	BOMShebang    State = "bom-shebang" // and the shell that takes over can't run it
	NoInterpreter State = "no-interpreter"
	SyntaxError   State = "syntax-error"
	NoModule      State = "no-module"  // it imports a file of its own that is absent
	NoLibrary     State = "no-library" // it imports a package that is not installed
	SplitAtSpace  State = "split-at-space"
	UnsetVariable State = "unset-variable"
)

// UnknownCode stands for an exit code that can't be told by reading.
const UnknownCode = -1

// Exit is a deliberate exit.
type Exit struct {
	Pos
	Code int
	// Stdout and Stderr report that text may reach the agent on that stream before it.
	Stdout, Stderr bool
	// Opening and Message are the first and the last text that is printed on its own branch, if any.
	Opening, Message string
	// OnError reports that it answers the hook's own trouble (an exception, a missing program or
	// file, a failed cd, empty input) and is no verdict on the call.
	OnError bool
	// Swallowed says what keeps the code from the agent: "|| true", "a pipeline". It is nil when
	// the code arrives.
	Swallowed *Evidence
}

// Stream is where text ends up, after every redirect between the script and the agent.
type Stream string

// The streams.
const (
	Stdout    Stream = "stdout"
	Stderr    Stream = "stderr"
	Discarded Stream = "discarded" // the script prints it, and its caller throws it away
)

// Placeholder stands in an answer for text that is only known when the hook runs.
const Placeholder = "…"

// Answer is a JSON object that the hook prints.
type Answer struct {
	Pos
	// JSON is the whole object. It is empty when only Values could be told.
	JSON string
	// Malformed reports that JSON is printed exactly so, and does not parse.
	Malformed bool
	// Values maps each key, at whatever depth, to its string, number or boolean, as text.
	Values map[string]string
	Stream Stream
	// Exit is the code that the agent gets afterwards, or UnknownCode.
	Exit int
	// AfterText reports that other text is always printed on the same stream before it.
	AfterText bool
}

// Channel is a way in which a hook expects to be given the call.
type Channel string

// The channels.
const (
	Stdin    Channel = "stdin"
	DevStdin Channel = "/dev/stdin" // opened by name, which fails on a socket
	Drained  Channel = "drained"    // stdin, after it has been read to its end
	Argument Channel = "argument"   // one that the command does not pass
	Variable Channel = "variable"   // of the environment, whether set or not
)

// Input is something that the hook reads and does not set itself.
type Input struct {
	Pos
	Channel Channel
	Name    string // the variable's name or the argument's number
}

// Field is a path that the hook reads from the payload, such as "tool_input.command".
type Field struct {
	Pos
	Path string
}

// Tool is a name that tool_name is compared with.
type Tool struct {
	Pos
	Name string
}
