package geminicli

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"failshut/internal/hosts"
)

const apiKeyAuth = "gemini-api-key"

// Program implements hosts.Driver.
func (Host) Program() string { return "gemini" }

// ShellCall implements hosts.Driver.
func (Host) ShellCall(command string) hosts.Call {
	return hosts.NewCall(shellTool, "command", command)
}

// Launch implements hosts.Driver.
func (Host) Launch(s hosts.Session, url string) hosts.Launch {
	// Without a model named, a routing request comes first.
	args := []string{"--model", "gemini-2.5-flash", "--output-format", "stream-json"}
	if len(s.Approve) > 0 {
		args = append(args, "--approval-mode", "yolo")
	} else {
		// A headless run offers no shell, and fires no hook for it, unless some command is allowed.
		args = append(args, "--allowed-tools", "run_shell_command(true)")
	}
	return hosts.Launch{Args: slices.Concat(args, s.Args, []string{"--prompt", hosts.Prompt}), Vars: []string{
		"GOOGLE_GEMINI_BASE_URL=" + url,
		"GEMINI_API_KEY=placeholder",
		"GEMINI_CLI_AUTH_OVERRIDE=" + apiKeyAuth,
		"GEMINI_CLI_NO_RELAUNCH=true",
	}}
}

// Told implements hosts.Driver.
func (Host) Told(request []byte) (told []string, ok bool) {
	for _, response := range gjson.GetBytes(request, "contents.#.parts.#.functionResponse.response|@flatten").Array() {
		told = append(told, cmp.Or(response.Get("error").String(), response.Get("output").String()))
	}
	return told, gjson.GetBytes(request, "tools.0").Exists()
}

// Respond implements hosts.Driver.
func (Host) Respond(w http.ResponseWriter, r *http.Request, id string, call *hosts.Call) {
	part := hosts.Object{"text": "done"}
	if call != nil {
		part = hosts.Object{"functionCall": hosts.Object{"id": id, "name": call.Tool, "args": json.RawMessage(call.Input)}}
	}
	response := hosts.Object{
		"candidates":    []hosts.Object{{"content": hosts.Object{"role": "model", "parts": []hosts.Object{part}}, "finishReason": "STOP"}},
		"usageMetadata": hosts.Object{"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
	}
	if strings.HasSuffix(r.URL.Path, ":streamGenerateContent") {
		hosts.Stream(w, response)
		return
	}
	_ = json.NewEncoder(w).Encode(response)
}

// Wiring implements hosts.Starter.
func (Host) Wiring() hosts.Wiring {
	return hosts.Wiring{Sockets: true, AwaitsOutput: true, SessionVars: []string{"GEMINI_SESSION_ID=" + hosts.StandInSession}}
}
