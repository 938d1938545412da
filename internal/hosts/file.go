package hosts

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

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
	file := &File{Agent: agent, Path: path, Scope: scope, Format: format}
	file.Data, file.ModTime, file.Err = ReadFile(path)
	if errors.Is(file.Err, fs.ErrNotExist) || errors.Is(file.Err, syscall.ENOTDIR) {
		return nil
	}
	if file.Err == nil {
		file.parse()
	}
	return file
}

func (f *File) parse() {
	var err error
	f.Root, err = document.Parse(f.Data, f.Format)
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
