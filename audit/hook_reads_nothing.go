package audit

import (
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"failshut/agents"
	"failshut/internal/hookscript"
	"failshut/internal/hosts"
)

var hookReadsNothing = Rule{
	ID:      "hook-reads-nothing",
	Summary: "A guard takes the call only from a field, variable or stream that the agent doesn't supply.",
	check: func(s *subject) []Finding {
		return append(s.gaps(hosts.PluginBlind), s.eachRunning(checkReadsNothing)...)
	},
}

var (
	// callVariable is a name under which a hook expects the call. No agent sets any.
	callVariable   = regexp.MustCompile(`(^|_)(TOOL(_(INPUT|NAME|ARGS|ARGUMENTS|PARAMS|PARAMETERS|COMMAND|USE)\w*)?|FILE_PATHS?|HOOK_(INPUT|PAYLOAD|DATA))$|^(CLAUDE|CODEX|GEMINI)_(BASH_)?(COMMAND|FILE|INPUT)$`)
	toolNameSource = regexp.MustCompile(`^(tool|toolName|name|\$(\w+_)?TOOL(_NAME)?)$`)
	// callField is a top-level name under which a hook expects the tool's input. No agent sends any.
	callField = regexp.MustCompile(`^(input|toolInput|tool_?[aA]rgs|tool_arguments|tool_params|tool_use|tool_call|args|arguments|params|parameters|command|cmd|file_path|filePath|path|content|tool\.\w+)(\.|$)`)
)

func checkReadsNothing(h *hook) []Finding {
	if !h.Event.HasTool || !h.runs() || h.faulty || len(h.Facts().Unreadable) > 0 {
		return nil
	}
	what, fix := blindChannel(h)
	if what == "" {
		what, fix = secondRead(h)
	}
	if what == "" {
		what, fix = blindFields(h)
	}
	if what == "" {
		what, fix = blindToolNames(h)
	}
	if what == "" {
		return nil
	}
	severity := FailOpen
	isRequired := slices.ContainsFunc(h.Facts().Fields, func(f hookscript.Field) bool {
		return h.flags("require", f.Path) && !h.supplies(f.Path)
	})
	if isRequired && h.shimBlocks() {
		severity = FailShut
	} else if h.refusesEmptyInput() {
		severity = AtRisk
	}
	return []Finding{h.finding(severity, what, fix)}
}

// refusesEmptyInput reports whether an error exit speaks of input, and so may be what happens here.
func (h *hook) refusesEmptyInput() bool {
	return slices.ContainsFunc(h.Facts().Exits, func(e hookscript.Exit) bool {
		return e.OnError && e.Code == agents.ExitRefuse && !speaksOfProgram.MatchString(e.Message)
	})
}

var speaksOfProgram = regexp.MustCompile(`(?i)\b(jq|python3?|node)\b|install`)

func blindChannel(h *hook) (what, fix string) {
	for _, input := range h.Facts().Inputs {
		_, isSet := h.Env.Lookup(input.Name)
		switch input.Channel {
		case hookscript.Stdin:
			return "", ""
		case hookscript.DevStdin:
			// Only Linux can't open a socket by name, and the shim hands over a pipe.
			if !h.subject.sockets || h.hasShim || runtime.GOOS != "linux" {
				return "", ""
			}
			what = fmt.Sprintf("it opens /dev/stdin%s, which fails on the socket that %s gives it", at(input.Pos),
				h.Agent.Title)
			fix = "read standard input without naming it, or run `failshut wrap`"
		case hookscript.Argument:
			if what == "" {
				what, fix = fmt.Sprintf("it takes the call from argument %s%s, which is never passed", input.Name,
					at(input.Pos)), readStdin
			}
		case hookscript.Variable:
			if what == "" && !isSet && callVariable.MatchString(input.Name) {
				what, fix = fmt.Sprintf("it takes the call from $%s%s, which %s never sets", input.Name, at(input.Pos),
					h.Agent.Title), readStdin
			}
		}
	}
	return what, fix
}

// secondRead finds a script that has used up stdin before it looks for the tool's input.
func secondRead(h *hook) (what, fix string) {
	facts := h.Facts()
	i := slices.IndexFunc(facts.Inputs, func(in hookscript.Input) bool { return in.Channel == hookscript.Drained })
	if i < 0 || facts.SearchesRaw || slices.ContainsFunc(facts.Fields, func(f hookscript.Field) bool {
		return strings.HasPrefix(f.Path, "tool_input") && h.supplies(f.Path)
	}) {
		return "", ""
	}
	return "it reads standard input a second time" + at(facts.Inputs[i].Pos) + ", when nothing is left",
		"read it once into a variable, as in `input=$(cat)`"
}

const readStdin = "read the JSON payload from standard input, as in `jq -r .tool_input.command`"

func blindFields(h *hook) (what, fix string) {
	facts := h.Facts()
	var absent *hookscript.Field
	for _, field := range facts.Fields {
		isParent := slices.ContainsFunc(facts.Fields, func(f hookscript.Field) bool {
			return strings.HasPrefix(f.Path, field.Path+".")
		})
		switch {
		case isParent || !strings.HasPrefix(field.Path, "tool_input") && !callField.MatchString(field.Path):
		case h.supplies(field.Path):
			return "", ""
		case absent == nil:
			absent = &field
		}
	}
	if absent == nil || facts.SearchesRaw {
		return "", ""
	}
	fix = "read the tool's input from tool_input; `failshut payloads` shows what is sent"
	if tools := h.matchedTools(); len(tools) == 1 {
		fix = fmt.Sprintf("read tool_input.%s", h.subject.tools.Fields[tools[0]][0])
	}
	return fmt.Sprintf("it takes the call from %s%s, which %s does not send for the tools that it matches", absent.Path,
		at(absent.Pos), h.Agent.Title), fix
}

// supplies reports whether a path may be in the payload of some tool that the hook matches.
func (h *hook) supplies(path string) bool {
	steps := strings.Split(path, ".")
	if steps[0] != "tool_input" {
		return !callField.MatchString(path)
	}
	matched := h.matchedTools()
	if len(steps) == 1 || len(matched) == 0 || strings.Contains(h.Hook.Matcher.Text, "mcp") {
		return true
	}
	// Behind a catch-all matcher, the names that the script compares tell which tools it is for.
	forOthers := slices.ContainsFunc(h.Facts().Tools, func(t hookscript.Tool) bool {
		return hosts.IsMCP(t.Name) || h.subject.tools.Has(t.Name) && h.subject.tools.Fields[t.Name] == nil
	})
	return forOthers || slices.ContainsFunc(matched, func(tool string) bool {
		fields := h.subject.tools.Fields[tool]
		return slices.Contains(fields, steps[1]) || fields == nil && !h.Hook.Matcher.MatchesAll() &&
			h.Hook.Matcher.MatchesName(tool) && !h.Hook.Matches(hosts.Anything)
	})
}

// blindToolNames finds a script that acts only on a tool's name that never arrives.
func blindToolNames(h *hook) (what, fix string) {
	compared, tools := h.Facts().Tools, h.subject.tools
	for _, source := range h.Facts().Compared {
		if len(compared) == 0 && toolNameSource.MatchString(source.Path) {
			return fmt.Sprintf("it takes the tool's name from %s%s, which is always empty", source.Path,
				at(source.Pos)), "read tool_name from the payload"
		}
	}
	if len(compared) == 0 || slices.ContainsFunc(compared, func(t hookscript.Tool) bool {
		return tools.Has(t.Name) || hosts.IsMCP(t.Name)
	}) {
		return "", ""
	}
	for _, tool := range compared {
		if meant := tools.Meant(tool.Name); meant != "" && h.Hook.Matches(meant) {
			return fmt.Sprintf("it looks for the tool_name %q%s, and %s sends %q", tool.Name, at(tool.Pos), h.Agent.Title,
				meant), "compare with " + meant
		}
	}
	return "", ""
}
