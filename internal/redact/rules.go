package redact

import (
	"math"
	"regexp"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// rule finds one shape of secret within a line.
type rule struct {
	keywords []string // in lower case; a line without any is not searched
	find     finder
}

// secretsInText finds the secrets in plain text.
func secretsInText(text string) []span {
	return throughEscapes(text, func(text string) []span {
		// A command that goes on after a backslash is one line.
		lower := strings.ReplaceAll(lowerASCII(text), "\\\n", "  ")
		found := append(privateKeys(text), embeddedObjects(text)...)
		for _, r := range allRules() {
			for _, line := range linesWith(lower, r.keywords) {
				found = append(found, shifted(r.find(text[line.start:line.end]), line.start)...)
			}
		}
		return found
	})
}

// lowerASCII keeps every offset, which strings.ToLower does not.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c | 0x20
		}
	}
	return string(lower)
}

// linesWith returns the lines that hold a keyword. Of a very long line, such as an encoded image,
// it returns only the parts around one.
func linesWith(text string, keywords []string) []span {
	const before, after = 512, 8192
	var lines []span
	for _, keyword := range keywords {
		lineEnd := 0
		for at := range occurrences(text, keyword) {
			if at < lineEnd {
				continue
			}
			start := max(at-before, 0)
			rest, _, ends := strings.Cut(text[at:min(at+after, len(text))], "\n")
			lines = append(lines, span{start: start + strings.LastIndexByte(text[start:at], '\n') + 1, end: at + len(rest)})
			if lineEnd = at + before; ends {
				lineEnd = at + len(rest)
			}
		}
	}
	return join(lines)
}

// lazy compiles a pattern on first use, so that commands that redact nothing pay nothing.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// longestGroup returns the longest group of a match, which is empty if none took part.
func longestGroup(match []int) span {
	var longest span
	for i := 2; i < len(match); i += 2 {
		if match[i+1]-match[i] > longest.end-longest.start {
			longest = span{start: match[i], end: match[i+1]}
		}
	}
	return longest
}

// matching finds the group of each match that accept agrees with. A match without a group is
// skipped, which lets a pattern name its own exceptions.
func matching(pattern string, of kind, accept func(string) bool) finder {
	compiled := lazy(pattern)
	return func(text string) []span {
		var found []span
		for _, match := range compiled().FindAllStringSubmatchIndex(text, -1) {
			if at := longestGroup(match); at.end > 0 && accept(text[at.start:at.end]) {
				at.kind = of
				found = append(found, at)
			}
		}
		return found
	}
}

var allRules = sync.OnceValue(func() []rule { return append(ownRules(), libraryRules()...) })

// libraryRules are gitleaks' rules for the keys of particular services. Its detector is not used,
// because that compiles every rule at once and lets through whatever a comment marks as allowed.
func libraryRules() []rule {
	var config struct {
		Rules []struct {
			ID, Regex, Path string
			Keywords        []string
			Entropy         float64
		}
	}
	if err := toml.Unmarshal([]byte(gitleaks.DefaultConfig), &config); err != nil {
		panic(err) // the text is compiled in, and tested
	}
	var rules []rule
	for _, r := range config.Rules {
		// Names and curl's flags have rules here that also take weak passwords, and leave the rest of the line.
		if r.Regex == "" || r.Path != "" || r.ID == "generic-api-key" || strings.HasPrefix(r.ID, "curl-") {
			continue
		}
		rules = append(rules, rule{r.Keywords, serviceKeys(r.Regex, r.Entropy)})
	}
	return rules
}

// adapt lets more than a quote or a space end a key, as in a URL, keeps escapes out of one, and
// drops a slow prefix that only makes a match longer.
var adapt = strings.NewReplacer(`(?:[\x60'"\s;]|\\[nr]|$)`, `(?:[^\w-]|$)`, `\/\\_-]`, `\/_-]`, `[\w.-]{0,50}?`, "")

func serviceKeys(pattern string, leastEntropy float64) finder {
	const shortestKey = 13
	compiled := lazy(adapt.Replace(pattern))
	return func(text string) []span {
		var found []span
		for _, match := range compiled().FindAllStringSubmatchIndex(text, -1) {
			at := longestGroup(match)
			if at.end-at.start < shortestKey {
				at = span{start: match[0], end: match[1]}
			}
			if key := text[at.start:at.end]; entropy(key) >= leastEntropy && isOpaque(key) {
				found = append(found, at)
			}
		}
		return found
	}
}

// entropy is Shannon's, in bits a byte.
func entropy(text string) float64 {
	var counts [256]float64
	for i := range len(text) {
		counts[text[i]]++
	}
	bits := 0.0
	for _, count := range counts {
		if share := count / float64(len(text)); share > 0 {
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
