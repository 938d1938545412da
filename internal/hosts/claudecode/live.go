package claudecode

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"failshut/internal/hosts"
)

const callPrefix = "toolu_"

// Program implements hosts.Driver.
func (Host) Program() string { return "claude" }

// ShellCall implements hosts.Driver.
func (Host) ShellCall(command string) hosts.Call {
	return hosts.NewCall(shellTool, "command", command)
}

// Launch implements hosts.Driver.
func (Host) Launch(s hosts.Session, url string) hosts.Launch {
	args := []string{"-p", hosts.Prompt, "--output-format", "stream-json", "--verbose", "--permission-mode", "default"}
	if len(s.Approve) > 0 {
		args = append(args, "--allowedTools", strings.Join(s.Approve, ","))
	}
	return hosts.Launch{Args: slices.Concat(args, s.Args), Vars: []string{
		"ANTHROPIC_BASE_URL=" + url,
		"ANTHROPIC_API_KEY=placeholder",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"DISABLE_AUTOUPDATER=1",
	}}
}

// Told implements hosts.Driver. Old versions send warm-up requests that offer tools too, so the
// conversation is known by its prompt.
func (Host) Told(request []byte) (told []string, ok bool) {
	for _, content := range gjson.GetBytes(request, "messages.#.content").Array() {
		for _, block := range content.Array() {
			if strings.HasPrefix(block.Get("tool_use_id").Str, callPrefix+hosts.ScriptedID) {
				told = append(told, hosts.Text(block.Get("content")))
			}
			ok = ok || strings.Contains(cmp.Or(block.Str, block.Get("text").Str), hosts.Prompt)
		}
	}
	return told, ok && gjson.GetBytes(request, "tools.0").Exists()
}

// Respond implements hosts.Driver.
func (Host) Respond(w http.ResponseWriter, r *http.Request, id string, call *hosts.Call) {
	if r.URL.Path != "/v1/messages" {
		http.NotFound(w, r)
		return
	}
	block := hosts.Object{"type": "text", "text": ""}
	delta := hosts.Object{"type": "text_delta", "text": "done"}
	stop := "end_turn"
	if call != nil {
		block = hosts.Object{"type": "tool_use", "id": callPrefix + id, "name": call.Tool, "input": hosts.Object{}}
		delta = hosts.Object{"type": "input_json_delta", "partial_json": string(call.Input)}
		stop = "tool_use"
	}
	usage := hosts.Object{"input_tokens": 1, "output_tokens": 1}
	hosts.Stream(w,
		hosts.Object{"type": "message_start", "message": hosts.Object{
			"id": "msg_" + stop + id, "type": "message", "role": "assistant",
			"model": "scripted", "content": []string{}, "usage": usage,
		}},
		hosts.Object{"type": "content_block_start", "index": 0, "content_block": block},
		hosts.Object{"type": "content_block_delta", "index": 0, "delta": delta},
		hosts.Object{"type": "content_block_stop", "index": 0},
		hosts.Object{"type": "message_delta", "delta": hosts.Object{"stop_reason": stop}, "usage": usage},
		hosts.Object{"type": "message_stop"},
	)
}

// Wiring implements hosts.Starter.
func (Host) Wiring() hosts.Wiring {
	return hosts.Wiring{
		Sockets:     true,
		SessionVars: []string{"CLAUDE_CODE_SESSION_ID=" + hosts.StandInSession, fmt.Sprint("CLAUDE_PID=", os.Getpid())},
		PathFields:  []string{"file_path", "notebook_path"},
	}
}
