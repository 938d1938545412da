package agents

import (
	_ "embed" // the schemas
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

//go:embed schemas/gemini-cli.json
var geminiSchemas string

const geminiTimeout = 60 * time.Second

// GeminiCLI is Google's Gemini CLI.
var GeminiCLI = &Agent{
	Name:       "gemini-cli",
	Title:      "Gemini CLI",
	ProjectVar: "GEMINI_PROJECT_DIR",
	Events: []Event{
		{Name: "BeforeTool", Role: GatesCall, Timeout: geminiTimeout, HasTool: true, TellsUser: true},
		{Name: "BeforeAgent", Role: GatesStep, Timeout: geminiTimeout, TellsUser: true, TellsModel: true},
		{Name: "BeforeModel", Role: GatesStep, Timeout: geminiTimeout, TellsUser: true},
		{Name: "AfterAgent", Role: Loops, Timeout: geminiTimeout, TellsUser: true},
		{Name: "AfterTool", Role: Comments, Timeout: geminiTimeout, HasTool: true, TellsUser: true, TellsModel: true},
		{Name: "AfterModel", Role: Comments, Timeout: geminiTimeout, TellsUser: true},
		{Name: "SessionStart", Timeout: geminiTimeout, TellsUser: true, TellsModel: true},
		{Name: "BeforeToolSelection", Timeout: geminiTimeout, TellsUser: true},
		{Name: "SessionEnd", Timeout: geminiTimeout, TellsUser: true},
		{Name: "PreCompress", Timeout: geminiTimeout, TellsUser: true},
		{Name: "Notification", Timeout: geminiTimeout, TellsUser: true},
	},
	settings:    []string{".gemini/settings.json"},
	schemas:     geminiSchemas,
	shell:       func() string { return "bash" },
	substitute:  geminiSubstitute,
	read:        geminiRead,
	refuse:      geminiRefuse,
	readsStderr: true,
}

func geminiRead(event Event, answer Answer) Reading {
	text := trimScript(answer.Stdout)
	if len(text) == 0 {
		text = trimScript(answer.Stderr)
	}
	if event.Role == Observes || len(text) == 0 {
		return Reading{}
	}
	if !validJSON(text) {
		if answer.Exit >= ExitRefuse {
			return Reading{Decision: Refuse}
		}
		return Reading{}
	}
	// JSON decides, whatever the exit code. An approval changes nothing.
	object := gjson.ParseBytes(text)
	switch decision := decisionOf(object.Get("decision")); {
	case decision == Refuse, event.CanRefuse() && endsTurn(object):
		return Reading{Decision: Refuse}
	case decision == Ask && event.Role == GatesCall:
		return Reading{Decision: Ask}
	}
	return Reading{}
}

func geminiRefuse(_ Event, refusal Refusal) Answer {
	body := reply{Decision: "deny", Reason: refusal.Reason}
	if refusal.EndTurn {
		body = body.endingTurn(refusal.Reason)
	}
	return Answer{Stdout: body.encode(), Stderr: line(refusal.Reason), Exit: ExitRefuse}
}

// geminiSubstitute makes both of Gemini's passes over a command, neither of which minds quotes.
// At load it pastes its own environment as it is. At run it pastes, quoted, the variables that
// it adds for the hook.
func geminiSubstitute(text string, lookup Lookup) string {
	if !strings.Contains(text, "$") {
		return text
	}
	added := []string{"GEMINI_PROJECT_DIR", "GEMINI_CWD", "GEMINI_PLANS_DIR", "GEMINI_SESSION_ID", "CLAUDE_PROJECT_DIR"}
	variable := regexp.MustCompile(`\$(?:(\w+)|\{([^}]+?)(:-[^}]*)?\})`)
	text = variable.ReplaceAllStringFunc(text, func(match string) string {
		parts := variable.FindStringSubmatch(match)
		name := parts[1] + parts[2]
		fallback, hasFallback := strings.CutPrefix(parts[3], ":-")
		value, set := lookup(name)
		switch {
		case set && !slices.Contains(added, name) && (value != "" || !hasFallback):
			return value
		case hasFallback:
			return fallback
		}
		return match
	})
	for _, name := range added {
		if value, set := lookup(name); set {
			text = strings.ReplaceAll(text, "$"+name, geminiQuote(value))
		}
	}
	return text
}

// geminiQuote quotes no more than Gemini does: inside double quotes, added marks end up in a path.
func geminiQuote(value string) string {
	escape := func(special string) string {
		var escaped strings.Builder
		for _, c := range value {
			if strings.ContainsRune(special, c) {
				escaped.WriteByte('\\')
			}
			escaped.WriteRune(c)
		}
		return escaped.String()
	}
	switch {
	case strings.Contains(value, "'") && strings.Contains(value, "!"):
		return "'" + strings.ReplaceAll(value, "'", `'"'"'`) + "'"
	case strings.Contains(value, "'"):
		return `"` + escape("\"\\$`") + `"`
	case strings.ContainsAny(value, "\"\\ \t\n\r"):
		return "'" + value + "'"
	}
	return escape("#!$&()*,:;<=>?@[]^`{|}~")
}
