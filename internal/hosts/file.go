package hosts

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"failshut/agents"
	"failshut/internal/document"
)

// MaxFileSize is the limit for a settings file.
const MaxFileSize = 8 << 20

// Scope says whose a file is.
type Scope string

// The scopes.
const (
	User    Scope = "user"
	Project Scope = "project"
	Local   Scope = "local"   // one user's settings for one project
	Managed Scope = "managed" // the administrator's
	Plugin  Scope = "plugin"  // a plugin's or an extension's
)

// File is one settings file that exists.
type File struct {
	Agent   string
	Path    string // absolute, as the agent spells it: links are not resolved
	Scope   Scope
	Format  document.Format
	Data    []byte
	ModTime time.Time

	Err     error                 // failshut could not read it, so nothing more is known
	Syntax  *document.SyntaxError // it does not parse as the agent parses it
	Root    *document.Node        // nil if it is past reading; kept after a comment or trailing comma
	Ignored *Reason               // nil when the agent loads it

	Plugin     string // the plugin's name, in scope Plugin
	PluginRoot string
	Hooks      []*Hook
}

// Open reads and parses a file, and returns nil if there is none. It leaves Hooks to the host.
func Open(agent, path string, scope Scope, format document.Format) *File {
	file := OpenText(agent, path, scope)
	if file == nil {
		return nil
	}
	if file.Format = format; file.Err == nil {
		file.parse()
	}
	return file
}

// OpenText is Open for a file that its host parses itself.
func OpenText(agent, path string, scope Scope) *File {
	file := &File{Agent: agent, Path: path, Scope: scope}
	file.Data, file.ModTime, file.Err = ReadFile(path)
	if errors.Is(file.Err, fs.ErrNotExist) || errors.Is(file.Err, syscall.ENOTDIR) {
		return nil
	}
	return file
}

func (f *File) parse() {
	var err error
	f.Root, err = document.Parse(f.Data, f.Format)
	if err == nil && f.Root.Kind() != document.Object {
		err = &document.SyntaxError{Line: f.Root.Line, Problem: "settings must be an object, not " + string(f.Root.Kind())}
	}
	if errors.As(err, &f.Syntax) {
		f.Ignore(Unparsable, f.Syntax.Line, f.Syntax.Error(), "mend the syntax")
	}
}

// Ignore records why the agent takes no notice of the file. The first reason stands.
func (f *File) Ignore(cause Cause, line int, detail, fix string) {
	if f.Ignored == nil {
		f.Ignored = &Reason{Cause: cause, Detail: detail, Fix: fix, Path: f.Path, Line: line}
	}
}

// RejectBOM is for an agent whose JSON parser stumbles on a byte order mark.
func (f *File) RejectBOM() {
	if bytes.HasPrefix(f.Data, []byte(agents.BOM)) {
		f.Ignore(Unparsable, 1, "it begins with a byte order mark", "save it as UTF-8 without one")
	}
}

// IgnoreFromSubfolder is for a project's file that the agent finds only from the project's root.
func (f *File) IgnoreFromSubfolder(env Env) {
	if env.Start() != env.Project {
		f.Ignore(Subfolder, 0, "it is not read when the agent is started in "+env.Start(), "start the agent in "+env.Project)
	}
}

// ReadJSON returns the content of an agent's own record, such as its list of plugins, or nil.
func ReadJSON(elements ...string) *document.Node {
	data, _, err := ReadFile(filepath.Join(elements...))
	if err != nil {
		return nil
	}
	root, _ := document.Parse(data, document.JSONC)
	return root
}

// ReadFile reads a regular file of at most MaxFileSize bytes, and says when it last changed.
func ReadFile(path string) ([]byte, time.Time, error) {
	info, err := os.Stat(path) // before Open, which would wait for ever on a named pipe
	if err != nil {
		return nil, time.Time{}, err
	}
	if !info.Mode().IsRegular() {
		return nil, time.Time{}, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, time.Time{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	if len(data) > MaxFileSize {
		return nil, time.Time{}, fmt.Errorf("%s is larger than the limit of %d MiB", path, MaxFileSize>>20)
	}
	return data, info.ModTime(), err
}

// List returns the paths in a folder, in order, or none if it can't be read.
func List(elements ...string) []string {
	dir := filepath.Join(elements...)
	entries, _ := os.ReadDir(dir)
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = filepath.Join(dir, entry.Name())
	}
	return paths
}

// Because returns a reason that lies in one setting of the file.
func (f *File) Because(cause Cause, setting *document.Node, detail string) *Reason {
	return &Reason{Cause: cause, Detail: detail, Fix: "remove that setting from " + f.Path, Path: f.Path, Line: setting.Line}
}
