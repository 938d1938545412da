package terminal

import (
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
)

// Cell is one field of a table.
type Cell struct {
	Text  string
	Style Style
}

// Cells makes a row without styles.
func Cells(texts ...string) []Cell {
	row := make([]Cell, len(texts))
	for i, text := range texts {
		row[i].Text = text
	}
	return row
}

// Table is rows in aligned columns. The last column takes the room that is left.
type Table struct {
	Indent string
	Header []string
	Rows   [][]Cell
	// CutLast keeps each row on one line, by cutting the last column instead of folding it.
	CutLast bool
}

const (
	columnGap = 2
	// leastLastWidth is what the other columns must leave to the last on a terminal.
	leastLastWidth = 24
	leastWidth     = 8
)

// Table prints a table. On a terminal it is made to fit; in a pipe only CutLast shortens anything.
func (s *Screen) Table(table Table) {
	rows := make([][]Cell, 0, len(table.Rows)+1)
	if table.Header != nil {
		header := Cells(table.Header...)
		for i := range header {
			header[i].Style = Dim
		}
		rows = append(rows, header)
	}
	var widths []int
	for _, row := range table.Rows {
		rows = append(rows, slices.Clone(row))
	}
	for _, row := range rows {
		for i := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			row[i].Text = Safe(row[i].Text)
			widths[i] = max(widths[i], runewidth.StringWidth(row[i].Text))
		}
	}
	if len(widths) == 0 {
		return
	}
	s.fit(widths, table)
	for _, row := range rows {
		s.row(row, widths, table)
	}
}

// fit narrows the widest columns until the last has room, and gives that the rest.
func (s *Screen) fit(widths []int, table Table) {
	fixed, last := widths[:len(widths)-1], &widths[len(widths)-1]
	left := s.Width - len(table.Indent) - columnGap*len(fixed)
	for _, width := range fixed {
		left -= width
	}
	for s.IsTerminal && left < min(*last, leastLastWidth) && len(fixed) > 0 && slices.Max(fixed) > leastWidth {
		fixed[slices.Index(fixed, slices.Max(fixed))]--
		left++
	}
	switch {
	case s.IsTerminal:
		*last = max(left, leastWidth)
	case table.CutLast:
		*last = MaxWidth
	}
}

func (s *Screen) row(row []Cell, widths []int, table Table) {
	for len(row) > 0 && row[len(row)-1].Text == "" {
		row = row[:len(row)-1]
	}
	s.put(Plain, table.Indent)
	column := len(table.Indent)
	for i, cell := range row {
		lines := []string{Truncate(cell.Text, widths[i])}
		if i == len(widths)-1 && !table.CutLast {
			lines = nil
			for _, line := range Fold(cell.Text, widths[i]) {
				// A word that is left whole would wrap to the screen's edge, across the columns.
				lines = append(lines, strings.Split(runewidth.Wrap(line, widths[i]), "\n")...)
			}
		}
		s.put(cell.Style, lines[0])
		for _, line := range lines[1:] {
			s.put(Plain, "\n"+strings.Repeat(" ", column))
			s.put(cell.Style, line)
		}
		if i < len(row)-1 {
			s.put(Plain, strings.Repeat(" ", widths[i]+columnGap-runewidth.StringWidth(lines[0])))
			column += widths[i] + columnGap
		}
	}
	s.Blank()
}
