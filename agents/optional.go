package agents

import "github.com/tidwall/gjson"

// occasional are the fields of an envelope that only some calls have, such as those of a subagent.
var occasional = []string{"agent_id", "agent_type", "permission_suggestions", "mcp_server", "mcp_context", "effort"}

// OptionalFields lists the fields that are known to come and go in the calls of a tool.
func (a *Agent) OptionalFields(tool string) []string {
	fields := append([]string{}, occasional...)
	for _, name := range gjson.Get(a.schemas, "definitions.tools."+gjson.Escape(tool)+".x-usual").Array() {
		fields = append(fields, "tool_input."+gjson.Escape(name.Str))
	}
	return fields
}

// EnvelopeFields lists the fields that are known to stand beside a tool's name and input.
func (a *Agent) EnvelopeFields() []string {
	var fields []string
	for _, name := range gjson.Get(a.schemas, "x-usual").Array() {
		fields = append(fields, name.Str)
	}
	return fields
}
