// Package testbed gives tests a scratch world in which to run the built programs and real agents.
//
// A test package calls [Main] from TestMain. A test then makes a [World] with [New], or runs a
// folder of scenarios with [Scripts]. [World.Send] puts tool calls through a real agent.
package testbed

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Main runs a package's tests, where it can in a network namespace that has only loopback.
func Main(m *testing.M) {
	if code, ok := rerunIsolated(); ok {
		os.Exit(code)
	}
	os.Exit(m.Run())
}

// Root returns the module's root folder.
func Root(t testing.TB) string {
	t.Helper()
	root, err := moduleRoot()
	if err != nil {
		t.Fatal(err)
	}
	return root
}

// Program returns the path of failshut or failshut-shim, built from this checkout.
func Program(t testing.TB, name string) string {
	t.Helper()
	dir, err := built()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, name)
}

// Needs skips a test unless these programs are installed.
func Needs(t testing.TB, programs ...string) {
	t.Helper()
	for _, name := range programs {
		if _, err := exec.LookPath(name); err != nil {
			missing(t, name+" is not installed")
		}
	}
}

// missing skips a test, or fails it where everything is meant to be installed.
func missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("FAILSHUT_TEST_STRICT") == "1" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// packageDir is read before any test can change the folder.
var packageDir, _ = os.Getwd()

func moduleRoot() (string, error) {
	for dir := packageDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("no go.mod above " + packageDir)
}

// built builds the programs into a folder that lasts, so that only the first test package
// after a change pays for linking them.
var built = sync.OnceValues(func() (string, error) {
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	cache, err := goTool(root, "env", "GOCACHE")
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "failshut-testbed", fmt.Sprintf("%.8x", sha256.Sum256([]byte(root))))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	if programs, _ := filepath.Glob(filepath.Join(root, "cmd", "*")); len(programs) > 0 {
		if _, err := goTool(root, append([]string{"build", "-buildvcs=false", "-o", dir}, programs...)...); err != nil {
			return "", err
		}
	}
	// go test reuses a result until a file that the test looked at changes, so look at them all.
	return dir, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		return err
	})
})

// startVars is read before any test can change the environment.
var startVars = os.Environ()

func goTool(dir string, args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir = dir
	cmd.Env = append([]string{}, startVars...)
	cmd.Env = append(cmd.Env, "CGO_ENABLED=0")
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, out)
	}
	return strings.TrimSpace(string(out)), nil
}
