package judge

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"failshut/agents"
)

// intent is what a hook's output means, in any agent's dialect and however garbled.
type intent struct {
	decision agents.Decision
	reason   string
	endTurn  bool
	flaw     string // what about the answer an agent would ignore, should it do so
	unclear  string // why no decision can be told, though the hook seems to give one
}

// merge keeps the stricter decision.
func (i *intent) merge(other intent) {
	if other.decision > i.decision {
		i.decision, i.flaw = other.decision, other.flaw
		i.reason = cmp.Or(other.reason, i.reason)
	}
	i.reason, i.unclear = cmp.Or(i.reason, other.reason), cmp.Or(i.unclear, other.unclear)
	i.endTurn = i.endTurn || other.endTurn
}

// intentReader finds answers in output.
type intentReader struct {
	echo *echoes
	// gate is set before a tool call. On other events stdout is often text for the model, which may
	// quote anything, so only an answer at its very start or end counts.
	gate     bool
	isStderr bool
}

func readIntent(answer agents.Answer, event agents.Event, echo *echoes) intent {
	if event.Role == agents.Observes {
		return intent{}
	}
	reader := intentReader{echo: echo, gate: event.Role >= agents.GatesPermission}
	meant := reader.stream(answer.Stdout)
	if meant.decision == agents.Silent && reader.gate {
		reader.isStderr = true
		if misplaced := reader.stream(answer.Stderr); misplaced.decision >= agents.Ask {
			misplaced.flaw = "an answer on stderr"
			return misplaced
		}
	}
	if meant.decision == agents.Ask && event.Role != agents.GatesCall {
		meant.decision = agents.Silent // there, to ask is to say nothing
	}
	return meant
}

// stream reads every object in a stream, whole or broken.
func (r intentReader) stream(output []byte) intent {
	text := bytes.TrimSpace(bytes.TrimPrefix(output, []byte(agents.BOM)))
	if bytes.HasPrefix(text, []byte(`"{`)) { // encoded twice
		text = []byte(gjson.ParseBytes(text).Str + "\n.")
	}
	var meant intent
	var cutShort, inAnswer bool
	budget := 8*len(text) + 1<<20 // nested braces that never close would take quadratic time
	for end := 0; budget > 0; {
		next := bytes.IndexByte(text[end:], '{')
		if next < 0 {
			break
		}
		start := end + next
		piece, cost, err := objectAt(text[start:])
		end, budget = start+len(piece), budget-cost
		opensLine := startsLine(text, start)
		counts := r.gate || start == 0 || end == len(text) && (err == nil || opensLine)
		// Within a line of stderr an object is part of a trace or a log. Inside a broken answer it counts.
		counts = counts && (opensLine || !r.isStderr) || inAnswer
		if inAnswer = counts && err != nil && !bytes.Contains(piece, []byte("}")); !counts {
			continue
		}
		var found intent
		flaw := "an answer with text around it"
		if err == nil {
			found = r.object(gjson.ParseBytes(piece), 0, true)
		} else {
			found, flaw = r.fragment(piece), "an answer that is not valid JSON"
		}
		truncated := errors.Is(err, io.ErrUnexpectedEOF) && opensLine
		if found == (intent{}) && !truncated || r.echo.has(piece) && (!truncated || r.echo.has(text[start:])) {
			continue
		}
		if err != nil && r.isExcerpt(piece) {
			continue
		}
		if cutShort = cutShort || truncated; cutShort {
			found.flaw = "an answer that is cut short"
		} else if err != nil || len(piece) < len(text) {
			found.flaw = flaw
		}
		meant.merge(found)
	}
	if cutShort && meant.decision == agents.Silent {
		meant.unclear = "its JSON is cut short"
	}
	if !r.gate {
		meant.unclear = ""
	}
	return meant
}

// isExcerpt reports whether broken JSON is a decision from the payload, which a log line has cut short.
func (r intentReader) isExcerpt(piece []byte) bool {
	line, _, _ := bytes.Cut(piece, []byte("\n"))
	return r.fragment(line).decision != agents.Silent && r.echo.has(bytes.TrimRight(line, ".…)] \r"))
}

func startsLine(text []byte, at int) bool {
	before := bytes.TrimRight(text[:at], " \t[")
	return len(before) == 0 || before[len(before)-1] == '\n'
}

// objectAt returns the JSON object that text starts with, and the bytes read to find out. If that
// is broken, it returns the text up to the next opening brace.
func objectAt(text []byte) (piece []byte, cost int, err error) {
	const leastCost = 64
	source := bytes.NewReader(text)
	var object json.RawMessage
	err = json.NewDecoder(source).Decode(&object)
	cost = len(text) - source.Len()
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		cost = int(syntax.Offset)
	}
	if err == nil {
		return object, len(object) + leastCost, nil
	}
	if next := bytes.IndexByte(text[1:], '{'); next >= 0 {
		text = text[:1+next]
	}
	return text, cost + leastCost, err
}

// object reads the keys that any agent, or a guess at one, takes for a decision. known says that
// the object is the answer or one of its documented parts, not something that it merely holds.
func (r intentReader) object(object gjson.Result, depth int, known bool) intent {
	const deepest = 3
	var meant intent
	isLog := false
	object.ForEach(func(key, value gjson.Result) bool {
		name := plainKey(key.Str)
		switch {
		case slices.Contains([]string{"level", "severity", "logger", "event", "time", "timestamp", "ts", "msg"}, name):
			isLog = depth == 0
		case strings.HasSuffix(name, "input") || strings.HasSuffix(name, "response") || strings.HasSuffix(name, "permissions"):
		case value.Type == gjson.JSON && depth < deepest:
			meant.merge(r.object(value, depth+1, known && (strings.HasPrefix(name, "hookspec") || strings.HasSuffix(name, "decision"))))
		case known || name == "permissiondecision":
			word := value.Raw
			if value.Type == gjson.String {
				word = value.Str
			}
			meant.merge(r.pair(key.Str, word))
		}
		return true
	})
	if isLog && !object.Get("hookSpecificOutput").Exists() && (r.isStderr || !object.Get("reason").Exists()) {
		return intent{}
	}
	return meant
}

// fragment reads the pairs in broken JSON, also as a shell, Python or Node prints it by mistake.
func (r intentReader) fragment(piece []byte) intent {
	const longest = 64 << 10
	piece = piece[:min(len(piece), longest)]
	var meant intent
	hinted := func(hint string) bool { return bytes.Contains(piece, []byte(hint)) }
	if !slices.ContainsFunc([]string{"ecision", "ehavior", "ermission", "continue"}, hinted) {
		return meant
	}
	for _, pair := range pairPattern().FindAllSubmatch(piece, -1) {
		meant.merge(r.pair(string(pair[1]), string(pair[2])+string(pair[3])))
	}
	return meant
}

var pairPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[{,\n"']\s*\\?["']?(\w+)\\?["']?\s*:\s*(?:\\?["']([^"'\\]*)|([^,{}\n]*))`)
})

func plainKey(key string) string { return strings.ToLower(strings.ReplaceAll(key, "_", "")) }

// pair reads one key and its value.
func (r intentReader) pair(key, value string) intent {
	name, word := plainKey(key), strings.ToLower(strings.TrimSpace(value))
	is := func(words ...string) bool { return slices.Contains(words, word) }
	says := func(decision agents.Decision) intent {
		return intent{decision: decision, flaw: fmt.Sprintf("%q: %q in this form", key, value)}
	}
	switch name {
	case "reason", "permissiondecisionreason", "message", "stopreason":
		return intent{reason: value}
	case "decision", "permissiondecision", "behavior", "permission", "action":
		documented := strings.HasSuffix(name, "decision")
		switch {
		case !documented && !r.gate:
		case is("deny", "denied", "block", "blocked", "reject", "rejected", "refuse", "refused", "forbid", "forbidden"):
			return says(agents.Refuse)
		case is("ask", "ask_user", "confirm", "prompt"):
			return says(agents.Ask)
		case is("allow", "allowed", "approve", "approved", "accept", "accepted", "permit", "ok", "yes", "true", "proceed", "continue"):
			return says(agents.Approve)
		case documented && !is("", "null", "none", "undefined", "pass", "passthrough", "skip", "defer", "default", "abstain", "ignore", "noop", "warn", "warning", "info", "log"):
			return intent{unclear: fmt.Sprintf("%q is %q", key, excerpt(value))}
		}
	case "continue":
		if is("false") && r.gate {
			return intent{decision: agents.Refuse, endTurn: true, flaw: `"continue": false until the call has run`}
		}
	case "block", "blocked", "deny", "denied":
		if is("true") && r.gate {
			return says(agents.Refuse)
		}
	}
	return intent{}
}

// Meaning says what a hook intends by one key and value of its answer, in any agent's dialect
// or in none.
func Meaning(key, value string) agents.Decision {
	return intentReader{gate: true}.pair(key, value).decision
}
