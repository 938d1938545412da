package hookscript

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	compoundHeader = regexp.MustCompile(`^(async )?(if|elif|else|for|while|try|except|finally|with|def|class)\b`)
	// strayText is Python 2's print, a merge conflict's marker, or a test that assigns.
	strayText = regexp.MustCompile(`^(print +["\w]|<<<<<<<|(el)?if [\w.]+ *=[^=])`)
)

// pythonSyntaxFault finds the slips that an edit leaves: in brackets, quotes, colons and
// indentation. It is no parser, so what it passes may still be wrong.
func pythonSyntaxFault(text string) string {
	lines, fault := logicalLines(strings.ReplaceAll(text, "\r\n", "\n"))
	if fault != "" {
		return fault
	}
	levels, opensBlock := []string{""}, false
	for _, line := range lines {
		code := strings.TrimSpace(line.text)
		if code == "" {
			continue
		}
		indent := line.text[:len(line.text)-len(strings.TrimLeft(line.text, " \t"))]
		level := slices.Index(levels, indent)
		switch {
		case opensBlock && level < 0 && len(indent) > len(levels[len(levels)-1]):
			levels = append(levels, indent)
		case opensBlock || level < 0:
			return faultAt(line.line, "the indentation is wrong")
		default:
			levels = levels[:level+1]
		}
		if compoundHeader.MatchString(code) && !strings.Contains(code, ":") {
			return faultAt(line.line, "a colon is missing")
		}
		if strayText.MatchString(code) {
			return faultAt(line.line, "this is not Python 3")
		}
		opensBlock = strings.HasSuffix(code, ":")
	}
	if opensBlock {
		return faultAt(lines[len(lines)-1].line, "it ends before its last block")
	}
	return ""
}

func faultAt(line int, what string) string { return fmt.Sprintf("line %d: %s", line, what) }

// logicalLines gives Python's statements without comments, and with strings and brackets emptied.
func logicalLines(text string) (lines []mention, fault string) {
	var code, awaited []byte
	line, first := 1, 1
	text += "\n"
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch c {
		case '#':
			i += strings.IndexByte(text[i:], '\n') - 1
			continue
		case '\\':
			i, line = i+1, line+1
			continue
		case '"', '\'':
			end := stringEnd(text, i)
			if end < 0 {
				return nil, faultAt(line, "a string is not closed")
			}
			i, line, c = end-1, line+strings.Count(text[i:end], "\n"), '"'
		case '(', '[', '{':
			awaited = append(awaited, ")]}"[strings.IndexByte("([{", c)])
		case ')', ']', '}':
			if len(awaited) == 0 || awaited[len(awaited)-1] != c {
				return nil, faultAt(line, "the brackets don't match")
			}
			awaited = awaited[:len(awaited)-1]
		case '\n':
			if line++; len(awaited) == 0 {
				lines, code, first = append(lines, mention{text: string(code), line: first}), code[:0], line
				continue
			}
		}
		if len(awaited) == 0 {
			code = append(code, c)
		}
	}
	if len(awaited) > 0 {
		return nil, faultAt(first, "a bracket is not closed")
	}
	return lines, ""
}

// stringEnd gives the offset after the string whose quote is at start, or -1.
func stringEnd(text string, start int) int {
	quote := text[start : start+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(text[start:], triple) {
		quote = triple
	}
	prefix := text[len(strings.TrimRight(text[:start], "rRfFtT")):start]
	formats := strings.ContainsAny(prefix, "fFtT") && (start == len(prefix) || !isNameByte(text[start-len(prefix)-1]))
	depth := 0 // inside an f-string's braces, any quote opens another string
	for i := start + len(quote); i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && !strings.HasPrefix(text[i+1:], "{") || depth == 0 && strings.HasPrefix(text[i:], "{{"):
			i++
		case formats && c == '{':
			depth++
		case depth > 0 && c == '}':
			depth--
		case depth > 0 && (c == '"' || c == '\''):
			if i = stringEnd(text, i) - 1; i < 0 {
				return -1
			}
		case depth > 0:
		case strings.HasPrefix(text[i:], quote):
			return i + len(quote)
		case c == '\n' && len(quote) == 1:
			return -1
		}
	}
	return -1
}
