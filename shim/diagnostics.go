package shim

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"failshut/agents"
	"failshut/modes"
)

// diagnostic is one way in which a shell, a parser or an interpreter says that it gave up.
type diagnostic struct {
	// hint is on the first line of every match. Most output has none, and then no pattern is compiled.
	hint string
	// pattern starts on the hint's line. Its groups: "at" is the file that the message is about,
	// "name" what is missing, and "say" the part to quote.
	pattern string
	kind    modes.Kind
	// exitsTwo says that the program then exits with 2, which looks like a refusal.
	exitsTwo bool
}

// located is how bash and dash begin a message: "guard.sh: line 3: ", "sh: 1: ", "bash: -c: line 1: ".
const located = `(?P<at>[\w.+-]*): (?:(?:-c|eval|command substitution): )?(?:line )?\d+: `

// runnable tells a missing program from a log file that can't be written, which bash words alike.
const runnable = `(?P<name>[^:\n]*(?:\.(?:sh|bash|py|js|mjs|cjs|ts|rb|pl)|/s?bin/[^:/\n]+))`

var diagnostics = []diagnostic{
	{hint: "not found", pattern: located + `(?:exec: |eval: )?(?P<name>[^:\n]+): (?:command )?not found$`, kind: modes.DependencyMissing},
	{hint: "not found", pattern: `^(?:\S*/)?(?:(?:ba|z|da|k|a)?sh|pyenv): (?P<name>[^:\n]+): (?:command )?not found$`, kind: modes.DependencyMissing},
	{hint: "not found", pattern: `[\w.+-]+:\d+: command not found: (?P<name>.+)$`, kind: modes.DependencyMissing},
	{hint: "not found", pattern: located + `(?P<name>[^:\n]+): cannot execute: required file not found$`, kind: modes.HookMissing},
	{hint: "not found", pattern: `^error: (?:Module|Script) not found "(?P<name>[^"\n]+)"`, kind: modes.HookMissing},
	{hint: "bad interpreter", pattern: `[\w.+-]+: [^:\n]+: bad interpreter: .*$`, kind: modes.HookMissing},
	{hint: "No such file", pattern: `^(?:\S*/)?env: ['‘]?(?P<name>[^:\n]+?)['’]?: No such file or directory$`, kind: modes.HookMissing},
	{hint: "No such file", pattern: `^(?:xargs|timeout|nice|nohup): (?:failed to run command )?['‘]?(?P<name>[^:\n]+?)['’]?: No such file or directory$`, kind: modes.DependencyMissing},
	{hint: "No such file", pattern: `^(?:\S*/)?bash: (?P<name>[^:\n]+): No such file or directory$`, kind: modes.HookMissing},
	{hint: "No such file", pattern: located + `(?:exec: |source: |\.: )?` + runnable + `: No such file or directory$`, kind: modes.HookMissing},
	{hint: "No such file", pattern: `^(?:\S*/)?ruby: No such file or directory -- (?P<name>.+) \(LoadError\)$`, kind: modes.HookMissing},
	{hint: "Permission denied", pattern: located + `(?:exec: )?` + runnable + `: Permission denied$`, kind: modes.HookMissing},
	{hint: "open ", pattern: located + `(?:\.: )?(?:cannot|Can't) open ` + runnable + `(?:: .*)?$`, kind: modes.HookMissing, exitsTwo: true},
	{hint: "open ", pattern: `[\w.+-]*sh: 0: (?:cannot|Can't) open (?P<name>[^:\n]+)(?:: .*)?$`, kind: modes.HookMissing, exitsTwo: true},
	{hint: "can't open file", pattern: `[\w.+-]+: can't open file '(?P<name>[^\n]+)': \[Errno \d+\] .*$`, kind: modes.HookMissing, exitsTwo: true},
	{hint: "Can't open perl", pattern: `^Can't open perl script "(?P<name>[^\n]+)": .*$`, kind: modes.HookMissing, exitsTwo: true},
	{hint: "Failed to spawn", pattern: "^error: Failed to spawn: `(?P<name>[^`\n]+)`(?:\n +Caused by: .*)*", kind: modes.HookMissing, exitsTwo: true},
	{hint: "Cannot find module", pattern: `^Error: Cannot find module '(?P<name>/[^\n]+)'\n +at `, kind: modes.HookMissing},

	{hint: "yntax error", pattern: `(?P<say>` + located + `(?:Syntax error: |syntax error(?: near |: unexpected | in conditional )).*)(?:\n.*: line \d+: .*)*`, kind: modes.Crashed, exitsTwo: true},
	{hint: "unexpected EOF", pattern: `(?P<say>` + located + `unexpected EOF while looking for .*)(?:\n.*: line \d+: .*)*`, kind: modes.Crashed, exitsTwo: true},
	{hint: "ad substitution", pattern: located + `(?:.*: bad|Bad) substitution$`, kind: modes.Crashed, exitsTwo: true},
	{hint: " option", pattern: `(?P<say>` + located + `(?:set|read|export|local): (?:Illegal option|[^\n]*invalid option).*)(?:\n\w+: usage: .*)?`, kind: modes.Crashed, exitsTwo: true},
	{hint: "parameter not set", pattern: located + `\w+: parameter not set.*$`, kind: modes.Crashed, exitsTwo: true},
	{hint: "unbound variable", pattern: located + `[^:\n]+: unbound variable$`, kind: modes.Crashed},
	{hint: "unexpected operator", pattern: located + `(?:\[|test): .*unexpected operator$`, kind: modes.Crashed},
	{hint: "parse error", pattern: `^(?P<at>[^:\n]+):\d+: parse error near .*$`, kind: modes.Crashed},

	{hint: "jq: error", pattern: `^(?P<say>jq: error: .*)\n(?:.*\n){0,40}?jq: \d+ compile errors?$`, kind: modes.Crashed, exitsTwo: true},
	{hint: "jq: ", pattern: `^(?P<say>jq: (?:Unknown option |error: Could not open |--\w+ takes ).*)(?:\n(?:Use jq|or see) .*)*`, kind: modes.Crashed, exitsTwo: true},
	{hint: "jq: error", pattern: `^jq: error(?: \(at [^\n]*?\))?(?: \(not a string\))?: .*$`, kind: modes.Crashed},
	{hint: "parse error", pattern: `^(?:jq: )?parse error: .* at (?:EOF at )?line \d+, column \d+.*$`, kind: modes.Crashed},
	{hint: "grep: ", pattern: `^(?P<say>[ef]?grep: (?:(?:invalid|unrecognized) option|Unmatched |Invalid |Trailing backslash|support for the -P|repetition-operator|parentheses not balanced).*)(?:\n(?:[Uu]sage: |Try |\t).*)*`, kind: modes.Crashed, exitsTwo: true},
	{hint: "sed: -e expression", pattern: `^sed: -e expression #\d+, char \d+: .*$`, kind: modes.Crashed},

	{hint: "Traceback (most", pattern: `Traceback \(most recent call last\):\r?\n(?:[ \t].*\n)+(?P<say>\S.*)?`, kind: modes.Crashed},
	{hint: `  File "`, pattern: `^  File ".*", line \d+\r?\n(?:[ \t].*\n)*(?P<say>(?:Syntax|Indentation|Tab)Error: .*)`, kind: modes.Crashed},
	{hint: "Error", pattern: `(?P<say>\w*Error(?: \[\w+\])?(?:: .*)?)\n(?:.*\n){0,8}? {2,}at \S.*(?::\d+:\d+|<anonymous>|native)\)?(?: \{)?$`, kind: modes.Crashed},
	{hint: ":in ", pattern: `[\w.+-]+:\d+:in [` + "`" + `'].*: .* \([A-Z][\w:]*(?:Error|Exception)\)$`, kind: modes.Crashed},
	{hint: "panic: ", pattern: `^(?P<say>panic: .*)\n(?:.*\n){0,4}goroutine \d+ \[running\]:(?s:.*)`, kind: modes.Crashed, exitsTwo: true},
	{hint: "usage: ", pattern: `^usage: .*\n(?:[ \t].*\n)*(?P<say>(?P<at>[\w.+-]+): error: (?:unrecognized arguments|the following arguments|argument ).*)`, kind: modes.Crashed, exitsTwo: true},
}

// finding is a diagnostic in a hook's output that is the hook's own.
type finding struct {
	failure     *modes.Failure
	exitsTwo    bool
	at          string
	offset      int
	first, last bool // nothing else comes before it, or after it
}

// firstDiagnostic returns the earliest sign that the hook gave up, which is the cause of the rest.
func firstDiagnostic(ran Ran, echo *echoes) *finding {
	found := diagnose(ran.Answer.Stderr, ran, echo)
	// Before a tool call stdout is no place for other text, so there it can only come from 2>&1.
	if len(found) == 0 && ran.Event.Role >= agents.GatesPermission {
		found = diagnose(ran.Answer.Stdout, ran, echo)
	}
	if len(found) == 0 {
		return nil
	}
	return &found[0]
}

// accidentalRefusal returns why an exit 2 is no refusal, or nil. A healthy guard may well pass on
// a checker's complaint about the call, so the diagnostic must have had the last word and be about
// the hook itself.
func accidentalRefusal(ran Ran, echo *echoes) *modes.Failure {
	for _, found := range diagnose(ran.Answer.Stderr, ran, echo) {
		isOwn := func(word string) bool { return filepath.Base(word) == found.at || strings.Contains(word, "/"+found.at) }
		own := found.at != "" && slices.ContainsFunc(slices.Concat(ran.Command, ran.Scripts), isOwn)
		missing := found.failure.Kind != modes.Crashed
		alone := found.first && len(bytes.TrimSpace(ran.Answer.Stdout)) == 0
		aboutCall := found.at != "" && !own && echo.has([]byte(found.at))
		if found.last && (found.exitsTwo && (missing || own) || alone && (missing || found.exitsTwo && !aboutCall)) {
			return found.failure
		}
	}
	return nil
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
		failure := d.explain(group, ran)
		if failure != nil && !echo.has([]byte(group("all"))) {
			found = append(found, finding{
				failure: failure, exitsTwo: d.exitsTwo, at: group("at"), offset: start,
				first: len(bytes.TrimSpace(text[:start])) == 0,
				last:  len(match[0]) == window || len(bytes.TrimSpace(text[start+len(match[0]):])) == 0,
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
	case strings.Contains(name+quote, "\r") && !strings.HasSuffix(quote, "\r") || strings.Contains(quote, `\r'`) || strings.Contains(name, `\r`):
		return modes.Fail(modes.HookMissing, "its script has Windows (CRLF) line endings (%s)", excerpt(quote))
	case strings.Contains(name, "#!"):
		return nil // a byte order mark hid the #! line, and the shell carried on
	case name != "" && (modes.IsCosmetic(name) || slices.Contains(ran.Optional, name)):
		return nil
	case d.kind == modes.Crashed:
		return modes.Fail(d.kind, "it gave up (%s)", excerpt(quote))
	case d.kind == modes.DependencyMissing && !isPath(name):
		return modes.Fail(d.kind, "%s is not on PATH", excerpt(name))
	case d.kind == modes.DependencyMissing && strings.Contains(name, "bin/") && !slices.Contains(ran.Scripts, name):
		return modes.Fail(d.kind, "%s does not exist", excerpt(name))
	}
	return modes.Fail(modes.HookMissing, "something that it runs is missing or can't start (%s)", excerpt(quote))
}
