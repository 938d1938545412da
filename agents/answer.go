package agents

import (
	"bytes"
	"slices"

	"github.com/tidwall/gjson"
)

// ExitRefuse is the exit code with which a hook refuses, on every agent.
const ExitRefuse = 2

// MaxOutputBytes is the limit on a hook's stdout, and on its stderr.
const MaxOutputBytes = 16 << 20

// Answer is all that a hook gives back.
type Answer struct {
	Stdout, Stderr []byte
	Exit           int
}

// Decision is what an answer says about the action.
type Decision int

// The decisions, from the most to the least permissive but for Silent, which leaves it to the agent.
const (
	Silent Decision = iota
	Approve
	Ask
	Refuse
)

// Reading is what an agent makes of an answer.
type Reading struct {
	Decision Decision // by the newest version
	Fragile  bool     // an older version lets this refusal through
	Invalid  bool     // stdout is taken for JSON, and thrown away as malformed
}

// Read says what the agent makes of an answer to this event.
func (a *Agent) Read(event Event, answer Answer) Reading { return a.read(event, answer) }

// Effect says what the newest version of the agent decides on an answer to this event.
func (a *Agent) Effect(event Event, answer Answer) Decision { return a.read(event, answer).Decision }

// RefusesInvalid reports whether a hook with this environment runs under a version of the agent
// that refuses the call on an invalid answer, as it does once the entry has onFailure.
func (a *Agent) RefusesInvalid(lookup Lookup) bool {
	_, set := lookup(a.strictVar)
	return set
}

// BOM is the UTF-8 byte order mark.
const BOM = "\ufeff"

// trimScript trims as JavaScript does, for which a byte order mark is space.
func trimScript(text []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(bytes.TrimSpace(text), []byte(BOM)))
}

// ParseObject returns text as a JSON object if it is exactly one, within the depth limit.
func ParseObject(text []byte) (gjson.Result, bool) {
	if !validJSON(text) {
		return gjson.Result{}, false
	}
	value := gjson.ParseBytes(text)
	return value, value.IsObject()
}

// shape gives the keys of an answer that an agent knows, each with a test of its value.
type shape map[string]func(gjson.Result) bool

// fits reports whether the known keys of object have good values.
func (s shape) fits(object gjson.Result) bool {
	good := object.IsObject()
	object.ForEach(func(key, value gjson.Result) bool {
		if test, known := s[key.Str]; known && !test(value) {
			good = false
		}
		return good
	})
	return good
}

// fitsExactly is fits for a reader that takes null for absent, and no unknown key.
func (s shape) fitsExactly(object gjson.Result) bool {
	good := object.IsObject()
	object.ForEach(func(key, value gjson.Result) bool {
		test, known := s[key.Str]
		good = good && known && (value.Type == gjson.Null || test(value))
		return good
	})
	return good
}

func isString(value gjson.Result) bool { return value.Type == gjson.String }

func oneOf(words ...string) func(gjson.Result) bool {
	return func(value gjson.Result) bool { return isString(value) && slices.Contains(words, value.Str) }
}

func isBlank(text []byte) bool { return len(bytes.TrimSpace(text)) == 0 }

// decisionOf maps the words that all agents share.
func decisionOf(word gjson.Result) Decision {
	switch word.Str {
	case "deny", "block":
		return Refuse
	case "ask":
		return Ask
	case "allow", "approve":
		return Approve
	}
	return Silent
}

func endsTurn(object gjson.Result) bool { return object.Get("continue").Type == gjson.False }
