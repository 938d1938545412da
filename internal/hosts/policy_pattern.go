package hosts

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Anything stands for a wildcard in a sample call. No rule spells it out, so a rule that matches
// the sample matches every call that the sampled pattern does.
const Anything = "‹any›"

// Sample returns a text that a pattern matches, and that no narrower pattern does.
func Sample(pattern string) string {
	return strings.ReplaceAll(strings.ReplaceAll(pattern, "**", "*"), "*", Anything)
}

// Wildcard matches all of text against a pattern in which * is any run of characters. The
// character one, unless it is 0, is any single character.
func Wildcard(pattern, text string, one byte) bool {
	p, t, star, resume := 0, 0, -1, 0
	for t < len(text) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			p++
			star, resume = p, t
		case p < len(pattern) && pattern[p] == text[t]:
			p, t = p+1, t+1
		case p < len(pattern) && pattern[p] == one:
			_, size := utf8.DecodeRuneInString(text[t:])
			p, t = p+1, t+size
		case star >= 0:
			resume++
			p, t = star, resume
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}

// CommandWildcard is Wildcard, except that a final " *" also matches a command with no arguments.
func CommandWildcard(pattern, text string, one byte) bool {
	bare, optional := strings.CutSuffix(pattern, " *")
	return Wildcard(pattern, text, one) || optional && Wildcard(bare, text, one)
}

// Meaning is what a pattern plainly means, in patterns whose only special character is *.
type Meaning struct {
	Patterns []string
	Mistake  string // why that differs from what was written, as a clause; "" if it doesn't
}

// Means starts from a pattern as it is written.
func Means(pattern string) Meaning { return Meaning{Patterns: []string{pattern}} }

// Mend rewrites each pattern, and blames the mistake if it is the first to change anything.
func (m *Meaning) Mend(mistake string, rewrite func(pattern string) string) {
	m.Split(mistake, func(pattern string) []string { return []string{rewrite(pattern)} })
}

// Split is Mend for a mistake that packs several patterns into one.
func (m *Meaning) Split(mistake string, rewrite func(pattern string) []string) {
	var mended []string
	for _, pattern := range m.Patterns {
		mended = append(mended, rewrite(pattern)...)
	}
	if m.Mistake == "" && !slices.Equal(mended, m.Patterns) {
		m.Mistake = mistake
	}
	m.Patterns = mended
}

// Replace is Mend with a regular expression.
func (m *Meaning) Replace(mistake string, wrong *regexp.Regexp, right string) {
	m.Mend(mistake, func(pattern string) string { return wrong.ReplaceAllString(pattern, right) })
}

var (
	alternatives = regexp.MustCompile(`\{([^{}]*,[^{}]*)\}|\(([\w -]+(?:\|[\w -]+)+)\)`)
	regexSyntax  = regexp.MustCompile(`^\^|[^\s\\]\$$|\\s[+*]|\.\*\\\.`)
	fromRegex    = strings.NewReplacer(`\s+`, " ", `\s*`, " ", `\s`, " ", `\b`, "", `\.`, ".", ".*", "*", ".+", "*")
)

// MendForeignSyntax reads regular expressions and lists of alternatives, which no agent's
// wildcard patterns have.
func (m *Meaning) MendForeignSyntax() {
	m.Mend("it is not read as a regular expression", func(pattern string) string {
		if !regexSyntax.MatchString(pattern) {
			return pattern
		}
		body, anchored := strings.CutSuffix(fromRegex.Replace(strings.TrimPrefix(pattern, "^")), "$")
		if anchored || strings.HasSuffix(body, "*") {
			return body
		}
		return body + "*"
	})
	m.Split("alternatives in brackets are taken literally", func(pattern string) []string {
		at := alternatives.FindStringIndex(pattern)
		if at == nil {
			return []string{pattern}
		}
		// Later lists give their first choice only, or the patterns would multiply.
		rest := alternatives.ReplaceAllStringFunc(pattern[at[1]:], func(list string) string { return choices(list)[0] })
		var each []string
		for _, choice := range choices(pattern[at[0]:at[1]]) {
			each = append(each, pattern[:at[0]]+choice+rest)
		}
		return each
	})
}

func choices(list string) []string {
	return strings.Split(strings.ReplaceAll(list[1:len(list)-1], "|", ","), ",")
}

// Resembles returns the known name that name is a slip for: another case, other separators, or
// one wrong, missing, extra or swapped letter. It returns "" if there is none.
func Resembles(name string, known []string) string {
	const shortestTypo = 4 // shorter words are a letter away from too many others
	plain := PlainName(name)
	if i := slices.IndexFunc(known, func(k string) bool { return PlainName(k) == plain }); i >= 0 {
		return known[i]
	}
	for _, candidate := range known {
		if len(candidate) >= shortestTypo && oneSlipApart(plain, PlainName(candidate)) {
			return candidate
		}
	}
	return ""
}

// PlainName lowers a name's case and takes out its separators.
func PlainName(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("_- ", r) {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

func oneSlipApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && b == string([]byte{a[1], a[0]})
}
