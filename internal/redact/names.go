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
	harmlessName = lazy(`^_*(?:no|ask|with|has|is|show|require|skip)_[a-z]+$|^(?:old)?pwd$|` +
		`(?:^|_)(?:(?:max|num|next|page|eos|bos|pad|unk|sep|mask)_tokens?|(?:public|pub|cache|sort|foreign|partition)_keys?)$`)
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

var prose = lazy(`^[\pL\s.,:!?'()-]+$`)

// secretIn finds the secret in a whole value, given how surely its name says that it is one.
func secretIn(value string, name telling) []span {
	const shortestPassword, shortestToken, shortestKey = 3, 6, 16
	if len(value) < shortestPassword {
		return nil
	}
	start := len(scheme().FindString(value))
	value = value[start:]
	hasSpace, isSecret := strings.ContainsAny(value, " \n"), false
	switch name {
	case password:
		isSecret = !hasSpace || !strings.Contains(strings.ToLower(value), "password") // else a label or a message
	case token:
		isSecret = len(value) >= shortestToken && (!hasSpace || !prose().MatchString(value) && !strings.Contains(value, "\n") || isRandom(value))
	case weak:
		isSecret = !hasSpace && len(value) >= shortestKey && isRandom(value)
	}
	if !isSecret || value == "" || !isLiteral(value) {
		return nil
	}
	return []span{{start: start, end: start + len(value)}}
}

func hasNameKeyword(name string) bool {
	name = strings.ToLower(tail(name))
	return slices.ContainsFunc(nameKeywords, func(keyword string) bool { return strings.Contains(name, keyword) })
}

// standIn is what takes a secret's place: a variable, a template, a path, a mask or a constant.
var standIn = lazy(`^(?:\$(?:[A-Z_][A-Z0-9_]*|[A-Za-z_:]+)$|\.\*|\$\d$|[$#]?\{|\$\(|\x60|<[\w -]*>?$|#[0-9a-f]{6}$|(?:env|file):|%\w+%?$|%\(|\\\$|` + secretMark + `|(?:~|\.\.?|\$\w+)/|` +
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
