package agents

import (
	"bytes"
	_ "embed" // the schemas
	"time"

	"github.com/tidwall/gjson"
)

//go:embed schemas/claude-code.json
var claudeSchemas string

const (
	claudeTimeout = 600 * time.Second
	// On this event stdout is the new worktree's path, and any other exit code than 0 refuses.
	claudeWorktreeCreate = "WorktreeCreate"
)

// ClaudeCode is Anthropic's Claude Code.
var ClaudeCode = &Agent{
	Name:       "claude-code",
	Title:      "Claude Code",
	ProjectVar: "CLAUDE_PROJECT_DIR",
	Events: []Event{
		{Name: "PreToolUse", Role: GatesCall, Timeout: claudeTimeout, HasTool: true, TellsUser: true, TellsModel: true},
		{Name: "PermissionRequest", Role: GatesPermission, Timeout: claudeTimeout, HasTool: true},
		{Name: "UserPromptSubmit", Role: GatesStep, Timeout: 30 * time.Second, TellsUser: true, TellsModel: true},
		{Name: "UserPromptExpansion", Role: GatesStep, Timeout: claudeTimeout, TellsUser: true},
		{Name: "PostToolBatch", Role: GatesStep, Timeout: claudeTimeout, TellsUser: true, TellsModel: true},
		{Name: "PreCompact", Role: GatesStep, Timeout: claudeTimeout, TellsUser: true},
		{Name: "TaskCreated", Role: GatesStep, Timeout: claudeTimeout, TellsUser: true},
		{Name: "TaskCompleted", Role: GatesStep, Timeout: claudeTimeout, TellsUser: true},
		{Name: "ConfigChange", Role: GatesStep, Timeout: claudeTimeout, TellsUser: true},
		{Name: "Elicitation", Role: GatesStep, Timeout: claudeTimeout, TellsUser: true},
		{Name: "ElicitationResult", Role: GatesStep, Timeout: claudeTimeout, TellsUser: true},
		{Name: claudeWorktreeCreate, Role: GatesStep, Timeout: claudeTimeout},
		{Name: "Stop", Role: Loops, Timeout: claudeTimeout, TellsUser: true},
		{Name: "SubagentStop", Role: Loops, Timeout: claudeTimeout, TellsUser: true},
		{Name: "TeammateIdle", Role: Loops, Timeout: claudeTimeout, TellsUser: true},
		{Name: "PostToolUse", Role: Comments, Timeout: claudeTimeout, HasTool: true, TellsUser: true, TellsModel: true},
		{Name: "PostToolUseFailure", Role: Comments, Timeout: claudeTimeout, HasTool: true, TellsUser: true, TellsModel: true},
		{Name: "PermissionDenied", Timeout: claudeTimeout, HasTool: true, TellsUser: true},
		{Name: "SessionStart", Timeout: claudeTimeout, TellsUser: true, TellsModel: true},
		{Name: "SubagentStart", Timeout: claudeTimeout, TellsModel: true},
		{Name: "SessionEnd", Timeout: 1500 * time.Millisecond},
		{Name: "MessageDisplay", Timeout: 10 * time.Second},
		{Name: "Setup", Timeout: claudeTimeout, TellsUser: true},
		{Name: "Notification", Timeout: claudeTimeout, TellsUser: true},
		{Name: "StopFailure", Timeout: claudeTimeout, TellsUser: true},
		{Name: "PostCompact", Timeout: claudeTimeout, TellsUser: true},
		{Name: "InstructionsLoaded", Timeout: claudeTimeout, TellsUser: true},
		{Name: "CwdChanged", Timeout: claudeTimeout, TellsUser: true},
		{Name: "FileChanged", Timeout: claudeTimeout, TellsUser: true},
		{Name: "DirectoryAdded", Timeout: claudeTimeout, TellsUser: true},
		{Name: "WorktreeRemove", Timeout: claudeTimeout, TellsUser: true},
		{Name: "PreModelSwitch", Timeout: claudeTimeout, TellsUser: true},
		{Name: "PostModelSwitch", Timeout: claudeTimeout, TellsUser: true},
	},
	settings:  []string{".claude/settings.json", ".claude/settings.local.json"},
	schemas:   claudeSchemas,
	shell:     func() string { return "/bin/sh" },
	read:      claudeRead,
	refuse:    claudeRefuse,
	strictVar: "CLAUDE_PID",
}

func claudeRead(event Event, answer Answer) Reading {
	text := trimScript(answer.Stdout)
	firstLine, _, _ := bytes.Cut(text, []byte("\n"))
	if first, ok := ParseObject(firstLine); ok && first.Get("async").Bool() {
		return Reading{}
	}
	object, parsed := ParseObject(text)
	valid := parsed && claudeValid(event, object)
	reading := Reading{Invalid: !valid && bytes.HasPrefix(text, []byte("{")) && bytes.HasSuffix(text, []byte("}"))}
	if event.Role == Observes {
		return reading
	}
	if valid {
		reading.Decision = claudeDecision(event, object)
	}
	exitRefuses := answer.Exit == ExitRefuse && event.Role != GatesPermission ||
		answer.Exit != 0 && event.Name == claudeWorktreeCreate
	if exitRefuses && reading.Decision != Refuse {
		// Versions before 2.1 go by the JSON alone when there is some.
		reading.Decision, reading.Fragile = Refuse, parsed
	}
	return reading
}

func claudeValid(event Event, object gjson.Result) bool {
	permission := shape{"behavior": oneOf("allow", "deny"), "message": isString, "interrupt": gjson.Result.IsBool}
	specific := shape{"hookEventName": oneOf(event.Name), "additionalContext": isString}
	switch event.Role {
	case GatesCall:
		specific["permissionDecision"] = oneOf("allow", "deny", "ask", "defer")
		specific["permissionDecisionReason"] = isString
		specific["updatedInput"] = gjson.Result.IsObject
	case GatesPermission:
		specific["decision"] = func(value gjson.Result) bool { return permission.fits(value) && value.Get("behavior").Exists() }
	default:
	}
	return shape{
		"continue":         gjson.Result.IsBool,
		"suppressOutput":   gjson.Result.IsBool,
		"stopReason":       isString,
		"decision":         oneOf("approve", "block"),
		"reason":           isString,
		"systemMessage":    isString,
		"terminalSequence": isString,
		"hookSpecificOutput": func(value gjson.Result) bool {
			return specific.fits(value) && value.Get("hookEventName").Exists()
		},
	}.fits(object)
}

func claudeDecision(event Event, object gjson.Result) Decision {
	legacy := decisionOf(object.Get("decision"))
	switch {
	case event.Role == GatesCall:
		return max(legacy, decisionOf(object.Get("hookSpecificOutput.permissionDecision")))
	case event.Role == GatesPermission:
		return decisionOf(object.Get("hookSpecificOutput.decision.behavior"))
	case legacy == Refuse, event.Role == GatesStep && endsTurn(object):
		return Refuse
	}
	return Silent
}

func claudeRefuse(event Event, refusal Refusal) Answer {
	answer := Answer{Stderr: line(refusal.Reason), Exit: ExitRefuse}
	var body reply
	switch {
	case event.Name == claudeWorktreeCreate:
		return answer
	case event.Role == GatesCall:
		body.Specific = &specificReply{Event: event.Name, Permission: "deny", Reason: refusal.Reason}
	case event.Role == GatesPermission:
		body.Specific = &specificReply{Event: event.Name, Decision: &permissionReply{"deny", refusal.Reason}}
		answer.Exit = 0 // the exit code means nothing here, and another would set off the command's tail
	default:
		body.Decision, body.Reason = "block", refusal.Reason
	}
	if refusal.EndTurn {
		body = body.endingTurn(refusal.Reason)
	}
	answer.Stdout = body.encode()
	return answer
}
