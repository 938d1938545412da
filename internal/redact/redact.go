// Package redact takes secrets, e-mail addresses and the home folder out of a payload, so that it
// can be committed. The JSON's shape and every other byte stay as they were.
//
// Start from [New].
package redact

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"failshut/agents"
)

// Home stands for the home folder in redacted text.
const Home = "/home/redacted"

const (
	secretMark = "REDACTED"
	// mostRemembered bounds the search for repeats, which reads the text once for each secret.
	mostRemembered = 100
)

// Redactor redacts one payload, and texts that belong with it. A secret that it has met is also
// taken out where it stands without a telling name, and always gets the same placeholder.
type Redactor struct {
	home         []Move
	placeholders map[string]string
	counts       map[kind]int
	remembered   []string
}

// New returns a Redactor for the user with this home folder.
func New(home string) *Redactor {
	return &Redactor{
		home:         spellings([]Move{{home, Home}, {agents.RealPath(home), Home}}),
		placeholders: map[string]string{},
		counts:       map[kind]int{},
	}
}

// JSON redacts a payload. One that is not JSON is redacted as text.
func (r *Redactor) JSON(payload []byte) []byte {
	return []byte(r.redact(string(payload), secretsInJSON))
}

// Text redacts plain text, such as a hook's reason.
func (r *Redactor) Text(text string) string {
	return r.redact(cutWord().ReplaceAllString(text, "…"), secretsInText)
}

// cutWord ends a reason that was cut short. Half a secret can't be recognised.
var cutWord = lazy(`\S+…`)

func (r *Redactor) redact(text string, find finder) string {
	// Secrets come first, because a path inside one must not split it.
	text = r.hide(text, find(text))
	text = r.hide(text, inStrings(text, func(value string) []span { return throughEscapes(value, r.repeats) }))
	return move(text, r.home)
}

func (r *Redactor) hide(text string, found []span) string {
	return replace(text, found, func(at span) string {
		secret := text[at.start:at.end]
		if at.kind == number {
			return "0"
		}
		if r.placeholders[secret] == "" {
			r.placeholders[secret] = r.nextPlaceholder(at.kind)
			// A password such as "postgres" is also an ordinary word.
			if at.kind == credential && len(secret) >= 6 && !identifier().MatchString(secret) && len(r.remembered) < mostRemembered {
				r.remembered = append(r.remembered, secret)
			}
		}
		return r.placeholders[secret]
	})
}

// nextPlaceholder numbers the placeholders, so that two keys of one object stay two.
func (r *Redactor) nextPlaceholder(of kind) string {
	mark := secretMark
	if r.counts[of]++; r.counts[of] > 1 {
		mark = fmt.Sprintf("%s-%d", mark, r.counts[of])
	}
	if of == address {
		return strings.ToLower(mark) + "@example.com"
	}
	return mark
}

func (r *Redactor) repeats(text string) []span {
	var found []span
	for _, secret := range r.remembered {
		for start := range occurrences(text, secret) {
			if end := start + len(secret); !isAlphanumeric(text, start-1) && !isAlphanumeric(text, end) {
				found = append(found, span{start: start, end: end})
			}
		}
	}
	return found
}

type kind int

const (
	credential kind = iota
	address
	number // a JSON number, which must stay one
)

// span is a stretch of text to replace.
type span struct {
	start, end int
	kind       kind
	with       string // set for a path
}

type finder func(text string) []span

// join sorts spans, and makes one of those that overlap. The first and longest says what it is.
func join(found []span) []span {
	slices.SortStableFunc(found, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var joined []span
	for _, at := range found {
		if last := len(joined) - 1; last >= 0 && at.start < joined[last].end {
			joined[last].end = max(joined[last].end, at.end)
		} else {
			joined = append(joined, at)
		}
	}
	return joined
}

func replace(text string, found []span, with func(span) string) string {
	var result strings.Builder
	done := 0
	for _, at := range join(found) {
		result.WriteString(text[done:at.start])
		result.WriteString(with(at))
		done = at.end
	}
	return result.String() + text[done:]
}

func shifted(found []span, by int) []span {
	for i := range found {
		found[i].start += by
		found[i].end += by
	}
	return found
}
