package audit_test

import (
	"encoding/json"
	"flag"
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"failshut/audit"
	"failshut/internal/hosts"
	"failshut/internal/testbed"
)

func seeded(t *testing.T) {
	t.Helper()
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			t.Fatal(err)
		}
	}
}

func pieces(from ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(from), 0, 6), func(parts []string) string { return strings.Join(parts, "") })
}

func TestWildcardAgreesWithARegularExpression(t *testing.T) {
	seeded(t)
	rapid.Check(t, func(t *rapid.T) {
		pattern, text := pieces("a", "é", "/", "*", "?").Draw(t, "pattern"), pieces("a", "é", "/", "\n", "*").Draw(t, "text")
		same := regexp.MustCompile("(?s)^" + strings.NewReplacer("*", ".*", "?", ".").Replace(pattern) + "$")
		if got := hosts.Wildcard(pattern, text, '?'); got != same.MatchString(text) {
			t.Fatalf("Wildcard(%q, %q) = %v", pattern, text, got)
		}
	})
}

// Whatever stands in a rule, and whatever shape a config has, each finding is whole.
func TestOddConfigsGiveWholeFindings(t *testing.T) {
	seeded(t)
	text := pieces("Bash(", "Read(", "Write(", "WebFetch(", "mcp__", ")", "rm", " ", "-", "*", "**/", ":*", "/", "./", "..", "~/", "{a,b}",
		"|", ">", "^", "$HOME", `\`, "[", "é", "{file:x}", "{env:HOME}", ", ")
	word := rapid.OneOf(text, rapid.SampledFrom(strings.Fields(`permission permissions agent agents tools plugin plugins policies mode build
		hooks PreToolUse BeforeTool matcher command type if deny ask allow bash read external_directory task action resource effect exclude`)))
	var value func(depth int) *rapid.Generator[any]
	value = func(depth int) *rapid.Generator[any] {
		leaves := []*rapid.Generator[any]{word.AsAny(), rapid.Just[any](nil), rapid.Just[any](false), rapid.Just[any](5)}
		if depth > 0 {
			leaves = append(leaves, rapid.MapOfN(word, value(depth-1), 0, 4).AsAny(), rapid.SliceOfN(value(depth-1), 0, 3).AsAny())
		}
		return rapid.OneOf(leaves...)
	}
	w := testbed.New(t)
	rapid.Check(t, func(t *rapid.T) {
		encode := func(from *rapid.Generator[any]) string {
			data, _ := json.Marshal(from.Draw(t, "value"))
			return string(data)
		}
		quoted := func() string { return encode(text.AsAny()) }
		for _, path := range []string{".opencode/opencode.json", ".claude/settings.local.json", geminiSettings, ".codex/hooks.json"} {
			key := rapid.SampledFrom(strings.Fields("permission permissions agent agents tools plugin policies hooks")).Draw(t, "key")
			w.Write(path, `{"`+key+`": `+encode(value(3))+"}")
		}
		w.Write(claudeSettings, `{"permissions": {"deny": [`+quoted()+","+quoted()+`]}, `+settings("PreToolUse", text.Draw(t, "matcher"), "exit 2", `"if": `+quoted())[1:])
		w.Write("opencode.json", `{"permission": {"read": {`+quoted()+`: "deny"}, "bash": {`+quoted()+`: "ask"}, "external_directory": {`+quoted()+`: "deny"}}}`)
		w.Write(codexRules, "prefix_rule(["+quoted()+", ["+quoted()+`]], "forbidden")`)
		w.Write(geminiPolicy, "[[rule]]\ntoolName = "+quoted()+"\ncommandRegex = "+quoted()+"\ndecision = \"deny\"\npriority = 1\n")
		for _, f := range audit.Run(w.Env(), time.Now()).Findings {
			if f.File == "" || f.Line < 1 || f.Evidence == "" || f.Fix == "" || f.Harness == "" {
				t.Fatalf("%+v", f)
			}
		}
	})
}
