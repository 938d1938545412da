package audit

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"failshut/agents"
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

const exitNotFound = 127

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
	hookscript.SplitAtSpace:  "put the path in double quotes",
	hookscript.UnsetVariable: "use a variable that this agent sets, or an absolute path",
}

func checkHookMissing(h *hook) []Finding {
	if !h.Hook.IsCommand() {
		return nil
	}
	var found []Finding
	if h.Garbled != nil {
		found = append(found, h.finding(AtRisk, "its wrapped command can't be understood: "+h.Garbled.Error(), "mend it by hand"))
	}
	if h.Wrapped != nil && !h.hasShim {
		found = append(found, missingShim(h))
	}
	if h.runs() {
		if finding, broken := cannotStart(h); broken {
			return append(found, finding)
		}
		found = append(found, fragilePaths(h)...)
	}
	return found
}

func missingShim(h *hook) Finding {
	name, _ := h.findShim()
	what, fix := name+" is not installed", "install failshut, or run `failshut unwrap`"
	switch {
	case h.Wrapped.RunBare:
		return h.finding(AtRisk, what+", so the hook runs unwrapped", fix)
	case h.Wrapped.Tail == "":
		return h.breakdown(what, fix, exitNotFound, false)
	case h.Mode() == modes.Block && !outerSwallow.MatchString(h.Hook.Command):
		return h.finding(FailShut, what+", so all that it matches is refused", fix)
	}
	return h.breakdown(what, fix, 0, false)
}

// cannotStart returns the first thing that keeps the hook from starting.
func cannotStart(h *hook) (Finding, bool) {
	facts := h.Facts()
	if h.Hook.Shell == "powershell" {
		_, hasNew := h.Env.LookPath("pwsh")
		_, hasOld := h.Env.LookPath("powershell")
		return h.breakdown("PowerShell is not installed", `install it, or remove "shell"`, exitNotFound, false), !hasNew && !hasOld
	}
	if problem := facts.Shape.SyntaxError; problem != "" {
		return h.breakdown("its command does not parse: "+problem, "mend the command", agents.ExitRefuse, true), true
	}
	for _, program := range facts.Programs {
		if !program.Installed {
			what := fmt.Sprintf("%s is not on PATH%s", program.Name, at(program.Pos))
			return h.breakdown(what, "install "+program.Name, program.FailsWith, h.flags("needs", program.Name)), true
		}
	}
	hasFallback := slices.ContainsFunc(facts.Scripts, func(s hookscript.Script) bool { return s.Fallback && s.State == hookscript.Sound })
	for _, script := range facts.Scripts {
		if script.State == hookscript.Sound || script.Fallback && hasFallback || (script.Nested || script.Sourced) && !script.Essential() {
			continue
		}
		what := script.Path + " " + script.Problem
		if script.Conditional && !script.IfExists && len(facts.Refusals) > 0 {
			return h.finding(AtRisk, what+", and some calls need it", scriptFixes[script.State]), true
		}
		return h.breakdown(what, scriptFixes[script.State], script.FailsWith, h.flags("script", script.Path) || !script.Nested && script.Direct && facts.Shape.Simple), true
	}
	for _, path := range h.flagValues("script") {
		if info, err := os.Stat(h.resolve(path)); err != nil || info.Size() == 0 {
			return h.breakdown(path+", which --script names, is absent or empty", "restore it, or run `failshut wrap` again", exitNotFound, true), true
		}
	}
	return bashism(h)
}

// bashism finds bash's syntax where dash runs it. Dash takes `[[` for a program that it can't
// find and goes on, and stops with exit 2 at most of the rest.
func bashism(h *hook) (Finding, bool) {
	facts := h.Facts()
	where, syntax, fix := "its command", facts.Shape.Bashism, "move it to a script that begins with #!/bin/bash"
	if i := slices.IndexFunc(facts.Scripts, func(s hookscript.Script) bool { return s.Bashism != "" }); syntax == "" && i >= 0 {
		where, syntax, fix = facts.Scripts[i].Path, facts.Scripts[i].Bashism, "run it with bash"
	}
	what := fmt.Sprintf("%s uses %s, which /bin/sh lacks here", where, syntax)
	if strings.Contains(syntax, "[[") {
		return h.breakdown(what, fix, 0, true), true
	}
	return h.finding(AtRisk, what, fix), syntax != ""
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

// flagValues returns the values of one of the shim's flags, as the shim receives them.
func (h *hook) flagValues(name string) []string {
	if !h.hasShim {
		return nil
	}
	return h.Expand(h.Wrapped.Words(name)...)
}

// flags reports whether the shim is told to look for a program or path.
func (h *hook) flags(name, value string) bool {
	return slices.ContainsFunc(h.flagValues(name), func(given string) bool { return given == value || h.resolve(given) == value })
}
