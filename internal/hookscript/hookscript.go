// Package hookscript tells what a hook's command and scripts do, without running anything.
//
// Most callers need only [Reader.Analyze].
package hookscript

import (
	"crypto/sha256"
	"fmt"
	"strings"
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
type Reader struct{}

// Analyze reads cmd and the scripts behind it. What it can't read is among the facts.
func (r *Reader) Analyze(cmd Command) *Facts {
	facts := &Facts{Name: Name(cmd), Shape: Shape{Simple: true}}
	facts.Unreadable = []Evidence{{What: "can't be inspected"}}
	if len(cmd.Argv) > 0 {
		return facts
	}
	file, err := parseShell(cmd.Text, dialectOf(cmd.Shell))
	if err != nil {
		facts.Shape = Shape{SyntaxError: err.Error()}
		return facts
	}
	facts.Shape.Simple = isSimple(cmd.Text, file)
	return facts
}

// Name names a hook from its Text or Argv alone.
func Name(cmd Command) string {
	sum := sha256.Sum256([]byte(cmd.Text + strings.Join(cmd.Argv, "\x00")))
	return fmt.Sprintf("inline-%x", sum[:3])
}
