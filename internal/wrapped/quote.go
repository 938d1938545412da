package wrapped

import (
	"regexp"
	"strings"
)

var plainWord = regexp.MustCompile(`^[\w@%+:,./-]+$`)

// Quoting is how literal text is kept from the shell. It only ever adds characters, and means
// the same in sh, bash and zsh.
type Quoting struct {
	// HideDollars keeps text from an agent that pastes variables into it, inside quotes too.
	HideDollars bool
	// Placeholders are left for that agent to see all the same.
	Placeholders []string
	// Double uses double quotes, for a kind of string that can't hold an apostrophe.
	Double bool
}

// Word returns a word as shell text.
func (q Quoting) Word(word Word) string {
	switch {
	case word.Source != "":
		return word.Source
	case plainWord.MatchString(word.Value):
		return word.Value
	}
	return q.quote(word.Value)
}

func (q Quoting) quote(text string) string {
	if q.Double {
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`").Replace(text) + `"`
	}
	pairs := []string{`'`, `'\''`}
	for _, placeholder := range q.Placeholders {
		pairs = append(pairs, placeholder, placeholder)
	}
	if q.HideDollars {
		pairs = append(pairs, `$`, `$''`)
	}
	return `'` + strings.NewReplacer(pairs...).Replace(text) + `'`
}

// ShellWord returns the word that a piece of shell text is.
func ShellWord(source string) Word {
	var value strings.Builder
	var open byte
	for i := 0; i < len(source); i++ {
		switch char := source[i]; {
		case open != 0 && char == open:
			open = 0
		case open == 0 && (char == '\'' || char == '"'):
			open = char
		case char == '\\' && i+1 < len(source) && (open == 0 || open == '"' && strings.IndexByte("\\\"$`", source[i+1]) >= 0):
			i++
			value.WriteByte(source[i])
		default:
			value.WriteByte(char)
		}
	}
	return Word{Value: value.String(), Source: source}
}

// Quote returns text as one word for a shell.
func Quote(text string) string { return Quoting{}.Word(Word{Value: text}) }
