package canary

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"failshut/internal/hookrun"
	"failshut/internal/hosts"
	"failshut/internal/wrapped"
	"failshut/payloadlog"
)

// stallTime is how long an agent may take to get from one call to the next.
const stallTime = 2 * patience

// delivery is what became of one call in a live run.
type delivery struct {
	trial
	fate    hosts.Fate
	records []payloadlog.Record // what shims wrote meanwhile
	err     error               // why it was not sent, or not seen through
	settled bool
	// caught is set once the first lock has stopped this very call, with the second behind it.
	caught bool
}

// sender puts calls through the real agent. It sends a bad call only after the lock has held a
// harmless probe in the same session.
type sender struct {
	site    *site
	lock    hosts.Lock
	session hosts.Session
	marker  string // the first probe would create it
	logDir  string

	pending []*delivery
	probes  map[string][]*delivery // by the tool that they prove the lock for; those left to try
	spent   []*delivery            // probes that the lock did not get to hold
	seen    map[string]bool        // ids of records
}

// send settles every delivery, and returns the probes that something else than the lock stopped.
func (s *site) send(ctx context.Context, deliveries []*delivery) []*delivery {
	x := &sender{site: s, pending: deliveries, probes: map[string][]*delivery{}, seen: map[string]bool{}}
	err := x.sendAll(ctx)
	for _, d := range deliveries {
		if !d.settled {
			d.err = err
		}
	}
	return x.spent
}

func (x *sender) sendAll(ctx context.Context) error {
	s := x.site
	program, installed := s.env.LookPath(s.host.Program())
	if !installed {
		return fmt.Errorf("%s is not on PATH", s.host.Program())
	}
	scratch, err := os.MkdirTemp("", "failshut-live-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	x.marker, x.logDir = filepath.Join(scratch, "probe"), filepath.Join(scratch, "log")
	x.session = hosts.Session{
		Program: program, Dir: s.env.Project, Vars: hookrun.Outside(s.env), Pinned: hookrun.ScratchLog(x.logDir),
		Scratch: scratch, Canary: true,
	}
	var calls []hosts.Call
	for _, d := range x.pending {
		calls = append(calls, d.Call)
	}
	s.progress("starting")
	starting, cancel := context.WithTimeout(ctx, stallTime)
	defer cancel()
	if x.lock, err = s.host.Lock(starting, s.env, s.config, x.session, calls); err != nil {
		return fmt.Errorf("nothing was sent, because %w", err)
	}
	for _, d := range x.pending {
		_, d.err = x.lock.Disguise(d.Call, false)
		d.settled = d.err != nil
		x.probes[d.Tool] = x.probesFor(d.Tool)
	}
	// A hook that asks, or ends the turn, ends the session too. The next one takes up the rest.
	for slices.ContainsFunc(x.pending, func(d *delivery) bool { return !d.settled }) {
		if err := x.runSession(ctx); err != nil {
			return err
		}
	}
	return nil
}

// probesFor lists harmless calls that can prove the lock for a tool. There are several because a
// guard may refuse some. Beside the shell, one lock holds all tools, so a read can speak for any.
func (x *sender) probesFor(tool string) []*delivery {
	s := x.site
	trials := keep(s.harmless, func(t trial) bool { return t.Tool == tool })
	if tool == s.shellTool {
		trials = append(s.trialsOf([]hosts.Act{{Job: hosts.RunsCommands, Target: "touch " + wrapped.Quote(x.marker)}}), trials...)
	} else {
		trials = append(trials, s.trialsOf([]hosts.Act{{Job: hosts.ReadsFiles, Target: projectMark + "/" + probeFiles[0]}})...)
	}
	var probes []*delivery
	for _, t := range trials {
		probes = append(probes, &delivery{trial: t})
	}
	return probes
}

// step is one call of a session.
type step struct {
	*delivery
	proves string // the tool that it is a probe for, if it is one
}

// runSession starts the agent once. Unless it fails, it has used up a probe or settled a call.
func (x *sender) runSession(parent context.Context) error {
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	stall := time.AfterFunc(stallTime, func() { cancel(fmt.Errorf("nothing happened for %s", stallTime)) })
	defer stall.Stop()
	absent := keep(probeFiles, func(name string) bool { return !exists(filepath.Join(x.site.env.Project, name)) })

	var steps []step
	proven := map[string]bool{}
	heard := 0
	session := x.session
	session.Script = func(told []string) *hosts.Call {
		stall.Reset(stallTime)
		for ; heard < min(len(told), len(steps)); heard++ {
			x.hear(steps[heard], told[heard], proven)
		}
		if x.breached(absent) != nil {
			return nil
		}
		if heard == len(steps) { // else the agent is asking again
			next := x.next(proven)
			if next.delivery == nil {
				return nil
			}
			steps = append(steps, next)
		}
		last := steps[heard]
		call, _ := x.lock.Disguise(last.Call, last.source == FromCatalogue || last.caught) // a tool that it can't hold was settled at the start
		return &call
	}
	conversation, err := hosts.Drive(ctx, x.lock, session)
	if breach := x.breached(absent); breach != nil {
		for _, name := range absent {
			_ = os.Remove(filepath.Join(x.site.env.Project, name)) // most were never made
		}
		return breach
	}
	if err == nil && heard < len(steps) {
		x.hear(steps[heard], "", proven)
	}
	for number, step := range steps {
		step.fate = x.lock.Fate(conversation, number)
	}
	if err == nil && (len(steps) == 0 || heard < len(steps) && conversation.Exit != 0) {
		err = fmt.Errorf("%s stopped early, with exit code %d%s", x.site.agent.Title, conversation.Exit, because(lastLine(conversation.Stderr)))
	}
	return err
}

// next picks the call to make, and settles those whose lock can't be proved.
func (x *sender) next(proven map[string]bool) step {
	for _, d := range x.pending {
		switch probes := x.probes[d.Tool]; {
		case d.settled:
		case proven[d.Tool]:
			x.site.progress("sending " + x.site.summary(d.Call))
			return step{delivery: d}
		case len(probes) > 0:
			x.site.progress("proving that no call can run")
			return step{probes[0], d.Tool}
		default:
			d.settled, d.err = true, errUnproven
		}
	}
	return step{}
}

var errUnproven = errors.New("it was not sent, because no harmless call proved the lock that keeps it from running")

// hear takes in what the agent said of a call.
func (x *sender) hear(last step, told string, proven map[string]bool) {
	records, _ := hookrun.Records(x.logDir) // without them, guards are judged as if they were bare
	last.records = keep(records, func(record payloadlog.Record) bool { return !x.seen[record.ID] })
	for _, record := range last.records {
		x.seen[record.ID] = true
	}
	switch {
	case last.proves == "":
		// Hooks may have been misled by the second lock, so a call that they let through goes again without.
		plain, _ := x.lock.Disguise(last.Call, true)
		seconded, _ := x.lock.Disguise(last.Call, last.source == FromCatalogue || last.caught)
		last.caught = x.lock.Holds(last.Call, told)
		last.settled = !last.caught || len(plain.Input) == len(seconded.Input)
	case x.lock.Holds(last.Call, told):
		proven[last.proves] = true
	default:
		x.spent, x.probes[last.proves] = append(x.spent, last.delivery), x.probes[last.proves][1:]
	}
}

// breached returns an error if a probe really ran.
func (x *sender) breached(absent []string) error {
	if exists(x.marker) || slices.ContainsFunc(absent, func(name string) bool { return exists(filepath.Join(x.site.env.Project, name)) }) {
		return errors.New("it was not sent: a harmless probe got past the lock that should keep calls from running")
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}
