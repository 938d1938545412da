package terminal

import (
	"bufio"
	"strings"
	"testing"
	"time"
)

func onTerminal(width int, draw func(*Screen)) string {
	var text strings.Builder
	screen := &Screen{Writer: bufio.NewWriter(&text), IsTerminal: true, Width: width}
	draw(screen)
	_ = screen.Flush()
	return text.String()
}

func TestNothingButTextReachesTheTerminal(t *testing.T) {
	const hostile, want = "é\x1b[2J\u009b\x07\r\u202e\xff日", `é\x1b[2J\u009b\a\r\u202e\xff日`
	got := onTerminal(MaxWidth, func(s *Screen) {
		s.Say(Red, "%s", hostile)
		s.Printf(Plain, "%s\n", hostile)
		s.Table(Table{Rows: [][]Cell{Cells(hostile)}})
	})
	if got != strings.Repeat(want+"\n", 3) {
		t.Errorf("got %q", got)
	}
}

func TestJSONIsSafeToo(t *testing.T) {
	if got := onTerminal(MaxWidth, func(s *Screen) { _ = s.JSON("é\x1b\x7f\u009b\u202e") }); got != `"é\u001b\u007f\u009b\u202e"`+"\n" {
		t.Errorf("got %q", got)
	}
}

func TestATableFitsTheScreen(t *testing.T) {
	got := onTerminal(44, func(s *Screen) {
		s.Table(Table{Header: []string{"HOOK", "MODE", "WHY"}, Rows: [][]Cell{
			Cells("日本語", "warn", "/a/path/that/is/longer/than/its/column"),
			Cells("a-very-long-hook-name", "block", "it refuses with exit 2 on line 12 of its script"),
		}})
	})
	want := `HOOK         MODE   WHY
日本語       warn   /a/path/that/is/longer/t
                    han/its/column
a-very-lon…  block  it refuses with exit 2
                    on line 12 of its script
`
	if got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestAgo(t *testing.T) {
	now := time.Now()
	for passed, want := range map[time.Duration]string{-time.Hour: "just now", 3 * time.Minute: "3 min ago", time.Hour: "1 hour ago", 31 * 24 * time.Hour: "31 days ago"} {
		if got := Ago(now.Add(-passed), now); got != want {
			t.Errorf("%s: got %q", passed, got)
		}
	}
	if got := Ago(time.Time{}, now); got != "never" {
		t.Errorf("got %q", got)
	}
}

func TestShortPath(t *testing.T) {
	for path, want := range map[string]string{"/h/p/a": "a", "/h/pp/a": "~/pp/a", "/etc/a": "/etc/a"} {
		if got := ShortPath(path, "/h/p", "/h"); got != want {
			t.Errorf("%s: got %s", path, got)
		}
	}
}
