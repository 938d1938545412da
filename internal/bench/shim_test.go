//go:build unix

package bench

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"failshut/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// payload returns a recorded call whose command is source code of about this size, with its
// quotes, line breaks and accents.
func payload(b *testing.B, size int) string {
	b.Helper()
	recorded, err := os.ReadFile(filepath.Join(testbed.Root(b), "testdata/payloads/claude-code/2.1.358/PreToolUse-Bash.json"))
	if err != nil {
		b.Fatal(err)
	}
	words := []string{"if", "err", "!=", "nil", "{\n\t", "}\n", "return", `"café"`, "values[index]", "fmt.Println(result)", "// why", `\d+`}
	random := rand.New(rand.NewPCG(1, 2))
	var code strings.Builder
	for encoded := len(recorded); encoded < size; {
		word := words[random.IntN(len(words))] + " "
		code.WriteString(word)
		encoded += len(word) + strings.Count(word, `"`) + strings.Count(word, `\`) + strings.Count(word, "\n") + strings.Count(word, "\t")
	}
	quoted, _ := json.Marshal(code.String())
	return strings.Replace(string(recorded), `"echo hello"`, string(quoted), 1)
}

// trivialHook returns a world with a guard that only drains its input, and that guard's command:
// bare, behind the baseline, and as wrap writes it.
func trivialHook(b *testing.B) (w *testbed.World, bare, baseline, wrapped string) {
	b.Helper()
	testbed.Needs(b, "bash", "jq", "timeout", "python3")
	w = testbed.New(b)
	w.Setenv("CLAUDE_PROJECT_DIR", w.Project)
	w.Write("guard.sh", "#!/bin/sh\ncat >/dev/null\n")
	bare = `"$CLAUDE_PROJECT_DIR"/guard.sh`
	w.Hook(testbed.ClaudeCode, "PreToolUse", testbed.Entry{Command: bare, Timeout: 10})
	w.Exits(0, "failshut", "wrap", "--mode", "block")
	baseline = fmt.Sprintf(`'%s/internal/bench/testdata/baseline.sh' "$TMPDIR" %s`, testbed.Root(b), bare)
	return w, bare, baseline, w.FirstHook(testbed.ClaudeCode, "PreToolUse").Command
}

// call runs a hook's command as an agent does, and returns the time that it took.
func call(b *testing.B, w *testbed.World, command, input string) time.Duration {
	b.Helper()
	cmd := w.Command("/bin/sh", "-c", command)
	cmd.Stdin = strings.NewReader(input)
	start := time.Now()
	if output, err := cmd.CombinedOutput(); err != nil || len(output) > 0 {
		b.Errorf("%s: %v: %s", command, err, output)
	}
	return time.Since(start)
}

// peakMiB returns the memory that a command takes. It is started by a small program, because on
// Linux a process's peak starts from that of its parent, and this one is large.
func peakMiB(b *testing.B, w *testbed.World, command, input string) float64 {
	b.Helper()
	const measure = "import resource, subprocess, sys; subprocess.run(sys.argv[1], shell=True, check=True); print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
	peak, err := strconv.ParseFloat(strings.TrimSpace(w.Pipe(input, "python3", "-c", measure, command).Stdout), 64)
	if err != nil {
		b.Fatal(err)
	}
	if runtime.GOOS == "darwin" {
		peak /= 1024 // bytes there, KiB on Linux
	}
	return peak / 1024
}

// interleaved runs the jobs in turn, so that all meet the same load, and returns each one's median in ms.
func interleaved(rounds int, jobs ...func() time.Duration) []float64 {
	times := make([][]time.Duration, len(jobs))
	for round := range rounds {
		for i := range jobs {
			job := (i + round) % len(jobs)
			times[job] = append(times[job], jobs[job]())
		}
	}
	medians := make([]float64, len(jobs))
	for i := range jobs {
		slices.Sort(times[i])
		medians[i] = times[i][rounds/2].Seconds() * 1000
	}
	return medians
}

func BenchmarkShim(b *testing.B) {
	for _, c := range []struct {
		name         string
		size, rounds int
	}{{"1KB", 1e3, 600}, {"100KB", 1e5, 300}, {"1MB", 1e6, 300}, {"10MB", 1e7, 30}, {"50MiB", 50 << 20, 9}} {
		b.Run(c.name, func(b *testing.B) {
			w, bare, baseline, wrapped := trivialHook(b)
			input := payload(b, c.size)
			job := func(command string) func() time.Duration {
				return func() time.Duration { return call(b, w, command, input) }
			}
			ms := interleaved(c.rounds, job(bare), job(baseline), job(wrapped))
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ms[1]-ms[0], "baseline-adds-ms")
			b.ReportMetric(ms[2]-ms[0], "shim-adds-ms")
			b.ReportMetric((ms[2]-ms[0])/(ms[1]-ms[0]), "ratio")
			if c.size >= 1e7 { // below that, the peak is that of the program that measures
				b.ReportMetric(peakMiB(b, w, wrapped, input), "shim-MiB")
			}
		})
	}
}

// BenchmarkShim32AtOnce compares 32 calls at once with the same 32 at one for each core.
func BenchmarkShim32AtOnce(b *testing.B) {
	const calls = 32
	w, _, _, wrapped := trivialHook(b)
	input := payload(b, 1e3)
	batch := func(atOnce int) func() time.Duration {
		return func() time.Duration {
			var group sync.WaitGroup
			start, turns := time.Now(), make(chan struct{}, atOnce)
			for range calls {
				turns <- struct{}{}
				group.Go(func() {
					call(b, w, wrapped, input)
					<-turns
				})
			}
			group.Wait()
			return time.Since(start)
		}
	}
	ms := interleaved(31, batch(runtime.NumCPU()), batch(calls))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ms[0], "one-a-core-ms")
	b.ReportMetric(ms[1], "at-once-ms")
	b.ReportMetric(ms[1]/ms[0], "ratio")
}
