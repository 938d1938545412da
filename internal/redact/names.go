package redact

import (
	"slices"
	"strings"
	"unicode"
)

// telling is how surely a name says that its value is a secret.
type telling int

const (
	untelling telling = iota
	weak              // as "key": only a long random value is a secret
	token             // any literal is a secret
	password          // so is a plain word
)

var nameKeywords = []string{"pass", "pwd", "_pw", "secret", "token", "key", "auth", "cred", "cookie", "sig", "session", "_pat", "salt"}

var (
	wordBreak    = lazy(`([a-z])([A-Z])`)
	harmlessName = lazy(`(?:^|_)(?:no|ask|with|use|has|is|show|require|allow|skip|public|pub|max|num|next|page|eos|bos|pad|unk|sep|mask)_(?:[a-z]+_)?[a-z]+$|^(?:old)?pwd$`)
	passwordName = lazy(`(?:passw(?:or)?d|pass_?phrase|sshpass|_pwd)s?$`)
	tokenName    = lazy(`(?:secrets?|token|(?:^|_)(?:pass|pw|authorization|cookie)|secret_key_base|` +
		`(?:api|secret|access|private|signing|encryption|master|account|license|auth|app|subscription)_?keys?)$`)
	weakName = lazy(`(?:^|_)(?:keys?|tokens|auth|creds?|credentials?|sig|signature|session|sessionid|pat|salt|key_data)$`)
	// A name can end in the place that the secret is for.
	qualifier = lazy(`(?:_?(?:\d+|prod|production|dev|staging|test|live|value|b64|base64|hash))+$`)
)

// tail is as much of a name as can tell anything.
func tail(name string) string { return name[max(len(name)-100, 0):] }

func classify(name string) telling {
	name = wordBreak().ReplaceAllString(tail(name), "${1}_$2")
	name = notAlphanumeric().ReplaceAllString(strings.ToLower(name), "_")
	switch name = qualifier().ReplaceAllString(name, ""); {
	case harmlessName().MatchString(name):
		return untelling
	case passwordName().MatchString(name):
		return password
	case tokenName().MatchString(name):
		return token
	case weakName().MatchString(name):
		return weak
	}
	return untelling
}

var scheme = lazy(`^(?:(?i:bearer|basic|token|bot) +|pass:)`)

// namedValue finds the secret in a whole value whose name says that it is one.
func namedValue(name, value string) []span {
	const shortestPassword, shortestToken, shortestKey = 3, 6, 16
	if len(value) < shortestPassword {
		return nil
	}
	start := len(scheme().FindString(value))
	value = value[start:]
	hasSpace, isSecret := strings.ContainsAny(value, " \n"), false
	switch classify(name) {
	case password:
		isSecret = !hasSpace || !strings.Contains(strings.ToLower(value), "password") // else a label or a message
	case token:
		isSecret = !hasSpace && len(value) >= shortestToken || hasSpace && isRandom(value)
	case weak:
		isSecret = !hasSpace && len(value) >= shortestKey && isRandom(value)
	}
	if !isSecret || value == "" || !isLiteral(value) {
		return nil
	}
	return []span{{start: start, end: start + len(value)}}
}

var (
	assignment = lazy(`([\w.-]+)(?:(["'\]]*[ \t]*(?::=|=>|\?=|=|: *(?:str|string) *=|:)|["'],|>)[ \t]*|[ \t]+)`)
	// bareEnd is where a value without quotes ends. A password may hold any of these marks itself.
	bareEnd  = lazy(`[\s"'\x60]|\\(?:[nrtu"\\]|$)|\):|[,;&|)}\]<>]+(?:[\s"'\x60]|$|[\w.-]+=)|&&|\|\||</`)
	callLike = lazy(`^[&*!<@-]*[A-Za-z_][\w.:?>-]*[(\[<{]|^[(\[{=>|:/]|^[&*!][A-Za-z_.]+$`)
	// identifier may be a variable's name or a word.
	identifier = lazy(`^[A-Za-z_][A-Za-z_.?!-]*$|^[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+$`)
	typeName   = lazy(`(?i)(?:str|string|bytes|type|text|boolean|number|required|optional|unknown|password)$`)
)

// assignments finds the values that a line gives to telling names, in a shell command, a header,
// a URL, code or a settings file.
func assignments(line string) []span {
	const longestValue = 8192
	var found []span
	for _, match := range assignment().FindAllStringSubmatchIndex(line, -1) {
		name, start, sign := line[match[2]:match[3]], match[1], ""
		if start == len(line) || !hasNameKeyword(name) {
			continue
		}
		if match[4] >= 0 {
			sign = line[match[4]:match[1]]
		}
		rest := line[start:min(start+longestValue, len(line))]
		value, quoted := rest, rest[0] == '"' || rest[0] == '\''
		if quoted {
			end := closingQuote(rest, 0)
			if end == len(rest) {
				continue // the quote closes a prompt, such as "Password: "
			}
			value, start = rest[1:end], start+1
		} else if end := bareEnd().FindStringIndex(rest); end != nil {
			value = rest[:end[0]]
		}
		if isAssigned(name, sign, value, quoted, rest[len(value):]) {
			found = append(found, shifted(namedValue(name, value), start)...)
		}
	}
	return found
}

// isAssigned tells a value that is written out from code, prose and the name of a variable.
func isAssigned(name, sign, value string, quoted bool, after string) bool {
	isFlag, isVariable := strings.HasPrefix(name, "-"), name == strings.ToUpper(name)
	switch {
	case sign == "" && isFlag:
		return quoted || !strings.HasPrefix(value, "-") && !strings.Contains(value, "=") && len(value) > 4 || isOpaque(value)
	case sign == "" || strings.Contains(sign, ","):
		return len(value) >= 8 && isOpaque(value) && !strings.Contains(value, " ") && (quoted || !callLike().MatchString(value) && !strings.Contains(value, "="))
	case sign == ">":
		return strings.HasPrefix(after, "</"+name)
	case quoted:
		return strings.TrimSpace(value) == value && strings.TrimLeft(value, ",;)+") == value
	case sign == "=" && (isVariable || isFlag):
		return !strings.Contains(value, "(") || !callLike().MatchString(value)
	case callLike().MatchString(value):
		return isRandom(value) && !strings.ContainsAny(value, "([")
	case !identifier().MatchString(value) || isRandom(value):
		return true
	case strings.Contains(value, ".") || strings.HasSuffix(strings.ToLower(name), strings.ToLower(value)):
		return false
	case sign == "=":
		return !strings.HasPrefix(after, ",") && !strings.HasPrefix(after, ")") && (classify(name) == password || classify(value) == untelling)
	}
	endsLine := strings.TrimSpace(after) == "" || strings.ContainsAny(after[:1], `"'`)
	isHeader := strings.Contains(name, "-")
	return endsLine && (classify(name) == password || isHeader || isVariable) && len(value) >= 6 && !typeName().MatchString(value)
}

func hasNameKeyword(name string) bool {
	name = strings.ToLower(tail(name))
	return slices.ContainsFunc(nameKeywords, func(keyword string) bool { return strings.Contains(name, keyword) })
}

// standIn is what takes a secret's place: a variable, a template, a path, a mask or a constant.
var standIn = lazy(`^(?:\$[A-Za-z_][\w:]*$|\$\d$|[$#]?\{|\$\(|\x60|<[\w -]*>?$|#[0-9a-f]{6}$|(?:env|file):|%\w+%?$|%\(|\\\$|` + secretMark + `|(?:~|\.\.?|\$\w+)/|` +
	`/(?:run|etc|var|home|tmp|usr|opt|dev|Users)/|[*.…]+$|(?i:true|false|null|none|nil|undefined|yes|no)$)`)

// isLiteral reports whether a value is written out.
func isLiteral(value string) bool { return !standIn().MatchString(value) }

// isOpaque reports whether text is unlike the names that programmers give.
func isOpaque(text string) bool {
	digits := 0
	for _, c := range text {
		if unicode.IsDigit(c) {
			digits++
		}
	}
	return digits > 1 && strings.ContainsFunc(text, unicode.IsLetter) && isLiteral(text) || isRandom(text)
}

// isRandom reports whether a part of text switches between small letters, capitals and digits
// more often than words do, or goes on for longer than a word.
func isRandom(text string) bool {
	const shortestPart, longestWord, switchShare = 8, 19, 0.28
	for part := range strings.FieldsFuncSeq(text, func(c rune) bool { return c > unicode.MaxASCII || !unicode.IsLetter(c) && !unicode.IsDigit(c) }) {
		switches := 0
		for i := 1; i < len(part); i++ {
			before, now := rune(part[i-1]), rune(part[i])
			if unicode.IsDigit(before) != unicode.IsDigit(now) || unicode.IsLower(before) && unicode.IsUpper(now) {
				switches++
			}
		}
		hasDigit := strings.ContainsFunc(part, unicode.IsDigit)
		if len(part) >= shortestPart && float64(switches) >= switchShare*float64(len(part)) || len(part) > longestWord && (switches == 0 || hasDigit && switches > 2) {
			return true
		}
	}
	return false
}
