package agents_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"failshut/agents"
	"failshut/internal/testbed"
)

func check(agent *agents.Agent, raw []byte) error {
	payload, err := agents.ParsePayload(raw)
	if err != nil {
		return err
	}
	return agent.Validate(payload, agent.ToolGate())
}

// eachRecorded visits the project's recorded payloads, and the full set where it lies beside the project.
func eachRecorded(t *testing.T, visit func(agent *agents.Agent, path string, raw []byte)) {
	t.Helper()
	for _, agent := range agents.All {
		own, _ := filepath.Glob("../testdata/payloads/" + agent.Name + "/*/*.json")
		more, _ := filepath.Glob("../../shared/agents/" + agent.Name + "/payloads/*/*.json")
		if len(own) == 0 {
			t.Fatalf("%s has no recorded payloads", agent.Name)
		}
		for _, path := range append(own, more...) {
			raw, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			visit(agent, path, raw)
		}
	}
}

func TestEveryRecordedPayloadPasses(t *testing.T) {
	eachRecorded(t, func(agent *agents.Agent, path string, raw []byte) {
		payload, _ := agents.ParsePayload(raw)
		if _, known := agent.Event(payload.Event); !known {
			t.Errorf("%s: the event %q is unknown", path, payload.Event)
		}
		event, _ := agent.Event(payload.Event)
		if fits, err := payload.Matches([]byte(agent.Schema(event, payload.Tool))); !fits {
			t.Errorf("%s, whole and with its schema checked as draft 7: %v", path, err)
		}
		for _, form := range []string{string(raw), agents.BOM + string(raw) + "\r\n"} {
			if err := check(agent, []byte(form)); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	})
}

func TestRenamingAnyKeyFieldIsNamed(t *testing.T) {
	renamed := 0
	eachRecorded(t, func(agent *agents.Agent, path string, raw []byte) {
		payload, _ := agents.ParsePayload(raw)
		event, _ := agent.Event(payload.Event)
		for _, field := range agent.KeyFields(event, payload.Tool) {
			key := field.Path[strings.LastIndex(field.Path, ".")+1:]
			err := check(agent, []byte(strings.ReplaceAll(string(raw), `"`+key+`":`, `"moved":`)))
			if err == nil || !strings.HasPrefix(err.Error(), field.Path+" is missing (found: ") || !strings.Contains(err.Error(), "moved") {
				t.Errorf("%s without %s: %v", path, field.Path, err)
			}
			renamed++
		}
	})
	if renamed < 100 {
		t.Errorf("only %d fields were renamed", renamed)
	}
}

func TestPayloadProblems(t *testing.T) {
	bash := func(input string) string {
		return `{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":` + input + `}`
	}
	nested := func(levels int) string {
		return bash(`{"command":"ls","x":` + strings.Repeat("[", levels-2) + strings.Repeat("]", levels-2) + `}`)
	}
	for payload, want := range map[string]string{
		"":                                     "the payload is empty",
		" \n":                                  "the payload is empty",
		`{"tool_name":`:                        "the payload is not JSON: unexpected end of JSON input at byte 13 of 13",
		`{} {}`:                                "the payload is not JSON: invalid character '{' after top-level value at byte 4 of 5",
		`[{}]`:                                 "the payload is an array, not an object",
		`null`:                                 "the payload is null, not an object",
		`{}`:                                   "tool_name is missing (found: nothing)",
		bash(`{"cmd":"ls","description":"d"}`): "tool_input.command is missing (found: cmd)",
		bash(`{"description":"d"}`):            "tool_input.command is missing (found only: description)",
		bash(`{"\u001b[2J":1}`):                `tool_input.command is missing (found: \x1b[2J)`,
		bash(`{"command":["ls"]}`):             "tool_input.command must be a string (found: an array)",
		bash(`{"command":null}`):               "tool_input.command must be a string (found: null)",
		bash(`"ls"`):                           "tool_input must be an object (found: a string)",
		`{"tool_name":"","tool_input":{}}`:     "tool_name is empty",
		nested(1001):                           "the payload nests deeper than the limit of 1,000 levels",

		nested(1000):                                                               "",
		bash(`{"command":"","n":1e999}`):                                           "",
		bash(`{"comm\u0061nd":"\\\" \\"}`):                                         "",
		bash(`{"command":"` + strings.Repeat("{[", 2000) + `"}`):                   "",
		`{"hook_event_name":"Future","anything":1}`:                                "",
		`{"hook_event_name":"PreToolUse","tool_name":"New.Tool*","tool_input":{}}`: "",
		`{"hook_event_name":"Stop"}`:                                               "",
	} {
		got := ""
		if err := check(agents.ClaudeCode, []byte(payload)); err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%.80s\n got %q\nwant %q", payload, got, want)
		}
	}
}

// These programs run Claude Code's hooks too. Their payloads are written from their documentation.
func TestOtherHostsPassWhereAGuardCanReadThem(t *testing.T) {
	for name, c := range map[string]struct {
		payload  string
		readable bool
	}{
		"Cursor":             {agents.BOM + `{"hook_event_name":"preToolUse","cursor_version":"3","cwd":"","transcript_path":null,"tool_name":"Shell","tool_input":{"command":"ls"}}`, true},
		"Devin":              {`{"hook_event_name":"PreToolUse","tool_name":"exec","tool_input":{"command":"ls"}}`, true},
		"VS Code":            {`{"timestamp":"t","hookEventName":"PreToolUse","tool_name":"create_file","tool_input":{"filePath":"a"}}`, true},
		"Copilot, Bash":      {`{"timestamp":"t","hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"ls"}}`, true},
		"Grok, with twins":   {`{"hookEventName":"pre_tool_use","toolName":"run","toolInput":{},"tool_name":"run","tool_input":{}}`, true},
		"Grok":               {`{"hookEventName":"pre_tool_use","toolName":"run","toolInput":{"command":"ls"}}`, false},
		"Copilot, Write":     {`{"hook_event_name":"PreToolUse","tool_name":"Write","tool_input":{"path":"a","file_text":"x"}}`, false},
		"Copilot, patch":     {`{"hook_event_name":"PreToolUse","tool_name":"Edit","tool_input":"*** Begin Patch"}`, false},
		"new event, renamed": {`{"hook_event_name":"BeforeCall","tool_name":"Bash","tool_input":{"cmd":"ls"}}`, false},
	} {
		if err := check(agents.ClaudeCode, []byte(c.payload)); (err == nil) != c.readable {
			t.Errorf("%s: got %v, want readable = %v", name, err, c.readable)
		}
	}
}

func TestAnyCommandAndExtraFieldPasses(t *testing.T) {
	testbed.Property(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.RuneFrom([]rune("\\\"{}[], \n:é\x00a")), 0, 400, -1)
		extra := rapid.MapOf(text, rapid.SliceOf(rapid.MapOf(text, text)))
		raw, err := json.Marshal(map[string]any{
			"extra": extra.Draw(t, "extra"), "tool_name": "Bash", "tool_input": map[string]string{"command": text.Draw(t, "command")},
		})
		if err == nil {
			err = check(agents.ClaudeCode, raw)
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}

// FuzzParsePayload holds the outline to what a full decoder sees.
func FuzzParsePayload(f *testing.F) {
	f.Add([]byte(`{"tool_name":"Bash","tool_input":{"command":"a\\\"b","x":[{"y":"]"}]}}`))
	f.Fuzz(func(t *testing.T, raw []byte) {
		var whole map[string]json.RawMessage
		isObject := json.Unmarshal([]byte(strings.TrimPrefix(string(raw), agents.BOM)), &whole) == nil && whole != nil
		payload, err := agents.ParsePayload(raw)
		if (err == nil) != isObject && len(raw) < agents.MaxDepth {
			t.Fatalf("got %v for text whose being an object is %v", err, isObject)
		}
		if err == nil {
			_ = agents.ClaudeCode.Validate(payload, agents.ClaudeCode.ToolGate()) // must not panic
		}
	})
}
