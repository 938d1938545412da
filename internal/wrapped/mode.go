package wrapped

import (
	"cmp"
	"fmt"
	"path/filepath"

	"failshut/agents"
	"failshut/internal/hookscript"
	"failshut/modes"
)

// Choice is a mode and the reason for it.
type Choice struct {
	Mode  modes.Mode
	Why   string
	Guess bool // the hook could not be inspected
}

// Mode returns the mode that a wrapped hook fails in, and the one that wrap would give a bare hook.
func (e *Entry) Mode() modes.Mode { return e.Choose("").Mode }

// Choose picks the hook's mode. asked, unless empty, is the user's wish.
func (e *Entry) Choose(asked modes.Mode) Choice {
	switch {
	case e.Hook.Async:
		return Choice{Mode: modes.Warn, Why: "async, so it can't refuse"}
	case e.Event.Role == agents.Loops:
		return Choice{Mode: modes.Warn, Why: "a refusal here would make the agent loop"}
	case !e.Event.CanRefuse():
		return Choice{Mode: modes.Warn, Why: "a refusal here stops nothing"}
	case asked != "":
		return Choice{Mode: asked, Why: "as --mode says"}
	case e.Wrapped != nil:
		written, _ := modes.Parse(e.Wrapped.Value("mode")) // the shim blocks when it can't tell
		return Choice{Mode: cmp.Or(written, modes.Block), Why: "already wrapped"}
	case e.Hook.OnFailure == "block":
		return Choice{Mode: modes.Block, Why: "as its onFailure says"}
	case e.Hook.OnFailure != "":
		return Choice{Mode: modes.Warn, Why: "as its onFailure says"}
	case e.Event.Role < agents.GatesPermission:
		return Choice{Mode: modes.Warn, Why: "does not gate a tool call"}
	}
	return e.byConduct()
}

func (e *Entry) byConduct() Choice {
	conduct, evidence := e.conduct()
	what := evidence.What
	if evidence.File != "" && evidence.Line > 0 {
		what = fmt.Sprintf("%s (%s:%d)", what, filepath.Base(evidence.File), evidence.Line)
	}
	switch {
	case conduct == hookscript.Refuses:
		return Choice{Mode: modes.Block, Why: "can refuse: " + what}
	case conduct == hookscript.Approves:
		return Choice{Mode: modes.AutoAllow, Why: "can only approve: " + what}
	case e.Event.Role == agents.GatesPermission:
		return Choice{Mode: modes.AutoAllow, Why: "answers a prompt, and shows no way to refuse"}
	case conduct == hookscript.Opaque:
		return Choice{Mode: modes.Block, Why: "a guess: " + what, Guess: true}
	}
	return Choice{Mode: modes.Warn, Why: what}
}

func (e *Entry) conduct() (hookscript.Conduct, hookscript.Evidence) {
	if e.Hook.Command == "" {
		return hookscript.Opaque, hookscript.Evidence{What: "is not a command"}
	}
	return e.Facts().Conduct()
}

// IsGuard reports whether the hook is there to refuse: its owner chose block mode, or it gates a
// tool call and may refuse. It says nothing of whether that works: an async guard is still a guard.
func (e *Entry) IsGuard() bool {
	if !e.Event.CanRefuse() {
		return false
	}
	if e.Hook.OnFailure == "block" || e.Wrapped != nil && e.Mode() == modes.Block {
		return true
	}
	if e.Event.Role < agents.GatesPermission {
		return false
	}
	conduct, _ := e.conduct()
	guessed := conduct == hookscript.Opaque && e.Event.Role == agents.GatesCall && e.Mode() == modes.Block
	return conduct == hookscript.Refuses || guessed
}
