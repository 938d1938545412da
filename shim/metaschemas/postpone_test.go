//go:build gc && go1.26 && !go1.27

package metaschemas_test

import (
	"regexp"
	"strings"
	"testing"

	"failshut/internal/testbed"
)

func TestTheShimStartsWithoutCompilingMetaschemas(t *testing.T) {
	w := testbed.New(t)
	w.Setenv("GODEBUG", "inittrace=1")
	trace := w.Exits(0, "failshut-shim", "--version").Stderr
	// Compiling them takes thousands of allocations.
	if !regexp.MustCompile(`init \S+/jsonschema/v5 .*, \d{1,2} allocs`).MatchString(trace) {
		t.Errorf("they were compiled:\n%s", trace)
	}
}

func TestAUsersSchemaStillHasThem(t *testing.T) {
	w := testbed.New(t)
	for schema, want := range map[string]string{
		`{"required": "cmd"}`: "does not validate with http://json-schema.org/draft-07/schema",
		`{"$schema": "https://json-schema.org/draft/2020-12/schema", "$ref": "#/$defs/a", "$defs": {"a": {"required": ["other"]}}}`: "could not read input",
	} {
		w.Write("schema.json", schema)
		if got := w.Pipe(`{"cmd": "ls"}`, "failshut-shim", "--schema", "schema.json", "--", "true"); got.Exit != 2 || !strings.Contains(got.Stderr, want) {
			t.Errorf("%s: got %+v", schema, got)
		}
	}
}
