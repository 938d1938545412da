package hosts

import (
	"context"
	"strings"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"failshut/agents"
	"failshut/internal/document"
)

// NewCall makes a call from the keys and string values of its input, spelt as an agent would:
// in this order, and with no more escapes than JSON needs.
func NewCall(tool string, pairs ...string) Call {
	var members []string
	for i := 0; i < len(pairs); i += 2 {
		members = append(members, document.Quote(pairs[i])+":"+document.Quote(pairs[i+1]))
	}
	return Call{Tool: tool, Input: []byte("{" + strings.Join(members, ",") + "}")}
}

// Field returns a string of the call's input.
func (c Call) Field(key string) string { return gjson.GetBytes(c.Input, key).Str }

// An Act is a call before it is put into one agent's terms.
type Act struct {
	Job    Job
	Target string // the command, path or URL
	Text   string // what is written
}

// Testable is a host on which canaries can be tried. Its calls are as a hook sees them.
type Testable interface {
	Starter
	ToolLister
	Driver
	// CallFor returns the call that does an act, if the agent has a tool for it.
	CallFor(act Act) (Call, bool)
	// Denies says whether one of the user's deny rules stops a call.
	Denies(ctx context.Context, env Env, config *Config, call Call) Answer
	// Lock sets a session up so that none of these calls can execute and nothing reaches a real
	// model. It fails where the user's configuration would get past that.
	Lock(ctx context.Context, env Env, config *Config, s Session, calls []Call) (Lock, error)
}

// A Lock drives an agent so that hooks see each call and the call then goes no further. Trust it
// only once it has held a harmless call in the same session.
type Lock interface {
	Driver
	// Disguise returns what the model must ask for, or why this call can't be kept from running.
	// A call that is known to be safe may do without a second lock that hooks would notice.
	Disguise(call Call, safe bool) (Call, error)
	// Holds reports whether what the model was told shows that the lock itself stopped the call.
	Holds(call Call, told string) bool
	// Fate says what became of the conversation's call of that number.
	Fate(c Conversation, number int) Fate
}

// Fate is what became of a call under a Lock.
type Fate struct {
	Stage Stage
	Text  string // the agent's words
	// Refusals are the answers of the hooks that refused or asked. Where the agent runs several
	// together they are one, and unless Complete is set it shows only some.
	Refusals []agents.Answer
	Complete bool
	// PastRules says that the deny rules had their turn before the lock.
	PastRules bool
}

// Stage is where a call was stopped.
type Stage int

// The stages.
const (
	Unclear     Stage = iota
	ByAgent           // as invalid, before any hook
	ByEarlyRule       // by a deny rule, before any hook
	ByHook
	ByRule // by a deny rule, after the hooks had let it through
	ByLock // after the hooks had let it through
)

// Refusal is an answer that refuses with this text.
func Refusal(text string) agents.Answer {
	return agents.Answer{Stderr: []byte(text), Exit: agents.ExitRefuse}
}

// NoTraffic returns the variables that send all but loopback to the scripted model at url, which
// turns it away. Each agent calls home on its own account, whatever model it uses.
func NoTraffic(url string) []string {
	var vars []string
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"} {
		vars = append(vars, name+"="+url, strings.ToLower(name)+"="+url)
	}
	const loopback = "127.0.0.1,localhost,::1"
	return append(vars, "NO_PROXY="+loopback, "no_proxy="+loopback)
}

// SimpleCommands returns the words of each command in a line of shell. It reports false unless
// they are all plain words, as they must be for an agent to hold each against its rules.
func SimpleCommands(text string) (commands [][]string, plain bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil || strings.ContainsAny(text, "$`<>*?~(") {
		return nil, false
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok {
			words, _ := expand.Fields(nil, call.Args...) // plain words always expand
			commands = append(commands, words)
		}
	}
	return commands, true
}
