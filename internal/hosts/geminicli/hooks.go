package geminicli

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"failshut/agents"
	"failshut/internal/document"
	"failshut/internal/hosts"
)

var (
	// folderVars all name the folder that Gemini was started in.
	folderVars = []string{"GEMINI_PROJECT_DIR", "GEMINI_CWD", "CLAUDE_PROJECT_DIR"}
	// oldSwitches may still stand among the events, where they do nothing.
	oldSwitches   = []string{"enabled", "disabled", "notifications"}
	triggerEvents = []string{"SessionStart", "SessionEnd", "PreCompress"}
)

func readHooks(file *hosts.File) {
	file.ReadHooks(file.Root.Get("hooks"), time.Millisecond)
	file.ReadMisplaced(time.Millisecond)
	file.Hooks = slices.DeleteFunc(file.Hooks, func(hook *hosts.Hook) bool { return slices.Contains(oldSwitches, hook.Event) })
	for _, hook := range file.Hooks {
		hook.Label = hook.Node.Get("name").Text()
		if quoted, err := time.ParseDuration(hook.Node.Get("timeout").Text() + "ms"); err == nil {
			hook.Timeout, hook.HasTimeout = quoted, true // JavaScript takes "5000" for 5000
		}
		hook.Require(hook.GroupNode, "matcher", document.String, document.Absent, document.Null)
		hook.Require(hook.Node, "type", document.String)
		hook.RequireOneOf("type", "command")
		hook.Require(hook.Node, "command", document.String)
		readMatcher(hook)
	}
}

func readMatcher(hook *hosts.Hook) {
	event, _ := agents.GeminiCLI.Event(hook.Event)
	switch text := strings.TrimSpace(hook.Matcher.Text); {
	case text == "" || text == "*":
	case event.HasTool:
		hook.SetPattern(hosts.JavaScriptPattern(text))
	case slices.Contains(triggerEvents, hook.Event):
		hook.Matcher.Names = []string{text}
	}
}

func finish(file *hosts.File, env hosts.Env) {
	if len(file.Hooks) == 0 {
		return
	}
	loaded := dotenv(env)
	env.Vars = slices.Concat(env.Vars, loaded)
	for _, hook := range file.Hooks {
		hook.Vars = slices.Clone(loaded)
		hook.Pasted = folderVars
		for _, name := range folderVars {
			hook.Vars = append(hook.Vars, name+"="+env.Start())
		}
		if file.Scope == hosts.Plugin {
			// Gemini pastes these into an extension's text. As variables they come to the same.
			hook.Vars = append(hook.Vars, "extensionPath="+file.PluginRoot, "workspacePath="+env.Start(), "/=/", "pathSeparator=/")
		}
		for _, pair := range hosts.Vars(hook.Node.Get("env")) {
			hook.Vars = append(hook.Vars, agents.GeminiCLI.Substitute(pair, env.Lookup))
		}
	}
	file.Settle()
}

// applyDisabledLists switches off the hooks that any layer lists, by name or else by command.
func applyDisabledLists(config *hosts.Config, env hosts.Env) {
	listed := map[string]*hosts.Reason{}
	for _, file := range config.Loaded() {
		for _, item := range file.Root.Get("hooksConfig", "disabled").Items() {
			listed[agents.GeminiCLI.Substitute(item.Text(), env.Lookup)] = file.Because(hosts.Disabled, item, "it is listed in hooksConfig.disabled")
		}
	}
	for _, hook := range config.Hooks() {
		hook.SwitchOff(listed[agents.GeminiCLI.Substitute(cmp.Or(hook.Label, hook.Command), env.Lookup)])
	}
}
