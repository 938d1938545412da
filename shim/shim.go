// Package shim is one call of a wrapped hook: read, validate, preflight, run, judge, reply, record.
//
// [Run] is the whole of it. Package judge reads the hook's answer, for other commands too.
package shim

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"failshut/agents"
	"failshut/agents/judge"
	"failshut/modes"
	"failshut/payloadlog"
)

// Config is what the shim's flags say.
type Config struct {
	Mode      modes.Mode
	Agent     *agents.Agent // nil if the flags don't tell
	Event     string
	Name      string
	Timeout   time.Duration // zero for the event's default
	Scripts   []string
	Needs     []string
	Optional  []string
	Require   []string
	Schemas   []string
	WarnUntil time.Time
	Shell     bool // Command is one word of shell text
	Command   []string
	// BadFlags is a mistake in the flags. It goes through the mode like any other failure.
	BadFlags error
}

// Streams are the shim's connection to the agent.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// call is the state of one run.
type call struct {
	Config
	started time.Time
	watch   *watch

	raw     []byte
	payload agents.Payload
	agent   *agents.Agent
	event   agents.Event
	project string
	dir     string // where the hook runs; empty for the current folder
	answer  *agents.Answer

	storing <-chan struct{} // closed once stored is set
	stored  *payloadlog.Stored
}

// Run runs one hook for one payload, replies, and returns the exit code.
func Run(config Config, streams Streams) int {
	c := &call{Config: config, started: time.Now(), watch: newWatch()}
	c.identify()
	verdict := c.decide(streams.Stdin)
	<-c.watch.armed
	exit := c.reply(verdict, streams)
	c.record(verdict)
	return exit
}

func (c *call) decide(stdin io.Reader) (verdict judge.Verdict) {
	defer func() {
		if cause := recover(); cause != nil {
			verdict = judge.Verdict{Failure: panicked(cause)}
		}
	}()
	var readFailure *modes.Failure
	var parseErr error
	c.raw, readFailure = c.read(stdin)
	// Even a bad flag needs the event first: a refusal on Stop would make the agent loop.
	c.payload, parseErr = agents.ParsePayload(c.raw)
	c.identify()
	switch {
	case c.BadFlags != nil:
		return judge.Verdict{Failure: modes.Fail(modes.ShimError, "%v", c.BadFlags)}
	case readFailure != nil:
		return judge.Verdict{Failure: readFailure}
	case parseErr != nil:
		return judge.Verdict{Failure: modes.Fail(modes.UnreadableInput, "%v", parseErr)}
	}
	if failure := c.validate(); failure != nil {
		return judge.Verdict{Failure: failure}
	}
	if failure := c.preflight(); failure != nil {
		return judge.Verdict{Failure: failure}
	}
	verdict = c.runAndJudge()
	if verdict.Decision != agents.Refuse && verdict.Failure != nil && c.moveToRootFor(verdict.Failure.Absent) {
		// A relative path that no --script foretold, such as a glob or a file that the script sources.
		return c.runAndJudge()
	}
	return verdict
}

func (c *call) runAndJudge() judge.Verdict {
	c.answer = nil
	failure := c.runHook()
	if c.answer == nil {
		return judge.Verdict{Failure: failure}
	}
	return judge.Run(judge.Ran{
		Agent: c.agent, Event: c.event, Payload: c.payload.JSON, Answer: *c.answer, Failure: failure,
		Command: c.argv(), Scripts: c.scripts(), Optional: c.Optional,
	})
}

// identify settles the agent and the event from the flags and as much of the payload as is known.
func (c *call) identify() {
	if c.agent = c.Agent; c.agent == nil {
		// A reply in another agent's form would be ignored, so let the event's name tell.
		c.agent = agents.All[0]
		for _, agent := range agents.All {
			if _, known := agent.Event(c.payload.Event); known {
				c.agent = agent
				break
			}
		}
	}
	c.event = c.agent.ToolGate()
	for _, name := range []string{c.Event, c.payload.Event} {
		if event, known := c.agent.EventLike(name); known {
			c.event = event
		}
	}
}

// limit returns how long the whole call may take.
func (c *call) limit() time.Duration {
	if c.Timeout > 0 {
		return c.Timeout
	}
	return agents.Deadline(c.event.Timeout)
}

func (c *call) timeLeft() time.Duration { return c.limit() - time.Since(c.started) }

func (c *call) projectRoot() string {
	if c.project == "" {
		dir, _ := os.Getwd() // a folder that was deleted has no project but the named one
		c.project = agents.FindProject(dir, os.Getenv("HOME"), os.LookupEnv, c.agent)
	}
	return c.project
}

func (c *call) validate() *modes.Failure {
	err := c.agent.Validate(c.payload, c.event)
	for _, path := range c.Schemas {
		if err == nil {
			break
		}
		fits, schemaErr := c.fitsSchemaFile(path)
		if schemaErr != nil {
			return modes.Fail(modes.ShimError, "its --schema %s is unusable (%v), and without it %v", path, schemaErr, err)
		} else if fits {
			err = nil
		}
	}
	for _, path := range c.Require {
		if err == nil {
			err = c.agent.Require(c.payload, path)
		}
	}
	if unreadable, ok := errors.AsType[*agents.PayloadError](err); ok {
		return modes.Fail(modes.UnreadableInput, "%v", unreadable)
	} else if err != nil {
		return modes.Fail(modes.ShimError, "%v", err)
	}
	return nil
}

func (c *call) fitsSchemaFile(path string) (bool, error) {
	if !filepath.IsAbs(path) && !exists(path) {
		path = filepath.Join(c.projectRoot(), path)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return false, err
	}
	return c.payload.Matches(text)
}
