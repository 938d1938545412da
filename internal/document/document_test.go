package document_test

import (
	"strings"
	"testing"

	"failshut/agents"
	"failshut/internal/document"
)

func TestErrorsNameTheLineAndCause(t *testing.T) {
	for _, test := range []struct {
		format     document.Format
		text, want string
	}{
		{document.JSON, "{\n\"a\": [1,\n]}", "line 2: a comma before the closing bracket"},
		{document.JSON, "{\"a\": 1\n\n/* x */}", "line 3: a comment"},
		{document.JSONWithComments, "{\r\n\"a\": 1, // x\r\n}", "line 2: a comma before the closing brace"},
		{document.JSON, "{\n\"a\": 1\n\"b\": 2}", "line 3: invalid character"},
		{document.JSON, "{\n\"a\": ", "line 2: parsing value: unexpected EOF"},
		{document.JSON, strings.Repeat("[", 1<<20), "nested over 1000 levels"},
		{document.TOML, "a = 1\n[b\n", "line 2: "},
	} {
		if _, err := document.Parse([]byte(test.text), test.format); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.40q: got %v, want %s", test.text, err, test.want)
		}
	}
}

func TestBracketsInsideStringsAreNotNesting(t *testing.T) {
	text := `{"a": "\"` + strings.Repeat("[{", 2000) + `"}`
	if _, err := document.Parse([]byte(text), document.JSON); err != nil {
		t.Error(err)
	}
}

func TestEachFormatGivesTheSameTree(t *testing.T) {
	for text, format := range map[string]document.Format{
		agents.BOM + "{\"a\": {\"b\": [{}, \n\n{\"c\": \"old\", \"c\": \"x\", \"n\": 10}]}}": document.JSON,
		"{\"a\": {\"b\": [{}, // one\n\n{\"c\": \"x\", \"n\": 1e1,}]}} // end":               document.JSONC,
		agents.BOM + "[[a.b]]\n[[a.b]]\nc = 'x'\nn = 1_0\n":                                  document.TOML,
		"a.b = [{},\n\n{c = \"\"\"x\"\"\", n = 0xA}]":                                        document.TOML,
	} {
		root, err := document.Parse([]byte(text), format)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		item := root.Get("a", "b").Items()[1]
		c := item.Get("c")
		if c.Text() != "x" || c.Line != 3 || strings.Trim(text[c.Start:c.End], `"'`) != "x" || item.Get("n").Number() != 10 {
			t.Errorf("%q: got %+v and %+v", text, c, item.Get("n"))
		}
	}
}
