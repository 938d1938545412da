package payloadlog_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"failshut/internal/testbed"
	"failshut/payloadlog"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func everyProject(string) bool { return true }

func mustAppend(t testing.TB, log *payloadlog.Log, record payloadlog.Record, payload []byte) {
	t.Helper()
	record.Refusal, record.Bytes = record.Outcome == payloadlog.Refused, len(payload)
	if err := log.Append(record, payloadlog.Body{Payload: payload}); err != nil {
		t.Fatal(err)
	}
}

func readAll(t testing.TB, log *payloadlog.Log) (*payloadlog.Reader, []payloadlog.Record, []error) {
	t.Helper()
	var warnings []error
	reader, err := log.Reader(func(err error) { warnings = append(warnings, err) })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = reader.Close() })
	records := slices.Collect(reader.Records())
	return reader, records, warnings
}

func walk(t testing.TB, dir string, visit func(path string, info fs.FileInfo)) {
	t.Helper()
	if err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			visit(path, info)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
}

func TestRecordsComeBackExactlyAndNewestFirst(t *testing.T) {
	testbed.Property(t, func(rt *rapid.T) {
		log := payloadlog.At(t.TempDir())
		bodies := map[string]payloadlog.Body{}
		data := rapid.SliceOf(rapid.Byte())
		for i := range rapid.IntRange(1, 12).Draw(rt, "records") {
			body := payloadlog.Body{Payload: data.Draw(rt, "payload"), Stdout: data.Draw(rt, "stdout"), Stderr: data.Draw(rt, "stderr")}
			record := payloadlog.Record{
				Hook:    fmt.Sprint(i, rapid.String().Draw(rt, "name")),
				Outcome: rapid.SampledFrom(payloadlog.Outcomes).Draw(rt, "outcome"),
				Time:    time.Now().Add(-time.Duration(rapid.IntRange(0, 500).Draw(rt, "age")) * time.Hour),
			}
			bodies[record.Hook] = body
			if err := log.Append(record, body); err != nil {
				rt.Fatal(err)
			}
		}
		reader, records, warnings := readAll(t, log)
		defer reader.Close()
		if len(records) != len(bodies) || warnings != nil || !slices.IsSortedFunc(records, func(a, b payloadlog.Record) int { return b.Time.Compare(a.Time) }) {
			rt.Fatalf("got %+v, %v", records, warnings)
		}
		for _, record := range records {
			got, err := reader.Body(record)
			if err != nil || fmt.Sprint(got) != fmt.Sprint(bodies[record.Hook]) {
				rt.Fatalf("got %v, %v; want %v", got, err, bodies[record.Hook])
			}
		}
	})
}

// testdata/format-1 was written by the first release. It must open in every later one.
func TestTheFirstFormatOpens(t *testing.T) {
	reader, records, warnings := readAll(t, payloadlog.At("testdata/format-1"))
	if len(records) != 2 || warnings != nil {
		t.Fatalf("got %+v, %v", records, warnings)
	}
	failed, refused := records[0], records[1]
	body, err := reader.Body(refused)
	if err != nil || !bytes.Contains(body.Payload, []byte("echo hello")) || string(body.Stderr) != "no\n" ||
		refused.Hook != "guard" || refused.Exit != 2 || failed.Failure != "unreadable-input" || failed.Exit != payloadlog.NoExit {
		t.Errorf("got %+v and %q, %v", records, body.Payload, err)
	}
	histories, err := reader.Histories(everyProject)
	if err != nil || !slices.ContainsFunc(histories, func(h payloadlog.History) bool { return h.LastRefusal != nil && h.LastRefusal.ID == refused.ID }) {
		t.Errorf("got %+v, %v", histories, err)
	}
}

func TestManyShimsWriteAtOnceWhileOthersAreKilled(t *testing.T) {
	w := testbed.New(t)
	payload := func(name string) string {
		return `{"tool_name":"Bash","tool_input":{"command":"` + strings.Repeat(name, 40_000) + `"}}`
	}
	var group sync.WaitGroup
	for i := range 48 {
		group.Go(func() {
			name := fmt.Sprintf("hook%02d", i)
			shim := w.Command("failshut-shim", "--name", name, "--", "sh", "-c", "wc -c")
			shim.Stdin = strings.NewReader(payload(name))
			reply, _ := shim.StdoutPipe()
			if err := shim.Start(); err != nil {
				t.Error(err)
				return
			}
			if i%3 == 0 {
				_, _ = reply.Read(make([]byte, 1)) // the record is written right after the reply
				_ = shim.Process.Kill()
			}
			_ = shim.Wait()
		})
	}
	group.Wait()
	reader, records, _ := readAll(t, payloadlog.At(w.State))
	for _, record := range records {
		if body, err := reader.Body(record); err != nil || string(body.Payload) != payload(record.Hook) {
			t.Errorf("%s: %v", record.Hook, err)
		}
	}
	for i := range 48 {
		if name := fmt.Sprintf("hook%02d", i); i%3 != 0 && !slices.ContainsFunc(records, func(r payloadlog.Record) bool { return r.Hook == name }) {
			t.Errorf("%s was not recorded", name)
		}
	}
	walk(t, w.State, func(path string, info fs.FileInfo) {
		if want := map[bool]fs.FileMode{true: 0o700, false: 0o600}[info.IsDir()]; info.Mode().Perm() != want {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	})
}

func TestATornWriteHarmsNoOtherRecord(t *testing.T) {
	log := payloadlog.At(t.TempDir())
	mustAppend(t, log, payloadlog.Record{Hook: "before", Outcome: payloadlog.Passed}, []byte("one"))
	mustAppend(t, log, payloadlog.Record{Hook: "torn", Outcome: payloadlog.Passed}, []byte("two two"))
	walk(t, filepath.Join(log.Dir, "log"), func(path string, info fs.FileInfo) {
		if !info.IsDir() && os.Truncate(path, info.Size()-2) != nil {
			t.Fatal("can't truncate", path)
		}
	})
	mustAppend(t, log, payloadlog.Record{Hook: "after", Outcome: payloadlog.Passed}, []byte("three"))
	reader, records, warnings := readAll(t, log)
	if len(records) != 2 || len(warnings) != 1 {
		t.Fatalf("got %+v, %v", records, warnings)
	}
	for i, want := range []string{"three", "one"} {
		if body, err := reader.Body(records[i]); err != nil || string(body.Payload) != want {
			t.Errorf("got %q, %v; want %q", body.Payload, err, want)
		}
	}
}

func TestSizeIsBoundedAndRefusalsGoLast(t *testing.T) {
	log := payloadlog.At(t.TempDir())
	log.MaxBytes = 1 << 20
	check := func(outcome payloadlog.Outcome, hook string, size int) {
		mustAppend(t, log, payloadlog.Record{Hook: hook, Outcome: outcome}, make([]byte, size))
		var total int64
		walk(t, log.Dir, func(_ string, info fs.FileInfo) { total += info.Size() })
		if total > log.MaxBytes {
			t.Fatalf("the log has grown to %d bytes", total)
		}
	}
	has := func(hook string) bool {
		_, records, _ := readAll(t, log)
		return slices.ContainsFunc(records, func(r payloadlog.Record) bool { return r.Hook == hook })
	}
	check(payloadlog.Passed, "old pass", 100)
	check(payloadlog.Refused, "old refusal", 100)
	for i := range 200 {
		check(payloadlog.Passed, "busy", i*i*5)
	}
	check(payloadlog.Passed, "too large", 2<<20)
	if has("old pass") || !has("old refusal") || !has("busy") || !has("too large") {
		t.Errorf("the wrong records were dropped")
	}
	for range 50 {
		check(payloadlog.Failed, "broken", 50_000)
	}
	reader, _, _ := readAll(t, log)
	histories, _ := reader.Histories(everyProject)
	outlived := slices.ContainsFunc(histories, func(h payloadlog.History) bool { return h.LastRefusal != nil && h.LastRefusal.Hook == "old refusal" })
	if has("old refusal") || !outlived || len(histories) != 5 {
		t.Errorf("the last runs did not outlive their records: %+v", histories)
	}
}

func TestALargeRoutinePayloadPushesOutNoRefusal(t *testing.T) {
	log := payloadlog.At(t.TempDir())
	log.MaxBytes = 1 << 20
	for range 6 {
		mustAppend(t, log, payloadlog.Record{Outcome: payloadlog.Refused}, make([]byte, 100_000))
	}
	mustAppend(t, log, payloadlog.Record{Outcome: payloadlog.Passed}, make([]byte, 400_000))
	if _, records, _ := readAll(t, log); len(records) != 7 || records[0].HasBody() {
		t.Errorf("got %+v", records)
	}
}

func TestWritersThatCountedOnTheSameRoomLeaveTheLogWithinItsSize(t *testing.T) {
	for _, outcome := range []payloadlog.Outcome{payloadlog.Passed, payloadlog.Refused} {
		log := payloadlog.At(t.TempDir())
		log.MaxBytes = 1 << 20
		payload, start := make([]byte, 400_000), make(chan struct{})
		var group sync.WaitGroup
		for range 40 {
			group.Go(func() {
				<-start
				if err := log.Append(payloadlog.Record{Outcome: outcome}, payloadlog.Body{Payload: payload, Stored: log.Store(payload)}); err != nil {
					t.Error(err)
				}
			})
		}
		close(start)
		group.Wait()
		if size, err := log.Size(); err != nil || size > log.MaxBytes {
			t.Errorf("%s: the log has %d bytes (%v)", outcome, size, err)
		}
	}
}

func TestAgeIsBoundedAndCountsAreRecent(t *testing.T) {
	log, now := payloadlog.At(t.TempDir()), time.Now()
	for _, days := range []time.Duration{40, 31, 20, 6, 1, 0} {
		mustAppend(t, log, payloadlog.Record{Outcome: payloadlog.Refused, Time: now.Add(-days * 24 * time.Hour)}, nil)
	}
	reader, records, _ := readAll(t, log)
	histories, _ := reader.Histories(everyProject)
	histories = reader.Tally(histories, everyProject, now.Add(-7*24*time.Hour))
	if len(records) != 4 || len(histories) != 1 || histories[0].Counts[payloadlog.Refused] != 3 {
		t.Errorf("got %d records and %+v", len(records), histories)
	}
}

func TestOnlyAProjectThatIsGoneIsForgotten(t *testing.T) {
	log, kept := payloadlog.At(t.TempDir()), t.TempDir()
	for _, project := range []string{kept, filepath.Join(kept, "gone")} {
		mustAppend(t, log, payloadlog.Record{Outcome: payloadlog.Passed, Project: project}, nil)
	}
	log.MaxAge = 0
	if _, err := log.Prune(); err != nil {
		t.Fatal(err)
	}
	reader, records, _ := readAll(t, log)
	if projects, _ := reader.Projects(); len(records) != 0 || !slices.Equal(projects, []string{kept}) {
		t.Errorf("got %d records and %q", len(records), projects)
	}
}

func TestNoRoomKeepsNoPayloads(t *testing.T) {
	vars := map[string]string{"FAILSHUT_STATE_DIR": t.TempDir()}
	for _, vars["FAILSHUT_LOG_MIB"] = range []string{"", "0"} {
		log, _ := payloadlog.Open(func(name string) string { return vars[name] })
		mustAppend(t, log, payloadlog.Record{Outcome: payloadlog.Refused, Detail: map[bool]string{true: "secret"}[log.NoPayloads]}, []byte("secret"))
	}
	walk(t, vars["FAILSHUT_STATE_DIR"], func(path string, _ fs.FileInfo) {
		if text, _ := os.ReadFile(path); bytes.Contains(text, []byte("secret")) {
			t.Errorf("%s holds the payload", path)
		}
	})
	reader, records, _ := readAll(t, payloadlog.At(vars["FAILSHUT_STATE_DIR"]))
	for _, record := range records {
		if _, err := reader.Body(record); !errors.Is(err, payloadlog.ErrNoBody) {
			t.Errorf("got %v", err)
		}
	}
	if len(records) != 2 {
		t.Errorf("got %+v", records)
	}
}

func TestTheLogIsNeverInTheCurrentFolder(t *testing.T) {
	for _, vars := range []map[string]string{{}, {"FAILSHUT_STATE_DIR": "state", "HOME": "/h"}, {"XDG_STATE_HOME": "state"}} {
		if log, err := payloadlog.Open(func(name string) string { return vars[name] }); err == nil {
			t.Errorf("%v: the log is in %s", vars, log.Dir)
		}
	}
}

// FuzzIndex holds that whatever an index is damaged into, the next record is read whole.
func FuzzIndex(f *testing.F) {
	indexes, _ := filepath.Glob("testdata/format-1/log/*.jsonl")
	for _, path := range indexes {
		text, _ := os.ReadFile(path)
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, damage []byte) {
		log := payloadlog.At(t.TempDir())
		mustAppend(t, log, payloadlog.Record{Outcome: payloadlog.Passed}, []byte("first"))
		paths, _ := filepath.Glob(filepath.Join(log.Dir, "log", "*.jsonl"))
		if err := os.WriteFile(paths[0], damage, 0o600); err != nil {
			t.Fatal(err)
		}
		mustAppend(t, log, payloadlog.Record{Outcome: payloadlog.Passed}, []byte("second"))
		reader, records, _ := readAll(t, log)
		found := false
		for _, record := range records {
			body, _ := reader.Body(record)
			found = found || string(body.Payload) == "second"
		}
		if !found {
			t.Error("the record after the damage was lost")
		}
	})
}
