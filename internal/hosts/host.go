package hosts

import "failshut/internal/document"

// Host is an agent whose hooks failshut can read. What else a host can do (a live run, its
// transcripts) is an interface of its own, which registry.As finds.
type Host interface {
	// Name is the agent's name in package agents and on the command line.
	Name() string
	// Load reads the agent's configuration as the agent would, and never fails: what can't be
	// read is told by its File.
	Load(env Env) *Config
	// LoadFile reads one file, wherever it lies, as if the agent loaded it.
	LoadFile(env Env, path string) *File
}

// Config is all that one agent has been told in one place.
type Config struct {
	Agent  string
	Files  []*File  // those that exist, weakest first, ignored ones included
	Looked []string // the paths of user and project settings that were tried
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
