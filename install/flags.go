package install

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"failshut/agents"
	"failshut/internal/hookscript"
	"failshut/internal/hosts"
	"failshut/internal/wrapped"
	"failshut/modes"
)

// payloadReader matches the programs that wrap may have listed in --needs. Any other was added by hand.
var payloadReader = regexp.MustCompile(`^(jq|gojq|jaq|yq|python[\d.]*|node|nodejs|bun|deno|ruby|perl|php)$`)

// libraryName matches the files that wrap may have listed because a script ran or sourced them.
var libraryName = regexp.MustCompile(`\.(sh|bash|zsh|py|[cm]?js|ts|rb|pl|jq)$`)

// fixedPath matches a path that is the same in every project.
var fixedPath = regexp.MustCompile(`^(~|\$HOME|\$\{HOME\})?/[^$]*$`)

// setFlags brings up to date the flags that wrap works out, and keeps what a person has set.
func (w wrapper) setFlags(entry *wrapped.Entry, command *wrapped.Command, mode modes.Mode) {
	facts := entry.Facts()
	command.Set("name", entry.Name)
	command.Set("mode", string(mode))
	setUnless(command, "agent", entry.Agent.Name, agents.All[0].Name)
	setUnless(command, "event", entry.Event.Name, entry.Agent.ToolGate().Name)
	setUnless(command, "timeout", deadline(entry).String(), agents.Deadline(entry.Event.Timeout).String())
	// $PWD must be expanded after the shim has chosen the folder.
	if entry.Wrapped == nil && (!facts.Shape.Simple || entry.Original.Args == nil && strings.Contains(entry.Original.Command, "PWD")) {
		command.Set("shell", "")
	}
	formerScripts := command.Values("script")
	command.SetWords("script", w.scripts(entry, command)...)

	needs := hookscript.Names(facts.Needs)
	words := slices.DeleteFunc(command.Words("needs"), func(word wrapped.Word) bool {
		return slices.Contains(formerScripts, word.Value) && !slices.Contains(command.Values("script"), word.Value) ||
			!slices.Contains(needs, word.Value) && isStale(entry, word.Value)
	})
	wanted := quietlySkipped(entry, command)
	for _, program := range needs {
		wanted = append(wanted, wrapped.Word{Value: program})
	}
	for _, word := range wanted {
		if !slices.ContainsFunc(words, func(kept wrapped.Word) bool { return kept.Value == word.Value }) {
			words = append(words, word)
		}
	}
	command.SetWords("needs", words...)
	needs = command.Values("needs")

	optional := slices.DeleteFunc(hookscript.Names(facts.Optional), modes.IsCosmetic)
	optional = slices.DeleteFunc(union(command.Values("optional"), optional), func(program string) bool { return slices.Contains(needs, program) })
	command.Set("optional", optional...)
}

// quietlySkipped returns the scripts that the command would pass over without a word if they lost
// their execute bit, which --script doesn't look at.
func quietlySkipped(entry *wrapped.Entry, command *wrapped.Command) []wrapped.Word {
	text := entry.Original.Command
	quiet := strings.Contains(text, "2>") || strings.Contains(text, "-x ")
	return slices.DeleteFunc(command.Words("script"), func(word wrapped.Word) bool {
		return !slices.ContainsFunc(entry.Facts().Scripts, func(script hookscript.Script) bool {
			return (quiet || script.Nested) && script.Direct && !script.Fallback && script.State == hookscript.Sound &&
				strings.Contains(word.Value, "/") && wrapped.ShellWord(script.Source).Value == word.Value
		})
	})
}

// setUnless sets a flag, but leaves it out at its default unless a person has spelled that out.
func setUnless(command *wrapped.Command, name, value, byDefault string) {
	if value == byDefault && command.Value(name) != value {
		command.Set(name)
	} else if value != "" {
		command.Set(name, value)
	}
}

func union(first, second []string) []string {
	for _, item := range second {
		if !slices.Contains(first, item) {
			first = append(first, item)
		}
	}
	return first
}

// deadline returns the shim's deadline, which falls just before the agent's.
func deadline(entry *wrapped.Entry) time.Duration {
	latest := max(agents.Deadline(entry.Timeout()).Truncate(time.Millisecond), time.Millisecond)
	if entry.Hook.Untimed && !entry.Hook.HasTimeout {
		latest = 24 * time.Hour // nobody has set a limit, and it may be a watcher that lasts the session
	}
	if entry.Wrapped == nil {
		return latest
	}
	// An earlier deadline is a person's choice if no round timeout leads to it.
	written := entry.Deadline()
	for timeout := written.Truncate(time.Second / 2); timeout <= written+time.Second; timeout += time.Second / 2 {
		if agents.Deadline(timeout) == written {
			return latest
		}
	}
	if written < time.Second || written > latest {
		return latest
	}
	return written
}

// isStale reports whether an earlier wrap must have written --needs for a program that the hook
// has since stopped using. In any doubt the flag stays.
func isStale(entry *wrapped.Entry, program string) bool {
	name := filepath.Base(program)
	return payloadReader.MatchString(name) && len(entry.Facts().Unreadable) == 0 && !mayMention(entry, name)
}

// mayMention reports whether a word is in the hook's command, or may be in one of its scripts.
func mayMention(entry *wrapped.Entry, word string) bool {
	outsideComments := regexp.MustCompile(`(?m)^(?:#!.*|[^#\n]*)\b` + regexp.QuoteMeta(word) + `\b`)
	return outsideComments.MatchString(strings.Join(entry.Original.Words(), " ")) ||
		slices.ContainsFunc(entry.Facts().Scripts, func(script hookscript.Script) bool {
			text, _, err := hosts.ReadFile(script.Path)
			return err != nil || len(text) == 0 || outsideComments.Match(text)
		})
}

// scripts returns the words for --script.
func (w wrapper) scripts(entry *wrapped.Entry, command *wrapped.Command) []wrapped.Word {
	written := command.Words("script")
	var named []string
	var fresh []wrapped.Word
	var program *wrapped.Word // the shim checks this one by itself, when no other is listed
	for _, script := range entry.Facts().Scripts {
		word := wordFor(entry, script)
		if script.Source == "" || slices.Contains(named, word.Value) {
			continue
		}
		named = append(named, word.Value)
		switch {
		case slices.Contains(command.Values("script"), word.Value) || !w.mustExist(entry, script):
		case !command.Has("shell") && isCommand(entry, script):
			program = &word
		default:
			fresh = append(fresh, word)
		}
	}
	// A path that the hook no longer names is a person's addition, unless another has taken its place.
	written = slices.DeleteFunc(written, func(word wrapped.Word) bool {
		base := filepath.Base(word.Value)
		replaced := len(fresh) > 0 || len(named) > 0 && strings.HasPrefix(entry.Name, strings.TrimSuffix(base, filepath.Ext(base)))
		_, err := os.Stat(entry.Env.InProject(strings.Join(entry.Expand(word), " ")))
		tidiedAway := err != nil && len(named) > 0 && libraryName.MatchString(base)
		return (replaced || tidiedAway) && !slices.Contains(named, word.Value) && !mayMention(entry, base)
	})
	if program != nil && len(written) == 0 && len(fresh) > 0 {
		fresh = slices.Insert(fresh, 0, *program)
	}
	return append(written, fresh...)
}

func wordFor(entry *wrapped.Entry, script hookscript.Script) wrapped.Word {
	if entry.Original.Args != nil {
		return wrapped.Word{Value: script.Source}
	}
	word := wrapped.ShellWord(script.Source)
	if !strings.ContainsAny(word.Value, "$`~") {
		word.Source = "" // a literal, which is quoted only if it must be
	}
	return word
}

// isCommand reports whether a script is the first word of a simple command, with no launcher before it.
func isCommand(entry *wrapped.Entry, script hookscript.Script) bool {
	first := wrapped.Word{Value: entry.Original.Command}
	if entry.Original.Args == nil {
		first.Source = first.Value
	}
	argv := entry.Expand(first)
	return len(argv) > 0 && filepath.Clean(entry.Env.InProject(argv[0])) == script.Path
}

// mustExist reports whether the loss of a script would be a failure of the hook.
func (w wrapper) mustExist(entry *wrapped.Entry, script hookscript.Script) bool {
	present := script.State != hookscript.Absent && script.State != hookscript.UnsetVariable && script.State != hookscript.SplitAtSpace
	switch {
	case (script.Nested || !script.Essential()) && entry.Hook.File.Scope != hosts.Project && entry.Hook.File.Scope != hosts.Local &&
		(script.Relative || !fixedPath.MatchString(wordFor(entry, script).Value)):
		return false // the hook serves every project, and the others may lack this one's script
	case script.Installed && (script.Nested || slices.Contains(hookscript.Names(entry.Facts().Needs), script.Path)):
		return false // that is for --needs
	case script.Nested && (script.Sourced || !script.IfExists):
		vital := script.Essential() && !script.Quiet || script.Decides && !script.Fallback
		asksGit := strings.Contains(script.Source, "$(") // the flag would, on every call and outside a repository too
		return vital && !asksGit && script.State == hookscript.Sound && !w.git.ignores(script.Path)
	case script.Fallback:
		return isAnchor(entry.Facts().Scripts, script) && !w.git.ignores(script.Path)
	case script.IfExists:
		return present && script.State != hookscript.Empty && !w.git.ignores(script.Path)
	}
	return present || script.Essential()
}

// isAnchor picks the last resort among relative scripts of which any one will do. Listing it lets
// the shim find the project's root after a cd, which would otherwise lose them all.
func isAnchor(scripts []hookscript.Script, script hookscript.Script) bool {
	for _, other := range slices.Backward(scripts) {
		if other.Relative && !other.Nested && other.State == hookscript.Sound {
			return other.Path == script.Path
		}
	}
	return false
}
