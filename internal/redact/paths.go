package redact

import (
	"encoding/json"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

// Move says that a folder is now somewhere else.
type Move struct{ From, To string }

// Relocate rewrites the paths in a payload that lie in moved folders. Given a Move from [Home], it
// puts a real home folder back. Where two folders hold a path, the inner one decides.
func Relocate(payload []byte, moves ...Move) []byte {
	return []byte(move(string(payload), spellings(moves)))
}

var notAlphanumeric = lazy(`[^A-Za-z0-9]`)

// spellings adds the other ways in which agents write a path: dashed, as the name of a folder of
// transcripts, and inside a URL.
func spellings(moves []Move) []Move {
	var all []Move
	for _, spell := range []func(string) string{
		func(path string) string { return path },
		filepath.ToSlash,
		func(path string) string { return notAlphanumeric().ReplaceAllString(path, "-") },
		func(path string) string { return strings.ReplaceAll(path, "/", "-") },
		func(path string) string { return (&url.URL{Path: path}).EscapedPath() },
		url.QueryEscape,
	} {
		for _, m := range moves {
			from := strings.TrimRight(m.From, `/\`)
			spelt := Move{spell(from), spell(strings.TrimRight(m.To, `/\`))}
			if len(from) > 1 && !slices.ContainsFunc(all, func(known Move) bool { return known.From == spelt.From }) {
				all = append(all, spelt)
			}
		}
	}
	return all
}

func move(text string, moves []Move) string {
	find := func(text string) []span {
		var found []span
		for _, m := range moves {
			// "/root" and "-root" are also parts of "/usr/root" and "non-root".
			isShort := !strings.ContainsAny(m.From[1:], `/\-%`)
			for start := range occurrences(text, m.From) {
				end := start + len(m.From)
				if !isAlphanumeric(text, end) && (!isShort || startsPath(text, start)) {
					found = append(found, span{start: start, end: end, with: m.To})
				}
			}
		}
		return found
	}
	quote := isJSON(text)
	found := inStrings(text, func(value string) []span { return throughEscapes(value, find) })
	return replace(text, found, func(at span) string {
		if !quote {
			return at.with
		}
		quoted, _ := json.Marshal(at.with) // a string always encodes
		return string(quoted[1 : len(quoted)-1])
	})
}

func startsPath(text string, at int) bool {
	if text[at] == '-' {
		return at > 0 && text[at-1] == '/'
	}
	return at == 0 || !isAlphanumeric(text, at-1) && !strings.ContainsAny(text[at-1:at], "._})")
}
