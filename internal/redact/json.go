package redact

import (
	"encoding/json"
	"errors"
	"iter"
	"sort"
	"strconv"
	"strings"
	"unicode/utf16"

	"failshut/agents"
)

// literal is a string or number in a JSON text.
type literal struct {
	name     string // what the text calls it; empty for a key
	outer    string // what it calls the object around it
	raw      string // without quotes, and still escaped
	start    int
	isNumber bool
}

func isJSON(text string) bool { return json.Valid([]byte(strings.TrimPrefix(text, agents.BOM))) }

// literals yields the keys, strings and numbers of valid JSON. A value is named by its key, by the
// key of its array, by the flag before it in an array, or by the "name" beside its "value".
func literals(text string) iter.Seq[literal] {
	return func(yield func(literal) bool) {
		type container struct {
			isObject, atKey       bool
			name, outer, previous string
		}
		open := []container{{}}
		for at := 0; at < len(text); at++ {
			inside := &open[len(open)-1]
			found := literal{name: inside.name, outer: inside.outer, start: at}
			switch c := text[at]; {
			case c == '{' || c == '[':
				open = append(open, container{isObject: c == '{', atKey: c == '{', name: inside.name, outer: inside.name})
			case c == '}' || c == ']':
				open = open[:len(open)-1]
			case c == ',' || c == ':':
				inside.atKey = inside.isObject && c == ','
			case c == '-' || '0' <= c && c <= '9':
				rest := strings.TrimLeft(text[at:], "0123456789+-.eE")
				found.raw, found.isNumber = text[at:len(text)-len(rest)], true
				at += len(found.raw) - 1
			case c == '"':
				found.start++
				at = closingQuote(text, at)
				found.raw = text[found.start:at]
				if inside.atKey {
					found.name, found.outer, inside.name = "", "", found.raw
					break
				}
				if inside.isObject && strings.EqualFold(inside.name, "value") || !inside.isObject && strings.HasPrefix(inside.previous, "--") {
					found.name = inside.previous
				}
				inside.previous = found.raw
			}
			if found.raw != "" && !yield(found) {
				return
			}
		}
	}
}

// closingQuote returns where the quotation that opens at start ends, or the text's length.
func closingQuote(text string, start int) int {
	for at := start + 1; at < len(text); at++ {
		switch text[at] {
		case text[start]:
			return at
		case '\\':
			at++
		}
	}
	return len(text)
}

// inStrings searches the decoded keys and strings of JSON, and the whole of any other text.
func inStrings(text string, find finder) []span {
	if !isJSON(text) {
		return find(text)
	}
	var found []span
	for item := range literals(text) {
		if !item.isNumber {
			found = append(found, item.search(find)...)
		}
	}
	return found
}

// search returns the places in the JSON text of what find sees in the decoded literal.
func (l literal) search(find finder) []span {
	plain, locate := unescape(l.raw)
	return shifted(locate(find(plain)), l.start)
}

// secretsInJSON finds the secrets in each string, and the values that their names give away.
func secretsInJSON(text string) []span {
	if !isJSON(text) {
		return secretsInText(text)
	}
	return append(inStrings(text, secretsInText), namedValues(text)...)
}

func namedValues(validJSON string) []span {
	var found []span
	for item := range literals(validJSON) {
		name, _ := unescape(tail(item.name))
		says := untelling
		if hasNameKeyword(name) {
			says = classify(name)
		}
		if says == untelling && hasNameKeyword(item.outer) && classify(item.outer) != untelling {
			says = weak // one of several under "secrets"
		}
		switch {
		case says == untelling:
		case !item.isNumber:
			found = append(found, item.search(func(value string) []span { return secretIn(value, says) })...)
		case len(item.raw) > 3 && says == password:
			found = append(found, span{start: item.start, end: item.start + len(item.raw), kind: number})
		}
	}
	return found
}

var objectStart = lazy(`\{\s*"`)

// embeddedObjects finds the named values of JSON inside other text, such as a request's body.
func embeddedObjects(text string) []span {
	var found []span
	done := 0
	for _, match := range objectStart().FindAllStringIndex(text, -1) {
		if match[0] < done {
			continue
		}
		var object json.RawMessage
		err := json.NewDecoder(strings.NewReader(text[match[0]:])).Decode(&object)
		if syntax, broken := errors.AsType[*json.SyntaxError](err); broken {
			done = match[0] + int(syntax.Offset) - 1
		} else if err != nil {
			break // the text ends inside the object
		} else {
			found, done = append(found, shifted(namedValues(string(object)), match[0])...), match[0]+len(object)
		}
	}
	return found
}

// throughEscapes searches text as it stands, and what it quotes in JSON's or a language's strings.
func throughEscapes(text string, find finder) []span {
	const deepestQuoting = 4
	var search func(text string, depth int) []span
	search = func(text string, depth int) []span {
		found := find(text)
		if plain, locate := unescape(text); len(plain) < len(text) && depth < deepestQuoting {
			found = append(found, locate(search(plain, depth+1))...)
		}
		return found
	}
	return search(text, 0)
}

// unescape undoes JSON's escapes. locate takes spans in the result back to their places in text.
func unescape(text string) (plain string, locate func([]span) []span) {
	if !strings.Contains(text, `\`) {
		return text, func(found []span) []span { return found }
	}
	type mark struct{ plain, escaped int } // the offsets after an escape
	var result strings.Builder
	marks, done := []mark{{}}, 0
	for at := range occurrences(text, `\`) {
		if c, size := escapeAt(text[at:]); at >= done && size > 0 {
			result.WriteString(text[done:at])
			result.WriteRune(c)
			done = at + size
			marks = append(marks, mark{result.Len(), done})
		}
	}
	result.WriteString(text[done:])
	original := func(offset int) int {
		last := marks[sort.Search(len(marks), func(i int) bool { return marks[i].plain > offset })-1]
		return last.escaped + offset - last.plain
	}
	return result.String(), func(found []span) []span {
		for i, at := range found {
			found[i].start, found[i].end = original(at.start), original(at.end)
		}
		return found
	}
}

// escapeAt decodes the escape that text starts with. The size is 0 if it is none of JSON's.
func escapeAt(text string) (c rune, size int) {
	unit := func(at int) rune {
		if len(text) >= at+6 && text[at:at+2] == `\u` {
			if code, err := strconv.ParseUint(text[at+2:at+6], 16, 16); err == nil {
				return rune(code)
			}
		}
		return -1
	}
	switch first := unit(0); {
	case utf16.IsSurrogate(first) && utf16.IsSurrogate(unit(6)):
		return utf16.DecodeRune(first, unit(6)), 12
	case first >= 0:
		return first, 6
	case len(text) > 1:
		if i := strings.IndexByte(`"\/bfnrt`, text[1]); i >= 0 {
			return rune("\"\\/\b\f\n\r\t"[i]), 2
		}
	}
	return 0, 0
}

// occurrences yields where part starts in text.
func occurrences(text, part string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; at += len(part) {
			next := strings.Index(text[at:], part)
			if at += next; next < 0 || !yield(at) {
				return
			}
		}
	}
}

func isAlphanumeric(text string, at int) bool {
	if at < 0 || at >= len(text) {
		return false
	}
	c := text[at]
	return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}
