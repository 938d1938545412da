package hosts

import (
	"path/filepath"
	"slices"

	"failshut/internal/document"
)

// Host is an agent whose hooks failshut can read. What else a host can do (a live run, its
// transcripts) is an interface of its own, which registry.As finds.
type Host interface {
	// Name is the agent's name in package agents and on the command line.
	Name() string
	// Load reads the agent's configuration as the agent would, and never fails: what can't be
	// read is told by its File.
	Load(env Env) *Config
	// LoadFile reads one file, wherever it lies, as if the agent loaded it.
	// It returns nil if there is no such file.
	LoadFile(env Env, path string) *File
	// Habits says what to mind when editing its files.
	Habits() Habits
}

// Habits are the ways in which an agent's settings differ, for one who edits them.
type Habits struct {
	Folder string // holds its settings, in the home folder and in a project
	// TakesOnFailure says that a guard's entry can safely be given "onFailure" and a "timeout".
	TakesOnFailure bool
	// ListsByCommand says that a hook with no "name" is known by its command, as in a disabled list.
	ListsByCommand bool
	// PluginPlaceholders are replaced in a plugin's text as it loads, and are not set for its hooks.
	PluginPlaceholders []string
}

// Truster is a host that runs a hook only while it is as the user approved it.
type Truster interface {
	// TrustEdits returns the file that holds the user's approvals, which may be nil, and the
	// edits to it that keep approved hooks approved when their commands change.
	TrustEdits(env Env, commands map[*Hook]string) (*File, map[*Hook][]document.Edit, error)
}

// Config is all that one agent has been told in one place.
type Config struct {
	Agent  string
	Files  []*File  // those that exist, weakest first, ignored ones included
	Looked []string // the paths of user and project settings that were tried
}

// Add takes in a file, unless it is nil or is there already.
func (c *Config) Add(file *File) {
	if file != nil && !slices.ContainsFunc(c.Files, func(f *File) bool { return f.Path == file.Path }) {
		c.Files = append(c.Files, file)
	}
}

// Look notes that a path was tried, and returns it.
func (c *Config) Look(elements ...string) string {
	path := filepath.Join(elements...)
	if !slices.Contains(c.Looked, path) {
		c.Looked = append(c.Looked, path)
	}
	return path
}

// SwitchOff stops the hooks of every scope but those spared.
func (c *Config) SwitchOff(reason *Reason, spared ...Scope) {
	for _, hook := range c.Hooks() {
		if !slices.Contains(spared, hook.File.Scope) {
			hook.SwitchOff(reason)
		}
	}
}

// Hooks returns the hooks of every file, whether or not the agent starts them.
func (c *Config) Hooks() []*Hook {
	var all []*Hook
	for _, file := range c.Files {
		all = append(all, file.Hooks...)
	}
	return all
}

// Loaded returns the files that the agent takes notice of, weakest first.
func (c *Config) Loaded() []*File {
	var loaded []*File
	for _, file := range c.Files {
		if file.Ignored == nil && file.Root != nil {
			loaded = append(loaded, file)
		}
	}
	return loaded
}

// Setting returns a value from the strongest loaded file that has it, or two nils.
func (c *Config) Setting(keys ...string) (value *document.Node, from *File) {
	for _, file := range c.Loaded() {
		if found := file.Root.Get(keys...); found != nil && file.Scope != Plugin {
			value, from = found, file
		}
	}
	return value, from
}
