package claudecode

import (
	"cmp"
	"path/filepath"
	"regexp"

	"failshut/agents"
	"failshut/internal/document"
	"failshut/internal/hosts"
)

var notInFolderName = regexp.MustCompile(`[^\w-]`)

func pluginsFolder(env hosts.Env) string {
	return cmp.Or(env.Get("CLAUDE_CODE_PLUGIN_CACHE_DIR"), filepath.Join(UserFolder(env), "plugins"))
}

// addPlugins adds the hook files of the plugins that are installed for the user or this project.
func addPlugins(config *hosts.Config, env hosts.Env) {
	for _, plugin := range hosts.ReadJSON(pluginsFolder(env), "installed_plugins.json").Get("plugins").Members() {
		root := installPath(plugin, env)
		if root == "" {
			continue
		}
		enabled, _ := config.Setting("enabledPlugins", plugin.Key)
		for _, path := range pluginFiles(root) {
			file := readPluginFile(path, plugin.Key, root)
			if file != nil && !enabled.IsTrue() && enabled.Kind() != document.List {
				file.Ignored = nil
				file.Ignore(hosts.PluginDisabled, 0, "the plugin "+plugin.Key+" is not enabled",
					"run `claude plugin enable "+plugin.Key+"`")
			}
			config.Add(file)
		}
	}
}

func installPath(plugin *document.Node, env hosts.Env) string {
	path := plugin.Get("installPath").Text() // the first format had one installation, and no list
	for _, installation := range plugin.Items() {
		switch project := installation.Get("projectPath").Text(); {
		case project == "":
			path = installation.Get("installPath").Text()
		case agents.RealPath(project) == env.Project:
			return installation.Get("installPath").Text()
		}
	}
	return path
}

// pluginFiles lists hooks/hooks.json and what the manifest adds: other files, or hooks of its own.
func pluginFiles(root string) []string {
	manifest := filepath.Join(root, ".claude-plugin", "plugin.json")
	paths := []string{filepath.Join(root, "hooks", "hooks.json")}
	declared := hosts.ReadJSON(manifest).Get("hooks")
	for _, item := range append([]*document.Node{declared}, declared.Items()...) {
		if item.Kind() == document.String {
			paths = append(paths, filepath.Join(root, item.Text()))
		}
	}
	if declared.Kind() == document.Object {
		paths = append(paths, manifest)
	}
	return paths
}

func readPluginFile(path, name, root string) *hosts.File {
	file := open(path, hosts.Plugin)
	if file == nil {
		return nil
	}
	file.Plugin, file.PluginRoot = name, root
	readHooks(file, cmp.Or(file.Root.Get("hooks", "hooks"), file.Root.Get("hooks")))
	dropForBadGuard(file)
	return file
}

func pluginVars(file *hosts.File, env hosts.Env) []string {
	data := filepath.Join(pluginsFolder(env), "data", notInFolderName.ReplaceAllString(file.Plugin, "-"))
	return []string{"CLAUDE_PLUGIN_ROOT=" + file.PluginRoot, "CLAUDE_PLUGIN_DATA=" + data}
}
