package payloadlog

import (
	"bytes"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"failshut/agents"
)

// Summary returns the start of what a call is about, such as its command, path or prompt, on one
// line. It may hold control characters.
func Summary(record Record, payload []byte) string {
	const longest = 400
	text := subject(record, bytes.TrimPrefix(payload, []byte(agents.BOM)))
	if record.Project != "" {
		text = strings.TrimPrefix(text, record.Project+string(filepath.Separator))
	}
	return strings.Join(strings.Fields(text[:min(len(text), longest)]), " ")
}

// subject is the first field that guards decide on, or else the input of a tool that has no schema.
func subject(record Record, payload []byte) string {
	if agent := agents.Find(record.Agent); agent != nil {
		event, _ := agent.Event(record.Event)
		for _, field := range agent.KeyFields(event, record.Tool) {
			if field.Type == "string" && field.Path != "tool_name" {
				return gjson.GetBytes(payload, field.Path).String()
			}
		}
	}
	return gjson.GetBytes(payload, "tool_input").String()
}
