package payloadlog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"failshut/modes"
)

// formatVersion is written into every record.
const formatVersion = 1

// Outcome is what came of a run.
type Outcome string

// The outcomes.
const (
	Passed   Outcome = "passed"
	Approved Outcome = "approved"
	Asked    Outcome = "asked"
	Refused  Outcome = "refused"
	Failed   Outcome = "failed"
)

// Outcomes lists the outcomes.
var Outcomes = []Outcome{Passed, Approved, Asked, Refused, Failed}

// NoExit stands for the exit code of a hook that was not started.
const NoExit = -1

// Record is one run of a hook.
type Record struct {
	ID      string
	Time    time.Time // when the run ended
	Agent   string
	Event   string
	Tool    string
	Hook    string
	Command string // the [Digest] of the command, which tells apart two hooks of one name
	Script  string // the first file that the command runs, if known
	Mode    modes.Mode
	Project string

	Outcome  Outcome
	Failure  modes.Kind // set when the outcome is Failed
	Detail   string     // the failure's cause, or the hook's reason
	Refusal  bool       // the hook itself refused, even if it failed as well
	Exit     int        // the hook's, or NoExit
	Duration time.Duration
	Bytes    int // the size of the payload, whether or not it was kept

	body    location
	segment string // the path without its extension
}

// Body is what a hook was sent, and what it answered.
type Body struct {
	Payload, Stdout, Stderr []byte
	Stored                  *Stored // what [Log.Store] returned for this payload, if it was called
}

// location finds a body in its segment's data file.
type location struct {
	payloadAt, payload       int64
	outputAt, stdout, stderr int64
	checksum                 uint32 // of all three, in this order
	kept                     bool
}

// HasBody reports whether the payload was kept. It is not when FAILSHUT_LOG_MIB has no room for it.
func (r Record) HasBody() bool { return r.body.kept }

// Digest identifies a command by its words. The words stay out of the log, because the shell may
// have expanded a secret into them.
func Digest(words []string) string {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(strings.Join(words, "\x00"))) // never fails
	return strconv.FormatUint(hash.Sum64(), 36)
}

// hookKey is the same for all runs of one configured hook on one tool in one project.
func (r Record) hookKey() string {
	return Digest([]string{r.Agent, r.Event, r.Hook, r.Command, r.Tool, r.Project})
}

// encode returns the record as a line of JSON. What a scan needs comes first.
func (r Record) encode() ([]byte, error) {
	entry := slog.NewRecord(r.Time.UTC(), slog.LevelInfo, string(r.Outcome), 0)
	entry.AddAttrs(
		slog.String("key", r.hookKey()), slog.Int("v", formatVersion), slog.String("id", r.ID),
		slog.String("agent", r.Agent), slog.String("event", r.Event), slog.String("tool", r.Tool),
		slog.String("hook", r.Hook), slog.String("command", r.Command), slog.String("script", r.Script),
		slog.String("mode", string(r.Mode)), slog.String("project", r.Project),
		slog.String("failure", string(r.Failure)), slog.String("detail", r.Detail), slog.Bool("refusal", r.Refusal),
		slog.Int("exit", r.Exit), slog.Int64("us", r.Duration.Microseconds()), slog.Int("bytes", r.Bytes),
	)
	if at := r.body; at.kept {
		entry.AddAttrs(slog.Group("body", slog.Int64("at", at.payloadAt), slog.Int64("payload", at.payload),
			slog.Int64("output_at", at.outputAt), slog.Int64("stdout", at.stdout), slog.Int64("stderr", at.stderr), slog.Uint64("crc", uint64(at.checksum))))
	}
	var line bytes.Buffer
	err := slog.NewJSONHandler(&line, &slog.HandlerOptions{ReplaceAttr: renameBuiltIn}).Handle(context.Background(), entry)
	return line.Bytes(), err
}

func renameBuiltIn(_ []string, attr slog.Attr) slog.Attr {
	switch attr.Key {
	case slog.LevelKey:
		return slog.Attr{}
	case slog.MessageKey:
		attr.Key = "outcome"
	}
	return attr
}

var errDamaged = errors.New("the record is damaged")

// timeOf reads no more of a line than its time.
func timeOf(line string) (time.Time, error) {
	rest, ok := strings.CutPrefix(line, `{"time":"`)
	text, _, _ := strings.Cut(rest, `"`)
	when, err := time.Parse(time.RFC3339Nano, text)
	if !ok || err != nil || !strings.HasSuffix(line, "}") {
		return when, errDamaged
	}
	return when, nil
}

func decode(line string) (Record, error) {
	const longestLine = 1 << 20 // also bounds the recursion of gjson.Valid
	when, err := timeOf(line)
	if err != nil || len(line) > longestLine || !gjson.Valid(line) {
		return Record{}, errDamaged
	}
	record, version := Record{Time: when}, int64(0)
	gjson.Parse(line).ForEach(func(key, value gjson.Result) bool {
		if key.Str == "v" {
			version = value.Int()
		}
		record.set(key.Str, value)
		return true
	})
	switch {
	case version > formatVersion:
		return Record{}, fmt.Errorf("the record has format %d, which needs a newer failshut", version)
	case version < 1 || record.ID == "" || record.Outcome == "":
		return Record{}, errDamaged
	}
	return record, nil
}

func (r *Record) set(key string, value gjson.Result) {
	switch key {
	case "id":
		r.ID = value.Str
	case "outcome":
		r.Outcome = Outcome(value.Str)
	case "agent":
		r.Agent = value.Str
	case "event":
		r.Event = value.Str
	case "tool":
		r.Tool = value.Str
	case "hook":
		r.Hook = value.Str
	case "command":
		r.Command = value.Str
	case "script":
		r.Script = value.Str
	case "mode":
		r.Mode = modes.Mode(value.Str)
	case "project":
		r.Project = value.Str
	case "failure":
		r.Failure = modes.Kind(value.Str)
	case "detail":
		r.Detail = value.Str
	case "refusal":
		r.Refusal = value.Bool()
	case "exit":
		r.Exit = int(value.Int())
	case "us":
		r.Duration = time.Duration(value.Int()) * time.Microsecond
	case "bytes":
		r.Bytes = int(value.Int())
	case "body":
		r.body = location{
			payloadAt: value.Get("at").Int(), payload: value.Get("payload").Int(),
			outputAt: value.Get("output_at").Int(), stdout: value.Get("stdout").Int(), stderr: value.Get("stderr").Int(),
			checksum: uint32(value.Get("crc").Uint()), kept: true,
		}
	}
}
