package hookscript

import (
	"slices"
	"strconv"
	"strings"
)

// filter is what a jq program does.
type filter struct {
	tokens     tokens
	fields     []string
	tools      []string
	objects    []int // the outermost objects that it builds
	texts      []string
	halts      []int // exit codes
	pullsInput bool  // it reads its input even under -n
	walks      bool  // it looks at its input as a whole
}

var (
	jqWalkers     = set(".. tostring tojson @json @text paths to_entries recurse getpath walk")
	jqComparisons = set("== !=")
	jqPairOptions = set("--arg --argjson --slurpfile --rawfile")
)

func readFilter(text string) *filter {
	ts := tokenize(jqLanguage, text)
	f := &filter{tokens: ts}
	// prefixes holds what "." stands for, in each open bracket.
	prefixes := []string{""}
	objectEnd := 0
	for i := 0; i < len(ts); i++ {
		prefix := &prefixes[len(prefixes)-1]
		switch {
		case ts.is(i, "(") || ts.is(i, "[") || ts.is(i, "{"):
			prefixes = append(prefixes, *prefix)
			if i >= objectEnd && ts.isObject(i) {
				f.objects, objectEnd = append(f.objects, i), ts[i].mate
			}
		case ts.among(i, closers) && len(prefixes) > 1:
			prefixes = prefixes[:len(prefixes)-1]
		case ts.is(i, "halt_error"):
			code := 5
			if ts.is(i+1, "(") && i+2 < len(ts) {
				code, _ = strconv.Atoi(ts[i+2].text)
			}
			f.halts = append(f.halts, code)
		case (ts.is(i, "input") || ts.is(i, "inputs")) && !ts.is(i+1, ":"):
			f.pullsInput = true
		case ts.among(i, jqWalkers):
			f.walks = f.walks || *prefix == ""
		case ts[i].kind == quoted && strings.HasPrefix(ts[i].text, "{"):
			f.texts = append(f.texts, ts[i].text)
		case ts.is(i, ".") && (i == 0 || !strings.HasPrefix(ts[i-1].text, "$")):
			i = f.path(i, prefix)
		}
	}
	return f
}

// path reads the path that starts at i, and gives its last token.
func (f *filter) path(i int, prefix *string) int {
	ts := f.tokens
	keys, end := ts.accessors(i)
	if len(keys) == 0 {
		return i
	}
	path := strings.TrimPrefix(*prefix+"."+strings.Join(keys, "."), ".")
	if isToolName(path) && ts.among(end, jqComparisons) && ts.kind(end+1, quoted) {
		f.tools = append(f.tools, ts[end+1].text)
	}
	// In `.tool_input | .command`, the second path goes on from the first.
	if ts.is(end, "|") && (ts.is(end+1, ".") || ts.is(end+1, "(") || ts.is(end+1, "[")) {
		*prefix = path
	} else {
		add(&f.fields, path)
	}
	return end - 1
}

// jqCall is jq's command line.
type jqCall struct {
	filter  value
	files   []value
	named   map[string]string // as JSON
	given   origin
	options string // the short ones
}

func parseJQ(args []value) (c jqCall) {
	c.named = map[string]string{}
	var words []value
	for i := 0; i < len(args); i++ {
		switch text := args[i].text; {
		case jqPairOptions[text] && i+2 < len(args):
			if v := args[i+2]; text == "--arg" && len(v.others) == 0 {
				c.named["$"+args[i+1].text] = jsonString(v.text)
			}
			c.given = c.given.and(args[i+2].origin)
			i += 2
		case text == "--indent":
			i++
		case text == "--null-input" || text == "--exit-status" || text == "--from-file":
			c.options += text[2:3]
		case strings.HasPrefix(text, "--"):
		case strings.HasPrefix(text, "-"):
			c.options += text
		default:
			words = append(words, args[i])
		}
	}
	c.filter = literal(".")
	if len(words) > 0 {
		c.filter, c.files = words[0], words[1:]
	}
	return c
}

func (s scope) jq(program value, args []value) result {
	if slices.ContainsFunc(args, func(v value) bool { return v.text == "--version" }) {
		return s.probeByRunning(program)
	}
	c := parseJQ(args)
	var in value
	f := s.filters.get(c.filter.text, func() *filter { return readFilter(c.filter.text) })
	if !strings.Contains(c.options, "n") || f.pullsInput {
		in = s.readFileOrStdin(program.text, c.files)
	}
	if s.tested && s.stdout.opener != nil && len(c.files) == 0 && !in.fromPayload() && !c.given.fromPayload() {
		return s.probeByRunning(program)
	}
	s.use(program, use{reads: in.whole || c.given.whole, filters: len(in.fields) > 0, fields: f.fields})
	if strings.Contains(c.options, "f") {
		if c.filter.within(s.dir).known() {
			s.locate(call{file: c.filter})
		}
		return s.opaque("a jq program in a file can't be inspected", in.fromPayload())
	}
	out := s.filtered(f, c, in, program.text)

	r := dependsOn(out)
	// Under -e, failing may only mean that the answer to a question about the call is no.
	if asks := strings.Contains(c.options, "e") && len(f.fields) > 0 && !s.stdout.captures; !asks {
		r.ifFalse.failed, r.ifFalse.trouble = out.readers, true
	}
	for _, code := range f.halts {
		s.stderr.note(s, hole)
		r.failures = append(r.failures, s.newExit(code, deliberate))
	}
	if strings.Contains(c.options, "e") && !s.stdout.captures {
		r.failures = union(r.failures, s.testFailure())
	}
	return r
}

// filtered notes what a filter reads and prints, and gives the origin of its output.
func (s scope) filtered(f *filter, c jqCall, in value, program string) origin {
	out := in.and(c.given).part()
	out.fields = nil
	if in.whole {
		out.readers = union(out.readers, []string{program})
		s.facts.SearchesRaw = s.facts.SearchesRaw || f.walks || !c.filter.known()
		for _, name := range f.tools {
			s.noteTool(name)
		}
	}
	for _, path := range f.fields {
		if full := s.field(in.origin, path); full != "" {
			out.fields = append(out.fields, full)
		}
	}
	if strings.TrimSpace(c.filter.text) == "." && !strings.Contains(c.options, "R") {
		in.readers = out.readers
		s.write(in)
		return out
	}
	texts := slices.Clone(f.texts)
	for _, i := range f.objects {
		texts = append(texts, f.tokens.object(i, c.named, 0))
	}
	if len(texts) == 0 {
		texts = []string{hole}
	}
	// Of several objects, each may be a part of the answer or one of its forms.
	emit := func(s scope, text string) { s.write(value{text: text, source: hole, varies: true, origin: out}) }
	for _, text := range texts {
		if len(texts) == 1 {
			emit(s, text)
			break
		}
		s.onBranch(premises{}, func(s scope) result { emit(s, text); return result{} })
	}
	return out
}
