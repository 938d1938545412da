package timetext

import (
	"testing"
	"time"
)

func TestPast(t *testing.T) {
	now := time.Date(2026, 5, 20, 12, 0, 0, 0, time.FixedZone("", 2*60*60))
	for text, want := range map[string]string{
		"90m":                    "2026-05-20T08:30:00Z",
		"7d":                     "2026-05-13T10:00:00Z",
		"1d12h":                  "2026-05-18T22:00:00Z",
		"0.5d":                   "2026-05-19T22:00:00Z",
		"2w":                     "2026-05-06T10:00:00Z",
		"0":                      "2026-05-20T10:00:00Z",
		"2026-05-01":             "2026-04-30T22:00:00Z",
		"2026-05-01 09:30":       "2026-05-01T07:30:00Z",
		"2026-05-01T09:30:00.5Z": "2026-05-01T09:30:00.5Z",
	} {
		got, err := Past(text, now)
		if err != nil || got.UTC().Format(time.RFC3339Nano) != want {
			t.Errorf("Past(%q) = %v, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "7", "-1d", "1.2.3d", "d", "yesterday", "2026-13-01", "999999999d"} {
		if got, err := Past(text, now); err == nil {
			t.Errorf("Past(%q) = %v, want an error", text, got)
		}
	}
}
