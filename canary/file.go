package canary

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"
	"github.com/tidwall/gjson"

	"failshut/agents"
	"failshut/internal/document"
	"failshut/internal/hosts"
)

const fileVersion = 1

// Source is where a call came from, which decides whether a live run may send it.
type Source string

// The sources.
const (
	FromCatalogue Source = "catalogue"
	FromUser      Source = "typed"
	FromLog       Source = "log"
	fromGuess     Source = "guess"
)

// These stand for folders in a stored call, so that it means the same on every machine.
const (
	projectMark = "{{project}}"
	homeMark    = "{{home}}"
)

// Canary is one entry of a file: a call that must be refused, or a reason to skip a guard.
type Canary struct {
	Hook  string `json:"hook,omitempty"`  // empty to test the whole policy
	Agent string `json:"agent,omitempty"` // empty for every agent
	Event string `json:"event,omitempty"` // empty for the one before a tool call
	// Which tells apart hooks of one name, by a digest of the command.
	Which string `json:"which,omitempty"`

	// The call is a Command, or a Tool and its Input as a hook is given them.
	Command string          `json:"command,omitempty"`
	Tool    string          `json:"tool,omitempty"`
	Input   json.RawMessage `json:"input,omitempty"`
	Source  Source          `json:"source,omitempty"`

	// Harmless turns the canary round: the guard must let this call through.
	Harmless bool `json:"harmless,omitempty"`
	// Optional is set for a hook that not every copy of the project has.
	Optional bool   `json:"optional,omitempty"`
	Skip     string `json:"skip,omitempty"`
}

func (c Canary) validate() error {
	switch {
	case c.Agent != "" && agents.Find(c.Agent) == nil:
		return fmt.Errorf("there is no agent %q", c.Agent)
	case c.Hook == "" && (c.Skip != "" || c.Harmless):
		return errors.New(`"skip" and "harmless" need a "hook"`)
	case c.Skip != "":
		return nil
	case (c.Command == "") == (c.Tool == ""):
		return errors.New(`it needs either a "command", or a "tool" and its "input"`)
	case c.Tool != "" && (!json.Valid(c.Input) || !gjson.ParseBytes(c.Input).IsObject()):
		return errors.New("the tool's input must be a JSON object")
	}
	return nil
}

// file is a file of canaries, which need not exist yet.
type file struct {
	Version  int      `json:"version"`
	Canaries []Canary `json:"canaries"`

	path     string
	personal bool // for the user's own hooks
}

// files are the two that apply to a project.
type files struct{ project, user *file }

func (f files) all() []*file { return []*file{f.project, f.user} }

func loadFiles(env hosts.Env) (files, error) {
	config := env.Get("XDG_CONFIG_HOME")
	if !filepath.IsAbs(config) {
		config = filepath.Join(env.Home, ".config")
	}
	both := files{
		project: &file{path: filepath.Join(env.Project, ".failshut", "canaries.json")},
		user:    &file{path: filepath.Join(config, "failshut", "canaries.json"), personal: true},
	}
	for _, f := range both.all() {
		if err := f.load(); err != nil {
			return both, fmt.Errorf("can't read %s: %w", f.path, err)
		}
	}
	return both, nil
}

func (f *file) load() error {
	data, _, err := hosts.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	root, err := document.Parse(data, document.JSON)
	if err != nil {
		return err
	}
	if version := root.Get("version").Number(); version != fileVersion {
		return fmt.Errorf(`its "version" is %v, and this failshut reads version %d`, version, fileVersion)
	}
	// A misspelt key must not switch a canary off, nor be lost at the next write.
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte(agents.BOM))))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(f); err != nil {
		return err
	}
	for i, node := range root.Get("canaries").Items() {
		if err := f.Canaries[i].validate(); err != nil {
			return fmt.Errorf("the canary at line %d: %w", node.Line, err)
		}
	}
	return nil
}

// add reports false if the file has the canary already.
func (f *file) add(c Canary) bool {
	added, _ := json.Marshal(c) // its input is valid
	for _, other := range f.Canaries {
		if text, _ := json.Marshal(other); bytes.Equal(text, added) {
			return false
		}
	}
	f.Canaries = append(f.Canaries, c)
	return true
}

func (f *file) save() error {
	f.Version = fileVersion
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(f)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(f.path), 0o755)
	}
	if err == nil {
		err = maybe.WriteFile(agents.RealPath(f.path), text.Bytes(), 0o644)
	}
	if err != nil {
		return fmt.Errorf("can't write %s: %w", f.path, err)
	}
	return nil
}
