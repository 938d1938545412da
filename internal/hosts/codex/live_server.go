package codex

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/tidwall/gjson"

	"failshut/internal/hosts"
)

// A ListedHook is a hook as Codex itself sees it.
type ListedHook struct {
	Key     string `json:"key"`
	Hash    string `json:"currentHash"`
	Trust   string `json:"trustStatus"` // trusted, modified, untrusted or managed
	Enabled bool   `json:"enabled"`
}

// AskForHooks has the real Codex list the hooks that it finds from the session's folder.
func AskForHooks(ctx context.Context, s hosts.Session) ([]ListedHook, error) {
	var listed []ListedHook
	c, err := s.Run(ctx, hosts.Launch{Args: []string{"app-server"}, Converse: func(stdin io.Writer, stdout io.Reader) error {
		server, err := greet(stdin, stdout)
		if err != nil {
			return err
		}
		result, err := server.request("hooks/list", hosts.Object{"cwds": []string{s.Dir}})
		if err != nil {
			return err
		}
		return json.Unmarshal([]byte(result.Get("data.0.hooks").Raw), &listed)
	}})
	if err == nil && c.Exit != 0 {
		err = fmt.Errorf("codex exited %d: %s", c.Exit, c.Stderr)
	}
	return listed, err
}

// takeTurn sends the prompt to `codex app-server` and waits for the end of the turn. An
// ephemeral one leaves no transcript.
func takeTurn(ephemeral bool) func(io.Writer, io.Reader) error {
	return func(stdin io.Writer, stdout io.Reader) error {
		server, err := greet(stdin, stdout)
		if err != nil {
			return err
		}
		// With a cwd here, Codex would save the project as trusted.
		thread, err := server.request("thread/start", hosts.Object{"ephemeral": ephemeral})
		if err != nil {
			return err
		}
		err = server.out.Encode(hosts.Object{"id": "turn", "method": "turn/start", "params": hosts.Object{
			"threadId": thread.Get("thread.id").Str,
			"input":    []hosts.Object{{"type": "text", "text": hosts.Prompt}},
		}})
		if err != nil {
			return err
		}
		_, err = server.await("method", "turn/completed")
		return err
	}
}

// appServer is a JSON-RPC connection to `codex app-server`.
type appServer struct {
	out *json.Encoder
	in  *json.Decoder
}

func greet(stdin io.Writer, stdout io.Reader) (appServer, error) {
	server := appServer{json.NewEncoder(stdin), json.NewDecoder(stdout)}
	if _, err := server.request("initialize", hosts.Object{"clientInfo": hosts.Object{"name": "failshut", "version": "1"}}); err != nil {
		return server, err
	}
	return server, server.out.Encode(hosts.Object{"method": "initialized"})
}

func (s appServer) request(method string, params hosts.Object) (gjson.Result, error) {
	if err := s.out.Encode(hosts.Object{"id": method, "method": method, "params": params}); err != nil {
		return gjson.Result{}, err
	}
	response, err := s.await("id", method)
	return response.Get("result"), err
}

// await reads up to the message whose key has that value, and declines every prompt on the way.
func (s appServer) await(key, value string) (gjson.Result, error) {
	for {
		var raw json.RawMessage
		if err := s.in.Decode(&raw); err != nil {
			return gjson.Result{}, fmt.Errorf("codex app-server stopped before %s: %w", value, err)
		}
		message := gjson.ParseBytes(raw)
		switch id := message.Get("id"); {
		case message.Get("error").Exists():
			return message, fmt.Errorf("codex app-server: %s", message.Get("error.message").Str)
		case message.Get(key).Str == value:
			return message, nil
		case id.Exists() && message.Get("method").Exists():
			if err := s.out.Encode(hosts.Object{"id": id.Value(), "result": hosts.Object{"decision": "decline"}}); err != nil {
				return message, err
			}
		}
	}
}
