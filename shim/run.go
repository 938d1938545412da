package shim

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"failshut/agents"
	"failshut/agents/judge"
	"failshut/modes"
)

const (
	exitKilled = judge.ExitSignalBase + int(syscall.SIGKILL)
	// lingerTime is how long output is awaited after the hook has exited. It may still be on its
	// way through a tee, but a background job may hold the pipe for hours.
	lingerTime = 250 * time.Millisecond
	// signalGrace is how long a hook has to clean up after a signal that was passed on.
	signalGrace = 200 * time.Millisecond
)

// output is one of the hook's output streams. Files would not do: `echo >/dev/stderr` truncates them.
type output struct {
	name string
	pipe *os.File
	data bytes.Buffer
	open bool // something still holds the other end
	done <-chan struct{}
}

// runHook runs the hook and leaves what it wrote in c.answer, unless it could not be started.
func (c *call) runHook() *modes.Failure {
	var ours, theirs [3]*os.File
	for i := range ours {
		reader, writer, err := os.Pipe()
		if err != nil {
			return modes.Fail(modes.ShimError, "failshut-shim can't make a pipe: %v", err)
		}
		if ours[i], theirs[i] = reader, writer; i == 0 {
			ours[i], theirs[i] = writer, reader
		}
	}
	widen(ours[0], len(c.payload.JSON))
	<-c.watch.armed
	hook, failure := c.start(theirs)
	for _, file := range theirs {
		_ = file.Close() // the hook has its own
	}
	if failure != nil {
		return failure
	}
	c.watch.start(func() {
		_, _ = ours[0].Write(c.payload.JSON) // a hook need not read its input
		_ = ours[0].Close()
	})
	outputs := []*output{{name: "stdout", pipe: ours[1]}, {name: "stderr", pipe: ours[2]}}
	for _, stream := range outputs {
		stream.done = c.watch.start(func() { stream.collect(c.watch) })
	}
	if c.storing == nil {
		c.storePayload()
	}

	exit, failure := c.await(hook)
	linger := min(lingerTime, max(c.timeLeft(), 0))
	for _, stream := range outputs {
		_ = stream.pipe.SetReadDeadline(time.Now().Add(linger)) // without deadlines, the pipe's end is awaited
	}
	for _, stream := range outputs {
		select {
		case <-stream.done:
		case <-time.After(lingerTime + time.Second):
			return modes.Fail(modes.ShimError, "failshut-shim could not collect the hook's %s", stream.name)
		}
	}
	c.answer = &agents.Answer{Stdout: outputs[0].data.Bytes(), Stderr: outputs[1].data.Bytes(), Exit: exit}
	select {
	case failure = <-c.watch.failures:
		hook.killAll()
	default:
	}
	for _, stream := range outputs {
		if stream.open && failure == nil {
			discardRest(stream.pipe)
		}
	}
	return failure
}

// start starts the hook as a shell would have.
func (c *call) start(streams [3]*os.File) (*process, *modes.Failure) {
	argv := c.argv()
	path := argv[0]
	if !isPath(path) {
		var found bool
		if path, found = findProgram(path); !found {
			return nil, modes.Fail(modes.HookMissing, "%s is not on PATH", argv[0])
		}
	}
	env := os.Environ()
	if c.dir != "" {
		env = append(slices.DeleteFunc(env, func(pair string) bool { return strings.HasPrefix(pair, "PWD=") }), "PWD="+c.dir)
	}
	hook, err := startProcess(path, argv, env, c.dir, streams)
	// An editor or git still has the script open for writing.
	for tries := 0; errors.Is(err, syscall.ETXTBSY) && tries < 100 && c.timeLeft() > 0; tries++ {
		time.Sleep(10 * time.Millisecond)
		hook, err = startProcess(path, argv, env, c.dir, streams)
	}
	if errors.Is(err, syscall.ENOEXEC) {
		// A shell runs a file without a #! line itself.
		shell, _ := findProgram(c.agent.Shell())
		hook, err = startProcess(shell, append([]string{shell, "-c", `"$0" "$@"`}, argv...), env, c.dir, streams)
	}
	if err != nil {
		return nil, whyNotStarted(argv[0], c.inHookDir(path), err)
	}
	return hook, nil
}

// await returns the hook's exit code as a shell would give it. When the call is cut short, it
// first ends everything that the hook started.
func (c *call) await(hook *process) (int, *modes.Failure) {
	var exit int
	var waitErr error
	exited := c.watch.start(func() { exit, waitErr = hook.wait() })
	var failure *modes.Failure
	select {
	case <-exited:
		if waitErr != nil {
			return exitKilled, modes.Fail(modes.ShimError, "failshut-shim lost track of the hook: %v", waitErr)
		}
		return exit, nil
	case failure = <-c.watch.failures:
	case <-time.After(c.timeLeft()):
		failure = modes.Fail(modes.TimedOut, "it timed out, with no answer after %s", c.limit())
	case by := <-c.watch.signals:
		failure = interrupted(by)
		hook.signal(by)
		select {
		case <-exited:
		case <-time.After(signalGrace):
		}
	}
	hook.killAll()
	return exitKilled, failure
}

func (o *output) collect(w *watch) {
	_, err := o.data.ReadFrom(io.LimitReader(o.pipe, agents.MaxOutputBytes+1))
	if o.open = errors.Is(err, os.ErrDeadlineExceeded); o.open {
		// On a busy machine the deadline can pass with the answer still in the pipe.
		o.data.Write(readWaiting(o.pipe))
	}
	if o.data.Len() > agents.MaxOutputBytes {
		w.fail(modes.Fail(modes.BadAnswer, "it wrote more than the limit of 16 MiB to %s", o.name))
	}
}
