package hookscript

import (
	"regexp"
	"slices"
	"strings"
)

var openDecision = regexp.MustCompile(`("(?:\w*[dD]ecision|behavior)":)` + `\x00`)

// withVerdicts gives an object once for each word that its computed decision may be.
func (o *outliner) withVerdicts(object string) []string {
	if len(o.verdicts) == 0 || !openDecision.MatchString(object) {
		return []string{object}
	}
	var forms []string
	for _, verdict := range o.verdicts {
		forms = append(forms, openDecision.ReplaceAllString(object, `$1"`+verdict+`"`))
	}
	return forms
}

// findLoose gathers the decisions that are built in one place and perhaps printed in another.
func (o *outliner) findLoose() {
	ts := o.ts
	note := func(i int, text string) { o.loose = append(o.loose, o.mention(i, text)) }
	// What it prints was built out of sight, perhaps from this word.
	if i := slices.IndexFunc(ts, func(t token) bool { return t.kind == quoted && refusalWords[t.text] }); i >= 0 && o.printsEncoded {
		o.unexplained = o.mention(i, ts[i].text)
	}
	for i := 0; i < len(ts); i++ {
		t := ts[i]
		mark := i + 1
		if ts.is(mark, "]") {
			mark++
		}
		switch {
		case o.traced[i] || t.kind == regex:
		case ts.isObject(i) && ts[i+1].text == "hookSpecificOutput":
			for _, form := range o.withVerdicts(ts.object(i, nil, 0)) {
				note(i, form)
			}
			i = t.mate
		case t.kind == quoted && strings.HasPrefix(strings.TrimSpace(t.text), "{") && o.starts[i] != i:
			note(i, strings.TrimLeft(t.text, "{ \n"))
		case t.kind != symbol && ts.among(mark, keyMarks) && isAnswerKey(t.text) && mark+1 < len(ts) && !ts.is(mark+2, "|"):
			pair := jsonString(t.text) + ":" + ts.member(mark+1, mark+2, nil, maxDepth)
			if strings.HasSuffix(pair, hole) && !strings.EqualFold(t.text, "permissionDecision") {
				continue
			}
			for _, form := range o.withVerdicts(pair) {
				note(i, form)
			}
		}
	}
}

func isAnswerKey(key string) bool { return isDecisionKey(key) || key == "continue" }
