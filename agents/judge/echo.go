package judge

import (
	"bytes"
	"strings"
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
		e.haystack = squash(e.payload)
	}
	if e.searched += len(e.haystack); e.searched > searchBudget {
		return true
	}
	return bytes.Contains(e.haystack, squash(text))
}

// squash leaves out what printing a value again changes: case, space, quotes, and all that one
// writer escapes and another doesn't. A JSON string and its decoded text come out the same.
func squash(text []byte) []byte {
	const hexDigits = 4
	kept := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c, escaped := text[i], i > 0 && text[i-1] == '\\'
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		switch {
		case escaped && c == 'u':
			code := text[i+1 : min(i+1+hexDigits, len(text))]
			i += len(code) - len(bytes.TrimLeft(code, "0123456789abcdefABCDEF"))
		case escaped && strings.IndexByte("bfnrt", c) >= 0:
		case c <= ' ', c > '~', c == '"', c == '\'', c == '\\', c == '<', c == '>', c == '&':
		default:
			kept = append(kept, c)
		}
	}
	return kept
}
