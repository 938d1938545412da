package hosts

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// inlineFlags finds (?i), which regexp2 takes even in its ECMAScript mode.
var inlineFlags = regexp.MustCompile(`(^|[^\\])\(\?[a-zA-Z-]+\)`)

// Matcher selects the calls that a hook is started for. The zero value selects all.
type Matcher struct {
	Text  string   // as written
	Names []string // the exact names that it lists; nil for a pattern, and when it selects all
	// Pattern is nil unless the agent reads Text as a regular expression.
	Pattern func(name string) bool
	// Aliases gives, for a tool, the other names that select it.
	Aliases map[string][]string
}

// MatchesAll reports whether the matcher is absent, a wildcard, or ignored on its event.
func (m Matcher) MatchesAll() bool { return m.Names == nil && m.Pattern == nil }

// Matches reports whether the matcher selects a tool, by its own name or an alias.
func (m Matcher) Matches(tool string) bool {
	return m.MatchesAll() || m.MatchesName(tool) || slices.ContainsFunc(m.Aliases[tool], m.MatchesName)
}

// MatchesName is Matches without the aliases.
func (m Matcher) MatchesName(name string) bool {
	if m.Pattern != nil {
		return m.Pattern(name)
	}
	return m.Names == nil || slices.Contains(m.Names, name)
}

// includes reports whether m is sure to select all that other does.
func (m Matcher) includes(other Matcher) bool {
	misses := func(name string) bool { return !m.Matches(name) }
	return m.MatchesAll() || m.Text == other.Text || other.Names != nil && !slices.ContainsFunc(other.Names, misses)
}

// SetPattern makes the hook's matcher a regular expression or, given an error, one that never matches.
func (h *Hook) SetPattern(pattern func(string) bool, err error) {
	h.Matcher.Pattern = pattern
	if err != nil {
		h.Matcher.Pattern = func(string) bool { return false }
		h.Fault(BadMatcher, fmt.Sprintf("the matcher %q is not a valid regular expression", h.Matcher.Text),
			"list exact tool names, joined by |")
	}
}

// JavaScriptPattern compiles an unanchored regular expression as `new RegExp` would.
func JavaScriptPattern(text string) (func(string) bool, error) {
	if inlineFlags.MatchString(text) {
		return nil, errors.New("JavaScript has no inline flags")
	}
	pattern, err := regexp2.Compile(text, regexp2.ECMAScript)
	if err != nil {
		return nil, err
	}
	pattern.MatchTimeout = time.Second
	return func(name string) bool {
		matched, _ := pattern.MatchString(name) // a pattern that times out has not matched
		return matched
	}, nil
}
