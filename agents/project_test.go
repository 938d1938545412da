package agents_test

import (
	"path/filepath"
	"testing"
	"time"

	"failshut/agents"
	"failshut/internal/testbed"
)

func TestFindProject(t *testing.T) {
	w := testbed.New(t)
	for _, file := range []string{"~/.claude/settings.json", "~/loose/a/f", "~/repo/.git", "~/repo/a/b/f", "~/repo/app/.codex/hooks.json", "~/repo/app/src/f"} {
		w.Write(file, "")
	}
	w.Exits(0, "ln", "-s", w.Path("~/repo"), w.Path("~/link"))
	w.Setenv("GEMINI_PROJECT_DIR", w.Path("~/link/a"))
	for _, c := range []struct {
		dir   string
		agent *agents.Agent
		want  string
	}{
		{"repo/a/b", agents.ClaudeCode, "repo"},
		{"link/a/b", agents.Codex, "repo"},
		{"repo/app/src", agents.ClaudeCode, "repo/app"},
		{"loose/a", agents.ClaudeCode, "loose/a"},
		{"loose/a", agents.GeminiCLI, "repo/a"},
	} {
		if got := agents.FindProject(filepath.Join(w.Home, c.dir), w.Home, w.Env().Lookup, c.agent); got != filepath.Join(w.Home, c.want) {
			t.Errorf("%s from %s: got %s, want %s", c.agent.Name, c.dir, got, c.want)
		}
	}
}

func TestDeadlineFallsBeforeTheAgents(t *testing.T) {
	const ms = time.Millisecond
	for timeout, want := range map[time.Duration]time.Duration{600_000 * ms: 599_000 * ms, 10_000 * ms: 9000 * ms, 5000 * ms: 4500 * ms, 1000 * ms: 750 * ms, 10 * ms: 5 * ms} {
		if got := agents.Deadline(timeout); got != want {
			t.Errorf("%s: got %s, want %s", timeout, got, want)
		}
	}
}
