// Package terminal prints for people: safe text, colour, tables and times in plain words.
package terminal

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

// Safe returns text as one line that a terminal can only display. Control characters, line
// breaks, direction overrides and broken UTF-8 appear as escapes.
func Safe(text string) string { return escape(text, "", goEscape) }

// SafeLines is Safe, but keeps line breaks and tabs.
func SafeLines(text string) string { return escape(text, "\n\t", goEscape) }

func goEscape(c string) string { return strings.Trim(strconv.QuoteToASCII(c), `"`) }

func escape(text, keep string, spell func(string) string) string {
	var safe strings.Builder
	for text != "" {
		c, size := utf8.DecodeRuneInString(text)
		broken := c == utf8.RuneError && size == 1
		unsafe := broken || unicode.IsControl(c) || c > unicode.MaxLatin1 && unicode.In(c, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
		if unsafe && !strings.ContainsRune(keep, c) {
			safe.WriteString(spell(text[:size]))
		} else {
			safe.WriteString(text[:size])
		}
		text = text[size:]
	}
	return safe.String()
}

// Truncate cuts text to a width in columns, and marks the cut.
func Truncate(text string, width int) string { return runewidth.Truncate(text, width, "…") }

// Fold breaks text at spaces into lines of at most width columns. A longer word, such as a path,
// stays whole so that it can be copied.
func Fold(text string, width int) []string {
	var lines []string
	for paragraph := range strings.SplitSeq(text, "\n") {
		start, used, at := 0, -1, 0
		for word := range strings.SplitSeq(paragraph, " ") {
			wide := runewidth.StringWidth(word)
			if used += 1 + wide; used > width && at > start {
				lines = append(lines, paragraph[start:at-1])
				start, used = at, wide
			}
			at += len(word) + 1
		}
		lines = append(lines, paragraph[start:])
	}
	return lines
}

// Count returns a number with its noun, such as "1 hook" or "3 hooks".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Ago says how long before now a time was, and "never" for the zero time.
func Ago(then, now time.Time) string {
	const day = 24 * time.Hour
	switch passed := now.Sub(then); {
	case then.IsZero():
		return "never"
	case passed < time.Minute:
		return "just now"
	case passed < time.Hour:
		return fmt.Sprintf("%d min ago", passed/time.Minute)
	case passed < 2*day:
		return Count(int(passed/time.Hour), "hour") + " ago"
	default:
		return Count(int(passed/day), "day") + " ago"
	}
}

// ShortPath writes a path from the project if it is in there, else from ~ if it is in the home folder.
func ShortPath(path, project, home string) string {
	inside := func(root string) (string, bool) {
		relative, err := filepath.Rel(root, path)
		return relative, root != "" && err == nil && filepath.IsLocal(relative)
	}
	inHome, isInHome := inside(home)
	if inProject, ok := inside(project); ok && (!isInHome || len(inProject) < len(inHome)) {
		return inProject
	}
	if isInHome {
		return filepath.Join("~", inHome)
	}
	return path
}
