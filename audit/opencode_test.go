package audit_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"failshut/audit"
	"failshut/internal/hosts"
	"failshut/internal/testbed"
)

type openCodeCase struct {
	Name, Kind, Rule string
	V1, V2           string
	Files            map[string]string
	FaultIn          []string `json:"fault_in"`
}

// openCodeWorld lays files out as they were when the cases were measured.
func openCodeWorld(t *testing.T, files map[string]string) (*testbed.World, hosts.Env) {
	t.Helper()
	w := testbed.New(t)
	w.Setenv("PATH", w.Bin) // no OpenCode is installed
	w.Project = w.Path("~/work/project")
	for _, name := range []string{
		".git/HEAD", ".env", ".env.example", "README.md", "notes.txt", "secrets/key.txt", "config/prod.yaml",
		"src/app.txt", "app/secrets/key.txt", "../sibling/data.txt", "~/private/token.txt",
	} {
		w.Write(name, "marker\n")
	}
	for name, text := range files {
		w.Write(name, strings.ReplaceAll(text, "@PROJECT@", w.Project))
	}
	env := w.Env()
	env.Project, env.Dir = w.Project, w.Project
	return w, env
}

// versionsWith returns the versions that have a finding of a severity: of one rule, or of any.
func versionsWith(report *audit.Report, severity audit.Severity, rule string) []string {
	var versions []string
	for _, f := range report.Findings {
		if f.Severity == severity && (rule == "" || f.ID == rule) {
			versions = append(versions, f.Versions...)
		}
	}
	slices.Sort(versions)
	return slices.Compact(versions)
}

func TestOpenCodeFailsOpenWhereTheRealAgentRanTheCall(t *testing.T) {
	for _, name := range []string{"cases.json", "more-cases.json"} {
		data, err := os.ReadFile(filepath.Join("testdata", "opencode", name))
		if err != nil {
			t.Fatal(err)
		}
		var cases []openCodeCase
		if err := json.Unmarshal(data, &cases); err != nil || len(cases) == 0 {
			t.Fatalf("%s: %d cases, error %v", name, len(cases), err)
		}
		for _, c := range cases {
			t.Run(c.Name, func(t *testing.T) {
				_, env := openCodeWorld(t, c.Files)
				report := audit.Run(env, time.Now())
				ofRule, ofAny := versionsWith(report, audit.FailOpen, c.Rule), versionsWith(report, audit.FailOpen, "")
				if !slices.Equal(ofRule, c.FaultIn) || !slices.Equal(ofAny, c.FaultIn) {
					t.Errorf("want %s in %v (v1 %s, v2 %s), got:\n%s", c.Rule, c.FaultIn, c.V1, c.V2, list(report))
				}
				for _, version := range versionsWith(report, audit.FailShut, "") {
					if outcome := map[string]string{"v1": c.V1, "v2": c.V2}[version]; outcome != "refused-to-start" {
						t.Errorf("%s did start (%s), got:\n%s", version, outcome, list(report))
					}
				}
				if name == "cases.json" && c.Kind == "holds" && len(report.Findings) > 0 {
					t.Errorf("want nothing, got:\n%s", list(report))
				}
			})
		}
	}
}

const denySecrets = `{"permission": {"read": {"secrets/*": "deny"}}}`

func TestOpenCodeComparesPathsFromWhereItStarts(t *testing.T) {
	t.Run("v1 outside git", func(t *testing.T) {
		w, env := openCodeWorld(t, map[string]string{"opencode.json": denySecrets})
		if err := os.RemoveAll(w.Path(".git")); err != nil {
			t.Fatal(err)
		}
		wantOpenIn(t, env, "deny-ignored", "v1")
	})
	t.Run("v2 in a subfolder", func(t *testing.T) {
		w, env := openCodeWorld(t, map[string]string{"opencode.json": denySecrets})
		env.Project, env.Dir = w.Path("src"), w.Path("src")
		wantOpenIn(t, env, "deny-ignored", "v2")
	})
}

func TestOpenCodeReadsItsVariables(t *testing.T) {
	_, env := openCodeWorld(t, map[string]string{"opencode.json": `{"permission": {"bash": "deny"}}`})
	env.Vars = append(env.Vars, `OPENCODE_PERMISSION={"bash": "allow"}`)
	wantOpenIn(t, env, "rule-shadowed", "v1")
	env.Vars = append(env.Vars, `OPENCODE_PERMISSION={"edit": "deny"}`)
	wantOpenIn(t, env, "config-ignored", "v2")
}

func TestAFaultOfTheVersionThatIsNotInstalledIsOnlyARisk(t *testing.T) {
	w, env := openCodeWorld(t, map[string]string{"opencode.json": `{"permission": {"write": "deny"}}`})
	wantOpenIn(t, env, "permission-unknown", "v1")
	binary := w.Write("~/npm/node_modules/@opencode/cli/bin/opencode.exe", "#!/bin/sh\n")
	if err := os.Symlink(binary, filepath.Join(w.Bin, "opencode")); err != nil {
		t.Fatal(err)
	}
	if report := audit.Run(env, time.Now()); report.FailOpen != 0 || !slices.Equal(versionsWith(report, audit.AtRisk, ""), []string{"v1"}) {
		t.Errorf("want a risk in v1 only, got:\n%s", list(report))
	}
}

func TestPastedValuesStayOutOfTheReport(t *testing.T) {
	_, env := openCodeWorld(t, map[string]string{
		"opencode.json": `{"permission": {"read": {"./{file:token.txt}": "deny"}, "edit": {"{file:token.txt}": "deny", "*": "allow"}}}`,
		"token.txt":     "hunter2",
	})
	if report := audit.Run(env, time.Now()); report.FailOpen != 2 || strings.Contains(list(report), "hunter2") {
		t.Errorf("want two findings without the file's text, got:\n%s", list(report))
	}
}

func wantOpenIn(t *testing.T, env hosts.Env, rule string, versions ...string) {
	t.Helper()
	if report := audit.Run(env, time.Now()); !slices.Equal(versionsWith(report, audit.FailOpen, rule), versions) {
		t.Errorf("want %s in %v, got:\n%s", rule, versions, list(report))
	}
}
