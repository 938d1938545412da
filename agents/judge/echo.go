package judge

import (
	"bytes"

	"github.com/tidwall/gjson"
)

// echoes tells a hook's own words from what it repeats of the payload, which may hold anything:
// a stack trace in a file, a refusal in a command.
type echoes struct {
	payload  []byte
	haystack []byte
	searched int
}

// searchBudget bounds the bytes searched in one call. Only a hook that repeats a large payload
// full of look-alikes gets there, so whatever comes after is taken for more of the same.
const searchBudget = 1 << 30

func (e *echoes) has(text []byte) bool {
	if e.haystack == nil {
		e.haystack = appendSquashed([]byte{0}, e.payload)
		if bytes.IndexByte(e.payload, '\\') >= 0 {
			e.addStrings(gjson.ParseBytes(e.payload))
		}
	}
	if e.searched += len(e.haystack); e.searched > searchBudget {
		return true
	}
	return bytes.Contains(e.haystack, appendSquashed(nil, text))
}

// addStrings adds the strings that read differently once their escapes are decoded.
func (e *echoes) addStrings(value gjson.Result) {
	switch {
	case value.Type == gjson.JSON:
		value.ForEach(func(_, inner gjson.Result) bool {
			e.addStrings(inner)
			return true
		})
	case value.Type == gjson.String && len(value.Raw) != len(value.Str)+len(`""`):
		e.haystack = appendSquashed(append(e.haystack, 0), value.Str)
	}
}

// appendSquashed leaves out what printing a value again changes: space, quotes and backslashes.
func appendSquashed[Text string | []byte](to []byte, text Text) []byte {
	for i := range len(text) {
		switch c := text[i]; c {
		case ' ', '\t', '\r', '\n', '"', '\'', '\\':
		default:
			to = append(to, c)
		}
	}
	return to
}
