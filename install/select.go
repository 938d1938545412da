package install

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"failshut/agents"
	"failshut/internal/hosts"
	"failshut/internal/hosts/registry"
	"failshut/internal/wrapped"
)

// Selection says which hooks a command is about.
type Selection struct {
	Files []string    // when there are none, the user's and the project's settings
	Scope hosts.Scope // hosts.User or hosts.Project, to take only those
	Hook  string      // a name, to take only the hooks that have it
}

// selected returns the hooks to work on, and those in files that are only edited when named.
func (p *Plan) selected(selection Selection) (ours, others []*wrapped.Entry, err error) {
	files, foreign, err := p.files(selection)
	if err != nil {
		return nil, nil, err
	}
	var names []string
	describe := func(files []*hosts.File) (entries []*wrapped.Entry) {
		for _, file := range files {
			for _, entry := range wrapped.Describe(p.envOf(file.Path, registry.Find(file.Agent)), file.Hooks) {
				names = append(names, entry.Name)
				if slices.Contains([]string{"", entry.Name, entry.Hook.Label}, selection.Hook) {
					entries = append(entries, entry)
				}
			}
		}
		return entries
	}
	ours, others = describe(files), describe(foreign)
	if selection.Hook != "" && len(ours)+len(others)+len(p.Unread) == 0 {
		slices.Sort(names)
		return nil, nil, fmt.Errorf("no hook is named %q (found: %s)", selection.Hook,
			cmp.Or(strings.Join(slices.Compact(names), ", "), "none"))
	}
	return ours, others, nil
}

func (p *Plan) files(selection Selection) (ours, others []*hosts.File, err error) {
	var known []*hosts.File
	for _, config := range registry.Load(p.env) {
		for _, file := range config.Files {
			known, p.known[file.Path] = append(known, file), true
		}
		if len(selection.Files) == 0 {
			p.Looked = append(p.Looked, config.Looked...)
		}
	}
	for _, name := range selection.Files {
		file, err := p.namedFile(name, known)
		if err != nil {
			return nil, nil, err
		}
		p.Looked = append(p.Looked, file.Path)
		ours = p.admit(ours, file)
	}
	if len(selection.Files) > 0 {
		return ours, nil, nil
	}
	for _, file := range known {
		scope := file.Scope
		if scope == hosts.Local {
			scope = hosts.Project
		}
		switch {
		case selection.Scope != "" && scope != selection.Scope:
		case scope == hosts.Managed || scope == hosts.Plugin || neverRead(file):
			others = append(others, file)
		default:
			ours = p.admit(ours, file)
		}
	}
	return ours, others, nil
}

func neverRead(file *hosts.File) bool {
	return file.Ignored != nil && file.Ignored.Cause == hosts.NeverRead
}

// admit adds a file to a list, unless it can't be read or is there already under another name.
func (p *Plan) admit(files []*hosts.File, file *hosts.File) []*hosts.File {
	same := slices.IndexFunc(files, func(f *hosts.File) bool { return agents.RealPath(f.Path) == agents.RealPath(file.Path) })
	switch {
	case same >= 0:
		if files[same].Agent != file.Agent && len(file.Hooks) > 0 {
			p.noteShared(file, files[same])
		}
	case file.Err != nil:
		p.Unread = append(p.Unread, file.Err)
	case file.Syntax != nil:
		p.Unread = append(p.Unread, fmt.Errorf("%s does not parse: %w", file.Path, file.Syntax))
	default:
		return append(files, file)
	}
	return files
}

// namedFile reads a file as the agent does that loads it, or else that it seems to be for.
func (p *Plan) namedFile(name string, known []*hosts.File) (*hosts.File, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	for _, same := range []func(*hosts.File) bool{
		func(f *hosts.File) bool { return f.Path == path },
		func(f *hosts.File) bool { return agents.RealPath(f.Path) == agents.RealPath(path) },
	} {
		if i := slices.IndexFunc(known, same); i >= 0 {
			return known[i], nil
		}
	}
	var best *hosts.File
	var bestSigns []int
	for _, host := range registry.All {
		file := host.LoadFile(p.envOf(path, host), path)
		if file == nil {
			return nil, fmt.Errorf("there is no file %s", name)
		}
		if signs := signsOf(file, host); slices.Compare(signs, bestSigns) > 0 {
			best, bestSigns = file, signs
		}
	}
	return best, nil
}

// envOf returns the place that a file's hooks run in: this project, unless it is another's.
func (p *Plan) envOf(path string, host hosts.Host) hosts.Env {
	env := p.env
	dir := filepath.Dir(path)
	root := agents.RealPath(filepath.Dir(dir))
	if !p.known[path] && filepath.Base(dir) == host.Habits().Folder && root != agents.RealPath(env.Home) {
		env.Project, env.Dir = root, root
	}
	return env
}

// signsOf measures, the weightiest first, how much a file looks as if it were for a host.
func signsOf(file *hosts.File, host hosts.Host) []int {
	count := func(sign bool) int {
		if sign {
			return 1
		}
		return 0
	}
	knownEvents := 0
	for _, hook := range file.Hooks {
		_, known := agents.Find(host.Name()).Event(hook.Event)
		knownEvents += count(known)
	}
	folder, parent := host.Habits().Folder, filepath.Base(filepath.Dir(file.Path))
	return []int{
		count(parent == folder),
		knownEvents,
		count(strings.Contains(strings.ToLower(parent+"/"+filepath.Base(file.Path)), strings.TrimPrefix(folder, "."))),
		count(strings.HasSuffix(file.Path, "."+string(file.Format))),
		count(file.Syntax == nil),
	}
}
