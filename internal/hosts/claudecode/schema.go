package claudecode

import (
	_ "embed" // the schema
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"github.com/tidwall/gjson"

	"failshut/internal/document"
	"failshut/internal/hosts"
)

//go:embed schema.json
var settingsSchema string

// dropIfInvalid ignores a user, project or local file that has a value which makes Claude Code
// drop all of it. Entries under "hooks" are not looked at.
func dropIfInvalid(file *hosts.File) {
	if file.Root == nil {
		return
	}
	schema, err := schemaFor(file.Root)
	if err != nil {
		file.Err = fmt.Errorf("can't check %s: %w", file.Path, err)
		return
	}
	invalid, ok := errors.AsType[*jsonschema.ValidationError](schema.Validate(file.Root.Value()))
	if !ok {
		return
	}
	line, key, problem := firstProblem(file.Root, invalid)
	file.Ignore(hosts.InvalidValue, line,
		fmt.Sprintf("%s is not valid (%s), so Claude Code drops the whole file", key, problem),
		"correct or remove "+key)
}

// schemaFor compiles the part of the schema that a file's keys need, which is far quicker than all.
func schemaFor(root *document.Node) (*jsonschema.Schema, error) {
	var used []string
	gjson.Get(settingsSchema, "properties").ForEach(func(key, schema gjson.Result) bool {
		if root.Get(key.Str) != nil {
			used = append(used, key.Raw+":"+schema.Raw)
		}
		return true
	})
	return jsonschema.CompileString("failshut:claude-code-settings",
		`{"type":"object","properties":{`+strings.Join(used, ",")+`}}`)
}

// firstProblem picks the problem that stands first in the file, as the validator's order is random.
func firstProblem(root *document.Node, invalid *jsonschema.ValidationError) (line int, key, problem string) {
	if len(invalid.Causes) == 0 {
		node, key := followPointer(root, invalid.InstanceLocation)
		return node.Line, key, invalid.Message
	}
	for i, cause := range invalid.Causes {
		if l, k, p := firstProblem(root, cause); i == 0 || l < line || l == line && k < key {
			line, key, problem = l, k, p
		}
	}
	return line, key, problem
}

// followPointer returns the deepest value that a JSON pointer reaches, and its dotted name.
func followPointer(node *document.Node, pointer string) (*document.Node, string) {
	steps := strings.Split(pointer, "/")[1:]
	if len(steps) == 0 {
		return node, "the top level"
	}
	for _, step := range steps {
		if index, err := strconv.Atoi(step); err == nil && index >= 0 && index < len(node.Items()) {
			node = node.Items()[index]
		} else if member := node.Get(step); member != nil {
			node = member
		}
	}
	return node, strings.Join(steps, ".")
}
