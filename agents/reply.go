package agents

import "encoding/json"

// Refusal is a refusal before it is put into an agent's form.
type Refusal struct {
	Reason  string
	EndTurn bool // the hook also asked the agent to stop working
}

// Refuse returns an answer that every known version of the agent takes for a refusal.
func (a *Agent) Refuse(event Event, refusal Refusal) Answer { return a.refuse(event, refusal) }

// Warn returns an answer that decides nothing, and tells whoever the event lets a hook tell.
func (a *Agent) Warn(event Event, message string) Answer {
	var body reply
	if event.TellsUser {
		body.SystemMessage = message
	}
	if event.TellsModel {
		body.Specific = &specificReply{Event: event.Name, Context: message}
	}
	if body == (reply{}) {
		return Answer{Stderr: line(message)}
	}
	return Answer{Stdout: body.encode(), Stderr: line(message)}
}

// Decline returns an answer without an opinion, so that the normal prompt appears.
func (a *Agent) Decline(message string) Answer {
	if a.readsStderr {
		return Answer{Stdout: reply{SystemMessage: message}.encode()}
	}
	return Answer{Stderr: line(message)}
}

// reply is the union of the agents' answers. Codex voids one with a key that it doesn't know,
// so every field is left out when empty.
type reply struct {
	Continue      *bool          `json:"continue,omitempty"`
	StopReason    string         `json:"stopReason,omitempty"`
	Decision      string         `json:"decision,omitempty"`
	Reason        string         `json:"reason,omitempty"`
	SystemMessage string         `json:"systemMessage,omitempty"`
	Specific      *specificReply `json:"hookSpecificOutput,omitempty"`
}

type specificReply struct {
	Event      string           `json:"hookEventName"`
	Permission string           `json:"permissionDecision,omitempty"`
	Reason     string           `json:"permissionDecisionReason,omitempty"`
	Decision   *permissionReply `json:"decision,omitempty"`
	Context    string           `json:"additionalContext,omitempty"`
}

type permissionReply struct {
	Behavior string `json:"behavior"`
	Message  string `json:"message"`
}

func (r reply) endingTurn(reason string) reply {
	r.Continue, r.StopReason = new(false), reason
	return r
}

func (r reply) encode() []byte {
	text, _ := json.Marshal(r) // strings and booleans always encode
	return append(text, '\n')
}

func line(text string) []byte { return []byte(text + "\n") }
