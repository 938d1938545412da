package claudecode

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"failshut/agents"
	"failshut/internal/document"
	"failshut/internal/hosts"
)

const folder = ".claude"

// Name implements hosts.Host.
func (Host) Name() string { return agents.ClaudeCode.Name }

// Habits implements hosts.Host.
func (Host) Habits() hosts.Habits {
	return hosts.Habits{Folder: folder, TakesOnFailure: true}
}

// UserFolder returns the folder that holds the user's settings, plugins and transcripts.
func UserFolder(env hosts.Env) string {
	return cmp.Or(env.Get("CLAUDE_CONFIG_DIR"), filepath.Join(env.Home, folder))
}

// Load implements hosts.Host.
func (h Host) Load(env hosts.Env) *hosts.Config {
	config := &hosts.Config{Agent: h.Name()}
	config.Add(readSettings(config.Look(UserFolder(env), "settings.json"), hosts.User))
	if project := readSettings(config.Look(env.Project, folder, "settings.json"), hosts.Project); project != nil {
		project.IgnoreFromSubfolder(env)
		config.Add(project)
	}
	addLocal(config, env)
	addManaged(config, env)
	addPlugins(config, env)
	addNeverRead(config, env)

	var vars []string
	for _, file := range config.Loaded() {
		vars = append(vars, hosts.Vars(file.Root.Get("env"))...)
	}
	for _, file := range config.Files {
		finish(file, env, vars)
	}
	applySwitches(config, env)
	hooks := config.Hooks()
	slices.Reverse(hooks)
	hosts.MergeDuplicates(hooks, func(h *hosts.Hook) string {
		return fmt.Sprintf("%q %q %q %q %q", h.File.PluginRoot, h.Command, h.Args, h.If, cmp.Or(h.Shell, "bash"))
	})
	return config
}

// LoadFile implements hosts.Host.
func (Host) LoadFile(env hosts.Env, path string) *hosts.File {
	var file *hosts.File
	if parent := filepath.Dir(path); filepath.Base(parent) == "hooks" {
		root := filepath.Dir(parent)
		file = readPluginFile(path, filepath.Base(root), root)
	} else {
		file = readSettings(path, hosts.Project)
	}
	if file != nil {
		finish(file, env, hosts.Vars(file.Root.Get("env")))
	}
	return file
}

func open(path string, scope hosts.Scope) *hosts.File {
	file := hosts.Open(agents.ClaudeCode.Name, path, scope, document.JSON)
	if file != nil && len(bytes.TrimSpace(bytes.TrimPrefix(file.Data, []byte(agents.BOM)))) == 0 {
		file.Syntax, file.Ignored = nil, nil // an empty file holds no settings, and is no error
	}
	return file
}

func readSettings(path string, scope hosts.Scope) *hosts.File {
	file := open(path, scope)
	if file == nil {
		return nil
	}
	readHooks(file, file.Root.Get("hooks"))
	if scope == hosts.Managed {
		if file.Ignored != nil {
			file.Ignored.StopsAgent = true
		}
		return file
	}
	dropIfInvalid(file)
	dropForBadGuard(file)
	return file
}

func finish(file *hosts.File, env hosts.Env, settingsVars []string) {
	vars := append(slices.Clone(settingsVars), "CLAUDECODE=1", agents.ClaudeCode.ProjectVar+"="+env.Start())
	if file.Scope == hosts.Plugin {
		vars = append(vars, pluginVars(file, env)...)
	}
	for _, hook := range file.Hooks {
		hook.Vars = slices.Clip(vars)
	}
	file.Settle()
}

// addLocal reads the local settings. Inside git they are found from a subfolder too, and a linked
// worktree also has those of the main checkout.
func addLocal(config *hosts.Config, env hosts.Env) {
	root, main := hosts.Checkout(env.Start())
	for _, dir := range []string{main, env.Project} {
		if dir == "" {
			continue
		}
		if local := readSettings(config.Look(dir, folder, "settings.local.json"), hosts.Local); local != nil {
			if dir != root && dir != main {
				local.IgnoreFromSubfolder(env)
			}
			config.Add(local)
		}
	}
}

func addManaged(config *hosts.Config, env hosts.Env) {
	dir := env.System(cmp.Or(map[string]string{
		"darwin":  "/Library/Application Support/ClaudeCode",
		"windows": `C:\Program Files\ClaudeCode`,
	}[runtime.GOOS], "/etc/claude-code"))
	config.Add(readSettings(filepath.Join(dir, "managed-settings.json"), hosts.Managed))
	for _, path := range hosts.List(dir, "managed-settings.d") {
		if filepath.Ext(path) == ".json" && !strings.HasPrefix(filepath.Base(path), ".") {
			config.Add(readSettings(path, hosts.Managed))
		}
	}
}

// addNeverRead adds the files in which people put hooks or rules by mistake.
func addNeverRead(config *hosts.Config, env hosts.Env) {
	for _, place := range []struct {
		scope hosts.Scope
		path  string
	}{
		{hosts.User, filepath.Join(UserFolder(env), "settings.local.json")},
		{hosts.User, filepath.Join(env.Home, ".claude.json")},
		{hosts.User, filepath.Join(env.Home, folder, "settings.json")}, // when CLAUDE_CONFIG_DIR replaces it
		{hosts.User, filepath.Join(UserFolder(env), "hooks.json")},
		{hosts.Project, filepath.Join(env.Project, folder, "hooks.json")},
		{hosts.Project, filepath.Join(env.Project, folder, "hooks", "hooks.json")},
	} {
		file := open(place.path, place.scope)
		if file == nil || cmp.Or(file.Root.Get("hooks"), file.Root.Get("permissions"), file.Root.Get(agents.ClaudeCode.ToolGate().Name)) == nil {
			continue
		}
		readHooks(file, file.Root.Get("hooks"))
		meant := filepath.Join(env.Project, folder, "settings.json")
		if place.scope == hosts.User {
			meant = filepath.Join(UserFolder(env), "settings.json")
		}
		file.Ignored = nil
		file.Ignore(hosts.NeverRead, 0, "Claude Code does not read settings from this file", "move them to "+meant)
		config.Add(file)
	}
}

func applySwitches(config *hosts.Config, env hosts.Env) {
	const simple = "CLAUDE_CODE_SIMPLE"
	isOn := func(value string) bool {
		return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(value))
	}
	if isOn(env.Get(simple)) {
		config.SwitchOff(&hosts.Reason{
			Cause: hosts.SwitchedOff, Detail: simple + " is set, which turns hooks off", Fix: "unset it",
		})
	}
	var disabled *hosts.Reason
	var disabledBy hosts.Scope
	for _, file := range config.Loaded() {
		if file.Scope == hosts.Plugin {
			continue
		}
		if value := file.Root.Get("env", simple); file.Scope == hosts.User && isOn(fmt.Sprint(value.Value())) {
			config.SwitchOff(file.Because(hosts.SwitchedOff, value, simple+" is set, which turns hooks off"))
		}
		if value := file.Root.Get("allowManagedHooksOnly"); file.Scope == hosts.Managed && value.IsTrue() {
			config.SwitchOff(file.Because(hosts.ManagedOnly, value, "allowManagedHooksOnly is true"), hosts.Managed)
		}
		switch value := file.Root.Get("disableAllHooks"); {
		case value.IsTrue() && (disabledBy != hosts.User || file.Scope != hosts.Project):
			disabled, disabledBy = file.Because(hosts.SwitchedOff, value, "disableAllHooks is true"), file.Scope
		case value.IsFalse() && file.Scope != hosts.Project: // a project can't undo the user's choice
			disabled, disabledBy = nil, ""
		}
	}
	if disabledBy == hosts.Managed {
		config.SwitchOff(disabled)
	}
	config.SwitchOff(disabled, hosts.Managed)
}
