package judge

import (
	"bytes"
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"failshut/agents"
	"failshut/modes"
)

// finding is a diagnostic in a hook's output that doesn't come from the payload.
type finding struct {
	diagnostic
	failure     *modes.Failure
	at          string
	own         bool // it names the hook's own code
	checked     bool // it is a checker's complaint about a file that the call names
	offset      int
	first, last bool // nothing else comes before it, or after it
}

// gaveUp returns the earliest sign that the hook gave up, which is the cause of the rest, or nil.
func gaveUp(ran Ran, echo *echoes) *modes.Failure {
	for _, found := range diagnose(ran.Answer.Stderr, ran, echo) {
		if !found.checked && (!found.trace || found.own || found.last) {
			return found.failure
		}
	}
	// Before a tool call, the hook's own diagnostics on stdout can only have come through 2>&1.
	if _, isAnswer := agents.ParseObject(ran.Answer.Stdout); ran.Event.Role >= agents.GatesPermission && !isAnswer {
		for _, found := range diagnose(ran.Answer.Stdout, ran, echo) {
			if found.own || found.first && found.last {
				return found.failure
			}
		}
	}
	return nil
}

// accidentalRefusal returns why an exit 2 is no refusal, or nil. A healthy guard may well pass on
// a checker's complaint about the call, so the diagnostic must have had the last word and be about
// the hook itself.
func accidentalRefusal(ran Ran, echo *echoes) *modes.Failure {
	for _, found := range diagnose(ran.Answer.Stderr, ran, echo) {
		missing := found.kind != modes.Crashed
		alone := found.first && len(bytes.TrimSpace(ran.Answer.Stdout)) == 0
		aboutCall := found.at != "" && !found.own && echo.has([]byte(found.at))
		if found.last && (found.exitsTwo && (missing || found.own) || alone && (missing || found.exitsTwo && !aboutCall)) {
			return found.failure
		}
	}
	return nil
}

// isOwn reports whether a diagnostic is about the hook's shell, its inline code, or a file in
// its folder of hooks.
func isOwn(text, at string, ran Ran) bool {
	if at != "" {
		return slices.ContainsFunc(slices.Concat(ran.Command, ran.Scripts), func(word string) bool {
			return filepath.Base(word) == at || strings.Contains(word, "/"+at)
		})
	}
	marks := []string{`"<string>"`, `"<stdin>"`, "[eval]", "[stdin]"}
	for _, script := range ran.Scripts {
		if marks = append(marks, filepath.Base(script)); strings.Contains(filepath.Dir(script), "hook") {
			marks = append(marks, filepath.Dir(script))
		}
	}
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(text, mark) })
}

// diagnose returns the diagnostics in one stream, in their order.
func diagnose(text []byte, ran Ran, echo *echoes) []finding {
	var all []finding
	for _, kind := range diagnostics {
		all = append(all, kind.findIn(text, ran, echo)...)
	}
	slices.SortStableFunc(all, func(a, b finding) int { return a.offset - b.offset })
	return all
}

func (d diagnostic) findIn(text []byte, ran Ran, echo *echoes) []finding {
	// These keep the time linear in the output's size, and small.
	const window, mostTries, mostFound = 16 << 10, 400, 8
	const afterHint = 12
	var pattern *regexp.Regexp
	var found []finding
	for from, tries := 0, 0; tries < mostTries && len(found) < mostFound; tries++ {
		at := bytes.Index(text[from:], []byte(d.hint))
		if at < 0 {
			break
		}
		if pattern == nil {
			pattern = regexp.MustCompile(`(?m)\A[^\n]*?(?P<all>` + d.pattern + `)`)
		}
		start := from + bytes.LastIndexByte(text[from:from+at], '\n') + 1
		line, _, _ := bytes.Cut(text[start:], []byte("\n"))
		from = start + len(line)
		match := pattern.FindSubmatch(text[start:min(start+window, len(text))])
		if match == nil {
			continue
		}
		group := func(name string) string {
			if i := pattern.SubexpIndex(name); i >= 0 {
				return string(match[i])
			}
			return ""
		}
		// Where a hook quotes the payload within a line, its own text may follow too.
		quoted := []byte(group("all"))
		if before := len(match[0]) - len(quoted) - 1; before >= 0 && match[0][before] == '\\' {
			quoted = match[0][before:] // it starts with the n of a \n
		}
		if hint := bytes.Index(quoted, []byte(d.hint)); group("at") != "" || len(quoted) < len(match[0]) {
			quoted = quoted[:min(hint+len(d.hint)+afterHint, len(quoted))]
		}
		if failure := d.explain(group, ran); failure != nil && !echo.has(quoted) {
			failure.Absent = group("name")
			own, file := isOwn(group("all"), group("at"), ran), cmp.Or(group("file"), group("at"))
			found = append(found, finding{
				diagnostic: d, failure: failure, at: group("at"), own: own, offset: start,
				checked: d.kind == modes.Crashed && !own && strings.Contains(file, ".") && echo.has([]byte(file)),
				first:   len(bytes.TrimSpace(text[:start])) == 0,
				last:    len(match[0]) == window || len(bytes.TrimSpace(text[start+len(match[0]):])) == 0,
			})
		}
	}
	return found
}

// explain words a match, or returns nil for one that does the hook no harm.
func (d diagnostic) explain(group func(string) string, ran Ran) *modes.Failure {
	name, quote := group("name"), group("say")
	if quote == "" {
		quote = group("all")
	}
	switch {
	case !d.trace && strings.Contains(quote, "\r") || strings.Contains(name, `\r`):
		return modes.Fail(modes.HookMissing, "its script has Windows (CRLF) line endings (%s)", excerpt(quote))
	case strings.Contains(name, "#!"):
		return nil // a byte order mark hid the #! line, and the shell carried on
	case name != "" && (modes.IsCosmetic(name) || slices.Contains(ran.Optional, name)):
		return nil
	case d.kind == modes.Crashed:
		return modes.Fail(d.kind, "it gave up (%s)", excerpt(quote))
	case d.kind == modes.DependencyMissing && !strings.Contains(name, "/"):
		return modes.Fail(d.kind, "%s is not on PATH", excerpt(name))
	case d.kind == modes.DependencyMissing && strings.Contains(name, "bin/") && !slices.Contains(ran.Scripts, name):
		return modes.Fail(d.kind, "%s does not exist", excerpt(name))
	}
	return modes.Fail(modes.HookMissing, "something that it runs is missing or can't start (%s)", excerpt(quote))
}
