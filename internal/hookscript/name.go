package hookscript

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
)

const maxNameLength = 48

// Name names a hook from its Text or Argv alone: the script's base name and the arguments that
// tell it apart, or "inline-" and a short hash.
func Name(cmd Command) string { return new(Reader).name(cmd) }

func (r *Reader) name(cmd Command) string {
	a := &analysis{Reader: r, cmd: Command{Text: cmd.Text, Argv: cmd.Argv}, textOnly: true}
	a.walk()
	sum := sha256.Sum256([]byte(cmd.Text + strings.Join(cmd.Argv, "\x00")))
	hash := fmt.Sprintf("%x", sum[:3])

	// A program names a hook only if it is all there is to it, as in `cd x && program || true`.
	const plainCommand = 5
	i := slices.IndexFunc(a.launches, func(l launch) bool { return l.script })
	if i < 0 && (len(a.launches) != 1 || a.statements > plainCommand || len(a.uses) > 2) {
		return "inline-" + hash
	}
	words := a.launches[max(i, 0)].words
	name := slug(stem(words[0].text))
	if name == "" {
		return "inline-" + hash
	}
	for i, arg := range words[1:] {
		// In `--mode ask`, the value says more than the option.
		if next := i + 2; strings.HasPrefix(arg.text, "-") && next < len(words) && !strings.HasPrefix(words[next].text, "-") {
			continue
		}
		text := arg.text
		if text == "true" || strings.HasPrefix(text, "$") && !strings.Contains(text, "/") {
			continue
		}
		if path.Ext(text) != "" && !strings.Contains(text, " ") || strings.HasPrefix(text, "/") {
			text = stem(text)
		}
		part := slug(text)
		if len(name)+len(part) >= maxNameLength {
			part = slug(stem(text))
		}
		if len(name)+len(part) >= maxNameLength || strings.Count(text, " ") > 2 {
			return name + "-" + hash
		}
		if part != "" {
			name += "-" + part
		}
	}
	return name
}

// stem is a file's name without its extension or, for index.js and its kin, its folder's.
func stem(file string) string {
	file = strings.ReplaceAll(file, `\`, "/")
	name := path.Base(file)
	if at := strings.LastIndex(name, "@"); at > 0 { // package@version
		name = name[:at]
	}
	if short := strings.TrimSuffix(name, path.Ext(name)); short != "" {
		name = short
	}
	if folder := path.Base(path.Dir(file)); entryPoints[name] && slug(folder) != "" {
		return folder
	}
	return name
}

var entryPoints = set("index main __main__")

// slug keeps letters, digits and underscores, and puts one hyphen for each run of anything else.
func slug(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_'
	}), "-")
}
