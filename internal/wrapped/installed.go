package wrapped

import (
	"os/exec"
	"path/filepath"
	"strings"
)

// ShimPath returns the shim that a wrapped hook starts, or "" if it is not installed here.
func (e *Entry) ShimPath() string {
	path := strings.Join(e.Expand(e.Wrapped.Shim), " ")
	if !strings.Contains(path, "/") {
		path, _ = e.Env.LookPath(path)
		return path
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(e.Env.Project, path)
	}
	path, _ = exec.LookPath(path)
	return path
}
