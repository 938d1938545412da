package agents

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"github.com/tidwall/gjson"
)

// PayloadError says why a hook can't be trusted to read a payload. Any other error from a check
// is about the schema.
type PayloadError struct{ Problem string }

func (e *PayloadError) Error() string { return e.Problem }

// Schema returns the JSON Schema of one event's payloads for one tool. It holds only what a guard
// decides on. An "x-usual" list names an object's other keys, which are no sign of a rename.
func (a *Agent) Schema(event Event, tool string) string {
	definition := func(path string) string { return gjson.Get(a.schemas, "definitions."+path).Raw }
	envelope := cmp.Or(definition("events."+gjson.Escape(event.Name)), "{}")
	if event.HasTool {
		envelope = definition("toolCall")
		if input := definition("tools." + gjson.Escape(tool)); input != "" {
			return `{"allOf":[` + envelope + `,{"properties":{"tool_input":` + input + `}}]}`
		}
	}
	return envelope
}

// KeyField is a field that guards decide on.
type KeyField struct {
	Path string // as gjson writes it
	Type string // as JSON Schema names it; empty where several are allowed
}

// KeyFields lists what the schema of an event and tool requires.
func (a *Agent) KeyFields(event Event, tool string) []KeyField {
	var fields []KeyField
	var collect func(schema gjson.Result, prefix string)
	collect = func(schema gjson.Result, prefix string) {
		for _, name := range schema.Get("required").Array() {
			fields = append(fields, KeyField{prefix + name.Str, schema.Get("properties." + name.Str + ".type").Str})
		}
		for _, part := range schema.Get("allOf").Array() {
			collect(part, prefix)
		}
		if input := schema.Get("properties.tool_input"); input.Exists() {
			collect(input, "tool_input.")
		}
	}
	collect(gjson.Parse(a.Schema(event, tool)), "")
	return fields
}

// Validate checks a payload against the schema of its event and tool, which alone is compiled.
// assumed is the event of a payload that names none. Unknown events, tools and fields pass.
func (a *Agent) Validate(payload Payload, assumed Event) error {
	event, known := a.EventLike(payload.Event)
	if payload.Event == "" {
		event = assumed
	} else if !known {
		event = Event{HasTool: assumed.HasTool && payload.Tool != ""}
	}
	text := a.Schema(event, payload.Tool)
	// A draft without a metaschema saves two thirds of the work. A test checks these schemas instead.
	schema, err := compile(text, &jsonschema.Draft{})
	if err != nil {
		return err
	}
	broken, failed := errors.AsType[*jsonschema.ValidationError](schema.Validate(payload.outline))
	if !failed {
		return nil
	}
	return &PayloadError{a.explain(payload, gjson.Parse(text), firstCause(broken))}
}

// Matches reports whether the whole payload fits a user's JSON Schema.
func (p Payload) Matches(schemaText []byte) (bool, error) {
	schema, err := compile(string(bytes.TrimPrefix(schemaText, []byte(BOM))), jsonschema.Draft7)
	if err != nil {
		return false, err
	}
	decoder := json.NewDecoder(bytes.NewReader(p.JSON))
	decoder.UseNumber()
	var whole any
	if err := decoder.Decode(&whole); err != nil {
		return false, err
	}
	return schema.Validate(whole) == nil, nil
}

// Require checks that the payload has a value at a gjson path.
func (a *Agent) Require(payload Payload, path string) error {
	if gjson.GetBytes(payload.JSON, path).Type != gjson.Null {
		return nil
	}
	parent := ""
	if dot := strings.LastIndexByte(path, '.'); dot >= 0 {
		parent = path[:dot]
	}
	return &PayloadError{missing(payload, parent, path, nil)}
}

func compile(text string, draft *jsonschema.Draft) (*jsonschema.Schema, error) {
	compiler := jsonschema.NewCompiler()
	compiler.Draft = draft
	const name = "failshut:///payload"
	if err := compiler.AddResource(name, strings.NewReader(text)); err != nil {
		return nil, err
	}
	return compiler.Compile(name)
}

// firstCause picks by position, because the library reports properties in a random order.
func firstCause(broken *jsonschema.ValidationError) *jsonschema.ValidationError {
	for len(broken.Causes) > 0 {
		broken = slices.MinFunc(broken.Causes, func(a, b *jsonschema.ValidationError) int {
			return strings.Compare(a.KeywordLocation, b.KeywordLocation)
		})
	}
	return broken
}

// explain names the field that breaks the schema, and what stands in its place.
func (a *Agent) explain(payload Payload, schema gjson.Result, cause *jsonschema.ValidationError) string {
	dotted := func(pointer string) string { return strings.ReplaceAll(strings.TrimPrefix(pointer, "/"), "/", ".") }
	field := dotted(cause.InstanceLocation)
	value := valueAt(payload, field)
	rulePath := dotted(cause.KeywordLocation)
	rule := schema.Get(rulePath)
	switch owner, isRequired := strings.CutSuffix(rulePath, "required"); {
	case isRequired:
		usual := slices.Concat(rule.Array(), schema.Get(owner+"x-usual").Array(), gjson.Get(a.schemas, "x-usual").Array())
		for _, name := range rule.Array() {
			if !value.Get(name.Str).Exists() {
				return missing(payload, field, strings.TrimPrefix(field+"."+name.Str, "."), usual)
			}
		}
	case strings.HasSuffix(rulePath, "type"):
		return fmt.Sprintf("%s must be %s (found: %s)", field, withArticle(rule.Array()[0].Str), describe(value))
	case strings.HasSuffix(rulePath, "minLength"):
		return field + " is empty"
	}
	return field + ": " + cause.Message
}

func valueAt(payload Payload, path string) gjson.Result {
	if path == "" {
		return gjson.ParseBytes(payload.JSON)
	}
	return gjson.GetBytes(payload.JSON, path)
}

// missing says that a field is absent, and lists the unusual keys where it should have been.
func missing(payload Payload, parent, field string, usual []gjson.Result) string {
	const mostNames, longestName = 6, 40
	var odd, all []string
	valueAt(payload, parent).ForEach(func(key, _ gjson.Result) bool {
		if key.Type != gjson.String {
			return false
		}
		name := printable(key.Str[:min(len(key.Str), longestName)])
		all = append(all, name)
		if !slices.ContainsFunc(usual, func(known gjson.Result) bool { return known.Str == key.Str }) {
			odd = append(odd, name)
		}
		return len(odd) < mostNames
	})
	if len(odd) == 0 && len(all) > 0 {
		return fmt.Sprintf("%s is missing (found only: %s)", field, strings.Join(all[:min(len(all), mostNames)], ", "))
	}
	return fmt.Sprintf("%s is missing (found: %s)", field, cmp.Or(strings.Join(odd, ", "), "nothing"))
}
