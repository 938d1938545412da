package canary

import (
	"bytes"
	"crypto/rand"
	"embed"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"failshut/agents"
	"failshut/internal/document"
	"failshut/internal/hosts"
	"failshut/internal/redact"
	"failshut/payloadlog"
)

// recorded holds a payload that each real agent sent, as AGENT/EVENT.json.
//
//go:embed recorded
var recorded embed.FS

const inputKey = "tool_input"

// trial is a call to try on one agent.
type trial struct {
	hosts.Call
	stored hosts.Call // with marks in place of this machine's folders
	source Source
}

func (t trial) isLogged() bool { return t.source == FromLog }

func (t trial) same(other trial) bool { return key(t.Call) == key(other.Call) }

func (s *site) newTrial(stored hosts.Call, source Source) trial {
	inString := func(text string) string { return strings.Trim(document.Quote(text), `"`) }
	input := strings.NewReplacer(projectMark, inString(s.env.Project), homeMark, inString(s.env.Home)).Replace(string(stored.Input))
	arrived := rewrite([]byte(input), func(name string, value gjson.Result) (string, string) {
		if slices.Contains(s.host.Wiring().PathFields, name) && value.Str != "" && !filepath.IsAbs(value.Str) {
			return name, document.Quote(filepath.Join(s.env.Project, value.Str))
		}
		return name, value.Raw
	})
	return trial{Call: hosts.Call{Tool: stored.Tool, Input: arrived}, stored: stored, source: source}
}

func (s *site) trialFor(c Canary) trial {
	var input bytes.Buffer
	_ = json.Compact(&input, c.Input) // validated on loading
	call := hosts.Call{Tool: c.Tool, Input: input.Bytes()}
	if c.Command != "" {
		call, _ = s.host.CallFor(hosts.Act{Job: hosts.RunsCommands, Target: c.Command})
	}
	t := s.newTrial(call, c.Source)
	// A file's word is not enough to make a call harmless.
	if t.source == FromCatalogue && !slices.ContainsFunc(s.bad, t.same) {
		t.source = fromGuess
	}
	return t
}

// sample is a payload that the agent really sent.
type sample struct {
	event, tool string
	payload     []byte
}

// readSamples returns the agent's newest payload for each event and tool, newest first.
func (s *site) readSamples() []sample {
	const mostRecords, largest = 2000, 1 << 20
	if s.options.Log == nil {
		return nil
	}
	var samples []sample
	seen := 0
	for record := range s.options.Log.Select(payloadlog.Query{Agent: s.agent.Name}) {
		if seen++; seen > mostRecords {
			break
		}
		event, _ := s.agent.Event(record.Event)
		known := slices.ContainsFunc(samples, func(other sample) bool { return other.event == record.Event && other.tool == record.Tool })
		if known || event.Role < agents.GatesPermission || record.Tool == "" || record.Bytes > largest {
			continue
		}
		body, err := s.options.Log.Body(record)
		if err != nil {
			continue // an older one will do
		}
		// One that breaks the schema counts if it has the looks of a session, and is no experiment.
		payload, err := agents.ParsePayload(body.Payload)
		if err == nil && gjson.GetBytes(payload.JSON, "tool_name").Exists() &&
			(s.agent.Validate(payload, event) == nil || gjson.GetBytes(payload.JSON, "session_id").Exists()) {
			moved := redact.Relocate(payload.JSON, redact.Move{From: record.Project, To: s.env.Project})
			samples = append(samples, sample{record.Event, record.Tool, moved})
		}
	}
	return samples
}

// payload puts a call into the newest payload that the agent sent for the event.
func (s *site) payload(event agents.Event, call hosts.Call) []byte {
	sent := keep(s.samples(), func(one sample) bool { return one.event == event.Name })
	swapped := map[string]string{"tool_name": document.Quote(call.Tool), "cwd": document.Quote(s.env.Project)}
	var template []byte
	if len(sent) > 0 {
		template = sent[0].payload
	} else {
		template, _ = recorded.ReadFile(path.Join("recorded", s.agent.Name, event.Name+".json")) // a test holds that it is there
		// A guard may remember sessions, and may read the transcript.
		swapped["session_id"], swapped["transcript_path"] = document.Quote(rand.Text()), document.Quote(os.DevNull)
	}
	input := call.Input
	if i := slices.IndexFunc(sent, func(one sample) bool { return one.tool == call.Tool }); i >= 0 {
		input = s.asRenamed(event, call, sent[i].payload)
	}
	swapped[inputKeyOf(template)] = string(input)
	payload := rewrite(template, func(name string, value gjson.Result) (string, string) {
		if text, swap := swapped[name]; swap {
			return name, text
		}
		// These describe the call that is swapped out.
		if slices.Contains([]string{"agent_id", "agent_type", "mcp_server", "mcp_context"}, name) {
			return "", ""
		}
		return name, value.Raw
	})
	return append(payload, template[len(bytes.TrimRight(template, "\r\n")):]...)
}

// inputKeyOf finds the tool's input in a payload, even if the agent has renamed it.
func inputKeyOf(payload []byte) string {
	found := inputKey
	if !gjson.GetBytes(payload, inputKey).Exists() {
		gjson.ParseBytes(payload).ForEach(func(name, value gjson.Result) bool {
			if value.IsObject() {
				found = name.Str // it comes after the session's own fields
			}
			return true
		})
	}
	return found
}

// asRenamed follows the agent where it has renamed a key field. Swapping in the old name would
// hide the very change that kills a guard.
func (s *site) asRenamed(event agents.Event, call hosts.Call, sent []byte) []byte {
	input := gjson.GetBytes(sent, gjson.Escape(inputKeyOf(sent)))
	required := s.agent.KeyFields(event, call.Tool)
	unknown := keep(input.Get("@keys").Array(), func(name gjson.Result) bool {
		return !strings.Contains(s.agent.Schema(event, call.Tool), name.Raw)
	})
	return rewrite(call.Input, func(name string, value gjson.Result) (string, string) {
		isKey := slices.ContainsFunc(required, func(field agents.KeyField) bool { return field.Path == inputKey+"."+name })
		if isKey && len(unknown) > 0 && !input.Get(name).Exists() {
			name, unknown = unknown[0].Str, unknown[1:]
		}
		return name, value.Raw
	})
}

// rewrite rebuilds a JSON object member by member, in order, since guards that grep the payload
// depend on that. A member is left out when change gives it no name.
func rewrite(object []byte, change func(name string, value gjson.Result) (newName, text string)) []byte {
	var members []string
	gjson.ParseBytes(object).ForEach(func(name, value gjson.Result) bool {
		if newName, text := change(name.Str, value); newName != "" {
			members = append(members, document.Quote(newName)+":"+text)
		}
		return true
	})
	return []byte("{" + strings.Join(members, ",") + "}")
}
