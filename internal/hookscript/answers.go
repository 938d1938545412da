package hookscript

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"failshut/agents"
	"failshut/agents/judge"
)

// print notes text on stdout. It is exact if the hook prints just that on every run.
func (s scope) print(text string, exact bool) *printed {
	p := s.stdout.note(s, text)
	if p == nil && !s.stdout.captures {
		return nil
	}
	answer := readAnswer(text, exact)
	if answer == nil {
		return p
	}
	answer.Pos = s.pos
	s.weigh(answer, p != nil && p.stream != Discarded)
	if p == nil {
		return nil
	}
	answer.Stream = p.stream
	answer.AfterText = answer.JSON != "" && slices.ContainsFunc(s.prints[:len(s.prints)-1], func(earlier *printed) bool {
		text := strings.Trim(earlier.text, hole+" \n")
		complete := earlier.answer == nil && !strings.HasPrefix(text, "{") || earlier.answer != nil && earlier.answer.JSON != ""
		return earlier.stream == p.stream && !earlier.branch.closed && !earlier.uncertain && text != "" && complete
	})
	p.answer = answer
	return p
}

// readAnswer recognises a JSON object, or a piece of one that holds a decision.
func readAnswer(text string, exact bool) *Answer {
	text = strings.TrimSpace(text)
	object := text == "{}" || strings.HasPrefix(strings.TrimPrefix(text, "["), "{") && strings.Contains(text, ":")
	if !object && !strings.Contains(text, `":`) {
		return nil
	}
	answer := &Answer{Values: map[string]string{}}
	filled := fillHoles(text)
	if object && gjson.Valid(filled) {
		if collect(answer.Values, gjson.Parse(filled)) {
			answer.JSON = filled
		}
		return answer
	}
	for _, pair := range pairPattern.FindAllStringSubmatch(filled, -1) {
		answer.Values[pair[1]] = pair[2] + pair[3]
	}
	if !slices.ContainsFunc(slices.Collect(maps.Keys(answer.Values)), func(key string) bool { return decides(key, answer.Values[key]) }) {
		return nil
	}
	if exact && object && strings.HasSuffix(text, "}") {
		answer.JSON, answer.Malformed = text, true
	}
	return answer
}

var (
	pairPattern = regexp.MustCompile(`["']?(\w+)["']?\s*:\s*(?:["']([^"']*)["']|([\w…]+))`)
	// prose matches the keys whose value makes no difference to what an agent does.
	prose = regexp.MustCompile(`(?i)reason|message|context|error|feedback`)
)

func decides(key, value string) bool { return judge.Meaning(key, value) != agents.Silent }

// fillHoles puts a placeholder in each hole, as a string of its own where it isn't inside one.
func fillHoles(text string) string {
	if !strings.Contains(text, hole) {
		return text
	}
	var out strings.Builder
	inString := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == hole[0] && inString:
			out.WriteString(Placeholder)
		case c == hole[0]:
			out.WriteString(`"` + Placeholder + `"`)
		case c == '\\' && i+1 < len(text) && text[i+1] != hole[0]:
			out.WriteString(text[i : i+2])
			i++
		default:
			inString = inString != (c == '"')
			out.WriteByte(c)
		}
	}
	return out.String()
}

// collect flattens an object into values, and reports whether all that matters in it is known.
func collect(values map[string]string, object gjson.Result) (complete bool) {
	complete = true
	for key, member := range object.ForEach {
		switch {
		case member.IsObject():
			complete = collect(values, member) && complete
		case !member.IsArray():
			values[key.Str] = member.String()
			complete = complete && (!strings.Contains(member.Str, Placeholder) || prose.MatchString(key.Str))
		}
	}
	return complete
}

// weigh turns an answer's decisions into evidence. They are certain if it is seen to be printed.
func (s scope) weigh(answer *Answer, certain bool) {
	for _, key := range slices.Sorted(maps.Keys(answer.Values)) {
		word := answer.Values[key]
		evidence := Evidence{Pos: answer.Pos, What: fmt.Sprintf("%s: %s", key, word), Guess: !certain}
		switch meaning := judge.Meaning(key, word); {
		case meaning == agents.Refuse || meaning == agents.Ask:
			add(&s.facts.Refusals, evidence)
		case meaning == agents.Approve && (certain || isDecisionKey(key)):
			add(&s.facts.Approvals, evidence)
		case strings.Contains(word, Placeholder) && isDecisionKey(key):
			add(&s.facts.Refusals, Evidence{Pos: answer.Pos, What: "a computed " + key, Guess: true})
		}
	}
}

func isDecisionKey(key string) bool {
	return strings.HasSuffix(strings.ToLower(key), "decision") || key == "behavior"
}

// conclude notes that the answers printed on the way here are followed by one of these exits.
func (s scope) conclude(exits []*exit) {
	for _, p := range s.prints {
		if p.answer != nil && !p.settled && p.branch.inside(s.branch) && !p.branch.abandoned() {
			p.exits, p.settled = exits, true
		}
	}
}

func (a *analysis) settleAnswers() {
	for _, p := range a.prints {
		if p.answer == nil {
			continue
		}
		answer := *p.answer
		codes := []int{}
		for _, e := range p.exits {
			switch {
			case e.kind == broken:
			case e.arrives:
				add(&codes, e.Code)
			default:
				add(&codes, 0)
			}
		}
		if len(codes) == 1 {
			answer.Exit = codes[0]
		} else if len(codes) > 1 {
			answer.Exit = UnknownCode
		}
		if !slices.ContainsFunc(a.facts.Answers, func(old Answer) bool {
			return old.Pos == answer.Pos && old.Exit == answer.Exit && old.Stream == answer.Stream && maps.Equal(old.Values, answer.Values)
		}) {
			a.facts.Answers = append(a.facts.Answers, answer)
		}
	}
}
