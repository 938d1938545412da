package redact

import "strings"

var (
	// A name may be in colour, as grep prints what it found.
	nameAndSign = lazy(`([\w.-]+)(?:\x1b\[[\d;]*[mK])*(?:(["'\]]*[ \t]*(?::=|=>|\?=|=|: *(?:str|string) *=|:)|["'],|>| is )[ \t]*|[ \t]+)`)
	// bareEnd is where a value without quotes ends. A password may hold any of these marks itself.
	bareEnd  = lazy(`[\s"'\x60]|\\(?:[nrtu"\\]|$)|\):|[,;&|)}\]<>]+(?:[\s"'\x60]|$|[\w.-]+=)|&&|\|\||</`)
	callLike = lazy(`^[&*!<@-]*[A-Za-z_][\w.:?>-]*[(\[<{]|^[(\[{=>|:/]|^[&*!][A-Za-z_.]+$`)
	// identifier may be a variable's name or a word.
	identifier = lazy(`^[A-Za-z_][A-Za-z_.?!-]*$|^[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+$`)
	typeName   = lazy(`(?i)(?:str|string|bytes|type|text|boolean|number|required|optional|unknown|password)$`)
)

// assignment is a name and what follows it, in a command, a header, a URL, code or a settings file.
type assignment struct {
	name, sign string // the sign is empty if only space is between them
	value      string
	quoted     bool
	after      string
}

// assignments finds the values that a line gives to telling names.
func assignments(line string) []span {
	const longestValue, longestNesting = 8192, 256
	var found []span
	done := 0
	for _, match := range nameAndSign().FindAllStringSubmatchIndex(line, -1) {
		a, start := assignment{name: line[match[2]:match[3]]}, match[1]
		if strings.HasSuffix(line[:match[2]], `\`) {
			a.name = a.name[1:] // the n of \n
		}
		if start < done || start == len(line) || !hasNameKeyword(a.name) || classify(a.name) == untelling {
			continue
		}
		if match[4] >= 0 {
			a.sign = line[match[4]:start]
		}
		if strings.HasPrefix(line[start:], `"""`) || strings.HasPrefix(line[start:], "'''") {
			start += 2
		}
		rest := line[start:min(start+longestValue, len(line))]
		a.value, a.quoted = rest, rest[0] == '"' || rest[0] == '\''
		if a.quoted {
			end := closingQuote(rest, 0)
			if end == len(rest) {
				continue // the quote closes a prompt, such as "Password: "
			}
			a.value, start = rest[1:end], start+1
		} else if end := bareEnd().FindStringIndex(rest); end != nil {
			a.value = rest[:end[0]]
		}
		if a.after = line[start+len(a.value):]; a.isWrittenOut() {
			found = append(found, shifted(secretIn(a.value, a.telling()), start)...)
		}
		if len(a.value) > longestNesting && !a.quoted {
			done = start + len(a.value) // or each name inside would have it read again
		}
	}
	return found
}

func (a assignment) isFlag() bool { return strings.HasPrefix(a.name, "-") }

func (a assignment) isVariable() bool { return a.name == strings.ToUpper(a.name) }

func (a assignment) telling() telling {
	const shortestKey = 12
	if a.sign == "=" && a.isVariable() && strings.HasSuffix(a.name, "_KEY") && len(a.value) >= shortestKey {
		return token
	}
	return classify(a.name)
}

// isWrittenOut tells a value from code, prose and the name of a variable.
func (a assignment) isWrittenOut() bool {
	isCode := !a.quoted && callLike().MatchString(a.value)
	switch {
	case a.sign == "" && a.isFlag():
		return a.quoted || !strings.HasPrefix(a.value, "-") && !strings.Contains(a.value, "=") && len(a.value) > 4 || isOpaque(a.value)
	case a.sign == "" || strings.Contains(a.sign, ",") || strings.HasPrefix(a.sign, " is "):
		isOneValue := !isCode && !strings.Contains(strings.TrimRight(a.value, "="), "=") && !strings.Contains(a.value, " ")
		return isOneValue && (isRandom(a.value) || classify(a.name) == password && strings.ContainsAny(a.value, "0123456789") && len(a.value) > 6)
	case a.sign == ">":
		return strings.HasPrefix(a.after, "</"+a.name)
	case a.quoted:
		return strings.TrimLeft(a.value, " ,;)+") == a.value // else the quotes belong to two strings
	case a.sign == "=" && (a.isVariable() || a.isFlag()):
		return !isCode || !strings.Contains(a.value, "(")
	case isCode:
		return isRandom(a.value) && !strings.ContainsAny(a.value, "([")
	}
	return !identifier().MatchString(a.value) || isRandom(a.value) || a.isChosenWord()
}

// isChosenWord judges a value that could be a variable's name.
func (a assignment) isChosenWord() bool {
	const shortestWord = 6
	isPassword := classify(a.name) == password
	switch {
	case strings.Contains(a.value, ".") || strings.HasSuffix(strings.ToLower(a.name), strings.ToLower(a.value)):
		return false
	case a.sign == "=":
		return !strings.HasPrefix(a.after, ",") && !strings.HasPrefix(a.after, ")") && (isPassword || classify(a.value) == untelling)
	}
	endsLine := strings.TrimSpace(a.after) == "" || strings.ContainsAny(a.after[:1], `"'`)
	isHeader := strings.Contains(a.name, "-") || a.name == "Authorization"
	isSetting := strings.Contains(a.name, "_") && strings.HasPrefix(a.sign, ":") && !strings.Contains(a.value, "_")
	return endsLine && (isPassword || isHeader || isSetting || a.isVariable()) && len(a.value) >= shortestWord && !typeName().MatchString(a.value)
}
