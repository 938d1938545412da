// Package wrapped reads and writes the command that puts failshut-shim in front of a hook, and
// describes any configured hook, wrapped or not.
//
// Most callers need only [Describe]. [Parse] and [Command.Render] are each other's inverse.
package wrapped

import "slices"

// ShimName is the shim's name on PATH.
const ShimName = "failshut-shim"

// Invocation is what a settings entry runs.
type Invocation struct {
	Command string   // shell text or, with Args, a program
	Args    []string // not nil, though perhaps empty, in the form that uses no shell
}

// Words returns the command, and then its arguments.
func (i Invocation) Words() []string { return append([]string{i.Command}, i.Args...) }

// Equal reports whether two invocations are the same, form included.
func (i Invocation) Equal(other Invocation) bool {
	return i.Command == other.Command && (i.Args == nil) == (other.Args == nil) && slices.Equal(i.Args, other.Args)
}

// Command is a wrapped command, taken apart.
type Command struct {
	Shim     Word
	Flags    []Flag
	Original Invocation
	Tail     string // follows the command, for when the shim is not there; see Tail
	RunBare  bool   // the original runs by itself where the shim is not installed
	// ByHand is set when the shim is only a part of the text, as in `cd x && failshut-shim …`.
	// Original is then the text without the shim, and the command can't be rendered again.
	ByHand bool
	// At is where Original begins in the text that was parsed: from that byte on, its characters
	// all appear in order. It is 0 in the args form.
	At int

	run []Word // the words after --
}

// Word is one argument.
type Word struct {
	Value  string // without quotes, and with variables not expanded
	Source string // as shell text has it; when empty, Value is quoted as a literal
}

// Flag is one of the shim's flags, named without dashes.
type Flag struct {
	Name string
	Word
	Bare bool // it takes no value
}

// flagOrder is the order in which flags are written.
var flagOrder = []string{
	"name", "mode", "agent", "event", "timeout", "script", "needs", "optional", "require", "schema",
	"warn-until", "added", "shell",
}

// Known reports whether the shim has a flag of this name.
func (f Flag) Known() bool { return slices.Contains(flagOrder, f.Name) }

// Has reports whether a flag is given.
func (c *Command) Has(name string) bool { return len(c.Words(name)) > 0 }

// Words returns each value of a flag.
func (c *Command) Words(name string) []Word {
	var words []Word
	for _, flag := range c.Flags {
		if flag.Name == name {
			words = append(words, flag.Word)
		}
	}
	return words
}

// Values is Words, without quotes and with variables not expanded.
func (c *Command) Values(name string) []string { return valuesOf(c.Words(name)) }

// Value returns the last value of a flag, which is the one that counts, or "".
func (c *Command) Value(name string) string {
	values := c.Values(name)
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

// Set gives a flag these literal values. With none, it removes the flag.
func (c *Command) Set(name string, values ...string) {
	words := make([]Word, len(values))
	for i, value := range values {
		words[i].Value = value
	}
	c.SetWords(name, words...)
}

// SetWords is Set for values that may hold variables. It leaves alone a flag that has them already.
func (c *Command) SetWords(name string, words ...Word) {
	if slices.Equal(c.Values(name), valuesOf(words)) {
		return
	}
	flags := slices.DeleteFunc(slices.Clone(c.Flags), func(flag Flag) bool { return flag.Name == name })
	at := slices.IndexFunc(flags, func(flag Flag) bool { return slices.Index(flagOrder, flag.Name) > slices.Index(flagOrder, name) })
	if at < 0 {
		at = len(flags)
	}
	for i, word := range words {
		flags = slices.Insert(flags, at+i, Flag{Name: name, Word: word, Bare: name == "shell"})
	}
	c.Flags = flags
}

func valuesOf(words []Word) []string {
	var values []string
	for _, word := range words {
		values = append(values, word.Value)
	}
	return values
}
