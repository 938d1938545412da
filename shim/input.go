package shim

import (
	"failshut/agents"
	"failshut/modes"
)

// CheckInput returns the failure that a shim with this configuration would find in a payload
// before it starts the hook, or nil.
func CheckInput(config Config, project string, raw []byte) *modes.Failure {
	payload, err := agents.ParsePayload(raw)
	if err != nil {
		return modes.Fail(modes.UnreadableInput, "%v", err)
	}
	c := &call{Config: config, project: project, payload: payload}
	c.identify()
	return c.validate()
}
