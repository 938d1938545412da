package wrapped

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var errNoCommand = errors.New("it calls " + ShimName + " with no command after --")

// Parse takes a wrapped command apart, whether wrap or a person wrote it. It returns nil for a
// command that is not wrapped, and an error for one that seems to be but can't be understood.
func Parse(invocation Invocation) (*Command, error) {
	text := invocation.Command
	switch {
	case invocation.Args != nil:
		return parseArgs(append([]string{text}, invocation.Args...))
	case !strings.Contains(text, ShimName) && !strings.Contains(text, " --name "):
		return nil, nil
	case strings.HasPrefix(text, bareOpen) && strings.Contains(text, bareClose):
		return parseRunBare(text)
	}
	return parseText(text)
}

func parseArgs(argv []string) (*Command, error) {
	c := &Command{RunBare: len(argv) > len(bareLauncher) && slices.Equal(argv[:len(bareLauncher)], bareLauncher)}
	var words []Word
	for _, arg := range argv {
		words = append(words, Word{Value: arg})
	}
	if c.RunBare {
		words = words[len(bareLauncher):]
	}
	if !isShimCall(words) {
		return nil, nil
	}
	if err := c.readWords(words); err != nil {
		return nil, err
	}
	if c.Has("shell") {
		return nil, errors.New(`it has --shell among its "args"`)
	}
	run := argv[len(argv)-len(c.run):]
	c.Original = Invocation{Command: run[0], Args: run[1:]}
	return c, nil
}

func parseRunBare(text string) (*Command, error) {
	_, body, _ := strings.Cut(text, bareThen)
	// The original may hold the closing words too. If so both copies do, and ours are the middle ones.
	parts := strings.Split(body, bareClose)
	inner := strings.Join(parts[:len(parts)/2], bareClose)
	bare := strings.Join(parts[len(parts)/2:], bareClose)
	c, err := parseText(inner)
	if c == nil {
		return parseText(text)
	}
	if c.Original.Command != bare {
		return nil, errors.New("it holds the command twice, for machines with and without the shim, and the two differ")
	}
	c.RunBare, c.At = true, len(text)-len(bare)
	return c, err
}

func parseText(text string) (*Command, error) {
	// The parser drops these bytes, where a shell takes them for part of a word.
	file, err := syntax.NewParser().Parse(strings.NewReader(strings.NewReplacer("\r", "_", "\x00", "_").Replace(text)), "")
	if err != nil {
		if strings.Contains(text, ShimName+" -") {
			return nil, fmt.Errorf("it calls %s but is not valid shell: %w", ShimName, err)
		}
		return nil, nil
	}
	for node := range syntax.Preorder(file) {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall {
			continue
		}
		words := make([]Word, len(call.Args))
		for i, arg := range call.Args {
			words[i] = ShellWord(text[arg.Pos().Offset():arg.End().Offset()])
		}
		first := slices.IndexFunc(words, func(w Word) bool {
			return w.Value != "exec" && w.Value != "env" && !syntax.ValidName(strings.SplitN(w.Value+"/", "=", 2)[0])
		})
		if first >= 0 && isShimCall(words[first:]) {
			c := &Command{}
			if err := c.readWords(words[first:]); err != nil {
				return nil, err
			}
			return c, c.readOriginal(text, call.Args[first:])
		}
	}
	return nil, nil
}

// isShimCall knows the shim by its name or, since --shim may give it another, by how wrap begins.
func isShimCall(words []Word) bool {
	return strings.HasPrefix(path.Base(words[0].Value), ShimName) ||
		len(words) > 6 && words[1].Value == "--name" && words[3].Value == "--mode" &&
			slices.Contains([]string{"block", "warn", "auto-allow"}, words[4].Value) && slices.Contains(valuesOf(words), "--")
}

// readWords reads the shim, its flags and the words that it runs.
func (c *Command) readWords(words []Word) error {
	dashes := slices.Index(valuesOf(words), "--")
	if dashes < 0 || dashes == len(words)-1 {
		return errNoCommand
	}
	c.Shim, c.run = words[0], words[dashes+1:]
	for flags := words[1:dashes]; len(flags) > 0; flags = flags[1:] {
		if !strings.HasPrefix(flags[0].Value, "-") {
			return fmt.Errorf("%q stands before --, where only flags belong", flags[0].Value)
		}
		name, value, joined := strings.Cut(strings.TrimLeft(flags[0].Value, "-"), "=")
		flag := Flag{Name: name, Word: Word{Value: value}}
		switch {
		case name == "shell":
			flag = Flag{Name: name, Bare: true}
		case joined:
			if lead, source, _ := strings.Cut(flags[0].Source, "="); plainWord.MatchString(lead) {
				flag.Source = source
			}
		case len(flags) > 1 && (slices.Contains(flagOrder, name) || !strings.HasPrefix(flags[1].Value, "-")):
			flags = flags[1:]
			flag.Word = flags[0]
		default:
			flag.Bare = true
		}
		c.Flags = append(c.Flags, flag)
	}
	return nil
}

// readOriginal finds, given the shim's call within text, what the text would be without the shim.
func (c *Command) readOriginal(text string, call []*syntax.Word) error {
	before := text[:call[0].Pos().Offset()]
	c.At = int(call[len(call)-len(c.run)-1].End().Offset()) + len(" ")
	end := int(call[len(call)-1].End().Offset())
	after := text[end:]
	if tail := knownTail.FindString(after); tail != "" {
		// Spaces before the tail's own are the original's.
		c.Tail = tail[max(strings.Index(tail, "||")-1, 0):]
		after = strings.TrimSuffix(after, c.Tail)
	}
	c.ByHand = strings.TrimSpace(before+after) != ""
	switch {
	case !c.Has("shell"):
		c.Original.Command = before + text[c.At:end] + after
	case len(c.run) > 1:
		return errors.New("--shell takes the command as one word")
	case c.ByHand:
		c.Original.Command = before + "sh -c " + text[c.At:end] + after
	default:
		c.Original.Command = c.run[0].Value
	}
	return nil
}
