package hookscript_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"failshut/internal/hookscript"
	"failshut/internal/testbed"
)

func TestWhatIsTooMuchCountsAsUnreadable(t *testing.T) {
	cmd := project(t, "project", files{
		"large.sh": "#!/bin/sh\n" + strings.Repeat("# filler\n", 200_000),
		"long.sh":  "#!/bin/sh\n" + strings.Repeat("a=$a$a.\n", 40_000),
		"deep.js":  strings.Repeat("{if(a){", 60_000),
		"eval.sh":  "#!/bin/sh\nagain='eval \"$again\"; eval \"$again\"'\neval \"$again\"\n",
	})
	if err := exec.Command("mkfifo", "-m", "755", cmd.Project+"/fifo").Run(); err != nil {
		t.Fatal(err)
	}
	for _, cmd.Text = range []string{"./large.sh", "./long.sh", "./eval.sh", "node deep.js", "./fifo", "bash /dev/zero"} {
		conduct, _ := new(hookscript.Reader).Analyze(cmd).Conduct()
		check(t, cmd.Text, conduct, hookscript.Opaque)
	}
}

// Scripts that are being edited, or are not what their name says, must not crash the reader.
func TestAnyTextCanBeRead(t *testing.T) {
	pieces := strings.Fields(`( ) [ ] { } " ' \ $ $( ${ / . , : ; = => | || && @ # <<A - -c -e -v -- 0 2 x if then fi else def
		function return exit sys.exit print console.log json.load stdin import from require get tool_input tool_name decision
		"deny" jq bash env uv run printf % cd set shift trap eval source test case in esac argv const switch includes f" ? ` + "`")
	pieces = append(pieces, " ", " ", " ", "\n", "\n  ")
	cmd := project(t, "project", library)
	testbed.Property(t, func(t *rapid.T) {
		gap := rapid.SampledFrom([]string{"", " "}).Draw(t, "gap")
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 30).Draw(t, "text"), gap)
		for _, start := range []string{"bash -c", "python3 -c", "node -e", "ruby -e", "perl -e", "pwsh -c", "jq"} {
			cmd.Argv = append(strings.Fields(start), text)
			if facts := new(hookscript.Reader).Analyze(cmd); facts.Name != hookscript.Name(cmd) || facts.Name == "" {
				t.Fatalf("%q is named %q", cmd.Argv, facts.Name)
			}
		}
	})
}

func BenchmarkThreeHundredHooks(b *testing.B) {
	rule := `if echo "$cmd" | grep -qE 'pattern'; then refuse "not that"; fi` + "\n"
	tree := files{"lib.sh": library["lib.sh"]}
	for i := range 300 {
		tree[fmt.Sprint(i, ".sh")] = fmt.Sprintf("#!/usr/bin/env bash\n# %d\n. \"$DIR/lib.sh\"\ninput=$(cat)\ncmd=$(field .tool_input.command)\n%s",
			i, strings.Repeat(rule, 10))
	}
	cmd := project(b, "project", tree)
	b.ReportAllocs()
	for b.Loop() {
		var reader hookscript.Reader
		for i := range 300 {
			cmd.Text = fmt.Sprintf(`"$DIR"/%d.sh`, i)
			reader.Analyze(cmd)
		}
	}
}
