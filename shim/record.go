package shim

import (
	"cmp"
	"os"
	"time"

	"failshut/agents"
	"failshut/agents/judge"
	"failshut/payloadlog"
)

// storePayload starts to log the payload, which then goes on beside the hook.
func (c *call) storePayload() {
	c.projectRoot() // the record needs it, and there is time now
	c.storing = quietly(func() {
		if log, err := payloadlog.Open(os.Getenv); err == nil {
			c.stored = log.Store(c.raw)
		}
	})
}

// quietly runs work for the log in the background. Not even a panic there may change the verdict.
func quietly(work func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() { _ = recover() }()
		work()
	}()
	return done
}

// record writes the run to the log, and gives up on a disk that is stuck: the agent waits for the
// exit code, and must get it before its own timeout.
func (c *call) record(verdict judge.Verdict) {
	const leastWait, mostWait = 100 * time.Millisecond, time.Second
	done := quietly(func() {
		if c.storing != nil {
			<-c.storing
		}
		_ = c.append(verdict) // nobody could be told: the reply is the hook's own
	})
	select {
	case <-done:
	case <-time.After(min(max(c.timeLeft(), leastWait), mostWait)):
	}
}

func (c *call) append(verdict judge.Verdict) error {
	log, err := payloadlog.Open(os.Getenv)
	if err != nil {
		return err
	}
	record := payloadlog.Record{
		Agent: c.agent.Name, Event: cmp.Or(c.payload.Event, c.event.Name), Tool: c.payload.Tool,
		Hook: c.name(), Command: payloadlog.Digest(c.Command), Mode: c.Mode, Project: c.projectRoot(),
		Outcome: verdict.Outcome(), Detail: verdict.Detail(), Refusal: verdict.Decision == agents.Refuse,
		Exit: payloadlog.NoExit, Duration: time.Since(c.started), Bytes: len(c.raw),
	}
	if event, known := c.agent.EventLike(record.Event); known {
		record.Event = event.Name
	}
	if scripts := c.scripts(); len(scripts) > 0 {
		record.Script = scripts[0]
	}
	if verdict.Failure != nil {
		record.Failure = verdict.Failure.Kind
	}
	body := payloadlog.Body{Payload: c.raw, Stored: c.stored}
	if len(c.raw) > agents.MaxPayloadBytes {
		body.Payload = c.raw[:usualPayload] // endless input must not flush the log
	}
	if c.answer != nil {
		record.Exit, body.Stdout, body.Stderr = c.answer.Exit, c.answer.Stdout, c.answer.Stderr
	}
	return log.Append(record, body)
}
