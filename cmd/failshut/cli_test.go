package main

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/alecthomas/kong"

	"failshut/internal/terminal"
	"failshut/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func TestScripts(t *testing.T) { testbed.Scripts(t, "testdata/script") }

func TestEveryCommandsHelpHasAnExampleAndFits(t *testing.T) {
	w := testbed.New(t)
	var check func(node *kong.Node, words ...string)
	check = func(node *kong.Node, words ...string) {
		help := w.Exits(0, "failshut", append(words, "--help")...).Stdout
		if !regexp.MustCompile(`Examples?:\n\n.*failshut `).MatchString(help) {
			t.Errorf("failshut %v --help has no example", words)
		}
		for line := range strings.SplitSeq(help, "\n") {
			if utf8.RuneCountInString(line) > terminal.MaxWidth {
				t.Errorf("failshut %v --help is too wide: %s", words, line)
			}
		}
		for _, child := range node.Children {
			check(child, append(words, child.Name)...)
		}
	}
	for _, command := range kong.Must(&cli{}).Model.Children {
		check(command, command.Name)
	}
}
