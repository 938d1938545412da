package hosts

// Reason says why an agent takes no notice of a file, or does not start a hook.
type Reason struct {
	Cause  Cause
	Detail string // a clause for the user, with no full stop
	Fix    string // likewise
	Path   string // where the cause stands, which may be another file than the hook's
	Line   int    // 0 when no one line is at fault
	// StopsAgent is set when the agent will not start at all, so that nothing fails open.
	StopsAgent bool
}

// Cause is the kind of a Reason.
type Cause string

// Why a whole file is ignored. Each of its hooks is then off for the same Reason.
const (
	Unparsable      Cause = "unparsable"       // a syntax error
	InvalidValue    Cause = "invalid-value"    // one wrong value makes the agent drop all of it
	NeverRead       Cause = "never-read"       // it lies where the agent does not look
	Subfolder       Cause = "subfolder"        // the agent is started in Env.Dir, below it
	UntrustedFolder Cause = "untrusted-folder" // the user has not trusted the project
	OtherCheckout   Cause = "other-checkout"   // a git worktree uses the main checkout's copy
	PluginDisabled  Cause = "plugin-disabled"
)

// Why one hook is not started.
const (
	SwitchedOff  Cause = "switched-off"  // a setting or variable turns all hooks off
	ManagedOnly  Cause = "managed-only"  // the administrator allows managed hooks only
	Disabled     Cause = "disabled"      // this hook is listed as disabled
	Untrusted    Cause = "untrusted"     // the user has never approved this hook
	Modified     Cause = "modified"      // it has changed since the user approved it
	Duplicate    Cause = "duplicate"     // an equal hook, Hook.Twin, runs in its place
	UnknownEvent Cause = "unknown-event" // the agent has no such event
	Misplaced    Cause = "misplaced"     // outside "hooks", or under a key that is given again later
	Malformed    Cause = "malformed"     // the entry lacks a key or has a wrong type
	BadMatcher   Cause = "bad-matcher"   // the matcher is not a valid pattern
	BadIf        Cause = "bad-if"        // the `if` can match no call
)
