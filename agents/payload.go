package agents

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/tidwall/gjson"
)

// The limits on a payload.
const (
	MaxPayloadBytes = 64 << 20
	MaxDepth        = 1000
)

var errTooDeep = errors.New("the payload nests deeper than the limit of 1,000 levels")

// Payload is what an agent sent to a hook.
type Payload struct {
	JSON  []byte // without a leading byte order mark
	Event string // as the payload names it, if it does
	Tool  string

	outline map[string]any
}

// ParsePayload reads a payload without decoding its large values. Beside an error, it still
// returns the event and tool where they can be made out, so that the reply can fit the event.
func ParsePayload(raw []byte) (Payload, error) {
	text := bytes.TrimPrefix(raw, []byte(BOM))
	short, depth := outline(text)
	payload := Payload{JSON: text, Event: nameIn(short, "hook_event_name", "hookEventName"), Tool: nameIn(short, "tool_name", "toolName")}
	switch {
	case len(raw) > MaxPayloadBytes:
		return payload, errors.New("the payload is larger than the limit of 64 MiB")
	case isBlank(text):
		return payload, errors.New("the payload is empty")
	case depth > MaxDepth:
		return payload, errTooDeep
	case !gjson.ValidBytes(text):
		return payload, notJSON(text)
	}
	decoder := json.NewDecoder(bytes.NewReader(short))
	decoder.UseNumber()
	if decoder.Decode(&payload.outline) != nil || payload.outline == nil {
		return payload, fmt.Errorf("the payload is %s, not an object", describe(gjson.ParseBytes(short)))
	}
	return payload, nil
}

func nameIn(outline []byte, keys ...string) string {
	for _, key := range keys {
		if name := gjson.GetBytes(outline, key).Str; name != "" {
			return name
		}
	}
	return ""
}

// notJSON says where a text stops being JSON. It quotes none of it, since it may hold a secret.
func notJSON(text []byte) error {
	syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage)))
	if !ok {
		return errors.New("the payload is not JSON")
	}
	return fmt.Errorf("the payload is not JSON: %w at byte %d of %d", syntax, syntax.Offset, len(text))
}

func validJSON(text []byte) bool {
	// gjson recurses, so the depth comes first.
	_, depth := outline(text)
	return depth <= MaxDepth && gjson.ValidBytes(text)
}

// outline returns JSON text cut down to what the schemas look at, and how deep it nests: long
// strings are shortened, and arrays and objects below the second level emptied. It stops early
// past MaxDepth, and doesn't check the syntax.
func outline(text []byte) (short []byte, deepest int) {
	const keptLevels, longString = 2, 256
	depth, emptiedAt := 0, 0
	for i := 0; i < len(text) && deepest <= MaxDepth; i++ {
		token := text[i : i+1]
		switch text[i] {
		case '"':
			end := stringEnd(text, i)
			if token = text[i:end]; len(token) > longString {
				token = []byte(`"…"`)
			}
			i = end - 1
		case '{', '[':
			depth++
			deepest = max(deepest, depth)
			if emptiedAt == 0 && (text[i] == '[' || depth > keptLevels) {
				short, emptiedAt = append(short, text[i]), depth
			}
		case '}', ']':
			if emptiedAt == depth {
				emptiedAt = 0
			}
			depth--
		case ' ', '\t', '\r', '\n':
			continue
		}
		// Text that is no object can't be a payload, and must not be copied whole.
		if emptiedAt == 0 && (depth > 0 || len(short) < longString || text[i] == '}') {
			short = append(short, token...)
		}
	}
	return short, deepest
}

// stringEnd returns the index after the string that opens at start.
func stringEnd(text []byte, start int) int {
	for at := start + 1; ; at++ {
		next := bytes.IndexByte(text[at:], '"')
		if next < 0 {
			return len(text)
		}
		at += next
		escapes := 0
		for text[at-1-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return at + 1
		}
	}
}

// TypeOf names a value's type as JSON Schema does.
func TypeOf(value gjson.Result) string {
	switch {
	case value.IsObject():
		return "object"
	case value.IsArray():
		return "array"
	case value.IsBool():
		return "boolean"
	case value.Type == gjson.String:
		return "string"
	case value.Type == gjson.Number:
		return "number"
	}
	return "null"
}

func describe(value gjson.Result) string { return withArticle(TypeOf(value)) }

func withArticle(jsonType string) string {
	switch jsonType {
	case "null":
		return jsonType
	case "object", "array", "integer":
		return "an " + jsonType
	}
	return "a " + jsonType
}

// printable escapes a name from a payload for use in a message.
func printable(name string) string {
	quoted := strconv.Quote(name)
	return quoted[1 : len(quoted)-1]
}
