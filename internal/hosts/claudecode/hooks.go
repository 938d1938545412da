package claudecode

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"failshut/agents"
	"failshut/internal/document"
	"failshut/internal/hosts"
)

var (
	nameList = regexp.MustCompile(`^[\w\- ,|]+$`)

	// aliases are the other names by which a matcher selects a tool.
	aliases = map[string][]string{"Agent": {"Task"}, "Monitor": {"Bash"}}

	eventsWithoutMatcher = []string{
		"UserPromptSubmit", "Stop", "PostToolBatch", "TeammateIdle", "TaskCreated", "TaskCompleted",
		"WorktreeCreate", "WorktreeRemove", "CwdChanged", "MessageDisplay",
	}

	// handlerKeys gives the key that each type of handler can't do without.
	handlerKeys = map[string]string{
		"command": "command", "http": "url", "prompt": "prompt", "agent": "prompt", "mcp_tool": "tool",
	}
)

func readHooks(file *hosts.File, events *document.Node) {
	file.ReadHooks(events, time.Second)
	file.ReadMisplaced(time.Second)
	for _, hook := range file.Hooks {
		handler := hook.Node
		hook.If, hook.URL = handler.Get("if").Text(), handler.Get("url").Text()
		hook.Shell, hook.OnFailure = handler.Get("shell").Text(), handler.Get("onFailure").Text()
		hook.Async = handler.Get("async").IsTrue() || handler.Get("asyncRewake").IsTrue()
		hook.Untimed = hook.Async && !handler.Get("asyncRewake").IsTrue()
		if args := handler.Get("args"); args.Kind() == document.List {
			hook.Args = append([]string{}, args.Texts()...)
			hook.Pasted = []string{agents.ClaudeCode.ProjectVar, "CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA"}
		}
		checkHandler(hook)
		readMatcher(hook)
		readIf(hook)
	}
}

func checkHandler(hook *hosts.Hook) {
	handler := hook.Node
	hook.Require(hook.GroupNode, "matcher", document.String, document.Absent)
	hook.Require(handler, "type", document.String)
	hook.RequireOneOf("type", "command", "http", "prompt", "agent", "mcp_tool")
	hook.Require(handler, handlerKeys[hook.Type], document.String)
	hook.Require(handler, "timeout", document.Number, document.Absent)
	hook.Require(handler, "if", document.String, document.Absent)
	hook.Require(handler, "statusMessage", document.String, document.Absent)
	hook.Require(handler, "once", document.Bool, document.Absent)
	if hook.HasTimeout && handler.Get("timeout").Number() <= 0 {
		hook.Fault(hosts.Malformed, `"timeout" must be above 0`, "give it in seconds, or remove it")
	}
	if hook.Type == "command" || hook.Type == "http" {
		hook.RequireOneOf("onFailure", "block", "continue")
	}
	if hook.Type != "command" {
		return
	}
	hook.Require(handler, "async", document.Bool, document.Absent)
	hook.Require(handler, "asyncRewake", document.Bool, document.Absent)
	hook.Require(handler, "args", document.List, document.Absent)
	hook.RequireOneOf("shell", "bash", "powershell")
	if len(hook.Args) != len(handler.Get("args").Items()) {
		hook.Fault(hosts.Malformed, `"args" must hold only strings`, "put each in quotes")
	}
}

// dropForBadGuard drops a file in which a hook that gates calls can't be loaded. Under other
// events only the bad entry is lost.
func dropForBadGuard(file *hosts.File) {
	for _, hook := range file.Hooks {
		event, _ := agents.ClaudeCode.Event(hook.Event)
		if hook.Off == nil || event.Role < agents.GatesPermission {
			continue
		}
		outside := hook.Off.Cause == hosts.Misplaced && file.Root.Get(hook.Event) != nil
		if hook.Off.Cause == hosts.Malformed || outside {
			file.DropFor(hook)
		}
	}
}

func readMatcher(hook *hosts.Hook) {
	matcher := &hook.Matcher
	matcher.Aliases = aliases
	switch {
	case matcher.Text == "" || matcher.Text == "*" || slices.Contains(eventsWithoutMatcher, hook.Event):
	case nameList.MatchString(matcher.Text):
		for name := range strings.SplitSeq(strings.ReplaceAll(matcher.Text, ",", "|"), "|") {
			matcher.Names = append(matcher.Names, strings.TrimSpace(name))
		}
	default:
		hook.SetPattern(hosts.JavaScriptPattern(matcher.Text))
	}
}
