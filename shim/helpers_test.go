package shim_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"failshut/agents"
	"failshut/internal/testbed"
	"failshut/payloadlog"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// recorded returns a payload that the newest version of an agent really sent.
func recorded(t testing.TB, agent *agents.Agent, name string) string {
	t.Helper()
	found, _ := filepath.Glob(filepath.Join(testbed.Root(t), "testdata", "payloads", agent.Name, "*", name+".json"))
	if len(found) == 0 {
		t.Fatalf("%s has no recorded %s", agent.Name, name)
	}
	text, err := os.ReadFile(found[len(found)-1])
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// shellCall returns the agent's recorded shell call, with another command in it.
func shellCall(t testing.TB, agent *agents.Agent, command string) string {
	t.Helper()
	name := "PreToolUse-Bash"
	if agent == agents.GeminiCLI {
		name = "BeforeTool-run_shell_command"
	}
	quoted, _ := json.Marshal(command)
	return strings.Replace(recorded(t, agent, name), `"echo hello"`, string(quoted), 1)
}

func asAnswer(output testbed.Output) agents.Answer {
	return agents.Answer{Stdout: []byte(output.Stdout), Stderr: []byte(output.Stderr), Exit: output.Exit}
}

// lastRecord returns the newest record in the world's log.
func lastRecord(t testing.TB, w *testbed.World) payloadlog.Record {
	t.Helper()
	reader, err := payloadlog.At(w.State).Reader(func(err error) { t.Error(err) })
	if err != nil {
		t.Fatal(err)
	}
	for record := range reader.Records() {
		return record
	}
	t.Fatal("the run was not recorded")
	return payloadlog.Record{}
}
