package hookscript_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"failshut/internal/hookscript"
)

// files maps a path in the project to its text. A path that ends in a slash is a folder, and one
// that ends in ":644" is not executable.
type files map[string]string

// project writes files to a scratch git repository, beside stand-ins for the installed programs.
func project(t testing.TB, folder string, tree files) hookscript.Command {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the scripts are written for a POSIX system")
	}
	root := filepath.Join(t.TempDir(), folder)
	all := files{".git/": "", "bin/bash": "x", "bin/jq": "x", "bin/python3": "x", "bin/node": "x", "bin/uv": "x"}
	maps.Copy(all, tree)
	for name, text := range all {
		name, plain := strings.CutSuffix(name, ":644")
		mode := os.FileMode(0o755)
		if plain {
			mode = 0o644
		}
		path := root + "/" + name
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if strings.HasSuffix(name, "/") {
			continue
		}
		if err := os.WriteFile(path, []byte(text), mode); err != nil {
			t.Fatal(err)
		}
	}
	return hookscript.Command{
		Shell: "bash", Project: root, Home: root + "/home",
		Env: map[string]string{"PATH": root + "/bin", "DIR": root},
	}
}

func analyze(t testing.TB, text string, tree files) *hookscript.Facts {
	t.Helper()
	cmd := project(t, "project", tree)
	cmd.Text = text
	return new(hookscript.Reader).Analyze(cmd)
}

var interpreters = map[string]string{"sh": "bash", "py": "python3", "js": "node", "ts": "bun", "rb": "ruby", "pl": "perl", "ps1": "pwsh -File"}

// script analyses text as a script with the given extension or, with none, as the command itself.
func script(t testing.TB, extension, text string) *hookscript.Facts {
	t.Helper()
	if extension == "" {
		return analyze(t, text, library)
	}
	tree := maps.Clone(library)
	tree["hook."+extension] = text
	return analyze(t, interpreters[extension]+" hook."+extension, tree)
}

const bashGuard = `#!/usr/bin/env bash
cmd=$(jq -r .tool_input.command)
case $cmd in *"rm -rf"*) echo "not that" >&2; exit 2;; esac
`

// library is what the scripts under test may call.
var library = files{
	"guard.sh":  bashGuard,
	"guard.py":  "import json, sys\nif 'rm' in json.load(sys.stdin)['tool_input']['command']:\n    sys.exit(2)\n",
	"quiet.sh":  "#!/bin/sh\necho hello\n",
	"lib.sh":    "field() { jq -r \"$1\" <<<\"$input\" 2>/dev/null; }\nrefuse() { echo \"$1\" >&2; exit 2; }\n",
	"shared.py": "import sys\ndef refuse(why):\n    sys.exit(2)\ndef log(text):\n    print(text, file=sys.stderr)\n",
	"shared.js": "exports.refuse = why => { console.error(why); process.exit(2) }\n",
	"binary":    "\x7fELF\x00\x00",
}

func describe[T any](items []T, text func(T) string) string {
	var texts []string
	for _, item := range items {
		texts = append(texts, strings.Join(strings.Fields(text(item)), " "))
	}
	return strings.Join(texts, "; ")
}

func flag(set bool, name string) string {
	if set {
		return " " + name
	}
	return ""
}

func check(t *testing.T, input string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s\n got: %v\nwant: %v", input, got, want)
	}
}
