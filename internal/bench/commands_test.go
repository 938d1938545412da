//go:build unix

package bench

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"failshut/internal/testbed"
	"failshut/payloadlog"
)

// size is how much a user has of everything.
type size struct {
	name                  string
	hooks, rules, records int
	transcriptMB          int
}

const guardScript = `#!/bin/bash
set -u
input=$(cat)
command=$(jq -r '.tool_input.command // empty' <<<"$input")
if grep -qE 'rm +-rf|push +(-f|--force)|rule-%d' <<<"$command"; then
  echo "refused: $command" >&2
  exit 2
fi
`

const loggerScript = `#!/bin/bash
set -u
event=$(jq -r '[.hook_event_name, .session_id] | @tsv')
echo "$(date +%%s) $event" >>"$HOME/events-%d.log"
`

// furnish returns a world with unwrapped hooks on three events, and permission rules.
func furnish(b *testing.B, s size) *testbed.World {
	b.Helper()
	w := testbed.New(b)
	w.Exits(0, "git", "init", "-q")
	var entries [3][]string
	for i := range s.hooks {
		script := fmt.Sprintf(".claude/hooks/guard-%d.sh", i)
		w.Write(script, fmt.Sprintf([]string{guardScript, loggerScript, loggerScript}[i%3], i))
		entries[i%3] = append(entries[i%3], fmt.Sprintf(`{"matcher": "Bash", "hooks": [{"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/%s", "timeout": 60}]}`, script))
	}
	var rules [2][]string
	for i := range s.rules {
		rules[i%2] = append(rules[i%2], fmt.Sprintf([]string{`"Bash(tool%d *)"`, `"Read(./secret%d/**)"`, `"Edit(//etc/file%d)"`}[i%3], i))
	}
	list := func(items []string) string { return "[\n" + strings.Join(items, ",\n") + "\n]" }
	w.Write(".claude/settings.json", fmt.Sprintf(`{"permissions": {"allow": %s, "deny": %s}, "hooks": {"PreToolUse": %s, "PostToolUse": %s, "Stop": %s}}`,
		list(rules[0]), list(rules[1]), list(entries[0]), list(entries[1]), list(entries[2])))
	return w
}

// fillLog adds runs of the guards, each with a payload of 2 KB.
func fillLog(b *testing.B, w *testbed.World, s size) {
	b.Helper()
	log, body := payloadlog.At(w.State), payloadlog.Body{Payload: []byte(payload(b, 2000))}
	for i := range s.records {
		name := fmt.Sprintf("guard-%d", i*3%s.hooks)
		record := payloadlog.Record{
			Agent: "claude-code", Event: "PreToolUse", Tool: "Bash", Hook: name, Mode: "block", Project: w.Project,
			Command: payloadlog.Digest([]string{w.Path(".claude/hooks/" + name + ".sh")}), Outcome: payloadlog.Passed, Bytes: len(body.Payload),
		}
		if err := log.Append(record, body); err != nil {
			b.Fatal(err)
		}
	}
}

// fillTranscripts writes the worst case: all of it is newer than the hooks' last runs, and holds no
// call that they cover, so all of it must be read.
func fillTranscripts(b *testing.B, w *testbed.World, s size) {
	b.Helper()
	const fileMB = 10
	dir := w.Path("~/.claude/projects/" + regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(w.Project, "-"))
	content := strings.Repeat(`\tresult := compute(\"text\", 42)\n`, 120)
	for session := range s.transcriptMB / fileMB {
		var text strings.Builder
		envelope := fmt.Sprintf(`"timestamp":%q,"cwd":%q,"sessionId":"s%d","version":"2.1.358"}`, time.Now().UTC().Format(time.RFC3339Nano), w.Project, session)
		for call := 0; text.Len() < fileMB*1e6; call++ {
			fmt.Fprintf(&text, `{"type":"assistant","message":{"content":[{"type":"tool_use","id":"t%d-%d","name":"Read","input":{"file_path":"/a"}}]},%s`+"\n", session, call, envelope)
			fmt.Fprintf(&text, `{"type":"user","message":{"content":[{"tool_use_id":"t%d-%d","type":"tool_result","content":"%s"}]},%s`+"\n", session, call, content, envelope)
		}
		w.Write(filepath.Join(dir, fmt.Sprintf("s%d.jsonl", session)), text.String())
	}
}

// BenchmarkCommands reports each command's median in ms, and as a multiple of `failshut --version`.
func BenchmarkCommands(b *testing.B) {
	testbed.Needs(b, "bash", "jq", "git")
	for _, s := range []size{{"small", 3, 10, 100, 10}, {"huge", 300, 1000, 100_000, 1000}} {
		b.Run(s.name, func(b *testing.B) {
			w := furnish(b, s)
			run := func(line string) time.Duration {
				start := time.Now()
				if got := w.Run("failshut", strings.Fields(line)...); got.Exit != 0 {
					b.Fatalf("failshut %s: %.2000s", line, fmt.Sprint(got))
				}
				return time.Since(start)
			}
			// measure times a command. Each of the others runs before it, to put things back.
			measure := func(name, line string, before ...string) {
				b.Run(name, func(b *testing.B) {
					ms := interleaved(5, func() time.Duration { return run("--version") }, func() time.Duration {
						for _, other := range before {
							run(other)
						}
						return run(line)
					})
					b.ReportMetric(0, "ns/op")
					b.ReportMetric(ms[1], "ms")
					b.ReportMetric(ms[1]/ms[0], "starts")
				})
			}
			measure("unwrap", "unwrap", "wrap")
			measure("wrap-dry-run", "wrap --dry-run", "unwrap")
			measure("wrap", "wrap", "unwrap")
			run("wrap")
			measure("audit", "audit")
			measure("snooze", "snooze 1h --hook guard-0", "snooze 0")
			run("snooze 0")
			measure("canary", "canary")
			fillLog(b, w, s)
			measure("payloads", "payloads")
			measure("payloads-filter", "payloads --outcome refused")
			measure("payloads-show", "payloads show last")
			measure("payloads-drift", "payloads drift")
			measure("payloads-export", "payloads export --raw --to fixtures")
			run("payloads export --raw --to fixtures")
			measure("payloads-replay", "payloads replay fixtures")
			measure("payloads-prune", "payloads prune")
			measure("status", "status")
			fillTranscripts(b, w, s)
			measure("status-transcripts", "status")
		})
	}
}
