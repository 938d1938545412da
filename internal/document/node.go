// Package document reads JSON and TOML into one tree that knows where each value stands, so that a
// finding can name a line and an edit can leave every other byte alone. Start with Parse.
package document

import (
	"bytes"
	"fmt"
	"slices"
	"sort"

	"failshut/agents"
)

// Format is the syntax of a file.
type Format string

// The formats that agents keep their settings in.
const (
	JSON             Format = "json"
	JSONWithComments Format = "json with comments" // but no trailing commas
	JSONC            Format = "jsonc"              // comments and trailing commas
	TOML             Format = "toml"
)

// Kind is the type of a value. Its text fits a message: "must be " + kind.
type Kind string

// The kinds of value. A TOML table is an Object, and a TOML date a String.
const (
	Absent Kind = "absent"
	Null   Kind = "null"
	Bool   Kind = "true or false"
	Number Kind = "a number"
	String Kind = "a string"
	List   Kind = "a list"
	Object Kind = "an object"
)

// Node is one value. Its methods take nil for a value that is absent, so lookups can be chained.
type Node struct {
	Key      string // its name in the object that holds it
	Line     int
	KeyStart int // offset of its key
	Start    int // offset of a scalar's literal, of a JSON container, or of a TOML table's header
	End      int // offset just past the same

	kind     Kind
	text     string
	number   float64
	children []*Node
}

// SyntaxError says where and why a file does not parse.
type SyntaxError struct {
	Line    int
	Problem string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Problem) }

// Parse reads data, which may begin with a BOM. Any error is a *SyntaxError. When JSON is at fault
// only for a comment or a trailing comma, the tree is returned beside the error.
func Parse(data []byte, format Format) (*Node, error) {
	if bytes.HasPrefix(data, []byte(agents.BOM)) {
		data = slices.Concat([]byte("   "), data[len(agents.BOM):]) // spaces keep the offsets true
	}
	if format == TOML {
		return parseTOML(data)
	}
	return parseJSON(data, format)
}

// Kind returns the value's type.
func (n *Node) Kind() Kind {
	if n == nil {
		return Absent
	}
	return n.kind
}

// Get follows keys through objects. Of a key given twice the last counts, as in JavaScript.
func (n *Node) Get(keys ...string) *Node {
	if len(keys) == 0 {
		return n
	}
	for _, member := range slices.Backward(n.Members()) {
		if member.Key == keys[0] {
			return member.Get(keys[1:]...)
		}
	}
	return nil
}

// Members returns an object's values in the file's order, repeated keys included.
func (n *Node) Members() []*Node {
	if n.Kind() != Object {
		return nil
	}
	return n.children
}

// Items returns a list's values.
func (n *Node) Items() []*Node {
	if n.Kind() != List {
		return nil
	}
	return n.children
}

// Text returns a string's value, and "" for any other kind.
func (n *Node) Text() string {
	if n.Kind() != String {
		return ""
	}
	return n.text
}

// Texts returns the strings in a list.
func (n *Node) Texts() []string {
	var texts []string
	for _, item := range n.Items() {
		if item.kind == String {
			texts = append(texts, item.text)
		}
	}
	return texts
}

// Number returns a number's value, and 0 for any other kind.
func (n *Node) Number() float64 {
	if n == nil {
		return 0
	}
	return n.number
}

// IsTrue reports whether the value is there and is true.
func (n *Node) IsTrue() bool { return n.Kind() == Bool && n.text == "true" }

// IsFalse reports whether the value is there and is false.
func (n *Node) IsFalse() bool { return n.Kind() == Bool && n.text == "false" }

// Value returns what encoding/json would decode, for a JSON Schema to check.
func (n *Node) Value() any {
	switch n.Kind() {
	case Bool:
		return n.IsTrue()
	case Number:
		return n.number
	case String:
		return n.text
	case List:
		items := make([]any, len(n.children))
		for i, item := range n.children {
			items[i] = item.Value()
		}
		return items
	case Object:
		members := make(map[string]any, len(n.children))
		for _, member := range n.children {
			members[member.Key] = member.Value()
		}
		return members
	default:
		return nil
	}
}

// lineIndex holds the offset of each newline in a file.
type lineIndex []int

func indexLines(data []byte) lineIndex {
	var index lineIndex
	for offset, b := range data {
		if b == '\n' {
			index = append(index, offset)
		}
	}
	return index
}

func (l lineIndex) at(offset int) int { return sort.SearchInts(l, offset) + 1 }
