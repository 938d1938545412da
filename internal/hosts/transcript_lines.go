package hosts

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"failshut/agents"

	"github.com/tidwall/gjson"
)

const (
	maxLineSize = 128 << 20
	// How much is read at a time, when a line or two are wanted and when all are.
	glanceSize, scanSize = 32 << 10, 256 << 10
)

var lineBuffers = sync.Pool{New: func() any { return new([scanSize]byte) }}

// eachLine visits the lines that lie between two offsets, until visit returns false.
// It leaves out blank lines, a line that began before start, and one that is still being written.
func (t *Transcript) eachLine(start, end int64, readSize int, visit func(line []byte) (more bool)) error {
	file, err := os.Open(t.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	buffer := lineBuffers.Get().(*[scanSize]byte)
	defer lineBuffers.Put(buffer)
	lines := bufio.NewScanner(io.NewSectionReader(file, start, end-start))
	lines.Buffer(buffer[:readSize:readSize], maxLineSize)
	lines.Split(func(data []byte, atEnd bool) (int, []byte, error) {
		size, line, err := bufio.ScanLines(data, atEnd)
		if size > 0 && data[size-1] != '\n' && bytes.HasPrefix(line, []byte("{")) && !json.Valid(line) {
			return size, nil, nil
		}
		return size, line, err
	})
	if start > 0 {
		lines.Scan()
	}
	for lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte(agents.BOM)))
		if len(line) > 0 && !visit(line) {
			return nil
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a line is longer than the limit of %d MiB", maxLineSize>>20)
	}
	return lines.Err()
}

// Peek returns the start of the first value under a key, at any depth: a string up to its first
// quote mark, or a literal. It parses nothing, and so lets a reader pass over a gigabyte. Text
// can't be mistaken for a key, because in a JSON string every quote mark is escaped.
func Peek(line []byte, key string) []byte {
	for {
		// A search that starts with a quote mark would stop at every string.
		at := bytes.Index(line, []byte(key))
		if at < 0 {
			return nil
		}
		isKey := at > 0 && line[at-1] == '"'
		line = line[at+len(key):]
		value, hasColon := bytes.CutPrefix(line, []byte(`":`))
		if !isKey || !hasColon {
			continue
		}
		value = bytes.TrimPrefix(value, []byte(" "))
		if text, isString := bytes.CutPrefix(value, []byte(`"`)); isString {
			return text[:max(bytes.IndexByte(text, '"'), 0)]
		}
		return value[:max(bytes.IndexAny(value, ",}"), 0)]
	}
}

// LineTime returns a line's own timestamp, or the zero time.
func LineTime(line []byte) time.Time { return ParseTime(gjson.GetBytes(line, "timestamp").Str) }

// ParseTime reads a time in RFC 3339, and gives the zero time for anything else.
func ParseTime[Text string | []byte](text Text) time.Time {
	when, _ := time.Parse(time.RFC3339, string(text))
	return when
}

// Never is what [CallSink.Since] returns for a tool whose calls don't matter at all.
var Never = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// MayFollow reports, by [Peek], whether a line may have been written after a time.
func MayFollow(line []byte, since time.Time) bool {
	if since.Equal(Never) {
		return false
	}
	when := ParseTime(Peek(line, "timestamp"))
	return when.IsZero() || when.After(since)
}
