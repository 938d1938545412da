package wrapped

import "slices"

// With RunBare, shell text is bareOpen SHIM bareThen WRAPPED bareClose ORIGINAL. The original comes
// last and untouched, so that a comment or a here-document in it can't reach the rest.
const (
	bareOpen  = "if command -v "
	bareThen  = " >/dev/null; then "
	bareClose = "; exit; fi; "
)

// bareLauncher goes before the shim with RunBare in the args form. It starts with nice because old
// versions of Claude Code drop "args": sh by itself would take the payload for a script.
var bareLauncher = []string{
	"nice", "-n", "0", "/bin/sh", "-c",
	`command -v "$0" >/dev/null && exec "$0" "$@"; while [ "$1" != -- ]; do shift; done; shift; exec "$@"`,
}

// Render returns what the settings entry runs.
func (c *Command) Render(quoting Quoting) Invocation {
	words := []Word{c.Shim}
	for _, flag := range c.Flags {
		words = append(words, Word{Value: "--" + flag.Name})
		if !flag.Bare {
			words = append(words, flag.Word)
		}
	}
	if c.Original.Args != nil {
		argv := slices.Concat(valuesOf(words), []string{"--", c.Original.Command}, c.Original.Args)
		if c.RunBare {
			argv = slices.Concat(bareLauncher, argv)
		}
		return Invocation{Command: argv[0], Args: argv[1:]}
	}
	var text string
	for _, word := range words {
		text += quoting.Word(word) + " "
	}
	if c.Has("shell") {
		text += "-- " + quoting.quote(c.Original.Command) + c.Tail
	} else {
		text += "-- " + c.Original.Command + c.Tail
	}
	if c.RunBare {
		text = bareOpen + quoting.Word(c.Shim) + bareThen + text + bareClose + c.Original.Command
	}
	return Invocation{Command: text}
}
