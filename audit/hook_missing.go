package audit

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"failshut/agents"
	"failshut/agents/judge"
	"failshut/internal/hookscript"
	"failshut/internal/hosts"
	"failshut/modes"
)

var hookMissing = Rule{
	ID:      "hook-missing",
	Summary: "A guard's script, interpreter, shim or plugin is absent or can't start.",
	check: func(s *subject) []Finding {
		return append(s.gaps(hosts.PluginBroken), s.eachRunning(checkHookMissing)...)
	},
}

var scriptFixes = map[hookscript.State]string{
	hookscript.Absent:        "restore the script, or correct its path",
	hookscript.Empty:         "restore the script",
	hookscript.NotExecutable: "run `chmod +x` on it",
	hookscript.NotReadable:   "run `chmod +r` on it",
	hookscript.Folder:        "name the script itself",
	hookscript.CRLFShebang:   "save it with Unix line endings",
	hookscript.BOMShebang:    "save it without a byte order mark",
	hookscript.NoInterpreter: "install the interpreter, or correct the #! line",
	hookscript.SyntaxError:   "mend the script",
	hookscript.NoModule:      "restore or install that module",
	hookscript.NoLibrary:     "install that package",
	hookscript.SplitAtSpace:  "put the path in double quotes",
	hookscript.UnsetVariable: "use a variable that this agent sets, or an absolute path",
}

func checkHookMissing(h *hook) []Finding {
	if !h.Hook.IsCommand() {
		return nil
	}
	var found []Finding
	if h.Garbled != nil {
		found = append(found, h.finding(AtRisk, "its wrapped command can't be understood: "+h.Garbled.Error(),
			"mend it by hand"))
	}
	if h.Wrapped != nil && !h.hasShim {
		found = append(found, missingShim(h))
	}
	if !h.runs() {
		return found
	}
	if first := cmp.Or(badFlag(h), missingInterpreter(h), brokenScript(h, cannotStart), absentFlagged(h), wrongSyntax(h)); first != nil {
		return append(found, h.breakdown(first))
	}
	return append(found, fragilePaths(h)...)
}

func missingShim(h *hook) Finding {
	what, fix := h.shimPath()+" is not installed", "install failshut, or run `failshut unwrap`"
	switch {
	case h.Wrapped.RunBare:
		return h.finding(AtRisk, what+", so the hook runs unwrapped", fix)
	case h.Wrapped.Tail == "":
		return h.breakdown(&failure{what: what, fix: fix, exit: judge.ExitNotFound})
	case h.Mode() == modes.Block && !outerSwallow.MatchString(h.Hook.Command):
		return h.finding(FailShut, what+", so all that it matches is refused", fix)
	}
	return h.breakdown(&failure{what: what, fix: fix})
}

func badFlag(h *hook) *failure {
	if !h.hasShim {
		return nil
	}
	for _, flag := range h.Wrapped.Flags {
		if !flag.Known() {
			return &failure{what: "the shim has no flag --" + flag.Name, fix: "correct the flag", shimSees: true}
		}
	}
	return nil
}

func missingInterpreter(h *hook) *failure {
	if h.Hook.Shell == "powershell" && !h.Env.HasProgram("pwsh") && !h.Env.HasProgram("powershell") {
		return &failure{what: "PowerShell is not installed", fix: `install it, or remove "shell"`, exit: judge.ExitNotFound}
	}
	for _, program := range h.Facts().Programs {
		if !program.Installed {
			return missingProgram(h, program)
		}
	}
	return nil
}

func missingProgram(h *hook, program hookscript.Program) *failure {
	return &failure{
		what: fmt.Sprintf("it needs %s%s, which is not on PATH", program.Name, at(program.Pos)),
		fix:  "install " + program.Name, exit: program.FailsWith, shimSees: h.flags("needs", program.Name),
	}
}

func cannotStart(script hookscript.Script) bool {
	return script.State != hookscript.Sound && !lacksDependency(script)
}

func brokenScript(h *hook, isBroken func(hookscript.Script) bool) *failure {
	facts := h.Facts()
	hasFallback := slices.ContainsFunc(facts.Scripts, func(s hookscript.Script) bool {
		return s.Fallback && s.State == hookscript.Sound
	})
	for _, script := range facts.Scripts {
		// A launcher that can't refuse by itself is nothing without the one script that it starts.
		isWholeGuard := len(facts.Scripts) == 2 && len(facts.Refusals) == 0 && !script.Sourced &&
			guardName.MatchString(h.Name+" "+filepath.Base(script.Path))
		isOptional := script.Fallback && hasFallback || (script.Nested || script.Sourced) && !script.Essential() && !isWholeGuard
		if !isBroken(script) || isOptional {
			continue
		}
		goesOn := script.Conditional && !script.IfExists || script.Sourced && script.FailsWith <= 0
		return &failure{
			what: script.Path + " " + script.Problem, fix: scriptFixes[script.State], exit: script.FailsWith,
			shimSees: h.flags("script", script.Path) || !script.Nested && script.Direct && facts.Shape.Simple,
			partial:  goesOn && len(facts.Refusals) > 0 && !h.shimBlocks(),
		}
	}
	return nil
}

func absentFlagged(h *hook) *failure {
	for _, path := range h.flagValues("script") {
		if info, err := os.Stat(h.Env.InProject(path)); err != nil || info.Size() == 0 {
			what := path + ", which --script names, is absent or empty"
			return &failure{what: what, fix: "restore it, or run `failshut wrap` again", shimSees: true}
		}
	}
	return nil
}

// wrongSyntax finds what the hook's shell can't read. Dash takes bash's `[[` for a program that it
// can't find, and goes on; what it does at the rest depends on where they stand.
func wrongSyntax(h *hook) *failure {
	facts := h.Facts()
	if problem := facts.Shape.SyntaxError; problem != "" {
		return &failure{what: "its command does not parse: " + problem, fix: "mend the command", exit: agents.ExitRefuse}
	}
	where, syntax, fix := "its command", facts.Shape.Bashism, "move it to a script that begins with #!/bin/bash"
	for _, script := range facts.Scripts {
		if syntax == "" && script.Bashism != "" {
			where, syntax, fix = script.Path, script.Bashism, "run it with bash"
		}
	}
	if syntax == "" {
		return nil
	}
	what := fmt.Sprintf("%s uses %s, which /bin/sh lacks here", where, syntax)
	return &failure{what: what, fix: fix, shimSees: true, partial: !strings.Contains(syntax, "[[")}
}

// fragilePaths finds a script that is found today only because of the folder that the agent is in.
func fragilePaths(h *hook) []Finding {
	i := slices.IndexFunc(h.Facts().Scripts, func(s hookscript.Script) bool { return s.Relative && !s.Nested })
	if i < 0 || !h.isGuard || h.hasShim {
		return nil
	}
	return []Finding{h.finding(AtRisk, "its script's path is relative, so it is not found once the agent works in another folder",
		"run `failshut wrap`, or make the path absolute")}
}
