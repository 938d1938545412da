//go:build unix

package shim_test

import (
	"bytes"
	"os"
	"os/exec"
	ossignal "os/signal"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"failshut/agents"
	"failshut/internal/testbed"
	"failshut/modes"
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > 30*time.Second {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// spawner is a hook that starts children, on Linux also out of reach of its group, and waits.
func spawner() string {
	script := "trap '' TERM INT HUP; echo $$ >>pids; sleep 600 & echo $! >>pids\n"
	if runtime.GOOS == "linux" {
		script += "(setsid sh -c 'sleep 600 & echo $! $$ >>pids; touch escaped; wait' &); until [ -e escaped ]; do sleep 0.01; done\n"
	}
	return script + "touch ready; wait"
}

func survivors(w *testbed.World) (pids []string) {
	for pid := range strings.FieldsSeq(w.Read("pids")) {
		number, _ := strconv.Atoi(pid)
		stat, _ := os.ReadFile("/proc/" + pid + "/stat")
		if syscall.Kill(number, 0) == nil && !bytes.Contains(stat, []byte(") Z ")) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func startShim(t *testing.T, w *testbed.World, args ...string) *exec.Cmd {
	t.Helper()
	cmd := w.Command("failshut-shim", args...)
	cmd.Stdin = strings.NewReader(shellCall(t, agents.ClaudeCode, "ls"))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return cmd
}

func wantFailure(t *testing.T, w *testbed.World, exit int, kind modes.Kind, detail string) {
	t.Helper()
	if record := lastRecord(t, w); exit != 2 || record.Failure != kind || !strings.Contains(record.Detail, detail) {
		t.Errorf("exit %d, %s: %s; want exit 2, %s: %s", exit, record.Failure, record.Detail, kind, detail)
	}
}

func TestNothingSurvivesADeadlineOrASignal(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"timed out": 0, "SIGTERM": syscall.SIGTERM, "SIGINT": syscall.SIGINT, "SIGHUP": syscall.SIGHUP} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if ossignal.Ignored(signal) {
				t.Skip("the tests were started with this signal ignored")
			}
			w, timeout, kind := testbed.New(t), "1m", modes.ShimError
			if signal == 0 {
				timeout, kind = "3s", modes.TimedOut
			}
			shim := startShim(t, w, "--timeout", timeout, "--", "sh", "-c", spawner())
			eventually(t, "the hook is ready", func() bool { return w.Exists("ready") })
			if err := shim.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			_ = shim.Wait()
			wantFailure(t, w, shim.ProcessState.ExitCode(), kind, name)
			eventually(t, "all that the hook started is gone", func() bool { return survivors(w) == nil })
		})
	}
}

func TestTheHookDiesWithTheShim(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can do this")
	}
	w := testbed.New(t)
	shim := startShim(t, w, "--", "sh", "-c", "echo $$ >pids; touch ready; exec sleep 600")
	eventually(t, "the hook is ready", func() bool { return w.Exists("ready") })
	_ = shim.Process.Kill()
	_ = shim.Wait()
	eventually(t, "the hook is gone", func() bool { return survivors(w) == nil })
}

func TestABackgroundJobLivesOnAndMayStillWrite(t *testing.T) {
	w := testbed.New(t)
	const hook = "(until [ -e replied ]; do sleep 0.01; done; echo late; echo late >&2; touch finished) & echo '" + denyJSON + "'"
	got := w.Pipe(shellCall(t, agents.ClaudeCode, "ls"), "failshut-shim", "--", "sh", "-c", hook)
	if got != (testbed.Output{Stdout: denyJSON + "\n"}) {
		t.Errorf("got %+v", got)
	}
	w.Write("replied", "")
	eventually(t, "the job has finished", func() bool { return w.Exists("finished") })
}

func TestInputThatNeverEnds(t *testing.T) {
	for timeout, kind := range map[string]modes.Kind{"300ms": modes.TimedOut, "10m": modes.UnreadableInput} {
		t.Run(timeout, func(t *testing.T) {
			t.Parallel()
			w := testbed.New(t)
			shim := w.Command("failshut-shim", "--timeout", timeout, "--", "true")
			if _, err := shim.StdinPipe(); err != nil {
				t.Fatal(err)
			}
			_ = shim.Run()
			wantFailure(t, w, shim.ProcessState.ExitCode(), kind, "open")
		})
	}
}

func TestLimitsHoldUnderAMemoryCap(t *testing.T) {
	const large = `{ printf '{"tool_name":"Write","tool_input":{"file_path":"a","content":"'; yes 'a\n\"b' | head -n 10485760 | tr -d '\n'; printf '"}}'; }`
	for name, c := range map[string]struct {
		pipeline string
		kind     modes.Kind
		detail   string
	}{
		"endless input":  {"yes | failshut-shim -- true", modes.UnreadableInput, "64 MiB"},
		"deep input":     {"yes '[' | head -c 60000000 | failshut-shim -- true", modes.UnreadableInput, "1,000 levels"},
		"endless stdout": {"failshut-shim -- yes <call.json", modes.BadAnswer, "16 MiB to stdout"},
		"endless stderr": {"failshut-shim -- sh -c 'yes >&2' <call.json", modes.BadAnswer, "16 MiB to stderr"},
		"deep answer":    {`failshut-shim -- sh -c 'yes "{\"a\":" | head -c 15000000; exit 1' <call.json`, modes.Crashed, "exit code 1"},
		"50 MiB":         {large + " | failshut-shim -- wc -c", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := testbed.New(t)
			w.Write("call.json", shellCall(t, agents.ClaudeCode, "ls"))
			limit := map[bool]string{true: "ulimit -d 225280; "}[runtime.GOOS == "linux"]
			got := w.Run("sh", "-c", limit+c.pipeline)
			if c.kind != "" {
				wantFailure(t, w, got.Exit, c.kind, c.detail)
			} else if size := lastRecord(t, w).Bytes; got.Exit != 0 || size < 50<<20 || strings.TrimSpace(got.Stdout) != strconv.Itoa(size) {
				t.Errorf("%d bytes were recorded, and the hook said %+v", size, got)
			}
		})
	}
}

func TestARefusalThatCannotBeWrittenStillRefuses(t *testing.T) {
	w := testbed.New(t)
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	_ = reader.Close()
	defer writer.Close()
	shim := w.Command("failshut-shim", "--mode", "warn", "--", "echo", denyJSON)
	shim.Stdin, shim.Stdout = strings.NewReader(shellCall(t, agents.ClaudeCode, "ls")), writer
	if _ = shim.Run(); shim.ProcessState.ExitCode() != 2 {
		t.Errorf("got %v", shim.ProcessState)
	}
}

func TestAScriptThatIsBeingWrittenIsAwaited(t *testing.T) {
	w := testbed.New(t)
	file, err := os.OpenFile(w.Write("guard.sh", "#!/bin/sh\n"), os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(50*time.Millisecond, func() { _ = file.Close() })
	if err := startShim(t, w, "--", "./guard.sh").Wait(); err != nil {
		t.Errorf("%v: %s", err, lastRecord(t, w).Detail)
	}
}

func TestTheLogNeverChangesAVerdict(t *testing.T) {
	payload := shellCall(t, agents.ClaudeCode, "ls")
	for name, spoil := range map[string]string{
		"no folder": `rm -r "$FAILSHUT_STATE_DIR"; touch "$FAILSHUT_STATE_DIR"`,
		"disk full": `for f in $(find "$FAILSHUT_STATE_DIR" -type f); do ln -sf /dev/full "$f"; done`,
		"stuck":     `for f in $(find "$FAILSHUT_STATE_DIR" -type f); do rm "$f"; mkfifo "$f"; done`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := testbed.New(t)
			both := func() [2]testbed.Output {
				return [2]testbed.Output{w.Pipe(payload, "failshut-shim", "--", "echo", allowJSON), w.Pipe(payload, "failshut-shim", "--", "false")}
			}
			before := both()
			w.Exits(0, "sh", "-c", spoil)
			if after := both(); after != before {
				t.Errorf("\n got %+v\nwant %+v", after, before)
			}
		})
	}
}
