package geminicli

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"failshut/agents"
	"failshut/internal/document"
	"failshut/internal/hosts"
)

const folder = ".gemini"

// Name implements hosts.Host.
func (Host) Name() string { return agents.GeminiCLI.Name }

// Habits implements hosts.Host.
func (Host) Habits() hosts.Habits {
	return hosts.Habits{
		Folder: folder, ListsByCommand: true,
		PluginPlaceholders: []string{"${extensionPath}", "${workspacePath}", "${/}", "${pathSeparator}"},
	}
}

// UserFolder returns the folder that holds the user's settings, extensions and transcripts.
func UserFolder(env hosts.Env) string {
	return filepath.Join(cmp.Or(env.Get("GEMINI_CLI_HOME"), env.Home), folder)
}

// SystemFolder returns the folder that holds the administrator's settings and policies.
func SystemFolder(env hosts.Env) string {
	return env.System(cmp.Or(map[string]string{
		"darwin":  "/Library/Application Support/GeminiCli",
		"windows": `C:\ProgramData\gemini-cli`,
	}[runtime.GOOS], "/etc/gemini-cli"))
}

// Load implements hosts.Host.
func (h Host) Load(env hosts.Env) *hosts.Config {
	config := &hosts.Config{Agent: h.Name()}
	systemPath := cmp.Or(env.Get("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), filepath.Join(SystemFolder(env), "settings.json"))
	defaultsPath := cmp.Or(env.Get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH"), filepath.Join(filepath.Dir(systemPath), "system-defaults.json"))
	config.Add(readSystem(defaultsPath, env))
	config.Add(readSettings(config.Look(UserFolder(env), "settings.json"), hosts.User))
	projectAt := len(config.Files)
	config.Add(readSystem(systemPath, env))

	// The project has no say in whether it is trusted, so it joins the list afterwards.
	distrust := checkFolderTrust(config, env)
	if path := config.Look(env.Project, folder, "settings.json"); agents.RealPath(filepath.Dir(path)) != agents.RealPath(UserFolder(env)) {
		if project := readSettings(path, hosts.Project); project != nil {
			if env.Start() != env.Project {
				project.Ignored = nil // a fault in a file that is not read stops nothing
				project.IgnoreFromSubfolder(env)
			}
			project.Ignored = cmp.Or(project.Ignored, distrust)
			config.Files = slices.Insert(config.Files, projectAt, project)
		}
	}
	addExtensions(config, env)

	for _, file := range config.Files {
		finish(file, env)
	}
	if enabled, from := config.Setting("hooksConfig", "enabled"); enabled.IsFalse() {
		config.SwitchOff(from.Because(hosts.SwitchedOff, enabled, "hooksConfig.enabled is false"))
	}
	applyDisabledLists(config, env)
	config.SwitchOff(distrust, hosts.Plugin)
	hosts.MergeDuplicates(config.Hooks(), func(h *hosts.Hook) string {
		return h.File.PluginRoot + "\x00" + h.Label + ":" + h.Command
	})
	return config
}

// LoadFile implements hosts.Host.
func (Host) LoadFile(env hosts.Env, path string) *hosts.File {
	file := readSettings(path, hosts.Project)
	if file == nil {
		return nil
	}
	if parent := filepath.Dir(path); filepath.Base(parent) == "hooks" {
		file.Scope, file.PluginRoot = hosts.Plugin, filepath.Dir(parent)
	}
	finish(file, env)
	return file
}

func readSettings(path string, scope hosts.Scope) *hosts.File {
	file := hosts.Open(agents.GeminiCLI.Name, path, scope, document.JSONWithComments)
	if file == nil {
		return nil
	}
	if file.RejectBOM(); file.Ignored != nil {
		file.Ignored.StopsAgent = true
	}
	readHooks(file)
	return file
}

// readSystem reads an administrator's file, which Gemini skips if others could have written it.
func readSystem(path string, env hosts.Env) *hosts.File {
	file := readSettings(path, hosts.Managed)
	if file == nil || runtime.GOOS == "windows" {
		return file
	}
	for at := path; at != env.System("/") && at != filepath.Dir(at); at = filepath.Dir(at) {
		if info, err := os.Stat(at); err == nil && info.Mode().Perm()&0o022 != 0 {
			file.Ignored = nil
			file.Ignore(hosts.NeverRead, 0, "Gemini CLI skips it because others can write to "+at, "run `chmod go-w` on that")
		}
	}
	return file
}

// checkFolderTrust returns why Gemini does not trust the folder, or nil if it does.
func checkFolderTrust(config *hosts.Config, env hosts.Env) *hosts.Reason {
	path := cmp.Or(env.Get("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), filepath.Join(UserFolder(env), "trustedFolders.json"))
	distrust := &hosts.Reason{
		Cause: hosts.UntrustedFolder, Path: path,
		Detail: "Gemini CLI has not been told to trust this folder",
		Fix:    "start Gemini CLI in " + env.Start() + " and trust it",
	}
	forced := env.Get("GEMINI_CLI_TRUST_WORKSPACE")
	if forced == "false" || env.Get("GEMINI_RESTRICTED_MODE") == "true" {
		return distrust
	}
	if enabled, _ := config.Setting("security", "folderTrust", "enabled"); enabled.IsFalse() || forced == "true" {
		return nil
	}
	var longest *document.Node
	for _, rule := range hosts.ReadJSON(path).Members() {
		dir := rule.Key
		if rule.Text() == "TRUST_PARENT" {
			dir = filepath.Dir(dir)
		}
		inside, err := filepath.Rel(agents.RealPath(dir), env.Start())
		if err == nil && filepath.IsLocal(inside) && (longest == nil || len(rule.Key) > len(longest.Key)) {
			longest = rule
		}
	}
	if level := longest.Text(); level == "TRUST_FOLDER" || level == "TRUST_PARENT" {
		return nil
	}
	return distrust
}
