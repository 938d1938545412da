package shim_test

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"failshut/agents"
	"failshut/agents/judge"
	"failshut/internal/testbed"
	"failshut/modes"
	"failshut/shim"
)

func TestScripts(t *testing.T) { testbed.Scripts(t, "testdata/script") }

type panickingReader struct{}

func (panickingReader) Read([]byte) (int, error) { panic("on purpose") }

func TestAPanicGoesThroughTheMode(t *testing.T) {
	t.Setenv("FAILSHUT_STATE_DIR", t.TempDir())
	for _, mode := range modes.All {
		for where, streams := range map[string]shim.Streams{
			"in the background": {Stdin: panickingReader{}},
			"in the call":       {Stdin: strings.NewReader(shellCall(t, agents.ClaudeCode, "ls"))}, // for want of a command
		} {
			var said bytes.Buffer
			streams.Stdout, streams.Stderr = &said, &said
			exit := shim.Run(shim.Config{Mode: mode}, streams)
			if (exit == 2) != (mode == modes.Block) || !strings.Contains(said.String(), "panicked") {
				t.Errorf("%s, %s mode: exit %d, %s", where, mode, exit, &said)
			}
		}
	}
}

func TestTheShimLinksOnlyItsOwnPackages(t *testing.T) {
	listed, err := exec.Command("go", "list", "-deps", "failshut/cmd/failshut-shim").Output()
	if err != nil {
		t.Fatal(err)
	}
	allowed := []string{"failshut/cmd/failshut-shim", "failshut/shim", "failshut/shim/metaschemas", "failshut/modes", "failshut/agents", "failshut/agents/judge", "failshut/payloadlog"}
	for name := range strings.FieldsSeq(string(listed)) {
		if name == "net/http" || strings.HasPrefix(name, "failshut/") && !slices.Contains(allowed, name) {
			t.Errorf("the shim links %s", name)
		}
	}
}

func TestTheShimIsUnderFourMegabytesStripped(t *testing.T) {
	program := filepath.Join(t.TempDir(), "shim")
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", program, "failshut/cmd/failshut-shim")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if text, err := os.ReadFile(program); err != nil || len(text) >= 4<<20 {
		t.Errorf("it has %d bytes (%v)", len(text), err)
	}
}

func TestImportsPointOneWay(t *testing.T) {
	listed, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "../...").Output()
	if err != nil {
		t.Fatal(err)
	}
	layer := func(name string) int {
		return slices.IndexFunc([]string{`^failshut/cmd/`, `^failshut/(shim|install|status|canary|audit|payloadlog/fixtures)`, `^failshut/internal/`, ``},
			func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(name) })
	}
	for line := range strings.Lines(string(listed)) {
		names := strings.Fields(line)
		for _, imported := range names[1:] {
			if layer(imported) < layer(names[0]) {
				t.Errorf("%s imports %s", names[0], imported)
			}
		}
	}
}

func TestOnlyPackageAgentsNamesAnAgent(t *testing.T) {
	names := regexp.MustCompile(`(?i)claude|codex|gemini`)
	for _, dir := range []string{".", "../modes", "../agents/judge"} {
		files, _ := fs.Glob(os.DirFS(dir), "*.go")
		for _, file := range files {
			text, err := os.ReadFile(filepath.Join(dir, file))
			if err != nil || names.Match(text) && !strings.HasSuffix(file, "_test.go") {
				t.Errorf("%s/%s names %s (%v)", dir, file, names.Find(text), err)
			}
		}
	}
}

// FuzzJudge holds that no answer makes a refusal vanish, or lets a failed hook approve.
func FuzzJudge(f *testing.F) {
	for _, stdout := range []string{denyJSON, allowJSON, askJSON, lookAlikes, `"{\"decision\":\"block\"}"`, "{decision:block}"} {
		f.Add([]byte(stdout), []byte(lookAlikes), uint8(0), uint8(0))
	}
	f.Fuzz(func(t *testing.T, stdout, stderr []byte, exit, pick uint8) {
		agent := agents.All[int(pick)%len(agents.All)]
		event := agent.Events[int(pick)/len(agents.All)%len(agent.Events)]
		answer := agents.Answer{Stdout: stdout, Stderr: stderr, Exit: int(exit)}
		verdict := judge.Run(judge.Ran{Agent: agent, Event: event, Payload: []byte(`{"a":"b\n"}`), Answer: answer})
		if verdict.Failure != nil && verdict.Decision != agents.Silent && verdict.Decision != agents.Refuse {
			t.Errorf("a failed hook decides: %+v", verdict)
		}
		if exit == 0 && agent.Effect(event, answer) == agents.Refuse && verdict.Decision != agents.Refuse {
			t.Errorf("a refusal was lost: %+v", verdict)
		}
	})
}
