package testbed

import (
	"encoding/json"

	"github.com/tidwall/gjson"
)

// Entry is a command hook in a settings file.
type Entry struct {
	Command   string  `json:"command"`
	Timeout   float64 `json:"timeout,omitempty"` // in the agent's own unit
	OnFailure string  `json:"onFailure,omitempty"`
	Type      string  `json:"type"`
}

// Settings returns the path of the project file that holds the agent's hooks.
func (a Agent) Settings() string {
	return map[string]string{
		"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json", "gemini-cli": ".gemini/settings.json",
	}[a.Name]
}

// Hook makes entry the agent's only hook in the project, for every tool, and has Codex trust it.
func (w *World) Hook(a Agent, event string, entry Entry) {
	w.t.Helper()
	entry.Type = "command"
	text, err := json.Marshal(entry)
	w.check(err)
	w.Write(a.Settings(), `{"hooks": {"`+event+`": [{"hooks": [`+string(text)+`]}]}}`+"\n")
	if a == Codex {
		w.TrustCodex()
	}
}

// FirstHook returns the first hook of an event as the project's settings now have it.
func (w *World) FirstHook(a Agent, event string) Entry {
	w.t.Helper()
	var entry Entry
	w.check(json.Unmarshal([]byte(gjson.Get(w.Read(a.Settings()), "hooks."+event+".0.hooks.0").Raw), &entry))
	return entry
}
