package hookscript

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// hole stands in a value's text for what is only known when the hook runs.
	hole = "\x00"
	// In a value's source, these enclose shell text; the rest is literal.
	expansionStart, expansionEnd = "\x01", "\x02"

	maxAlternatives = 32
	maxValueSize    = 64 << 10
)

// value is what is known about a shell word.
type value struct {
	text   string
	others []string // what else it may be, after branches that set it differently
	items  []value  // the elements of an array

	source   string // how an outer shell would get the text; a hole if it couldn't
	unset    string // a variable in it that isn't set
	varies   bool   // it depends on the environment
	given    bool   // it comes from an argument
	relative bool   // it is the folder that the hook starts in, or a path from there
	splits   bool   // it is unquoted and has a space

	origin
}

// origin is where a value came from. It survives whatever is done to the text.
type origin struct {
	whole    bool      // it holds the payload itself
	derived  bool      // it holds something taken from the payload
	fields   []string  // the fields that it holds
	readers  []string  // the programs without which it would be empty
	probed   []string  // the programs whose presence it records
	status   bool      // it is $?
	failures []*exit   // what $? may be
	opaque   *Evidence // the unreadable program that printed it
}

func literal(text string) value { return value{text: text, source: text} }

func unknown(from origin) value { return value{text: hole, source: hole, origin: from} }

func payload() value { return unknown(origin{whole: true}) }

func expansion(shellText string) string { return expansionStart + shellText + expansionEnd }

func (o origin) and(p origin) origin {
	o.whole, o.derived, o.status = o.whole || p.whole, o.derived || p.derived, o.status || p.status
	o.fields, o.readers = union(o.fields, p.fields), union(o.readers, p.readers)
	o.probed, o.failures = union(o.probed, p.probed), union(o.failures, p.failures)
	if o.opaque == nil {
		o.opaque = p.opaque
	}
	return o
}

func originOf(values []value) (o origin) {
	for _, v := range values {
		o = o.and(v.origin)
	}
	return o
}

// part is the origin of something that a filter cut out of the value.
func (o origin) part() origin {
	o.whole, o.derived = false, o.fromPayload()
	return o
}

func (o origin) fromPayload() bool { return o.whole || o.derived }

func (v value) known() bool { return !strings.Contains(v.text, hole) }

// fixed reports that the value is the same on every run.
func (v value) fixed() bool { return v.known() && !v.varies && len(v.others) == 0 }

func (v value) texts() []string { return append([]string{v.text}, v.others...) }

// then is v followed by w.
func (v value) then(w value) value {
	if len(v.text)+len(w.text) > maxValueSize || len(v.source)+len(w.source) > maxValueSize {
		return unknown(v.and(w.origin))
	}
	joined := value{
		text: v.text + w.text, source: v.source + w.source, unset: v.unset,
		varies: v.varies || w.varies, given: v.given || w.given, splits: v.splits || w.splits,
		relative: v.relative || v.text == "" && w.relative, origin: v.and(w.origin),
	}
	if v.unset == "" {
		joined.unset = w.unset
	}
	if len(v.others)+len(w.others) > 0 {
		for _, head := range v.texts() {
			for _, tail := range w.texts() {
				joined.allow(head + tail)
			}
		}
	}
	return joined
}

// or is a value that may be v or w.
func (v value) or(w value) value {
	v.others = slices.Clip(v.others)
	for _, text := range w.texts() {
		v.allow(text)
	}
	if v.source != w.source {
		v.source = hole
	}
	v.varies, v.origin = v.varies || w.varies, v.and(w.origin)
	return v
}

func (v *value) allow(text string) {
	switch {
	case text == v.text:
	case len(v.others) < maxAlternatives && len(text) <= maxValueSize:
		add(&v.others, text)
	default:
		add(&v.others, hole)
	}
}

// edit changes each text that v may have, in a way that an outer shell won't repeat.
func (v value) edit(change func(string) string) value {
	others := v.others
	v.text, v.others, v.source = change(v.text), nil, hole
	for _, text := range others {
		v.allow(change(text))
	}
	return v
}

func join(values []value, separator string) (joined value) {
	for i, v := range values {
		if i > 0 {
			joined = joined.then(literal(separator))
		}
		joined = joined.then(v)
	}
	return joined
}

// dirname is the folder of the path v.
func (v value) dirname() value {
	dir := v.edit(path.Dir)
	slash := strings.LastIndex(v.source, "/")
	switch {
	case !v.known():
		return unknown(v.origin)
	case slash > strings.LastIndex(v.source, expansionEnd) && !strings.HasSuffix(v.source, "."):
		dir.source = v.source[:slash]
	case v.source == v.text:
		dir.source = dir.text
	}
	return dir
}

// within makes the path v absolute, as seen from the folder dir.
func (v value) within(dir value) value {
	if filepath.IsAbs(v.text) || strings.HasPrefix(v.text, "/") || strings.HasPrefix(v.text, hole) {
		return v
	}
	full := dir.then(literal("/")).then(v)
	switch {
	case dir.source == ".":
		full.source = v.source
	case strings.HasPrefix(v.source, expansionStart):
		full.source = hole // elsewhere the variable may hold an absolute path
	}
	return full
}

// quoteSource writes a source for the inside of double quotes.
func quoteSource(source string) string {
	var out strings.Builder
	for source != "" {
		text, rest, _ := strings.Cut(source, expansionStart)
		out.WriteString(doubleQuoteEscapes.Replace(text))
		text, source, _ = strings.Cut(rest, expansionEnd)
		out.WriteString(text)
		if text != "" && source != "" && isNameByte(text[len(text)-1]) && isNameByte(source[0]) {
			out.WriteString(`""`)
		}
	}
	return out.String()
}

var doubleQuoteEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")

func isNameByte(c byte) bool {
	return c == '_' || c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z'
}
