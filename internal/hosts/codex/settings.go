package codex

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"failshut/agents"
	"failshut/internal/document"
	"failshut/internal/hosts"
)

const (
	folder     = ".codex"
	hooksFile  = "hooks.json"
	configFile = "config.toml"
)

// Name implements hosts.Host.
func (Host) Name() string { return agents.Codex.Name }

// Habits implements hosts.Host.
func (Host) Habits() hosts.Habits { return hosts.Habits{Folder: folder} }

// UserFolder returns the folder that holds the user's settings, plugins and transcripts, spelled
// as Codex spells it in a trust key.
func UserFolder(env hosts.Env) string {
	if named := env.Get("CODEX_HOME"); named != "" {
		absolute, _ := filepath.Abs(named) // fails only when there is no current folder
		return agents.RealPath(absolute)
	}
	return filepath.Join(env.Home, folder)
}

// Load implements hosts.Host.
func (h Host) Load(env hosts.Env) *hosts.Config {
	config := &hosts.Config{Agent: h.Name()}
	system := env.System("/etc/codex")
	config.Add(read(filepath.Join(system, configFile), hosts.Managed))
	config.Add(read(filepath.Join(system, hooksFile), hosts.Managed))
	user := read(config.Look(UserFolder(env), configFile), hosts.User)
	config.Add(user)
	config.Add(read(config.Look(UserFolder(env), hooksFile), hosts.User))
	addProject(config, env)
	config.Add(read(filepath.Join(system, "managed_config.toml"), hosts.Managed))
	requirements := read(filepath.Join(system, "requirements.toml"), hosts.Managed)
	config.Add(requirements)
	pluginKeys := addPlugins(config, env)

	for _, file := range config.Files {
		file.Settle()
	}
	for _, key := range []string{"hooks", "codex_hooks"} {
		if value, from := config.Setting("features", key); value != nil {
			if value.IsFalse() {
				config.SwitchOff(from.Because(hosts.SwitchedOff, value, "features."+key+" is false"))
			}
			break
		}
	}
	if requirements != nil {
		if only := requirements.Root.Get("allow_managed_hooks_only"); only.IsTrue() {
			config.SwitchOff(requirements.Because(hosts.ManagedOnly, only, "allow_managed_hooks_only is true"), hosts.Managed)
		}
	}
	states := hookStates(user)
	for _, hook := range config.Hooks() {
		if hook.File.Scope != hosts.Managed {
			checkTrust(hook, states[cmp.Or(pluginKeys[hook.File], hook.File.Path)+keySuffix(hook)], user)
		}
	}
	return config
}

// LoadFile implements hosts.Host.
func (Host) LoadFile(_ hosts.Env, path string) *hosts.File {
	file := read(path, hosts.Project)
	if file != nil {
		file.Settle()
	}
	return file
}

// addProject adds each .codex folder from the git root down to where Codex is started.
func addProject(config *hosts.Config, env hosts.Env) {
	root, main := hosts.Checkout(env.Start())
	var dirs []string
	for dir := env.Start(); ; dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
		if dir == cmp.Or(root, env.Project) || dir == filepath.Dir(dir) {
			break
		}
	}
	projects, _ := config.Setting("projects")
	for _, dir := range slices.Backward(dirs) {
		if agents.RealPath(filepath.Join(dir, folder)) == agents.RealPath(UserFolder(env)) {
			continue
		}
		level := trustLevel(projects, dir)
		for _, file := range readProjectFolder(config, dir, root, main) {
			if root == "" && dir != env.Start() {
				file.IgnoreFromSubfolder(env)
			}
			if level.Text() != "trusted" {
				file.Ignored = nil // a fault in a file that is not loaded stops nothing
				file.Ignore(hosts.UntrustedFolder, 0, "Codex has not been told to trust this project",
					"start Codex in "+cmp.Or(main, dir)+" and trust it")
			}
			config.Add(file)
		}
	}
}

// trustLevel returns what the user has said of a folder, or else of its checkout.
func trustLevel(projects *document.Node, dir string) *document.Node {
	root, main := hosts.Checkout(dir)
	return cmp.Or(projects.Get(dir, "trust_level"), projects.Get(root, "trust_level"), projects.Get(main, "trust_level"))
}

// readProjectFolder reads dir's own files and, in a linked worktree, the main checkout's hooks,
// which Codex runs in place of the worktree's.
func readProjectFolder(config *hosts.Config, dir, root, main string) []*hosts.File {
	var files []*hosts.File
	_, noFolder := os.Stat(filepath.Join(dir, folder)) // then the main checkout's is not looked at either
	for _, name := range []string{configFile, hooksFile} {
		own := read(config.Look(dir, folder, name), hosts.Project)
		if root != main && noFolder == nil {
			inside, _ := filepath.Rel(root, dir)
			shared := filepath.Join(main, inside, folder, name)
			if file := read(shared, hosts.Project); file != nil && len(file.Hooks) > 0 {
				files = append(files, file)
			}
			if own != nil {
				yieldTo(own, shared)
			}
		}
		if own != nil {
			files = append(files, own)
		}
	}
	return files
}

func yieldTo(file *hosts.File, shared string) {
	const detail = "in a linked git worktree Codex takes its hooks from the main checkout"
	if file.Format == document.JSON {
		file.Ignored = nil
		file.Ignore(hosts.OtherCheckout, 0, detail, "put them in "+shared)
	}
	for _, hook := range file.Hooks {
		hook.Fault(hosts.OtherCheckout, detail, "put it in "+shared)
	}
}
