package hosts

import (
	"os"
	"path/filepath"
	"strings"

	"failshut/agents"
)

// Checkout finds the git checkout that holds dir, without running git. In a linked worktree, main
// is the repository's main checkout; elsewhere it equals root. Both are "" outside git.
func Checkout(dir string) (root, main string) {
	for root = dir; ; root = filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, ".git")); err == nil {
			break
		}
		if root == filepath.Dir(root) {
			return "", ""
		}
	}
	pointer, _, _ := ReadFile(filepath.Join(root, ".git"))
	gitDir, linked := strings.CutPrefix(strings.TrimSpace(string(pointer)), "gitdir: ")
	if !filepath.IsAbs(gitDir) {
		gitDir = filepath.Join(root, gitDir)
	}
	if main, found := strings.CutSuffix(filepath.Dir(gitDir), filepath.FromSlash("/.git/worktrees")); linked && found {
		return root, agents.RealPath(main)
	}
	return root, root
}
