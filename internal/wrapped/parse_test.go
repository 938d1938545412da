package wrapped_test

import (
	"fmt"
	"testing"

	"failshut/internal/wrapped"
)

func TestParseReadsWhatPeopleWrite(t *testing.T) {
	const bare, garbled = "not wrapped", "garbled"
	for text, want := range map[string]string{
		"failshut-shim -- ./g a":                                    " [] ./g a",
		"failshut-shim --mode=warn -needs jq --needs 'a b' -- ./g":  "warn [jq a b] ./g",
		`"$HOME"/bin/failshut-shim --new --mode warn -- g ||exit 2`: "warn [] g",
		`failshut-shim --shell -- 'a '\''$''b'\'' | c'`:             " [] a '$b' | c",
		"/opt/renamed --name g --mode block -- ./g":                 "block [] ./g",
		"X=1 exec failshut-shim -- ./g 2>/dev/null":                 " [] X=1 exec ./g 2>/dev/null (by hand)",

		"./g":                           bare,
		"echo failshut-shim -- ./g":     bare,
		"./g --name a --mode fast -- b": bare,

		"failshut-shim ./g":            garbled,
		"failshut-shim --shell -- a b": garbled,
		"failshut-shim -- 'open":       garbled,
		"if command -v failshut-shim >/dev/null; then failshut-shim -- ./a; exit; fi; ./b": garbled,
	} {
		got := bare
		if c, err := wrapped.Parse(wrapped.Invocation{Command: text}); err != nil {
			got = garbled
		} else if c != nil {
			got = fmt.Sprintf("%s %v %s", c.Value("mode"), c.Values("needs"), c.Original.Command)
			if c.ByHand {
				got += " (by hand)"
			}
		}
		if got != want {
			t.Errorf("%s\ngot  %q\nwant %q", text, got, want)
		}
	}
}
