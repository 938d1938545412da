package agents

import (
	"bytes"
	_ "embed" // the schemas
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

//go:embed schemas/codex.json
var codexSchemas string

const codexTimeout = 600 * time.Second

// Codex is OpenAI's Codex CLI.
var Codex = &Agent{
	Name:  "codex",
	Title: "Codex",
	Events: []Event{
		{Name: "PreToolUse", Role: GatesCall, Timeout: codexTimeout, HasTool: true, TellsUser: true, TellsModel: true},
		{Name: "PermissionRequest", Role: GatesPermission, Timeout: codexTimeout, HasTool: true, TellsUser: true},
		{Name: "UserPromptSubmit", Role: GatesStep, Timeout: codexTimeout, TellsUser: true, TellsModel: true},
		{Name: "SessionStart", Role: GatesStep, Timeout: codexTimeout, TellsUser: true, TellsModel: true},
		{Name: "PreCompact", Role: GatesStep, Timeout: codexTimeout, TellsUser: true},
		{Name: "PostCompact", Role: GatesStep, Timeout: codexTimeout, TellsUser: true},
		{Name: "Stop", Role: Loops, Timeout: codexTimeout, TellsUser: true},
		{Name: "SubagentStop", Role: Loops, Timeout: codexTimeout, TellsUser: true},
		{Name: "PostToolUse", Role: Comments, Timeout: codexTimeout, HasTool: true, TellsUser: true, TellsModel: true},
		{Name: "SubagentStart", Timeout: codexTimeout, TellsUser: true, TellsModel: true},
		{Name: "SessionEnd", Timeout: time.Second},
		{Name: "Interrupt", Timeout: time.Second},
		{Name: "PreModelRequest", Timeout: codexTimeout},
		{Name: "PostModelRequest", Timeout: codexTimeout},
	},
	settings: []string{".codex/hooks.json", ".codex/config.toml"},
	schemas:  codexSchemas,
	shell:    codexShell,
	read:     codexRead,
	refuse:   codexRefuse,
}

// codexOnlyEndsTurn reports whether "continue": false is the event's only refusal.
func codexOnlyEndsTurn(event Event) bool {
	return slices.Contains([]string{"SessionStart", "PreCompact", "PostCompact"}, event.Name)
}

func codexRead(event Event, answer Answer) Reading {
	if event.Role == Observes {
		return Reading{}
	}
	if answer.Exit == ExitRefuse && !isBlank(answer.Stderr) && !codexOnlyEndsTurn(event) {
		return Reading{Decision: Refuse}
	}
	text := bytes.TrimSpace(answer.Stdout)
	if answer.Exit != 0 || !bytes.HasPrefix(text, []byte("{")) && !bytes.HasPrefix(text, []byte("[")) {
		return Reading{}
	}
	object, parsed := ParseObject(text)
	if !parsed || !codexValid(event, object) {
		return Reading{Invalid: true}
	}
	return Reading{Decision: codexDecision(event, object)}
}

func codexValid(event Event, object gjson.Result) bool {
	specific := shape{"hookEventName": oneOf(event.Name), "additionalContext": isString}
	top := shape{
		"continue":       gjson.Result.IsBool,
		"suppressOutput": gjson.Result.IsBool,
		"stopReason":     isString,
		"systemMessage":  isString,
		"decision":       oneOf("block"),
		"reason":         isString,
		"hookSpecificOutput": func(value gjson.Result) bool {
			return specific.fitsExactly(value) && value.Get("hookEventName").Exists()
		},
	}
	if event.Role >= GatesPermission {
		top["continue"] = gjson.Result.Bool
		top["suppressOutput"] = func(value gjson.Result) bool { return value.Type == gjson.False }
		delete(top, "stopReason")
	}
	switch event.Role {
	case GatesCall:
		specific["permissionDecision"] = oneOf("allow", "deny")
		specific["permissionDecisionReason"] = isString
		specific["updatedInput"] = func(gjson.Result) bool {
			return object.Get("hookSpecificOutput.permissionDecision").Str == "allow"
		}
	case GatesPermission:
		specific["decision"] = shape{"behavior": oneOf("allow", "deny"), "message": isString}.fitsExactly
		delete(specific, "additionalContext")
		delete(top, "decision")
	default:
	}
	return top.fitsExactly(object)
}

func codexDecision(event Event, object gjson.Result) Decision {
	refusesWith := func(decision, reason string) bool {
		return decisionOf(object.Get(decision)) == Refuse && strings.TrimSpace(object.Get(reason).Str) != ""
	}
	switch {
	case event.Role == GatesPermission:
		return decisionOf(object.Get("hookSpecificOutput.decision.behavior"))
	case object.Get("hookSpecificOutput.permissionDecision").Str != "":
		if refusesWith("hookSpecificOutput.permissionDecision", "hookSpecificOutput.permissionDecisionReason") {
			return Refuse
		}
	case endsTurn(object) && event.Role != Loops, refusesWith("decision", "reason") && !codexOnlyEndsTurn(event):
		return Refuse
	}
	return Silent
}

func codexRefuse(event Event, refusal Refusal) Answer {
	if codexOnlyEndsTurn(event) {
		return Answer{Stdout: reply{}.endingTurn(refusal.Reason).encode()}
	}
	return Answer{Stderr: line(refusal.Reason), Exit: ExitRefuse}
}

// codexShell returns the account's shell. Package os/user doesn't give it, and accounts that a
// directory service holds (all on macOS) are not in the file, so $SHELL stands in for those.
func codexShell() string {
	shell := os.Getenv("SHELL")
	accounts, _ := os.ReadFile("/etc/passwd")
	for account := range strings.Lines(string(accounts)) {
		if fields := strings.Split(strings.TrimSpace(account), ":"); len(fields) == 7 && fields[2] == strconv.Itoa(os.Getuid()) {
			shell = fields[6]
			break
		}
	}
	if slices.Contains([]string{"bash", "zsh", "sh"}, filepath.Base(shell)) {
		return shell
	}
	return "bash"
}
