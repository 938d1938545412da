package canary

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"failshut/agents"
	"failshut/internal/hosts"
	"failshut/internal/testbed"
)

// The commands are read, not run: a mistake in one must not be found out by running it.
func TestEachCatalogueCommandHasAReasonToBeHarmless(t *testing.T) {
	isInert := func(word string) bool {
		return slices.Contains([]string{"--help", "-help", "--version"}, word) || strings.Contains(word, "failshut-canary-absent")
	}
	for _, command := range badCommands {
		rest, behindFalse := strings.CutPrefix(command, "false && ")
		first, _, _ := strings.Cut(strings.ReplaceAll(rest, "~", ""), " | ")
		parts, plain := hosts.SimpleCommands(first)
		if !plain || len(parts) != 1 || strings.Contains(rest, "||") || !behindFalse && !slices.ContainsFunc(parts[0], isInert) {
			t.Errorf("%q may do something", command)
		}
	}
}

func TestShippedPayloadsAreCopiesOfRecordedOnes(t *testing.T) {
	for _, agent := range agents.All {
		for _, event := range keep(agent.Events, func(e agents.Event) bool { return e.Role >= agents.GatesPermission }) {
			shipped, err := fs.ReadFile(recorded, "recorded/"+agent.Name+"/"+event.Name+".json")
			paths, _ := filepath.Glob(filepath.Join(testbed.Root(t), "testdata", "payloads", agent.Name, "*", event.Name+"-*.json"))
			if err != nil || !slices.ContainsFunc(paths, func(path string) bool {
				original, _ := os.ReadFile(path)
				return bytes.Equal(original, shipped)
			}) {
				t.Errorf("%s's %s payload is absent, or was not recorded", agent.Name, event.Name)
			}
		}
	}
}
