package codex

import (
	"cmp"
	"path/filepath"
	"strings"

	"failshut/agents"
	"failshut/internal/document"
	"failshut/internal/hosts"
)

// addPlugins adds the hook files of installed plugins, and returns how each file's trust keys begin.
func addPlugins(config *hosts.Config, env hosts.Env) map[*hosts.File]string {
	keys := map[*hosts.File]string{}
	for _, market := range hosts.List(UserFolder(env), "plugins", "cache") {
		for _, dir := range hosts.List(market) {
			name := filepath.Base(dir) + "@" + filepath.Base(market)
			root := activeVersion(dir)
			listed, _ := config.Setting("plugins", name)
			for _, file := range readPlugin(root) {
				inside, _ := filepath.Rel(root, file.Path)
				if filepath.Base(inside) == "plugin.json" {
					inside = "plugin.json#hooks[0]"
				}
				keys[file] = name + ":" + filepath.ToSlash(inside)
				file.Plugin, file.PluginRoot = name, root
				data := filepath.Join(UserFolder(env), "plugins", "data", strings.ReplaceAll(name, "@", "-"))
				for _, hook := range file.Hooks {
					hook.Vars = []string{"PLUGIN_ROOT=" + root, "CLAUDE_PLUGIN_ROOT=" + root, "PLUGIN_DATA=" + data, "CLAUDE_PLUGIN_DATA=" + data}
				}
				if listed == nil || listed.Get("enabled").IsFalse() {
					file.Ignored = nil
					file.Ignore(hosts.PluginDisabled, 0, "the plugin "+name+" is not enabled", "enable it in Codex")
				}
				config.Add(file)
			}
		}
	}
	return keys
}

// activeVersion picks a plugin's last version by name, which is "local" when that is among them.
func activeVersion(dir string) string {
	versions := hosts.List(dir)
	if len(versions) == 0 {
		return dir
	}
	return versions[len(versions)-1]
}

// readPlugin reads what the manifest declares: files, or hooks of its own, else hooks/hooks.json.
func readPlugin(root string) []*hosts.File {
	manifest := cmp.Or(
		hosts.Open(agents.Codex.Name, filepath.Join(root, ".codex-plugin", "plugin.json"), hosts.Plugin, document.JSON),
		hosts.Open(agents.Codex.Name, filepath.Join(root, ".claude-plugin", "plugin.json"), hosts.Plugin, document.JSON),
	)
	if manifest == nil {
		return nil
	}
	declared := manifest.Root.Get("hooks")
	if declared.Kind() == document.Object {
		readEvents(manifest, declared.Get("hooks"))
		return []*hosts.File{manifest}
	}
	paths := declared.Texts()
	if paths == nil {
		paths = []string{cmp.Or(declared.Text(), "hooks/hooks.json")}
	}
	var files []*hosts.File
	for _, path := range paths {
		if file := read(filepath.Join(root, path), hosts.Plugin); file != nil {
			files = append(files, file)
		}
	}
	return files
}
