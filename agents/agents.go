// Package agents knows what goes over the wire between a coding agent and a hook: the events,
// the payloads, what the agent makes of an answer, and how to refuse or warn so that it listens.
//
// Start from [Find] or [All].
package agents

import (
	"strings"
	"time"
)

// All lists the agents whose hooks can be wrapped. The first is the default.
var All = []*Agent{ClaudeCode, Codex, GeminiCLI}

// Find returns the agent with this name, or nil.
func Find(name string) *Agent {
	for _, agent := range All {
		if agent.Name == name {
			return agent
		}
	}
	return nil
}

// Agent is one coding agent's hook contract.
type Agent struct {
	Name       string  // as in --agent
	Title      string  // as in a sentence
	ProjectVar string  // the variable that names the project's root to a hook, if any
	Events     []Event // the first is the one that gates a tool call

	settings []string // files that mark a project's root
	schemas  string
	shell    func() string
	// substitute is what the agent does to a command's text before its shell sees it.
	substitute func(text string, lookup Lookup) string
	read       func(Event, Answer) Reading
	refuse     func(Event, Refusal) Answer
	// strictVar is set by the versions that can turn an invalid answer into a refusal.
	strictVar string
	// readsStderr says that stderr is taken for the answer when stdout is blank.
	readsStderr bool
}

// Lookup reads an environment variable, as [os.LookupEnv] does.
type Lookup func(name string) (string, bool)

// Role is what a refusal does on an event.
type Role int

// The roles, from the weakest to the strongest.
const (
	Observes        Role = iota // nothing
	Comments                    // the action is over, and the model hears the reason
	Loops                       // the agent keeps working, and asks again
	GatesStep                   // stops something else than a tool call, such as a prompt
	GatesPermission             // answers a permission prompt
	GatesCall                   // stops a tool call
)

// Event is one moment at which an agent runs hooks.
type Event struct {
	Name       string
	Role       Role
	Timeout    time.Duration // the agent's default for a hook
	HasTool    bool          // the payload has tool_name and tool_input
	TellsUser  bool          // systemMessage reaches the user
	TellsModel bool          // additionalContext reaches the model
}

// CanRefuse reports whether a refusal stops something without making the agent loop.
func (e Event) CanRefuse() bool { return e.Role >= GatesStep }

// ToolGate returns the event that comes before each tool call.
func (a *Agent) ToolGate() Event { return a.Events[0] }

// Event returns the event with exactly this name.
func (a *Agent) Event(name string) (Event, bool) {
	for _, event := range a.Events {
		if event.Name == name {
			return event, true
		}
	}
	return Event{}, false
}

// EventLike also accepts the spellings of other programs, such as preToolUse and pre_tool_use.
func (a *Agent) EventLike(name string) (Event, bool) {
	name = strings.ReplaceAll(name, "_", "")
	for _, event := range a.Events {
		if strings.EqualFold(event.Name, name) {
			return event, true
		}
	}
	return Event{}, false
}

// Deadline returns the shim's deadline for a hook that the agent gives up on after timeout.
// The margin is for starting, ending the hook and replying on a busy machine.
func Deadline(timeout time.Duration) time.Duration {
	least := min(250*time.Millisecond, timeout/2)
	return timeout - min(max(timeout/10, least), time.Second)
}

// Shell returns the shell that the agent runs a hook's command with.
func (a *Agent) Shell() string { return a.shell() }

// Substitute returns a command's text as the agent hands it to its shell.
// lookup reads the environment that the hook runs in.
func (a *Agent) Substitute(text string, lookup Lookup) string {
	if a.substitute == nil {
		return text
	}
	return a.substitute(text, lookup)
}

// Substitutes reports whether the agent pastes variables into a command's text, inside quotes too.
func (a *Agent) Substitutes() bool { return a.substitute != nil }

// ShellCommand returns the program and arguments with which the agent runs a command's text.
func (a *Agent) ShellCommand(text string, lookup Lookup) []string {
	return []string{a.Shell(), "-c", a.Substitute(text, lookup)}
}
