package opencode

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"failshut/agents"
	"failshut/internal/hosts"
)

const folder = ".opencode"

var configNames = []string{"opencode.json", "opencode.jsonc"}

// place is where OpenCode is started.
type place struct {
	hosts.Env
	start    string
	worktree string // the git root, or the root of the file system outside git
	global   string
}

// locate takes OpenCode to start in the nearest folder that has a config of its own.
func locate(env hosts.Env) place {
	p := place{Env: env, start: env.Project}
	for _, dir := range ancestors(env.Dir, env.Project) {
		if slices.ContainsFunc(append([]string{folder}, configNames...), func(name string) bool {
			return exists(filepath.Join(dir, name))
		}) {
			p.start = dir
		}
	}
	gitRoot, _ := hosts.Checkout(p.start)
	p.worktree = cmp.Or(gitRoot, ancestors(p.start, "")[0])
	p.global = filepath.Join(cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(env.Home, ".config")), "opencode")
	return p
}

// ancestors lists the folders from top, or from the root of the file system, down to dir.
func ancestors(dir, top string) []string {
	dirs := []string{dir}
	for dir != top && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	slices.Reverse(dirs)
	return dirs
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// discovery is every file that either version reads, and those that lie where neither looks.
type discovery struct {
	place
	all         []*layer
	read        map[version][]*layer // earliest first
	pluginFiles map[string][]version // what lies in a plugins folder, and who looks in that folder
	byPath      map[string]*layer
}

func discover(p place) *discovery {
	d := &discovery{place: p, read: map[version][]*layer{}, pluginFiles: map[string][]version{}, byPath: map[string]*layer{}}
	d.discoverV1()
	d.discoverV2()
	for _, dir := range []string{p.start, p.Home, p.global} {
		for _, name := range []string{".opencode.json", ".opencode.jsonc", filepath.Join(folder, "config.json")} {
			d.open(filepath.Join(dir, name), "")
		}
	}
	return d
}

func (d *discovery) discoverV1() {
	d.addFile(v1, filepath.Join(d.global, "config.json"))
	d.addConfigs(v1, d.global)
	d.addFile(v1, d.Get("OPENCODE_CONFIG"))
	dirs := d.projectFolders(d.worktree)
	for _, dir := range dirs {
		d.addConfigs(v1, dir)
	}
	d.addAgentsAndPlugins(v1, d.global)
	for _, dir := range slices.Backward(dirs) {
		d.addFolder(v1, filepath.Join(dir, folder))
	}
	d.addFolder(v1, filepath.Join(d.Home, folder))
	d.addFolder(v1, d.Get("OPENCODE_CONFIG_DIR"))
	d.addVariable(v1, "OPENCODE_CONFIG_CONTENT", "", "")
	d.addConfigs(v1, d.managedFolder())
	d.addVariable(v1, "OPENCODE_PERMISSION", `{"permission":`, "}")
}

func (d *discovery) discoverV2() {
	global := cmp.Or(d.Get("OPENCODE_CONFIG_DIR"), d.global)
	d.addFolder(v2, global)
	d.addFile(v2, d.Get("OPENCODE_CONFIG"))
	dirs := d.projectFolders("")
	for _, dir := range dirs {
		d.addConfigs(v2, dir)
	}
	for _, dir := range dirs {
		d.addFolder(v2, filepath.Join(dir, folder))
	}
	d.addVariable(v2, "OPENCODE_CONFIG_CONTENT", "", "")
	d.addConfigs(v2, d.managedFolder())
}

func (d *discovery) projectFolders(top string) []string {
	if off := strings.ToLower(d.Get("OPENCODE_DISABLE_PROJECT_CONFIG")); off == "1" || off == "true" {
		for _, name := range configNames {
			d.open(filepath.Join(d.start, name), "")
		}
		return nil
	}
	return ancestors(d.start, top)
}

func (p place) managedFolder() string {
	return p.System(cmp.Or(map[string]string{
		"darwin":  "/Library/Application Support/opencode",
		"windows": `C:\ProgramData\opencode`,
	}[runtime.GOOS], "/etc/opencode"))
}

func (d *discovery) addFolder(v version, dir string) {
	if dir != "" {
		d.addConfigs(v, dir)
		d.addAgentsAndPlugins(v, dir)
	}
}

func (d *discovery) addConfigs(v version, dir string) {
	for _, name := range configNames {
		d.addFile(v, filepath.Join(dir, name))
	}
}

func (d *discovery) addFile(v version, path string) {
	if path != "" {
		d.add(v, d.open(path, ""))
	}
}

func (d *discovery) add(v version, l *layer) {
	if l != nil && !slices.Contains(d.read[v], l) {
		d.read[v] = append(d.read[v], l)
	}
}

func (d *discovery) addAgentsAndPlugins(v version, dir string) {
	for _, kind := range []string{"agent", "agents", "mode", "modes"} {
		root := filepath.Join(dir, kind)
		// An entry that can't be listed is skipped, as OpenCode skips it.
		_ = fs.WalkDir(os.DirFS(root), ".", func(name string, _ fs.DirEntry, _ error) error {
			if agent, found := strings.CutSuffix(name, ".md"); found {
				d.add(v, d.open(filepath.Join(root, name), agent))
			}
			return nil
		})
	}
	for _, path := range slices.Concat(hosts.List(dir, "plugin"), hosts.List(dir, "plugins")) {
		d.pluginFiles[path] = append(d.pluginFiles[path], v)
	}
}

// open reads a config, or the file of the named agent, once. It returns nil if there is none.
func (d *discovery) open(path, agent string) *layer {
	key := agents.RealPath(path)
	if _, tried := d.byPath[key]; !tried {
		d.keep(key, openLayer(d.place, path, agent))
	}
	return d.byPath[key]
}

func (d *discovery) addVariable(v version, name, before, after string) {
	if _, tried := d.byPath[name]; !tried && d.Get(name) != "" {
		file := &hosts.File{Agent: Name, Path: "$" + name, Scope: hosts.User, Data: []byte(before + d.Get(name) + after)}
		d.keep(name, readConfig(d.place, file, d.start))
	}
	d.add(v, d.byPath[name])
}

func (d *discovery) keep(key string, l *layer) {
	if d.byPath[key] = l; l != nil {
		d.all = append(d.all, l)
	}
}
