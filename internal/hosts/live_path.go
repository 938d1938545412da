package hosts

import (
	"os/exec"
	"path/filepath"
)

// LookPath finds a program on the environment's PATH. Relative entries are left out.
func (e Env) LookPath(name string) (string, bool) {
	for _, dir := range filepath.SplitList(e.Get("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			return path, true
		}
	}
	return "", false
}
