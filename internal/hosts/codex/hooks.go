package codex

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"failshut/agents"
	"failshut/internal/document"
	"failshut/internal/hosts"
)

var (
	nameList = regexp.MustCompile(`^[\w|]+$`)

	// aliases are the other names by which a matcher selects a tool.
	aliases = map[string][]string{"apply_patch": {"Edit", "Write"}, "spawn_agent": {"Agent"}}

	eventsWithoutMatcher = []string{"UserPromptSubmit", "Stop", "Interrupt", "PreModelRequest", "PostModelRequest"}
	briefEvents          = []string{"SessionEnd", "Interrupt"}
	neverBlockingEvents  = []string{"SessionEnd", "PreModelRequest", "PostModelRequest"}
)

func read(path string, scope hosts.Scope) *hosts.File {
	format := document.JSON
	if filepath.Ext(path) == ".toml" {
		format = document.TOML
	}
	file := hosts.Open(agents.Codex.Name, path, scope, format)
	if file == nil {
		return nil
	}
	readEvents(file, file.Root.Get("hooks"))
	if format == document.JSON {
		checkJSON(file)
	} else if file.Ignored != nil {
		file.Ignored.StopsAgent = true
	}
	return file
}

func checkJSON(file *hosts.File) {
	file.RejectBOM()
	file.ReadMisplaced(time.Second)
	for _, member := range file.Root.Members() {
		if member.Key != "hooks" && member.Key != "description" {
			file.Ignore(hosts.InvalidValue, member.Line,
				fmt.Sprintf("line %d: Codex takes no top-level key %q", member.Line, member.Key), "remove it")
		}
	}
	for _, hook := range file.Hooks {
		if hook.Off != nil && hook.Off.Cause == hosts.Misplaced {
			file.DropFor(hook)
		}
	}
}

func readEvents(file *hosts.File, events *document.Node) {
	file.ReadHooks(events, time.Second)
	file.Hooks = slices.DeleteFunc(file.Hooks, func(hook *hosts.Hook) bool {
		return hook.Event == "state" // it holds trust
	})
	for _, hook := range file.Hooks {
		hook.Async, hook.OnFailure = hook.Node.Get("async").IsTrue(), hook.Node.Get("onFailure").Text()
		if hook.HasTimeout {
			hook.Timeout = max(hook.Timeout, time.Second)
			if slices.Contains(briefEvents, hook.Event) {
				hook.Timeout = min(hook.Timeout, 3*time.Second)
			}
		}
		// A handler that stands directly in the event's list passes for an empty group.
		emptyGroup := hook.GroupNode == nil && hook.Node.Kind() == document.Object && hook.Node.Key == "" && hook.Node.Get("hooks") == nil
		if checkTypes(hook); hook.Off != nil && hook.Off.Cause == hosts.Malformed && !emptyGroup {
			file.DropFor(hook)
		}
		checkSupport(hook)
		readMatcher(hook)
	}
}

// checkTypes finds what Codex can't decode, which costs the whole file.
func checkTypes(hook *hosts.Hook) {
	handler := hook.Node
	hook.Require(hook.GroupNode, "matcher", document.String, document.Absent, document.Null)
	hook.Require(handler, "type", document.String)
	hook.RequireOneOf("type", "command", "mcp_tool", "prompt", "agent")
	if hook.Type != "command" {
		return
	}
	hook.Require(handler, "command", document.String)
	hook.Require(handler, "async", document.Bool, document.Absent)
	hook.Require(handler, "statusMessage", document.String, document.Absent, document.Null)
	if handler.Get("onFailure").Kind() != document.Null {
		hook.RequireOneOf("onFailure", "block", "continue")
	}
	for _, key := range []string{"timeout", "additionalContextLimit"} {
		hook.Require(handler, key, document.Number, document.Absent, document.Null)
		value := handler.Get(key)
		if value.Kind() == document.Number && strings.ContainsAny(string(hook.File.Data[value.Start:value.End]), "-.eE") {
			hook.Fault(hosts.Malformed, fmt.Sprintf("%q must be a whole number", key), "correct its value")
		}
	}
}

// checkSupport finds the hooks that Codex decodes and then skips.
func checkSupport(hook *hosts.Hook) {
	switch {
	case hook.Type == "prompt" || hook.Type == "agent":
		hook.Fault(hosts.Malformed, "Codex does not run "+hook.Type+" hooks", "use a command hook")
	case hook.Type == "command" && strings.TrimSpace(hook.Command) == "":
		hook.Fault(hosts.Malformed, "its command is empty", "give it one")
	case hook.OnFailure == "block" && (hook.Async || slices.Contains(neverBlockingEvents, hook.Event)):
		hook.Fault(hosts.Malformed, `Codex drops a hook that has "onFailure": "block" and can't block`, "remove onFailure")
	}
}

func readMatcher(hook *hosts.Hook) {
	matcher := &hook.Matcher
	matcher.Aliases = aliases
	switch {
	case matcher.Text == "" || matcher.Text == "*" || slices.Contains(eventsWithoutMatcher, hook.Event):
	case nameList.MatchString(matcher.Text):
		matcher.Names = strings.Split(matcher.Text, "|")
	default:
		pattern, err := regexp.Compile(matcher.Text) // Go's syntax is as good as Rust's
		hook.SetPattern(pattern.MatchString, err)
	}
}
