package codex

import (
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"failshut/internal/hosts"
)

const callPrefix = "call_"

// Program implements hosts.Driver.
func (Host) Program() string { return "codex" }

// ShellCall implements hosts.Driver.
func (Host) ShellCall(command string) hosts.Call {
	return hosts.NewCall("exec_command", "cmd", command)
}

// Launch implements hosts.Driver. Codex approves by sandbox, not by tool.
func (Host) Launch(s hosts.Session, url string) hosts.Launch {
	settings := []string{
		`model="gpt-5.5"`, // a model that Codex doesn't know is not offered apply_patch
		`model_provider="failshut"`,
		`model_providers.failshut.name="failshut"`,
		`model_providers.failshut.base_url="` + url + `/v1"`,
		`model_providers.failshut.env_key="FAILSHUT_PLACEHOLDER_KEY"`,
		`analytics.enabled=false`,
		`check_for_update_on_startup=false`,
	}
	if len(s.Approve) > 0 {
		settings = append(settings, `sandbox_mode="danger-full-access"`)
	}
	var flags []string
	for _, setting := range settings {
		flags = append(flags, "-c", setting)
	}
	launch := hosts.Launch{Vars: []string{"FAILSHUT_PLACEHOLDER_KEY=placeholder"}}
	if s.Interactive {
		launch.Args, launch.Converse = slices.Concat([]string{"app-server"}, flags, s.Args), takeTurn(s.Canary)
	} else {
		launch.Args = slices.Concat([]string{"exec", "--json", "--skip-git-repo-check"}, flags, s.Args, []string{hosts.Prompt})
	}
	return launch
}

// Told implements hosts.Driver.
func (Host) Told(request []byte) (told []string, ok bool) {
	input := gjson.GetBytes(request, "input")
	for _, item := range input.Array() {
		if output := item.Get("output"); output.Exists() && strings.HasPrefix(item.Get("call_id").Str, callPrefix+hosts.ScriptedID) {
			told = append(told, hosts.Text(output))
		}
	}
	return told, strings.Contains(input.Raw, hosts.Prompt)
}

// Respond implements hosts.Driver. An input that is a JSON string makes a free-form call, as
// apply_patch takes, and a tool named "namespace.name" is an MCP server's.
func (Host) Respond(w http.ResponseWriter, _ *http.Request, id string, call *hosts.Call) {
	item := hosts.Object{"type": "message", "role": "assistant", "content": []hosts.Object{{"type": "output_text", "text": "done"}}}
	if call != nil {
		item = hosts.Object{"call_id": callPrefix + id, "name": call.Tool}
		if namespace, name, ok := strings.Cut(call.Tool, "."); ok {
			item["namespace"], item["name"] = namespace, name
		}
		if input := gjson.ParseBytes(call.Input); input.Type == gjson.String {
			item["type"], item["input"] = "custom_tool_call", input.Str
		} else {
			item["type"], item["arguments"] = "function_call", input.Raw
		}
	}
	hosts.Stream(w,
		hosts.Object{"type": "response.output_item.done", "item": item},
		hosts.Object{"type": "response.completed", "response": hosts.Object{
			"id":    "resp_" + id,
			"usage": hosts.Object{"input_tokens": 1, "output_tokens": 1, "total_tokens": 2},
		}},
	)
}

// Wiring implements hosts.Starter.
func (Host) Wiring() hosts.Wiring { return hosts.Wiring{AwaitsOutput: true} }
