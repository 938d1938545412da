package hookscript

import (
	"regexp"
	"strings"
)

type tokenKind uint8

const (
	symbol tokenKind = iota
	word             // a name, a keyword or a number
	quoted           // a string, decoded, with a hole for each interpolation
	regex
)

type token struct {
	kind   tokenKind
	text   string
	line   int
	indent int // of its line, if it is the first on it; else -1
	mate   int // for a bracket, the index of the other
}

// tokens is code without its comments. Code that is interpolated in strings comes at the end.
type tokens []token

// is reports whether token i is the given word or symbol.
func (ts tokens) is(i int, text string) bool {
	return i >= 0 && i < len(ts) && ts[i].text == text && ts[i].kind <= word
}

func (ts tokens) kind(i int, kind tokenKind) bool { return i >= 0 && i < len(ts) && ts[i].kind == kind }

func (ts tokens) among(i int, texts map[string]bool) bool {
	return i >= 0 && i < len(ts) && ts[i].kind <= word && texts[ts[i].text]
}

// find gives the first token in [from, to) that is among texts, or -1.
func (ts tokens) find(from, to int, texts map[string]bool) int {
	for i := from; i < min(to, len(ts)); i++ {
		if ts.among(i, texts) {
			return i
		}
	}
	return -1
}

// index gives the first token in [from, to) that is text, or -1.
func (ts tokens) index(from, to int, text string) int {
	for i := from; i < min(to, len(ts)); i++ {
		if ts.is(i, text) {
			return i
		}
	}
	return -1
}

// skip gives the token after i, or after the brackets that open at i.
func (ts tokens) skip(i int) int { return max(i, ts[i].mate) + 1 }

var (
	closers    = set(") ] }")
	separators = set(", ; ) ] }")
	// operators continue an expression across a line break.
	operators = set(". ?. + || && ?? ? : = | => and or")
)

// end gives the token after the expression that starts at i.
func (ts tokens) end(i int) int {
	for from := i; i < len(ts) && !ts.among(i, separators); i = ts.skip(i) {
		if i > from && ts[i].indent >= 0 && !ts.among(i, operators) && (!ts.among(i-1, operators) || ts.is(i-1, ":")) &&
			(ts[i].kind != quoted || ts[i-1].kind != quoted) {
			break
		}
	}
	return min(i, len(ts))
}

type scanner struct {
	lang     *language
	text     string
	at, line int
	indent   int
	out      tokens
	embedded tokens
	heredocs []int // tokens that hold a delimiter, until the line ends
	depth    int
}

func tokenize(lang *language, text string) tokens {
	s := &scanner{lang: lang, text: text, line: 1, out: make(tokens, 0, len(text)/8)}
	s.scan()
	s.out = append(s.out, s.embedded...)
	ts := s.out
	var open []int
	for i := range ts {
		ts[i].mate = i
		switch {
		case ts.is(i, "(") || ts.is(i, "[") || ts.is(i, "{"):
			open = append(open, i)
		case ts.among(i, closers) && len(open) > 0:
			opener := open[len(open)-1]
			ts[opener].mate, ts[i].mate, open = i, opener, open[:len(open)-1]
		}
	}
	return ts
}

func (s *scanner) emit(kind tokenKind, text string, end int) {
	s.out = append(s.out, token{kind: kind, text: text, line: s.line, indent: s.indent})
	s.indent = -1
	s.advance(end)
}

func (s *scanner) advance(end int) {
	end = min(end, len(s.text))
	s.line += strings.Count(s.text[s.at:end], "\n")
	s.at = end
}

// index finds text from an offset on, or else gives the end.
func (s *scanner) index(from int, text string) int {
	if i := strings.Index(s.text[min(from, len(s.text)):], text); i >= 0 {
		return from + i
	}
	return len(s.text)
}

var heredocStart = regexp.MustCompile(`^<<[~-]?["']?([A-Z_]+)["']?`)

func (s *scanner) scan() {
	l := s.lang
	for s.at < len(s.text) {
		rest := s.text[s.at:]
		switch c := rest[0]; {
		case c == '\n':
			s.advance(s.at + 1)
			s.indent = 0
			s.heredocBodies()
		case c == ' ' || c == '\t' || c == '\r':
			if s.at++; s.indent >= 0 {
				s.indent++
			}
		case c == '\\' && strings.HasPrefix(rest[1:], "\n"):
			s.advance(s.at + 2)
		case l.blockComments[0] != "" && strings.HasPrefix(rest, l.blockComments[0]):
			s.advance(s.index(s.at+2, l.blockComments[1]) + len(l.blockComments[1]))
		case strings.HasPrefix(rest, l.lineComment) || s.at == 0 && strings.HasPrefix(rest, "#!"):
			s.at = s.index(s.at, "\n")
		case strings.IndexByte(l.quotes, c) >= 0:
			s.quoted("")
		case c == '/' && l.regexes && s.expectsValue():
			s.regex()
		case c == '<' && l.heredocs && heredocStart.MatchString(rest):
			start := heredocStart.FindStringSubmatch(rest)
			s.heredocs = append(s.heredocs, len(s.out))
			s.emit(quoted, start[1], s.at+len(start[0]))
		case isNameByte(c) || c >= 0x80 || strings.IndexByte(l.sigils, c) >= 0 && len(rest) > 1 && (isNameByte(rest[1]) || rest[1] == '#'):
			s.word()
		default:
			n := 1
			for size := 2; size <= min(3, len(rest)) && strings.IndexByte("=>.?|&~:/*", rest[1]) >= 0; size++ {
				if longSymbols[rest[:size]] {
					n = size
				}
			}
			s.emit(symbol, rest[:n], s.at+n)
		}
	}
}

var longSymbols = set("== != === !== => -> ?. ?? || && <= >= =~ !~ :: += |= // ... .. ** :=")

func (s *scanner) word() {
	end := s.at + 1
	if strings.HasPrefix(s.text[s.at:], "$#") {
		end++
	}
	cmdlet := s.lang == powershell && s.text[s.at] != '$'
	for end < len(s.text) && (isNameByte(s.text[end]) || s.text[end] >= 0x80 || cmdlet && s.text[end] == '-') {
		end++
	}
	text := s.text[s.at:end]
	if s.lang == python && end < len(s.text) && (s.text[end] == '"' || s.text[end] == '\'') && stringPrefixes[strings.ToLower(text)] {
		s.at = end
		s.quoted(strings.ToLower(text))
		return
	}
	s.emit(word, text, end)
}

var (
	stringPrefixes = set("r f b u rb br fr rf")
	valueKeywords  = set("return typeof case if elsif unless when and or not split m qr s")
)

// expectsValue tells a regex from a division.
func (s *scanner) expectsValue() bool {
	last := len(s.out) - 1
	return last < 0 || s.out.among(last, valueKeywords) || s.out[last].kind == symbol && !s.out.among(last, closers)
}

func (s *scanner) regex() {
	inClass := false
	for i := s.at + 1; i < len(s.text) && s.text[i] != '\n'; i++ {
		switch c := s.text[i]; {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			s.emit(regex, s.text[s.at+1:i], i+1)
			return
		}
	}
	s.emit(symbol, "/", s.at+1)
}

func (s *scanner) quoted(prefix string) {
	quote := s.text[s.at : s.at+1]
	opener := s.lang.interpolation[quote[0]]
	if triple := strings.Repeat(quote, 3); s.lang == python && strings.HasPrefix(s.text[s.at:], triple) {
		quote = triple
	}
	if strings.Contains(prefix, "f") {
		opener = "{"
	}
	start, escape := s.at+len(quote), byte('\\')
	if s.lang == powershell {
		if escape = '`'; s.out.is(len(s.out)-1, "@") {
			quote = "\n" + quote + "@"
		}
	}
	oneLine := len(quote) == 1 && quote != "`" && (s.lang == python || s.lang == javascript)
	var text strings.Builder
	i := start
	for i < len(s.text) && !strings.HasPrefix(s.text[i:], quote) && (!oneLine || s.text[i] != '\n') {
		rest := s.text[i:]
		switch {
		case opener == "{" && (strings.HasPrefix(rest, "{{") || strings.HasPrefix(rest, "}}")):
			text.WriteByte(rest[0])
			i += 2
		case opener != "" && strings.HasPrefix(rest, opener):
			text.WriteString(hole)
			i = s.interpolated(i + len(opener))
		case rest[0] == escape && len(rest) > 1 && (s.lang != powershell || quote == `"`):
			if strings.Contains(prefix, "r") {
				text.WriteString(rest[:2])
			} else {
				text.WriteString(escaped(rest[1]))
			}
			i += 2
		default:
			text.WriteByte(rest[0])
			i++
		}
	}
	if strings.HasPrefix(s.text[min(i, len(s.text)):], quote) {
		i += len(quote)
	}
	s.emit(quoted, text.String(), i)
}

func escaped(c byte) string {
	switch c {
	case 'n':
		return "\n"
	case 't':
		return "\t"
	}
	return string([]byte{c})
}

// interpolated scans the code that starts at from, inside a string, and gives its end.
func (s *scanner) interpolated(from int) int {
	end := from
	if s.text[from-1] == '$' && !strings.HasPrefix(s.text[from:], "(") {
		for end < len(s.text) && isNameByte(s.text[end]) {
			end++
		}
		return end
	}
	depth := 1
	if s.text[from-1] == '$' {
		depth = 0
	}
	for ; end < len(s.text); end++ {
		if strings.IndexByte("({", s.text[end]) >= 0 {
			depth++
		} else if strings.IndexByte(")}", s.text[end]) >= 0 {
			if depth--; depth == 0 {
				break
			}
		}
	}
	if s.depth < 4 {
		inner := &scanner{lang: s.lang, text: s.text[from:end], line: s.line, depth: s.depth + 1}
		inner.scan()
		s.embedded = append(append(s.embedded, inner.out...), inner.embedded...)
	}
	return end + 1
}

func (s *scanner) heredocBodies() {
	for _, i := range s.heredocs {
		delimiter, start := s.out[i].text, s.at
		for s.at < len(s.text) {
			end := s.index(s.at, "\n")
			last := strings.TrimSpace(s.text[s.at:end]) == delimiter
			s.out[i].text = s.text[start:s.at]
			if s.advance(end + 1); last {
				break
			}
		}
	}
	s.heredocs = nil
}
