package document

import (
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// ParseYAML reads YAML into a tree that knows lines but not offsets. Any error is a *SyntaxError.
func ParseYAML(data []byte) (*Node, error) {
	var root yaml.Node
	err := yaml.Unmarshal(data, &root)
	if err == nil && len(root.Content) > 0 {
		// Only decoding notices a key given twice, and aliases that expand without end.
		err = root.Decode(new(any))
	}
	if err != nil {
		fault := &SyntaxError{Line: 1}
		fault.Problem = strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml: "), "unmarshal errors:"))
		if _, err := fmt.Sscanf(fault.Problem, "line %d:", &fault.Line); err == nil {
			_, fault.Problem, _ = strings.Cut(fault.Problem, ": ")
		}
		return nil, fault
	}
	if len(root.Content) == 0 {
		return &Node{kind: Object, Line: 1}, nil
	}
	return fromYAML(root.Content[0]), nil
}

func fromYAML(value *yaml.Node) *Node {
	n := &Node{Line: value.Line}
	if value.Alias != nil {
		value = value.Alias
	}
	switch value.ShortTag() {
	case "!!map":
		n.kind = Object
		for i := 0; i+1 < len(value.Content); i += 2 {
			member := fromYAML(value.Content[i+1])
			member.Key, member.Line = value.Content[i].Value, value.Content[i].Line
			n.children = append(n.children, member)
		}
	case "!!seq":
		n.kind = List
		for _, item := range value.Content {
			n.children = append(n.children, fromYAML(item))
		}
	case "!!null":
		n.kind = Null
	case "!!bool":
		n.kind, n.text = Bool, strings.ToLower(value.Value)
	case "!!int", "!!float":
		n.kind = Number
		n.number, _ = strconv.ParseFloat(value.Value, 64) // other bases read as 0
	default:
		n.kind, n.text = String, value.Value
	}
	return n
}
