package hosts

// Wiring is how an agent connects to a hook that it starts.
type Wiring struct {
	// Sockets says that the three streams are sockets, which can't be opened as /dev/stdin.
	Sockets bool
	// AwaitsOutput says that the hook is not done while a child of it holds its output open.
	AwaitsOutput bool
	// SessionVars stand in for the variables that only a running session can give.
	SessionVars []string
	// PathFields are the keys of a tool's input that reach a hook as absolute paths.
	PathFields []string
}

// Starter is a host whose way of starting a hook is known.
type Starter interface {
	Wiring() Wiring
}

// StandInSession is the id of the session that a hook is told it runs in when no agent runs it.
const StandInSession = "00000000-0000-4000-8000-000000000000"
