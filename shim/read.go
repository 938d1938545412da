package shim

import (
	"errors"
	"io"
	"os"
	"runtime/debug"
	"sync/atomic"
	"time"

	"failshut/agents"
	"failshut/modes"
)

const (
	// stdinPatience is how long stdin may stay open and silent. Agents write a payload at once.
	stdinPatience = 5 * time.Second
	// stdinTick measures that in steps, so that a machine that was suspended has not used it up.
	stdinTick    = time.Second
	usualPayload = 64 << 10
	memoryLimit  = 128 << 20
)

// read returns the payload, or as much of it as came. Reading an inherited pipe can't be
// interrupted, so it happens in the background and is abandoned.
func (c *call) read(stdin io.Reader) ([]byte, *modes.Failure) {
	var soFar atomic.Pointer[[]byte]
	var readErr error
	soFar.Store(new([]byte))
	done := c.watch.start(func() { readErr = readAll(stdin, func(data []byte) { soFar.Store(&data) }) })
	for seen, silent := 0, time.Duration(0); ; {
		var failure *modes.Failure
		select {
		case <-done:
			if readErr != nil {
				failure = modes.Fail(modes.UnreadableInput, "%v", readErr)
			}
		case by := <-c.watch.signals:
			failure = interrupted(by)
		case failure = <-c.watch.failures:
		case <-time.After(min(c.timeLeft(), stdinTick)):
			if size := len(*soFar.Load()); size > seen {
				seen, silent = size, 0
			}
			switch silent += stdinTick; {
			case c.timeLeft() <= 0:
				failure = modes.Fail(modes.TimedOut, "its input was still open at the deadline of %s", c.limit())
			case silent >= stdinPatience:
				failure = modes.Fail(modes.UnreadableInput, "stdin stayed open and silent for %s", stdinPatience)
			default:
				continue
			}
		}
		return *soFar.Load(), failure
	}
}

// readAll reads to the end, or to one byte past the limit, and reports progress. A large payload
// gets room for the largest at once: pages that are never written cost nothing, and copies do.
func readAll(from io.Reader, progress func([]byte)) error {
	data := make([]byte, 0, usualPayload)
	for len(data) <= agents.MaxPayloadBytes {
		if len(data) == cap(data) {
			if pipe, ok := from.(*os.File); ok {
				widen(pipe, agents.MaxPayloadBytes)
			}
			// That room would set off a collection, with nothing to collect.
			debug.SetMemoryLimit(memoryLimit)
			debug.SetGCPercent(-1)
			data = append(make([]byte, 0, agents.MaxPayloadBytes+1), data...)
		}
		n, err := from.Read(data[len(data):cap(data)])
		data = data[:len(data)+n]
		progress(data)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}
