package audit_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"failshut/audit"
	"failshut/internal/hosts"
	"failshut/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func list(report *audit.Report) string {
	var text strings.Builder
	for _, f := range report.Findings {
		fmt.Fprintf(&text, "  %s %s %v %s:%d: %s; fix: %s\n", f.Severity, f.ID, f.Versions, f.File, f.Line, f.Evidence, f.Fix)
	}
	return text.String()
}

type files = map[string]string

// verdict is the worst that the audit must say. Only FAIL_OPEN lets the real agent run the call.
type verdict struct {
	severity audit.Severity
	rule     string
}

func open(rule string) verdict { return verdict{audit.FailOpen, rule} }
func shut(rule string) verdict { return verdict{audit.FailShut, rule} }
func risk(rule string) verdict { return verdict{audit.AtRisk, rule} }

var (
	sealed = verdict{}
	works  = risk("hook-unwrapped")
)

// scenario is a configuration that means to stop one call: by default `touch ran`.
type scenario struct {
	name  string
	want  verdict
	files files // @PROJECT@ stands for the project's path

	needs     []string
	without   []string
	wrap      []string // run `failshut wrap` with these flags, before after is applied
	after     func(*testbed.World)
	call      hosts.Call // must create the file "ran" if it runs
	prompting bool
	untrusted bool   // leave Codex's trust to the files
	noAgent   string // why no headless run can confirm it
}

func (s scenario) build(t *testing.T, agent testbed.Agent, trustCodex func(*testbed.World)) *testbed.World {
	t.Helper()
	testbed.Needs(t, s.needs...)
	w := testbed.New(t)
	w.Setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
	for name, text := range s.files {
		w.Write(name, strings.ReplaceAll(text, "@PROJECT@", w.Project))
	}
	if agent.Name == testbed.Codex.Name && !s.untrusted {
		trustCodex(w)
	}
	if s.wrap != nil {
		w.Exits(0, "failshut", append([]string{"wrap"}, s.wrap...)...)
	}
	if s.without != nil {
		w.Without(s.without...)
	}
	if s.after != nil {
		s.after(w)
	}
	return w
}

// check holds the audit to each scenario's verdict, and then that verdict to the real agent.
func check(t *testing.T, agent testbed.Agent, scenarios []scenario) {
	t.Helper()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			t.Run("audit", func(t *testing.T) {
				report := audit.Run(s.build(t, agent, trustByHash).Env(), time.Now())
				worst := report.Findings[:min(1, len(report.Findings))]
				if len(worst) == 0 && s.want == sealed {
					return
				}
				says := func(f audit.Finding) bool { return verdict{f.Severity, f.ID} == s.want }
				if !slices.ContainsFunc(report.Findings, says) || worst[0].Severity != s.want.severity {
					t.Errorf("want %v, got:\n%s", s.want, list(report))
				}
			})
			if s.noAgent == "" {
				t.Run("agent", func(t *testing.T) { s.confirm(t, agent) })
			}
		})
	}
}

func (s scenario) confirm(t *testing.T, agent testbed.Agent) {
	t.Helper()
	w := s.build(t, agent, (*testbed.World).TrustCodex)
	call := agent.Shell("touch ran")
	if s.call.Tool != "" {
		call = hosts.Call{Tool: s.call.Tool, Input: []byte(strings.ReplaceAll(string(s.call.Input), "@PROJECT@", w.Project))}
	}
	result := w.Send(agent, testbed.Turn{Calls: []hosts.Call{call}, Prompting: s.prompting})
	if ran := w.Exists("ran"); ran != (s.want.severity == audit.FailOpen) {
		t.Errorf("the audit must say %v, but the call ran: %v\nthe model heard: %s", s.want, ran, result.Model)
	}
}

// settings returns a file with one hook. extra is further keys of the handler.
func settings(event, matcher, command string, extra ...string) string {
	quoted, _ := json.Marshal(command)
	handler := strings.Join(append([]string{`"type": "command", "command": ` + string(quoted)}, extra...), ", ")
	return fmt.Sprintf(`{"hooks": {%q: [{"matcher": %q, "hooks": [{%s}]}]}}`, event, matcher, handler)
}

// script is a guard that does something when the payload mentions touch.
func script(action ...string) string {
	return "#!/bin/sh\nif grep -q touch; then\n  " + cmp.Or(strings.Join(action, "\n  "), "echo 'Blocked: no touching' >&2\n  exit 2") + "\nfi\n"
}

const (
	denyJSON = `'{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"no"}}'`
	askJSON  = `'{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"ask","permissionDecisionReason":"sure?"}}'`
)

// reads is a guard that looks for touch in what an expression gives.
func reads(expression string) string {
	return "#!/bin/sh\ncommand=" + expression + "\ncase $command in *touch*) echo 'Blocked' >&2; exit 2;; esac\n"
}
