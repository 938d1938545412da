package document

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	shortEscapes = map[rune]string{'"': `\"`, '\\': `\\`, '\b': `\b`, '\f': `\f`, '\n': `\n`, '\r': `\r`, '\t': `\t`}

	// escapedChar matches the spelling of one character, after any of TOML's line continuations.
	escapedChar = regexp.MustCompile(`(?s)(?:\\\s+)*(?:\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\U.{8}|\\x..|\\\S|[^\\]|\z)`)
	opening     = regexp.MustCompile(`^(?:("""|''')(?:\r?\n)?|["'])`)
)

// Quote returns a string literal that is valid in JSON and TOML, with no more escapes than needed.
func Quote(text string) string {
	var literal strings.Builder
	for _, char := range text {
		literal.WriteString(escape(char))
	}
	return `"` + literal.String() + `"`
}

func escape(char rune) string {
	if short, found := shortEscapes[char]; found {
		return short
	}
	if char < ' ' {
		return fmt.Sprintf(`\u%04x`, char)
	}
	return string(char)
}

// Literal is a string as a file spells it: its kind of quotes, and its choice of escapes.
type Literal struct {
	open, close string
	chars       []rune
	spellings   []string // one for each of chars
}

// Literal returns the spelling of a string that was parsed from data.
func (n *Node) Literal(data []byte) Literal {
	raw := string(data[n.Start:n.End])
	quotes := opening.FindStringSubmatch(raw)
	l := Literal{open: quotes[0], close: raw[len(raw)-max(len(quotes[1]), 1):], chars: []rune(n.text)}
	body := raw[len(l.open) : len(raw)-len(l.close)]
	if l.IsRaw() {
		l.spellings = strings.Split(body, "")
		return l
	}
	spellings := escapedChar.FindAllString(body, -1)
	l.spellings = spellings[:len(l.chars)]
	l.close = strings.Join(spellings[len(l.chars):], "") + l.close
	return l
}

// IsRaw reports whether this is one of TOML's strings that have no escapes, and so can't be
// trusted to hold an apostrophe.
func (l Literal) IsRaw() bool { return l.open[0] == '\'' }

// Respell returns a literal in the same style for another text. The two texts have the characters
// of kept in common, in order, from the byte offsets oldAt and newAt on. Those keep their spelling,
// so that respelling back gives the first literal again.
func (l Literal) Respell(text, kept string, oldAt, newAt int) string {
	var spellings []string
	wanted, offset := []rune(kept), 0
	for i, char := range l.chars {
		if offset >= oldAt && len(spellings) < len(wanted) && char == wanted[len(spellings)] {
			spellings = append(spellings, l.spellings[i])
		}
		offset += len(string(char))
	}
	var literal strings.Builder
	used := 0
	for offset, char := range text {
		switch {
		case offset >= newAt && used < len(spellings) && char == wanted[used]:
			literal.WriteString(spellings[used])
			used++
		case l.IsRaw():
			literal.WriteRune(char)
		default:
			literal.WriteString(escape(char))
		}
	}
	return l.open + literal.String() + l.close
}
