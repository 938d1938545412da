package judge

import "failshut/modes"

// diagnostic is one way in which a shell, a parser or an interpreter says that it gave up.
type diagnostic struct {
	// hint is on the first line of every match. Most output has none, and then no pattern is compiled.
	hint string
	// pattern starts on the hint's line. Its groups: "at" or "file" is the file that the message
	// is about, "name" what is missing, and "say" the part to quote.
	pattern string
	kind    modes.Kind
	// exitsTwo says that the program then exits with 2, which looks like a refusal.
	exitsTwo bool
	// trace marks a stack trace, which tests that a healthy hook runs may print as well.
	trace bool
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
	{hint: "open ", pattern: located + `\.: (?:cannot|Can't) open (?P<name>[^:\n]+)(?:: .*)?$`, kind: modes.HookMissing, exitsTwo: true},
	{hint: "open ", pattern: `[\w.+-]*sh: 0: (?:cannot|Can't) open (?P<name>[^:\n]+)(?:: .*)?$`, kind: modes.HookMissing, exitsTwo: true},
	{hint: "cannot open ", pattern: located + `cannot open ` + runnable + `: No such file$`, kind: modes.HookMissing, exitsTwo: true},
	{hint: "can't open file", pattern: `[\w.+-]+: can't open file '(?P<name>[^\n]+)': \[Errno \d+\] .*$`, kind: modes.HookMissing, exitsTwo: true},
	{hint: "Can't open perl", pattern: `^Can't open perl script "(?P<name>[^\n]+)": .*$`, kind: modes.HookMissing, exitsTwo: true},
	{hint: "Failed to spawn", pattern: "^error: Failed to spawn: `(?P<name>[^`\n]+)`(?:\n +Caused by: .*)*", kind: modes.HookMissing, exitsTwo: true},
	{hint: "Cannot find module", pattern: `^Error: Cannot find module '(?P<name>/[^\n]+)'\n +at `, kind: modes.HookMissing},

	{hint: "yntax error", pattern: `(?P<say>` + located + `(?:Syntax error: |syntax error(?: near |: unexpected | in conditional )).*)(?:\n.*: line \d+: .*)*`, kind: modes.Crashed, exitsTwo: true},
	{hint: "unexpected EOF", pattern: `(?P<say>` + located + `unexpected EOF while looking for .*)(?:\n.*: line \d+: .*)*`, kind: modes.Crashed, exitsTwo: true},
	{hint: "conditional ", pattern: `(?P<say>` + located + `(?:conditional binary operator expected|unexpected (?:token|argument) .*conditional ).*)(?:\n.*: line \d+: .*)*`, kind: modes.Crashed, exitsTwo: true},
	{hint: "numeric argument", pattern: located + `exit: .*: numeric argument required$`, kind: modes.Crashed, exitsTwo: true},
	{hint: "Illegal number", pattern: located + `exit: Illegal number: .*$`, kind: modes.Crashed, exitsTwo: true},
	{hint: "ad substitution", pattern: located + `(?:.*: bad|Bad) substitution$`, kind: modes.Crashed, exitsTwo: true},
	{hint: " option", pattern: `(?P<say>` + located + `(?:set|read|export|local): (?:Illegal option|[^\n]*invalid option).*)(?:\n\w+: usage: .*)?`, kind: modes.Crashed, exitsTwo: true},
	{hint: "parameter not set", pattern: located + `\w+: parameter not set.*$`, kind: modes.Crashed, exitsTwo: true},
	{hint: "unbound variable", pattern: located + `[^:\n]+: unbound variable$`, kind: modes.Crashed},
	{hint: "unexpected operator", pattern: located + `(?:\[|test): .*unexpected operator$`, kind: modes.Crashed, exitsTwo: true},
	{hint: "parse error", pattern: `^(?P<at>[^:\n]+):\d+: parse error near .*$`, kind: modes.Crashed},

	{hint: "jq: error", pattern: `^(?P<say>jq: error: .*)\n(?:.*\n){0,40}?jq: \d+ compile errors?$`, kind: modes.Crashed, exitsTwo: true},
	{hint: "jq: ", pattern: `^(?P<say>jq: (?:Unknown option |(?:error: )?Could not open |--\w+ takes ).*)(?:\n(?:Use jq|or see) .*)*`, kind: modes.Crashed, exitsTwo: true},
	{hint: "jq: error", pattern: `^jq: error(?: \(at [^\n]*?\))?(?: \(not a string\))?: .*$`, kind: modes.Crashed},
	{hint: "parse error", pattern: `^(?:jq: )?parse error: .* at (?:EOF at )?line \d+, column \d+.*$`, kind: modes.Crashed},
	{hint: "grep: ", pattern: `^(?P<say>[ef]?grep: (?:(?:invalid|unrecognized) option|Unmatched |Invalid |Trailing backslash|support for the -P|repetition-operator|parentheses not balanced).*)(?:\n(?:[Uu]sage: |Try |\t).*)*`, kind: modes.Crashed, exitsTwo: true},
	{hint: "awk: ", pattern: `^[gm]?awk: (?:(?:cmd\. )?line:? ?\d+:)?[ ^]*(?:syntax error|missing |runaway |fatal: |regular expression compile).*$`, kind: modes.Crashed},
	{hint: "sed: -e expression", pattern: `^sed: -e expression #\d+, char \d+: .*$`, kind: modes.Crashed},

	{hint: "Traceback (most", pattern: `Traceback \(most recent call last\):\r?\n(?:[ \t].*\n)+(?P<say>\S.*)?`, kind: modes.Crashed, trace: true},
	{hint: `  File "`, pattern: `^  File ".*?(?P<file>[\w.+-]*)", line \d+\r?\n(?:[ \t].*\n)*(?P<say>(?:Syntax|Indentation|Tab)Error: .*)`, kind: modes.Crashed},
	{hint: "rror", pattern: `(?P<say>\w*[Ee]rror(?: \[\w+\])?(?:: .*)?)\n(?:.*\n){0,8}? {2,}at \D.*(?::\d+:\d+|<anonymous>|native)\)?(?: \{)?$(?:\n(?:[ }].*|(?:Node\.js|Bun) v.*|$))*`, kind: modes.Crashed, trace: true},
	{hint: "--trace-uncaught", pattern: `^\(Use .node --trace-uncaught .* to show where the exception was thrown\)$`, kind: modes.Crashed},
	{hint: "No module named", pattern: `^\S*python[\d.]*: No module named (?P<name>\S+)$`, kind: modes.HookMissing},
	{hint: " in @INC", pattern: `^Can't locate \S+ in @INC .* line \d+\.$(?:\nBEGIN failed.*)*`, kind: modes.HookMissing, exitsTwo: true},
	{hint: "compilation errors", pattern: `^Execution of .* aborted due to compilation errors\.$`, kind: modes.Crashed},
	{hint: "Segmentation fault", pattern: `(?:^|` + located + ` *\d+ )Segmentation fault(?: +\S.*)?$`, kind: modes.Crashed},
	{hint: ":in ", pattern: `[\w.+-]+:\d+:in [` + "`" + `'].*: .* \([A-Z][\w:]*(?:Error|Exception)\)$(?:\n\tfrom .*)*`, kind: modes.Crashed, trace: true},
	{hint: "panic: ", pattern: `^(?P<say>panic: .*)\n(?:.*\n){0,4}goroutine \d+ \[running\]:(?s:.*)`, kind: modes.Crashed, exitsTwo: true},
	{hint: "usage: ", pattern: `^usage: .*\n(?:[ \t].*\n)*(?P<say>(?P<at>[\w.+-]+): error: (?:unrecognized arguments|the following arguments|argument ).*)`, kind: modes.Crashed, exitsTwo: true},
}
