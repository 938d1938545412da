//go:build unix

package install_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"failshut/install"
	"failshut/internal/hosts"
	"failshut/internal/hosts/codex"
	"failshut/internal/testbed"
)

func TestTheFileKeepsItsLinkModeAndOwner(t *testing.T) {
	w := testbed.New(t)
	target := w.Write("~/dot files/réglages.json", manyHooks(1))
	link := w.Path("mon projet é/" + claudeSettings)
	must(t, os.MkdirAll(filepath.Dir(link), 0o755))
	must(t, os.Symlink(target, link))
	must(t, os.Chmod(target, 0o664))
	owner := os.Getuid()
	if os.Chown(target, 1234, 1234) == nil {
		owner = 1234
	}
	w.Dir = w.Path("mon projet é")
	for _, verb := range []string{"wrap", "unwrap"} {
		w.Exits(0, "failshut", verb)
		info, err := os.Stat(target)
		must(t, err)
		if to, _ := os.Readlink(link); to != target || info.Mode() != 0o664 || int(info.Sys().(*syscall.Stat_t).Uid) != owner {
			t.Errorf("after %s: link to %q, mode %v, %+v", verb, to, info.Mode(), info.Sys())
		}
		if strings.Contains(w.Read(target), "failshut-shim") != (verb == "wrap") {
			t.Errorf("after %s:\n%s", verb, w.Read(target))
		}
	}
}

func TestAFileThatChangedMeanwhileIsNotOverwritten(t *testing.T) {
	w := testbed.New(t)
	w.Write("~/"+claudeSettings, manyHooks(1))
	w.Write(claudeSettings, manyHooks(1))
	plan, err := install.Wrap(w.Env(), install.Options{})
	must(t, err)
	w.Write(claudeSettings, manyHooks(2))
	if err := plan.Apply(); err == nil || !strings.Contains(err.Error(), "changed while") {
		t.Errorf("got error %v", err)
	}
	if w.Read(claudeSettings) != manyHooks(2) || w.Read("~/"+claudeSettings) != manyHooks(1) {
		t.Error("a file was written")
	}
	if left := hosts.List(w.Path(".claude")); len(left) != 1 {
		t.Errorf("left behind: %v", left)
	}
}

func TestAFilePastTheLimitIsRefused(t *testing.T) {
	w := testbed.New(t)
	w.Write(claudeSettings, manyHooks(1)+strings.Repeat(" ", hosts.MaxFileSize))
	if out := w.Exits(2, "failshut", "wrap"); !strings.Contains(out.Stderr, "settings.json is larger than the limit of 8 MiB") {
		t.Error(out.Stderr)
	}
}

func TestAKilledWrapLeavesTheFileWhollyOldOrNew(t *testing.T) {
	w := testbed.New(t)
	before := manyHooks(100) + strings.Repeat("\n", 1<<20)
	w.Write(claudeSettings, before)
	start := time.Now()
	w.Exits(0, "failshut", "wrap")
	whole, after := time.Since(start), w.Read(claudeSettings)
	random := rand.New(rand.NewPCG(1, 2))
	for range 25 {
		w.Write(claudeSettings, before)
		command := w.Command("failshut", "wrap")
		must(t, command.Start())
		killer := time.AfterFunc(time.Duration(random.Int64N(int64(whole))), func() { _ = command.Process.Kill() })
		_ = command.Wait() // it may or may not have finished
		killer.Stop()
		if got := w.Read(claudeSettings); got != before && got != after {
			t.Fatalf("the file is neither old nor new: %d bytes", len(got))
		}
	}
}

// trustCodex approves the project and all of its hooks, without the real Codex.
func trustCodex(w *testbed.World) {
	config := fmt.Sprintf("# Mine.\n[projects.%q]\ntrust_level = \"trusted\"\n", w.Project)
	for _, entry := range entries(w) {
		config += codex.TrustEntry(entry.Hook)
	}
	w.Write(codexConfig, config)
}

func checkAllRun(t *testing.T, w *testbed.World) {
	t.Helper()
	for _, entry := range entries(w) {
		if entry.Hook.Off != nil {
			t.Errorf("%s is off: %s", entry.Name, entry.Hook.Off.Detail)
		}
	}
}

// A limit on a file's size stands in for a full disk, and lets the test choose which write fails.
func TestWithoutRoomNeitherHooksNorTrustChange(t *testing.T) {
	padding := strings.Repeat("\n", 1<<16)
	for _, large := range []string{codexHooks, codexConfig} {
		w := testbed.New(t)
		w.Write(codexHooks, manyHooks(1))
		trustCodex(w)
		w.Write(large, w.Read(large)+padding)
		before := w.Read(codexHooks) + w.Read(codexConfig)
		out := w.Exits(2, "sh", "-c", `trap "" XFSZ; ulimit -f 16; exec failshut wrap`)
		if !strings.Contains(out.Stderr, "can't write "+w.Path(large)) || w.Read(codexHooks)+w.Read(codexConfig) != before {
			t.Errorf("with %s too large: %s", large, out.Stderr)
		}
		checkAllRun(t, w)
	}
}

func TestAWrapCutOffAfterTrustIsFinishedByTheNext(t *testing.T) {
	w := testbed.New(t)
	w.Write(codexHooks, manyHooks(2))
	trustCodex(w)
	plan, err := install.Wrap(w.Env(), install.Options{})
	must(t, err)
	plan.Changes = plan.Changes[:1]
	must(t, plan.Apply())
	wrap(t, w, install.Options{})
	checkAllRun(t, w)
}

func BenchmarkWrap300Hooks(b *testing.B) {
	w := testbed.New(b)
	w.Write(claudeSettings, manyHooks(300))
	for b.Loop() {
		if _, err := install.Wrap(w.Env(), install.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
