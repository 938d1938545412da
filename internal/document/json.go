package document

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// maxDepth keeps the parser, which recurses, from running out of stack.
const maxDepth = 1000

type jsonReader struct {
	data   []byte
	lines  lineIndex
	format Format
	fault  error // the first thing that hujson takes and the format does not
}

func parseJSON(data []byte, format Format) (*Node, error) {
	r := jsonReader{data: data, lines: indexLines(data), format: format}
	if offset, found := tooDeep(data); found {
		return nil, &SyntaxError{r.lines.at(offset), fmt.Sprintf("nested over %d levels deep", maxDepth)}
	}
	// hujson wants a newline after a comment on the last line.
	value, err := hujson.Parse(append(slices.Clip(data), '\n'))
	if err != nil {
		var line, column int
		_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column)
		_, problem, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ": ")
		return nil, &SyntaxError{min(line, len(r.lines)+1), problem}
	}
	root := r.node(&value)
	return root, r.fault
}

func tooDeep(data []byte) (offset int, found bool) {
	depth, quoted := 0, false
	for offset := 0; offset < len(data); offset++ {
		switch b := data[offset]; {
		case b == '"' || b == '\n': // a line's end also closes a stray quote in a comment
			quoted = b == '"' && !quoted
		case quoted && b == '\\':
			offset++
		case quoted:
		case b == '[' || b == '{':
			if depth++; depth > maxDepth {
				return offset, true
			}
		case b == ']' || b == '}':
			depth = max(depth-1, 0)
		}
	}
	return 0, false
}

func (r *jsonReader) node(v *hujson.Value) *Node {
	r.checkExtra(v.BeforeExtra, v.StartOffset)
	n := &Node{Start: v.StartOffset, End: v.EndOffset, Line: r.lines.at(v.StartOffset)}
	switch value := v.Value.(type) {
	case *hujson.Object:
		n.kind = Object
		for i := range value.Members {
			key := r.node(&value.Members[i].Name)
			member := r.node(&value.Members[i].Value)
			member.Key, member.KeyStart, member.Line = key.text, key.Start, key.Line
			n.children = append(n.children, member)
		}
		r.checkEnd(n, value.AfterExtra, "brace")
	case *hujson.Array:
		n.kind = List
		for i := range value.Elements {
			n.children = append(n.children, r.node(&value.Elements[i]))
		}
		r.checkEnd(n, value.AfterExtra, "bracket")
	case hujson.Literal:
		switch value.Kind() {
		case '"':
			n.kind, n.text = String, value.String()
		case '0':
			n.kind, n.number = Number, value.Float()
		case 'n':
			n.kind = Null
		default:
			n.kind, n.text = Bool, string(value)
		}
	}
	r.checkExtra(v.AfterExtra, v.EndOffset+len(v.AfterExtra))
	return n
}

// checkExtra looks for a comment in the space that ends at the given offset.
func (r *jsonReader) checkExtra(extra []byte, end int) {
	if i := bytes.IndexByte(extra, '/'); i >= 0 && r.format == JSON {
		r.note(end-len(extra)+i, "a comment, which JSON does not allow")
	}
}

func (r *jsonReader) checkEnd(container *Node, extra []byte, closer string) {
	comma := container.End - len(extra) - 2
	if r.format != JSONC && len(container.children) > 0 && r.data[comma] == ',' {
		r.note(comma, "a comma before the closing "+closer)
	}
	r.checkExtra(extra, container.End-1)
}

func (r *jsonReader) note(offset int, problem string) {
	if r.fault == nil {
		r.fault = &SyntaxError{r.lines.at(offset), problem}
	}
}
