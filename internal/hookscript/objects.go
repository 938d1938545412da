package hookscript

import (
	"encoding/json"
	"strconv"
	"strings"
)

var (
	keyMarks  = set(": => =")
	constants = map[string]string{
		"true": "true", "True": "true", "$true": "true", "false": "false", "False": "false", "$false": "false",
		"null": "null", "None": "null", "nil": "null", "$null": "null",
	}
)

// isObject reports whether the brace at i opens a dict, hash or object with keys.
func (ts tokens) isObject(i int) bool {
	if !ts.is(i, "{") || ts[i].mate <= i {
		return false
	}
	first := i + 1
	if ts.is(first, ":") { // a Ruby symbol
		first++
	}
	return ts.is(i-1, "@") || (ts.kind(first, word) || ts.kind(first, quoted)) &&
		(ts.is(first+1, ":") || ts.is(first+1, "=>") || ts.is(first+1, ",")) || ts.is(first, "...") || ts.is(first, "**")
}

// object writes the literal that opens at i as JSON with holes. A variable's text comes from named.
// Members that can't be told leave the JSON invalid, so that only its pairs are used.
func (ts tokens) object(i int, named map[string]string, depth int) string {
	var members []string
	for at, last := i+1, ts[i].mate; at < last; {
		if ts.among(at, separators) || ts.is(at, ":") {
			at++
			continue
		}
		key := jsonString(strings.TrimPrefix(ts[at].text, "$"))
		end := ts.end(at + 2)
		switch {
		case ts[at].kind != symbol && ts.among(at+1, keyMarks):
			members = append(members, key+":"+ts.member(at+2, end, named, depth))
		case ts[at].kind == word && ts.among(at+1, separators):
			members, end = append(members, key+":"+ts.member(at, at+1, named, depth)), at+1
		default:
			members, end = append(members, hole), ts.end(at)
		}
		at = max(end, at+1)
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (ts tokens) member(from, to int, named map[string]string, depth int) string {
	if ts.is(from, "@") {
		from++
	}
	if from >= to || depth > maxDepth {
		return hole
	}
	t := ts[from]
	_, notNumber := strconv.Atoi(t.text)
	switch {
	case ts.isObject(from) && ts.skip(from) == to:
		return ts.object(from, named, depth+1)
	case to > from+1 && !ts.is(from+1, "as"):
	case t.kind == quoted:
		return jsonString(t.text)
	case constants[t.text] != "":
		return constants[t.text]
	case notNumber == nil:
		return t.text
	case named[t.text] != "":
		return named[t.text]
	}
	return hole
}

// jsonString quotes text and keeps its holes.
func jsonString(text string) string {
	encoded, _ := json.Marshal(text)
	return strings.ReplaceAll(string(encoded), `\u0000`, hole)
}
