package document

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

const space = " \t\r\n"

// beforeComma matches from the end of a JSON value up to the comma that follows it.
var beforeComma = regexp.MustCompile(`^(?s:\s|//[^\n]*|/\*.*?\*/)*`)

// spaceBefore returns the white space that leads up to an offset, from its last line break on.
func spaceBefore(data []byte, offset int) string {
	lead := data[len(bytes.TrimRight(data[:offset], space)):offset]
	if i := bytes.LastIndex(lead, []byte("\r\n")); i >= 0 {
		return string(lead[i:])
	}
	return string(lead[max(bytes.LastIndexByte(lead, '\n'), 0):])
}

// AddMember returns the edit that adds a member to the end of a JSON object that has some,
// laid out like its last. RemoveMembers undoes it to the byte.
func (n *Node) AddMember(data []byte, key, literal string) Edit {
	last := n.children[len(n.children)-1]
	colon := ":"
	if spaceBefore(data, last.Start) != "" {
		colon = ": "
	}
	return Edit{last.End, last.End, "," + spaceBefore(data, last.KeyStart) + Quote(key) + colon + literal}
}

// RemoveMembers returns the edits that take members out of a JSON object, which must keep one.
// Comments stay.
func (n *Node) RemoveMembers(data []byte, members ...*Node) []Edit {
	var edits []Edit
	leading := true
	for i, member := range n.children {
		if !slices.Contains(members, member) {
			leading = false
			continue
		}
		// A member goes with the comma before it or, when nothing stays before it, the one after.
		var from, to int
		if leading {
			from, to = member.End, n.children[i+1].KeyStart
		} else {
			from, to = n.children[i-1].End, member.KeyStart
		}
		if bytes.ContainsRune(data[from:to], '/') {
			from += len(beforeComma.Find(data[from:to]))
			to = from + 1
		}
		edits = append(edits, Edit{Start: from, End: to}, Edit{Start: member.KeyStart, End: member.End})
	}
	return edits
}

// ReplaceHead returns the edit that puts literals in place of the first count items of a JSON list.
func (n *Node) ReplaceHead(data []byte, count int, literals []string) Edit {
	if len(n.children) == 0 {
		return Edit{n.Start + 1, n.Start + 1, strings.Join(literals, ", ")}
	}
	last := n.children[len(n.children)-1]
	comma := "," + spaceBefore(data, last.Start)
	if len(n.children) == 1 && comma == "," {
		comma += spaceBefore(data, n.Start)
	}
	edit := Edit{n.children[0].Start, last.End, strings.Join(literals, comma)}
	if count < len(n.children) {
		edit.End = n.children[count].Start
		if len(literals) > 0 {
			edit.Text += comma
		}
	}
	return edit
}
