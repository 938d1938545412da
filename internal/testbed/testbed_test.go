package testbed_test

import (
	"fmt"
	"strings"
	"testing"

	"failshut/internal/hosts"
	"failshut/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func TestScripts(t *testing.T) { testbed.Scripts(t, "testdata/script") }

func TestRealAgentsRunACallUnlessAHookRefuses(t *testing.T) {
	for _, agent := range testbed.Agents {
		t.Run(agent.Folder, func(t *testing.T) {
			w := testbed.New(t)
			guard := w.Write("guard.sh", `#!/bin/sh
if grep -q forbidden; then echo "not that one" >&2; exit 2; fi
echo '{"systemMessage": "for the user"}'
`)
			const settings = `{"hooks": {%q: [{"hooks": [{"type": "command", "command": %q}]}]}}`
			w.Write(".claude/settings.json", fmt.Sprintf(settings, "PreToolUse", guard))
			w.Write(".codex/hooks.json", fmt.Sprintf(settings, "PreToolUse", guard))
			w.Write(".gemini/settings.json", fmt.Sprintf(settings, "BeforeTool", guard))
			if agent == testbed.Codex {
				w.TrustCodex()
			}

			got := w.Touch(agent, "forbidden", testbed.Turn{Calls: []hosts.Call{agent.Shell("touch allowed")}, Interactive: true})
			if !w.Exists("allowed") || got.Ran || !strings.Contains(got.Model, "not that one") || !got.Heard("not that one") {
				t.Errorf("allowed ran: %v, forbidden ran: %v, the model was told %q\n%s", w.Exists("allowed"), got.Ran, got.Told, got.User)
			}
			if agent != testbed.ClaudeCodeOld && !strings.Contains(got.User, "for the user") {
				t.Errorf("the hook's message was not shown:\n%s", got.User)
			}
			if got := w.Touch(agent, "unapproved", testbed.Turn{Prompting: true, Args: map[string][]string{"codex": {"-s", "read-only"}}[agent.Name]}); got.Ran || got.Model == "" {
				t.Errorf("without approval: ran %v, the model was told %q\n%s", got.Ran, got.Model, got.User)
			}
		})
	}
}
