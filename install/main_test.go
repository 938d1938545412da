package install_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"failshut/install"
	"failshut/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func TestScenarios(t *testing.T) { testbed.Scripts(t, "testdata/script") }

const (
	claudeSettings = ".claude/settings.json"
	codexHooks     = ".codex/hooks.json"
	codexConfig    = "~/.codex/config.toml"
	geminiSettings = ".gemini/settings.json"
)

// handler is a hook's entry, less its type.
type handler map[string]any

// settingsWith returns a settings file with hooks on one event.
func settingsWith(event string, handlers ...handler) string {
	for _, h := range handlers {
		h["type"] = "command"
	}
	text, _ := json.MarshalIndent(map[string]any{"hooks": map[string]any{event: []any{map[string]any{"hooks": handlers}}}}, "", "  ")
	return string(text) + "\n"
}

func manyHooks(count int) string {
	var handlers []handler
	for i := range count {
		handlers = append(handlers, handler{"command": fmt.Sprintf("./guard-%d.sh", i)})
	}
	return settingsWith("PreToolUse", handlers...)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wrap(t testing.TB, w *testbed.World, options install.Options) *install.Plan {
	t.Helper()
	plan, err := install.Wrap(w.Env(), options)
	return apply(t, plan, err)
}

func unwrap(t testing.TB, w *testbed.World) {
	t.Helper()
	plan, err := install.Unwrap(w.Env(), install.Selection{})
	apply(t, plan, err)
}

func apply(t testing.TB, plan *install.Plan, err error) *install.Plan {
	t.Helper()
	if err == nil {
		err = plan.Apply()
	}
	if err != nil {
		t.Fatal(err)
	}
	return plan
}
