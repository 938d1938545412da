package audit_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"failshut/audit"
	"failshut/internal/hosts"
	"failshut/internal/testbed"
)

func TestScripts(t *testing.T) { testbed.Scripts(t, "testdata/script") }

func readManual(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testbed.Root(t), "docs", "audit.md"))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEachRuleHasAnExampleThatFiresAndIsMended(t *testing.T) {
	example := regexp.MustCompile("(?s)(Before|After), `([^`]+)`:\n\n```\\w+\n(.*?)```")
	for _, rule := range audit.Rules {
		t.Run(rule.ID, func(t *testing.T) {
			_, section, _ := strings.Cut(readManual(t), "\n### "+rule.ID+"\n")
			section, _, _ = strings.Cut(section, "\n##")
			w := testbed.New(t)
			w.Write(".git/HEAD", "")
			if rule.ID == "dependency-missing" {
				w.Without("jq")
			}
			for _, stage := range []string{"Before", "After"} {
				for _, file := range example.FindAllStringSubmatch(section, -1) {
					if file[1] == stage {
						w.Write(file[2], file[3])
					}
				}
				var report audit.Report
				if err := json.Unmarshal([]byte(w.Run("failshut", "audit", "--json").Stdout), &report); err != nil {
					t.Fatal(err)
				}
				fires := slices.ContainsFunc(report.Findings, func(f audit.Finding) bool { return f.ID == rule.ID })
				isOpen := stage == "Before" && rule.ID != "hook-unwrapped"
				if fires != (stage == "Before") || (report.FailOpen > 0) != isOpen {
					t.Errorf("%s:\n%s", stage, list(&report))
				}
			}
		})
	}
}

func TestTheManualShowsRealOutput(t *testing.T) {
	w := testbed.New(t)
	w.Write(claudeSettings, deny("Write(.env)"))
	output := strings.ReplaceAll(w.Exits(1, "failshut", "audit").Stdout, w.Project, "/home/dev/shop")
	if !strings.Contains(readManual(t), "$ failshut audit\n"+output+"```") {
		t.Errorf("docs/audit.md does not show:\n%s", output)
	}
}

func TestAnAuditRunsNothingAndWritesNothing(t *testing.T) {
	w := testbed.New(t)
	w.Write(claudeSettings, settings("PreToolUse", "Bash", `"$(touch ran; git rev-parse --show-toplevel)"/guard.sh`))
	w.Write("guard.sh", script())
	w.Write(".opencode/plugins/guard.js", `import fs from "node:fs"; fs.writeFileSync("ran", "")`)
	w.Write(codexRules, `prefix_rule(["rm"], "forbidden")`)
	for _, program := range []string{"git", "opencode", "claude", "node"} {
		w.Write(filepath.Join(w.Bin, program), "#!/bin/sh\ntouch ran\n")
	}
	snapshot := func() (paths []string) {
		err := filepath.WalkDir(w.Root, func(path string, entry fs.DirEntry, err error) error {
			if info, _ := entry.Info(); err == nil {
				paths = append(paths, fmt.Sprint(path, info.ModTime()))
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		return paths
	}
	before := snapshot()
	w.Exits(0, "failshut", "audit")
	if difference := cmp.Diff(before, snapshot()); difference != "" {
		t.Error(difference)
	}
}

func TestMCPServer(t *testing.T) {
	w := testbed.New(t)
	w.Write("../other/"+claudeSettings, deny("Write(.env)"))
	w.Write("../unreadable/"+claudeSettings+"/x", "")
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: w.Command("failshut", "mcp")}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() }) // the calls have been judged
	for _, c := range []struct {
		tool, project, want string
		isError             bool
	}{
		{"audit_report", "", `"configured":false`, false},
		{"audit_report", "../other", `"fail_open":1`, false},
		{"list_findings", "", `{"findings":[]}`, false},
		{"list_findings", "../other", `"id":"deny-ignored"`, false},
		{"list_findings", "../absent", "is not a folder", true},
		{"list_findings", "../unreadable", "not a regular file", true},
		{"audit_report", "../unreadable", "not a regular file", true},
	} {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: c.tool, Arguments: map[string]string{"project": c.project}})
		if err != nil {
			t.Fatal(err)
		}
		if text, _ := result.Content[0].(*mcp.TextContent); result.IsError != c.isError || !strings.Contains(text.Text, c.want) {
			t.Errorf("%s %q: error %v, %s", c.tool, c.project, result.IsError, text.Text)
		}
	}
}

func TestClaudeCodeCallsBothTools(t *testing.T) {
	for tool, want := range map[string]string{"audit_report": `"fail_open":1`, "list_findings": `"id":"deny-ignored"`} {
		w := testbed.New(t)
		w.Write(claudeSettings, deny("Write(.env)"))
		servers := w.Write("servers.json", `{"mcpServers": {"failshut": {"command": "failshut", "args": ["mcp"]}}}`)
		result := w.Send(testbed.ClaudeCode, testbed.Turn{
			Calls: []hosts.Call{testbed.Tool("mcp__failshut__"+tool, "{}")}, Args: []string{"--mcp-config=" + servers},
		})
		if !strings.Contains(result.Model, want) {
			t.Errorf("%s: the model heard %q", tool, result.Model)
		}
	}
}

// BenchmarkAudit has 300 hooks, and 1,000 rules for each of two agents, a tenth of them dead.
func BenchmarkAudit(b *testing.B) {
	w := testbed.New(b)
	var groups, claudeRules, openCodeRules []string
	for i := range 300 {
		w.Write(fmt.Sprintf("hooks/%d.sh", i), readsByJQ)
		groups = append(groups, fmt.Sprintf(`{"matcher": "Bash", "hooks": [{"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/%d.sh"}]}`, i))
	}
	for i := range 1000 {
		tool, prefix := "Edit", ""
		if i%10 == 0 {
			tool, prefix = "Write", "./"
		}
		claudeRules = append(claudeRules, fmt.Sprintf("%s(secret%d/**)", tool, i))
		openCodeRules = append(openCodeRules, fmt.Sprintf(`"%ssecret%d/*": "deny"`, prefix, i))
	}
	w.Write(".git/HEAD", "")
	w.Write(claudeSettings, `{"hooks": {"PreToolUse": [`+strings.Join(groups, ",\n")+`]}}`)
	w.Write("~/.claude/settings.json", deny(claudeRules...))
	w.Write("opencode.json", `{"permission": {"edit": {`+strings.Join(openCodeRules, ",\n")+`}}}`)
	for b.Loop() {
		if report := audit.Run(w.Env(), time.Now()); report.FailOpen < 200 {
			b.Fatalf("%d fail open", report.FailOpen)
		}
	}
}
