package terminal

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"
)

// MaxWidth is the widest that output gets, on a wider terminal too.
const MaxWidth = 100

// Style is a colour or weight, as its SGR code.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Screen is a buffered output stream. Its methods make their text safe; Write alone passes bytes
// as they are. The first write error is kept for Flush.
type Screen struct {
	*bufio.Writer
	IsTerminal bool
	Colour     bool
	Width      int
}

// NewScreen prints to a file, in colour only if that is a terminal and NO_COLOR is not set.
func NewScreen(file *os.File, getenv func(string) string) *Screen {
	screen := &Screen{Writer: bufio.NewWriter(file), IsTerminal: term.IsTerminal(int(file.Fd())), Width: MaxWidth}
	screen.Colour = screen.IsTerminal && getenv("NO_COLOR") == "" && getenv("TERM") != "dumb"
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		screen.Width = min(width, MaxWidth)
	}
	return screen
}

func (s *Screen) put(style Style, safe string) {
	if s.Colour && style != Plain && safe != "" {
		safe = "\x1b[" + string(style) + "m" + safe + "\x1b[0m"
	}
	_, _ = s.WriteString(safe) // Flush reports it
}

// Printf prints text as it stands, without folding or a line break.
func (s *Screen) Printf(style Style, format string, args ...any) {
	s.put(style, SafeLines(fmt.Sprintf(format, args...)))
}

// Blank prints an empty line.
func (s *Screen) Blank() { s.put(Plain, "\n") }

// Say prints a paragraph.
func (s *Screen) Say(style Style, format string, args ...any) {
	s.Item(style, "", fmt.Sprintf(format, args...))
}

// Item prints a label and then a paragraph that hangs beside it. On a terminal the paragraph is
// folded to the screen's width; in a pipe it stays on one line, for grep.
func (s *Screen) Item(style Style, label, text string) {
	indent := strings.Repeat(" ", len([]rune(label)))
	text = SafeLines(text)
	lines := strings.Split(text, "\n")
	if s.IsTerminal {
		lines = Fold(text, s.Width-len(indent))
	}
	for i, line := range lines {
		if i == 0 {
			s.put(style, Safe(label)+line)
		} else {
			s.put(style, indent+line)
		}
		s.Blank()
	}
}

// JSON prints a value for a program.
func (s *Screen) JSON(value any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	// JSON allows some control characters in its strings, and a terminal obeys them.
	s.put(Plain, escape(text.String(), "\n", func(c string) string { return fmt.Sprintf(`\u%04x`, []rune(c)[0]) }))
	return err
}
