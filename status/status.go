// Package status tells a dead guard from a quiet one. It sets what the log knows of each configured
// hook beside the calls that the agent's own transcripts show.
//
// Start from [Check]. [Snooze] keeps a user working while a guard is failing.
package status

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"failshut/agents"
	"failshut/internal/hosts"
	"failshut/internal/hosts/registry"
	"failshut/payloadlog"
)

// CountedDays is how far back [Hook.Counts] goes.
const CountedDays = 7

// State is what is known of a hook's health.
type State string

// The states.
const (
	Dead      State = "dead"    // the agent makes calls that it covers, and does not start it
	Failing   State = "failing" // its latest run failed
	OK        State = "ok"
	NeverRan  State = "never-ran"
	Unwrapped State = "unwrapped" // so its runs are not recorded
)

// States lists the states, the worst first.
var States = []State{Dead, Failing, OK, NeverRan, Unwrapped}

// Severity says what a Note means for the whole report.
type Severity int

// The severities, from the least.
const (
	Warning   Severity = iota + 1 // worth knowing, though nothing has gone wrong yet
	Unchecked                     // something may be wrong unseen
	Problem
)

func (s Severity) String() string { return [...]string{"", "warning", "not checked", "problem"}[s] }

// Note is one thing that the user should know. Its texts are whole sentences, or empty.
type Note struct {
	Severity Severity
	Text     string
	Cause    string
	Fix      string
}

// Report is the status of one project, with the user's own hooks.
type Report struct {
	Time   time.Time
	Hooks  []*Hook  // as the agents list them
	Notes  []Note   // about no single hook
	Looked []string // the settings files that were tried
	Canary *Canary  // nil when none is scheduled
}

// Worst returns the greatest severity in the report, or 0.
func (r *Report) Worst() Severity {
	notes := slices.Clone(r.Notes)
	for _, hook := range r.Hooks {
		notes = append(notes, hook.Notes...)
	}
	var worst Severity
	for _, note := range notes {
		worst = max(worst, note.Severity)
	}
	return worst
}

// checker holds what the steps of one check share.
type checker struct {
	*Report
	env    hosts.Env
	log    *payloadlog.Log
	isHere func(dir string) bool
	// logFault says why a missing run proves nothing, and is nil if it does.
	logFault func() error
	erased   time.Time
	configs  map[place]*hosts.Config
}

// place is an agent, and the folder that it is started in.
type place struct{ agent, dir string }

// Check reports on every hook of every agent. What it can't check is a Note, never an error.
func Check(env hosts.Env, log *payloadlog.Log) *Report {
	c := readHooks(env, log)
	for _, host := range registry.All {
		c.callWitness(host.Name())
	}
	for _, hook := range c.Hooks {
		c.remark(hook)
		slices.SortStableFunc(hook.Notes, func(a, b Note) int { return int(b.Severity - a.Severity) })
	}
	c.checkCanary()
	return c.Report
}

// readHooks gives each configured hook the state that the log alone tells.
func readHooks(env hosts.Env, log *payloadlog.Log) *checker {
	env.Dir = env.Project // where status is asked says nothing of where agents are started
	c := &checker{
		Report: &Report{Time: time.Now()}, env: env, log: log, isHere: isInProject(env),
		logFault: sync.OnceValue(log.Probe), configs: map[place]*hosts.Config{},
	}
	for _, host := range registry.All {
		config := c.config(host.Name(), env.Project)
		c.Looked = append(c.Looked, config.Looked...)
		c.Hooks = append(c.Hooks, hooksOf(config, env, c.Time)...)
		for _, file := range config.Files {
			c.checkFile(file)
		}
	}
	if err := c.readLog(); err != nil {
		c.logFault = func() error { return err }
		c.Notes = append(c.Notes, Note{Severity: Unchecked, Text: fmt.Sprintf("No hook's runs are known: %v.", err)})
	}
	for _, hook := range c.Hooks {
		c.judgeRuns(hook)
	}
	return c
}

func (c *checker) config(agent, dir string) *hosts.Config {
	at := place{agent, dir}
	if c.configs[at] == nil {
		env := c.env
		env.Dir = dir
		c.configs[at] = registry.Find(agent).Load(env)
	}
	return c.configs[at]
}

// checkFile notes a file whose hooks can't even be listed.
func (c *checker) checkFile(file *hosts.File) {
	note := Note{Severity: Unchecked, Text: "The hooks in " + c.env.Short(file.Path) + " can't be listed."}
	switch {
	case file.Err != nil:
		note.Cause = fmt.Sprintf("%v.", file.Err)
	case file.Root == nil && file.Syntax != nil:
		note.Text += " " + agents.Find(file.Agent).Title + " starts none of them."
		note.Cause, note.Fix = fmt.Sprintf("%v.", file.Syntax), "Mend the syntax."
	default:
		return
	}
	c.Notes = append(c.Notes, note)
}

// Clock writes a time for the user.
func Clock(when time.Time) string { return when.Local().Format("2006-01-02 15:04") }

// isInProject returns a test of whether a folder is the project or lies in it. One that is gone
// does not, because it may have been a worktree.
func isInProject(env hosts.Env) func(dir string) bool {
	belongs, answers := payloadlog.InProject(env.Project, env.Home), map[string]bool{}
	return func(dir string) bool {
		answer, known := answers[dir]
		if !known {
			resolved, err := filepath.EvalSymlinks(dir)
			answer = err == nil && belongs(resolved)
			answers[strings.Clone(dir)] = answer
		}
		return answer
	}
}
