package hookscript

import (
	"slices"
	"strings"
)

var (
	dots    = set(". ?. ->")
	getters = set("get fetch dig pop")
)

// accessors reads a chain such as .a["b"].get("c") from token i, and gives its keys and its end.
func (ts tokens) accessors(i int) (keys []string, end int) {
	for {
		at := i
		if ts.is(at, "?") || ts.is(at, "!") {
			at++
		}
		dotted := ts.among(at, dots)
		if dotted {
			at++
		}
		switch {
		case (ts.is(at, "[") || dotted && ts.is(at, "{")) && ts[at].mate == at+2 && (ts.kind(at+1, quoted) || ts.is(at, "{")):
			keys, i = append(keys, ts[at+1].text), at+3
		case ts.is(at, "[") && ts.is(at+1, ":") && ts[at].mate == at+3 && ts[at+2].text > "9":
			keys, i = append(keys, ts[at+2].text), at+4
		case ts.is(at, "{") && ts.is(at-1, "}") && ts[at].mate == at+2: // Perl's $a->{b}{c}
			keys, i = append(keys, ts[at+1].text), at+3
		case !dotted:
			return keys, i
		case ts.among(at, getters) && ts.is(at+1, "(") && ts.kind(at+2, quoted):
			keys, i = append(keys, ts[at+2].text), ts.skip(at+1)
			for next := at + 4; ts.is(at, "dig") && next < i && ts.kind(next, quoted); next += 2 {
				keys = append(keys, ts[next].text)
			}
		case ts.kind(at, quoted) || ts.kind(at, word) && !ts.is(at+1, "(") && !notKeys[ts[at].text]:
			keys, i = append(keys, ts[at].text), at+1
		default:
			return keys, i
		}
	}
}

var (
	notKeys = set("length to_s to_json then else end and or as")
	parsers = set("load loads parse decode_json from_json ConvertFrom-Json json")
	// fileReaders show that what is parsed is not the payload.
	fileReaders  = set("open read_text readFileSync readFile readTextFile Get-Content File f fh fp file response res stdout")
	comparisons  = set("== != === !== eq ne in not - is")
	memberships  = set("includes has indexOf include")
	inertCallers = set("isinstance if while type bool Boolean isArray typeof")
	bareBefore   = set("( , in of return : ...")
)

// paths follows the payload through a script's variables. Names are not scoped, which also carries
// a value into a function whose parameter has the same name.
type paths struct {
	ts       tokens
	outline  *outline
	bound    map[string]string // a variable's path, with a leading dot; "" for the payload itself
	raw      map[string]bool   // variables that hold the payload's text
	lists    map[string]int    // where a variable's list of strings opens
	declared map[int]bool      // names in a destructuring pattern
}

func (o *outline) readFields(ts tokens) {
	p := paths{ts, o, map[string]string{}, map[string]bool{}, map[string]int{}, map[int]bool{}}
	for range 2 { // a function may stand before the line that gives it its value
		for i := range ts {
			p.bind(i)
		}
	}
	for i := range ts {
		if path, end, ok := p.resolve(i); ok {
			p.note(i, end, path)
		} else if ts.kind(i, word) && p.raw[ts[i].text] && !ts.is(i+1, "=") {
			o.raw = o.raw || p.searchesText(i)
		}
	}
	// An object that was only a step to its members is not itself read.
	for _, f := range slices.Clone(o.fields) {
		o.fields = slices.DeleteFunc(o.fields, func(step mention) bool {
			return strings.HasPrefix(f.text, step.text+".") && !slices.Contains(o.wholeFields, step.text)
		})
	}
}

// resolve gives the path of the expression that starts at i.
func (p paths) resolve(i int) (path string, end int, ok bool) {
	ts := p.ts
	if !ts.kind(i, word) || ts.among(i-1, dots) && !ts.among(i, parsers) {
		return "", 0, false
	}
	path, ok = p.bound[ts[i].text]
	end = i + 1
	if ts.among(i, parsers) && ts.is(i+1, "(") {
		end = ts.skip(i + 1)
		path, ok = "", p.parsesPayload(i, end)
	}
	if !ok && !ts.among(end, dots) && !ts.is(end, "[") {
		return "", 0, false
	}
	keys, end := ts.accessors(end)
	// (data.get("tool_input") or {}).get("command")
	if (ts.is(end, "or") || ts.is(end, "||") || ts.is(end, "??")) && ts.is(end+1, "{") && ts.is(end+3, ")") {
		more, further := ts.accessors(end + 4)
		keys, end = append(keys, more...), further
	}
	if !ok && len(keys) > 0 && isEnvelopeKey(keys[0]) && !ts.is(i, "self") && !ts.is(i, "this") {
		p.bound[ts[i].text], ok = "", true
	}
	for _, key := range keys {
		path += "." + key
	}
	return path, end, ok
}

// isEnvelopeKey reports that whatever has this key is the payload, however it got here.
func isEnvelopeKey(key string) bool { return key == "tool_input" || key == "hook_event_name" }

func (p paths) parsesPayload(from, to int) bool {
	return p.ts.find(from, to, stdinWords) >= 0 || p.ts.find(from, to, fileReaders) < 0 ||
		slices.ContainsFunc(p.ts[from:min(to, len(p.ts))], func(t token) bool { return t.text == "0" || isStdinPath(t.text) })
}

var stdinWords = set("stdin STDIN $stdin In $input")

func (p paths) bind(i int) {
	ts := p.ts
	if !ts.is(i, "=") && !ts.is(i, "+=") || i == 0 {
		return
	}
	name, from, end := ts[ts.target(i)].text, i+1, ts.end(i+1)
	if ts.is(from, "[") || ts.is(from, "(") || ts.is(from, "{") || ts.is(from, "new") || ts.is(from, "@") {
		p.lists[name] = from
	}
	path, found := "", false
	for at, plain := from, true; at < min(end, from+8) && !found; at++ {
		if plain || ts.among(at, parsers) {
			var after int
			path, after, found = p.resolve(at)
			found = found && !ts.among(after, comparisons) && !ts.is(after+1, "match")
		}
		plain = plain && ts.among(at, casts)
	}
	if !found && ts.is(end-1, "ConvertFrom-Json") {
		path, found = "", p.parsesPayload(from, end)
	}
	switch {
	case found && ts.is(i-1, "}"):
		p.destructure(ts[i-1].mate, path)
	case found && !ts.among(i-2, dots):
		if old, ok := p.bound[name]; !ok || old != "" && strings.Count(path, ".") < strings.Count(old, ".") {
			p.bound[name] = path
		}
	case ts.is(i-1, "}") && ts.find(ts[i-1].mate, i, toolKeys) >= 0:
		p.destructure(ts[i-1].mate, "")
	case ts.find(from, end, stdinWords) >= 0 || ts.is(from+1, "chunk") || ts.is(from, "chunk"):
		p.raw[name] = true
	}
}

// target gives the name before the = at i, looking past a type.
func (ts tokens) target(i int) int {
	for at := i - 1; at > 0 && at > i-10 && ts[at].indent < 0 && !ts.is(at, "}") && !ts.is(at, ";"); at-- {
		if ts.is(at, ":") && ts.kind(at-1, word) && (ts[at-1].indent >= 0 && !ts.is(at-1, "try") && !ts.is(at-1, "else") || ts.among(at-2, declarers)) {
			return at - 1
		}
	}
	return i - 1
}

var (
	declarers = set("const let var")
	toolKeys  = set("tool_input tool_name")
	// casts may stand before a value and leave it what it is.
	casts = set("( [ ] await str String string dict Path")
)

func (p paths) destructure(open int, from string) {
	ts := p.ts
	for at := open + 1; at < ts[open].mate; at = ts.end(at) + 1 {
		path, name := from+"."+ts[at].text, at
		if ts.is(at+1, ":") {
			name = at + 2
		}
		if ts.is(name, "{") {
			p.destructure(name, path)
		} else if ts.kind(at, word) && ts.kind(name, word) {
			p.bound[ts[name].text], p.declared[name] = path, true
		}
	}
}

func (p paths) note(i, end int, path string) {
	ts, o := p.ts, p.outline
	path = strings.TrimPrefix(path, ".")
	if ts.is(end, "=") {
		return
	}
	handedOn := ts.among(i-1, bareBefore) && !ts.among(i-2, inertCallers) && ts.among(end, separators) ||
		ts.among(end, dots) && !ts.is(end+1, "get") || ts.is(end, "[") || ts.is(end+1, "get")
	switch {
	case len(o.fields) >= maxFindings/10: // a bundle
		o.raw = true
		return
	case path == "":
		o.raw = o.raw || handedOn && !ts.among(i, parsers)
		return
	case handedOn && !p.declared[i]:
		add(&o.wholeFields, path)
	}
	if !slices.ContainsFunc(o.fields, func(m mention) bool { return m.text == path }) {
		o.fields = append(o.fields, mention{text: path, line: ts[i].line})
	}
	if isToolName(path) && !ts.is(i-1, "typeof") {
		p.noteTools(i, end)
	}
}

func (p paths) searchesText(i int) bool {
	ts := p.ts
	return ts.is(i-1, "in") || ts.is(i+1, "=~") || ts.is(i+2, "match") || ts.among(i+2, memberships) ||
		ts.is(i-2, "test") || ts.is(i-1, ",") && ts.is(i+1, ")")
}

// noteTools finds the strings that the expression in [i, end) is compared with.
func (p paths) noteTools(i, end int) {
	ts := p.ts
	at := end
	for ts.among(at, comparisons) || ts.is(at, "notin") || ts.is(at, "@") {
		at++
	}
	switch {
	case at > end:
	case ts.among(i-2, memberships) && ts.is(i-4, "]"):
		at = ts[i-4].mate
	case ts.among(i-2, memberships):
		at = i - 4
	case ts.is(i-2, "switch") && ts.is(end+1, "{"):
		for c := end + 2; c < ts[end+1].mate; c = ts.skip(c) {
			if ts.is(c, "case") && ts.kind(c+1, quoted) {
				p.outline.tools = append(p.outline.tools, mention{text: ts[c+1].text, line: ts[c].line})
			}
		}
		return
	default:
		return
	}
	if at < 0 || at >= len(ts) {
		return
	}
	to := ts.skip(at)
	if list, ok := p.lists[ts[at].text]; ok && ts[at].kind == word {
		at, to = list, ts.end(list)
	}
	for _, t := range ts[at:min(to, len(ts))] {
		if t.kind == quoted {
			p.outline.tools = append(p.outline.tools, mention{text: t.text, line: ts[i].line})
		}
	}
}
