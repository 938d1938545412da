package install

import (
	"fmt"
	"os"
	"strings"
	"time"

	"failshut/agents"
	"failshut/internal/hookscript"
	"failshut/internal/hosts"
	"failshut/internal/hosts/registry"
	"failshut/internal/terminal"
	"failshut/internal/wrapped"
	"failshut/modes"
)

// Note is something that the user should know at once.
type Note struct {
	Kind NoteKind `json:"kind"`
	Text string   `json:"text"`
}

// NoteKind sorts notes.
type NoteKind string

// The kinds of note.
const (
	Broken     NoteKind = "broken"      // a hook fails already
	NotRunning NoteKind = "not-running" // the agent does not start it, wrapped or not
	Caution    NoteKind = "caution"
	Trust      NoteKind = "trust"
	Team       NoteKind = "team"
	Skipped    NoteKind = "left-alone"
)

func (p *Plan) note(kind NoteKind, format string, args ...any) {
	if note := (Note{kind, fmt.Sprintf(format, args...)}); !p.noted[note] {
		p.noted[note] = true
		p.Notes = append(p.Notes, note)
	}
}

// namesByCause gathers the hooks that share a trouble, so that one note serves them all.
type namesByCause struct {
	causes []string
	names  map[string][]string
}

func (n *namesByCause) add(cause, name string) {
	if n.names == nil {
		n.names = map[string][]string{}
	}
	if n.names[cause] == nil {
		n.causes = append(n.causes, cause)
	}
	n.names[cause] = union(n.names[cause], []string{name})
}

// noteEach adds a note for each cause. The formats take the names and then the cause.
func (p *Plan) noteEach(kind NoteKind, groups namesByCause, one, several string) {
	for _, cause := range groups.causes {
		format := several
		if len(groups.names[cause]) == 1 {
			format = one
		}
		p.note(kind, format, strings.Join(groups.names[cause], ", "), cause)
	}
}

// noteTroubles tells of wrapped hooks that are broken, or that the agent does not start.
func (p *Plan) noteTroubles() {
	next := map[*hosts.Hook]wrapped.Invocation{}
	for _, row := range p.Rows {
		next[row.Entry.Hook] = row.next
	}
	var guards, others, off, timed namesByCause
	for _, row := range p.Rows {
		entry, hook := row.Entry, row.Entry.Hook
		if ignored := hook.File.Ignored; ignored != nil {
			p.note(NotRunning, "%s does not load %s: %s. To mend it, %s.",
				entry.Agent.Title, p.env.Short(hook.File.Path), ignored.Detail, ignored.Fix)
		}
		if row.Action == LeftAlone {
			continue
		}
		switch {
		case hook.Twin != nil && !row.next.Equal(next[hook.Twin]):
			p.note(Caution, "%s now runs twice, because its equal in %s (line %d) is wrapped differently or "+
				"not at all. Remove one of the two.", entry.Name, p.env.Short(hook.Twin.File.Path), hook.Twin.Line)
		case hook.Off != nil && hook.Twin == nil && hook.File.Ignored == nil:
			off.add(hook.Off.Detail+". To mend it, "+hook.Off.Fix, entry.Name)
		}
		if hook.Untimed && hook.HasTimeout && row.Action == Wrapped {
			timed.add(entry.Agent.Title, entry.Name)
		}
		p.noteSetting(row)
		if problem := p.problem(row); problem != "" && row.Mode == modes.Block {
			guards.add(problem, entry.Name)
		} else if problem != "" {
			others.add(problem, entry.Name)
		}
	}
	p.noteEach(Broken, guards,
		"The guard %s is already broken, and will now refuse every call that it covers: %s.",
		"The guards %s are already broken, and will now refuse every call that they cover: %s.")
	p.noteEach(Broken, others, "%s is already broken, and will now say so: %s.", "%s are already broken, and will now say so: %s.")
	p.noteEach(Caution, timed,
		"%s is async, and %s let it run past its timeout. The shim does not: raise it if it needs longer.",
		"%s are async, and %s let them run past their timeouts. The shim does not: raise any that is too short.")
	p.noteEach(NotRunning, off, "%s is not started: %s.", "%s are not started. For each, %s.")
}

// noteSetting tells of what keeps a sound hook from failing as its mode says.
func (p *Plan) noteSetting(row *Row) {
	entry, shim := row.Entry, row.command.Shim
	after := *entry
	after.Wrapped = row.command
	switch {
	case after.ShimPath() != "":
	case row.command.RunBare:
		p.note(Caution, "%s is not installed here, so hooks run unwrapped until it is.", shim.Value)
	default:
		p.note(Broken, "%s is not installed here, so guards refuse every call and other hooks do not run. "+
			"Install it, or wrap again with --shim PATH.", shim.Value)
	}
	if entry.Timeout() < 100*time.Millisecond {
		p.note(Caution, "%s gives %s only %v, which is too short to answer in. Check the unit of its timeout, then wrap again.",
			entry.Agent.Title, entry.Name, entry.Timeout())
	}
	if entry.Hook.OnFailure == "block" && row.Mode != modes.Block && entry.Wrapped == nil && entry.Event.CanRefuse() && !entry.Hook.Async {
		p.note(Caution, `%s keeps its own "onFailure": "block", so it refuses where the shim is not installed.`, entry.Name)
	}
}

// problem says why the shim will find a hook broken on its next call, if files can tell.
func (p *Plan) problem(row *Row) string {
	entry, facts := row.Entry, row.Entry.Facts()
	if facts.Shape.SyntaxError != "" {
		return "its command is not valid shell (" + facts.Shape.SyntaxError + ")"
	}
	for _, script := range facts.Scripts {
		if script.State != hookscript.Sound && script.Essential() {
			return p.env.Short(script.Path) + " " + script.Problem
		}
	}
	for _, word := range row.command.Words("script") {
		for _, path := range entry.Expand(word) {
			if _, err := os.Stat(entry.Env.InProject(path)); err != nil {
				return p.env.Short(path) + ", which --script names, does not exist"
			}
		}
	}
	for _, program := range union(entry.Expand(row.command.Words("needs")...), hookscript.Names(facts.Programs)) {
		if !entry.Env.HasProgram(program) && !modes.IsCosmetic(program) {
			return program + " is not on PATH"
		}
	}
	return ""
}

func (p *Plan) noteTrust(agent *agents.Agent, file *hosts.File, hooks int) {
	p.note(Trust, "%s switches a hook off when its command changes, so your trust in %s is carried over in %s.",
		agent.Title, terminal.Count(hooks, "hook"), p.env.Short(file.Path))
}

func (p *Plan) noteShared(file, first *hosts.File) {
	p.note(Caution, "%s is the same file as %s, and is edited for %s. Give %s a copy of its own.",
		p.env.Short(file.Path), p.env.Short(first.Path), agents.Find(first.Agent).Title, agents.Find(file.Agent).Title)
}

// noteTeammates tells what a commit of the changed files asks of everyone else.
func (p *Plan) noteTeammates(git *git) {
	for _, row := range p.Rows {
		path := row.Entry.Hook.File.Path
		if len(row.edits) == 0 || !git.tracks(path) {
			continue
		}
		if row.command.RunBare {
			p.note(Team, "git tracks %s. Teammates without failshut will run its hooks unwrapped.", p.env.Short(path))
		} else {
			p.note(Team, "git tracks %s. Once you commit it, teammates and CI need failshut too, or its guards "+
				"refuse every call. To roll out one machine at a time, wrap again with --if-missing run-bare.", p.env.Short(path))
		}
		if shim := row.command.Shim.Value; shim != wrapped.ShimName {
			p.note(Team, "It names the shim as %s, which other machines may lack. Put %s on PATH and wrap again with --shim %[2]s.",
				shim, wrapped.ShimName)
		}
		if _, needsTrust := registry.As[hosts.Truster](row.Entry.Agent.Name); needsTrust {
			p.note(Team, "Each teammate must approve the changed hooks in %s again. Until then it skips them without a word.", row.Entry.Agent.Title)
		}
	}
}

// noteOthers tells of the files passed over that have hooks which the verb would apply to.
func (p *Plan) noteOthers(others []*wrapped.Entry, verb string, applies func(*wrapped.Entry) bool) {
	counts := map[*hosts.File]int{}
	var files []*hosts.File
	for _, entry := range others {
		if file := entry.Hook.File; applies(entry) {
			if counts[file]++; counts[file] == 1 {
				files = append(files, file)
			}
		}
	}
	for _, file := range files {
		whose := "it is managed by an administrator"
		if neverRead(file) {
			whose = file.Ignored.Detail
		} else if file.Scope == hosts.Plugin {
			whose = "it belongs to the plugin " + file.Plugin + ", and an update would replace it"
		}
		p.note(Skipped, "%s has %s, but %s. To %s it all the same, name the file.",
			p.env.Short(file.Path), terminal.Count(counts[file], "hook"), whose, verb)
	}
}
