package hosts

import (
	"errors"
	"io/fs"
	"syscall"
)

// OpenText is Open for a file that its host parses itself.
func OpenText(agent, path string, scope Scope) *File {
	file := &File{Agent: agent, Path: path, Scope: scope}
	file.Data, file.ModTime, file.Err = ReadFile(path)
	if errors.Is(file.Err, fs.ErrNotExist) || errors.Is(file.Err, syscall.ENOTDIR) {
		return nil
	}
	return file
}
