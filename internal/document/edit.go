package document

import (
	"cmp"
	"slices"
)

// Edit replaces the bytes from Start up to End with Text.
type Edit struct {
	Start, End int
	Text       string
}

// Apply returns data with edits, which must not overlap. Insertions at one place keep their order.
func Apply(data []byte, edits []Edit) []byte {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	var edited []byte
	done := 0
	for _, edit := range edits {
		edited = append(append(edited, data[done:edit.Start]...), edit.Text...)
		done = edit.End
	}
	return append(edited, data[done:]...)
}
