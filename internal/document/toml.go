package document

import (
	"errors"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

type tomlReader struct {
	lines   lineIndex
	members map[memberKey]*Node // Node.Get would make a table of many keys quadratic
}

type memberKey struct {
	table *Node
	key   string
}

func parseTOML(data []byte) (*Node, error) {
	// The parser that gives positions does not notice a key defined twice; the decoder does.
	if err := toml.Unmarshal(data, new(map[string]any)); err != nil {
		fault := &SyntaxError{Line: 1, Problem: strings.TrimPrefix(err.Error(), "toml: ")}
		if decode, ok := errors.AsType[*toml.DecodeError](err); ok {
			fault.Line, _ = decode.Position()
		}
		return nil, fault
	}
	r := tomlReader{lines: indexLines(data), members: map[memberKey]*Node{}}
	root := &Node{kind: Object, Line: 1}
	table := root
	var parser unstable.Parser
	for parser.Reset(data); parser.NextExpression(); {
		expression := parser.Expression()
		if expression.Kind == unstable.KeyValue {
			r.fill(r.descend(table, expression), expression.Value())
			continue
		}
		table = r.descend(root, expression)
		if expression.Kind == unstable.ArrayTable {
			list := table
			table = &Node{kind: Object}
			list.kind, list.children = List, append(list.children, table)
		}
		header := expression.Child().Raw
		table.Start, table.End = int(header.Offset), int(header.Offset+header.Length)
		table.Line = r.lines.at(table.Start)
	}
	return root, nil
}

// descend follows a dotted key, and makes the tables that it passes through.
func (r *tomlReader) descend(n *Node, keyed *unstable.Node) *Node {
	for parts := keyed.Key(); parts.Next(); {
		if n.kind == List {
			n = n.children[len(n.children)-1]
		}
		key := memberKey{n, string(parts.Node().Data)}
		if r.members[key] == nil {
			offset := int(parts.Node().Raw.Offset)
			r.members[key] = &Node{kind: Object, Key: key.key, KeyStart: offset, Line: r.lines.at(offset)}
			n.children = append(n.children, r.members[key])
		}
		n = r.members[key]
	}
	return n
}

func (r *tomlReader) fill(n *Node, value *unstable.Node) {
	if value.Raw.Length > 0 {
		n.Start, n.End = int(value.Raw.Offset), int(value.Raw.Offset+value.Raw.Length)
		n.Line = r.lines.at(n.Start)
	}
	switch text := string(value.Data); value.Kind {
	case unstable.InlineTable:
		n.kind = Object
		for pairs := value.Children(); pairs.Next(); {
			r.fill(r.descend(n, pairs.Node()), pairs.Node().Value())
		}
	case unstable.Array:
		n.kind = List
		for items := value.Children(); items.Next(); {
			item := &Node{Line: n.Line}
			r.fill(item, items.Node())
			n.children = append(n.children, item)
		}
	case unstable.Bool:
		n.kind, n.text = Bool, text
	case unstable.Integer:
		whole, _ := strconv.ParseInt(text, 0, 64) // the decoder has checked it
		n.kind, n.number = Number, float64(whole)
	case unstable.Float:
		n.kind = Number
		n.number, _ = strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	default:
		n.kind, n.text = String, text
	}
}
