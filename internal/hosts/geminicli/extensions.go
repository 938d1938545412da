package geminicli

import (
	"path/filepath"
	"strings"

	"failshut/agents"
	"failshut/internal/document"
	"failshut/internal/hosts"
)

// addExtensions adds the hook files of installed extensions.
func addExtensions(config *hosts.Config, env hosts.Env) {
	dir := filepath.Join(UserFolder(env), "extensions")
	enablement := hosts.ReadJSON(dir, "extension-enablement.json")
	for _, root := range hosts.List(dir) {
		if install := hosts.ReadJSON(root, ".gemini-extension-install.json"); install.Get("type").Text() == "link" {
			root = install.Get("source").Text()
		}
		name := hosts.ReadJSON(root, "gemini-extension.json").Get("name").Text()
		file := hosts.Open(agents.GeminiCLI.Name, filepath.Join(root, "hooks", "hooks.json"), hosts.Plugin, document.JSON)
		if name == "" || file == nil {
			continue
		}
		file.Plugin, file.PluginRoot = name, root
		if !isEnabled(enablement.Get(name, "overrides").Texts(), env.Start()) {
			file.Ignored = nil
			file.Ignore(hosts.PluginDisabled, 0, "the extension "+name+" is disabled", "run `gemini extensions enable "+name+"`")
		}
		file.RejectBOM()
		readHooks(file)
		config.Add(file)
	}
}

// isEnabled applies rules such as "!/home/me/*", of which the last that covers dir decides.
func isEnabled(rules []string, dir string) bool {
	dir = strings.TrimSuffix(filepath.ToSlash(dir), "/") + "/"
	enabled := true
	for _, rule := range rules {
		rule, disables := strings.CutPrefix(rule, "!")
		if base, below := strings.CutSuffix(rule, "*"); dir == base || below && strings.HasPrefix(dir, base) {
			enabled = !disables
		}
	}
	return enabled
}
