package hookrun

import (
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"failshut/agents"
	"failshut/agents/judge"
	"failshut/internal/hosts"
	"failshut/modes"
)

const (
	// lingerTime is how long an agent that doesn't await a hook's children reads on after its exit.
	lingerTime = 250 * time.Millisecond
	// stopGrace lets a shim end its hook, which is in a process group of its own.
	stopGrace = 500 * time.Millisecond
)

// process is a hook's command, ready to start.
type process struct {
	argv    []string
	env     hosts.Env
	wiring  hosts.Wiring
	stdin   []byte
	timeout time.Duration
}

// run returns the hook's answer, and a failure if it never started or didn't finish in time.
func (p process) run(parent context.Context) (agents.Answer, *modes.Failure, error) {
	ctx, cancel := context.WithTimeout(parent, p.timeout)
	defer cancel()
	var ours, theirs [3]*os.File
	for i := range ours {
		reader, writer, err := connect(p.wiring.Sockets)
		if err != nil {
			return agents.Answer{}, nil, err
		}
		defer reader.Close()
		defer writer.Close()
		if ours[i], theirs[i] = reader, writer; i == 0 {
			ours[i], theirs[i] = writer, reader
		}
		blocking(theirs[i])
	}
	path, found := p.argv[0], true
	if !strings.Contains(path, "/") {
		path, found = p.env.LookPath(path)
	}
	if !found {
		return agents.Answer{Exit: judge.ExitNotFound}, modes.Fail(modes.HookMissing, "%s is not on PATH", p.argv[0]), nil
	}
	cmd := exec.Command(path, p.argv[1:]...)
	cmd.Dir, cmd.Env = p.env.Start(), p.env.Vars
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[0], theirs[1], theirs[2]
	hosts.Detach(cmd)
	if err := cmd.Start(); err != nil {
		return agents.Answer{Exit: judge.ExitNotFound}, modes.Fail(modes.HookMissing, "it can't be started: %v", err), nil
	}
	for _, file := range theirs {
		file.Close()
	}
	go func() {
		_, _ = ours[0].Write(p.stdin) // a hook need not read its input
		ours[0].Close()
	}()
	var stdout, stderr bytes.Buffer
	var readers sync.WaitGroup
	readers.Go(func() { collect(&stdout, ours[1]) })
	readers.Go(func() { collect(&stderr, ours[2]) })
	stopReading := func(after time.Duration) {
		_ = ours[1].SetReadDeadline(time.Now().Add(after))
		_ = ours[2].SetReadDeadline(time.Now().Add(after))
	}

	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = cmd.Wait() // its state tells all
		if !p.wiring.AwaitsOutput {
			stopReading(lingerTime)
		}
		readers.Wait()
	}()
	select {
	case <-done:
		return agents.Answer{Stdout: stdout.Bytes(), Stderr: stderr.Bytes(), Exit: exitCode(cmd.ProcessState)}, nil, nil
	case <-ctx.Done():
	}
	hosts.Stop(cmd, done, stopGrace)
	stopReading(0)
	<-done
	return agents.Answer{Exit: exitCode(cmd.ProcessState)},
		modes.Fail(modes.TimedOut, "it timed out, with no answer after %s", p.timeout), context.Cause(parent)
}

// collect keeps the start of a stream and drains the rest, so that the hook is not held up.
func collect(kept *bytes.Buffer, stream io.Reader) {
	_, _ = kept.ReadFrom(io.LimitReader(stream, agents.MaxOutputBytes))
	_, _ = io.Copy(io.Discard, stream)
}
