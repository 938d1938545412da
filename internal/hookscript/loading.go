package hookscript

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evanw/esbuild/pkg/api"

	"failshut/agents"
	"failshut/internal/hosts"
)

// maxChecked bounds the scripts whose syntax is checked. A larger one is a bundler's output.
const maxChecked = 256 << 10

// loadFault says what stops a Python or JavaScript file before it has judged anything.
func (s scope) loadFault(name string, c call) (State, string) {
	name = agents.RealPath(name) // both interpreters look for modules beside the link's target
	text := s.file(name).text
	if len(text) > maxChecked || strings.Contains(c.shell, "python2") {
		return Sound, ""
	}
	if fault := s.syntaxFaults.get(name, func() string { return syntaxFault(c.lang, name, text) }); fault != "" {
		return SyntaxError, "has a syntax error at " + fault
	}
	for _, module := range s.outlineOf(c.lang, text).required {
		check := s.nodeImportFault
		if c.lang == python {
			check = s.pythonImportFault
		}
		if state, problem := check(name, module, c); state != Sound {
			return state, problem
		}
	}
	return Sound, ""
}

func syntaxFault(lang *language, name, text string) string {
	if lang == python {
		return pythonSyntaxFault(text)
	}
	// TypeScript's grammar takes in JavaScript's, and a runner may read any file by it.
	var faults []api.Message
	for _, loader := range []api.Loader{api.LoaderTS, api.LoaderJSX} {
		if faults = api.Transform(text, api.TransformOptions{Loader: loader, Sourcefile: filepath.Base(name)}).Errors; len(faults) == 0 {
			return ""
		}
	}
	// Assigning to a constant fails only when that line is reached.
	if at := faults[0].Location; at != nil && !strings.Contains(faults[0].Text, "constant") {
		return fmt.Sprintf("line %d: %s", at.Line, faults[0].Text)
	}
	return ""
}

func lacks(state State, module string) (State, string) {
	if state == NoLibrary {
		return state, "imports " + module + ", which is not installed"
	}
	return state, "imports " + module + ", which does not exist"
}

func (s scope) nodeImportFault(script, module string, c call) (State, string) {
	dir, isNode := filepath.Dir(script), strings.HasPrefix(filepath.Base(c.shell), "node") && !s.supplied
	if isNode && s.requiresInModule(script) {
		return SyntaxError, "calls require, which an ES module lacks"
	}
	if strings.HasPrefix(module, ".") {
		// Whatever has that stem may be what a loader makes of it.
		stem := filepath.Join(dir, strings.TrimSuffix(module, filepath.Ext(module)))
		if files, _ := s.resolveImport(javascript, dir, module); strings.Join(files, "") == "" && !hasStem(stem) &&
			!hasStem(filepath.Join(dir, module)) {
			return lacks(NoModule, module)
		}
		return Sound, ""
	}
	// Other runtimes fetch packages, and TypeScript has aliases.
	root, _, _ := strings.Cut(module, "/")
	if !isNode || strings.HasSuffix(script, "ts") || standard[javascript][root] || strings.ContainsAny(root, ":#"+hole) ||
		root == "" || s.cmd.Env["NODE_PATH"] != "" {
		return Sound, ""
	}
	homes := []string{"/usr/share/nodejs", "/usr/lib/nodejs", filepath.Join(s.cmd.Home, ".node_modules")}
	for _, above := range upFrom(dir) {
		homes = append(homes, filepath.Join(above, "node_modules"))
		if strings.HasPrefix(hosts.ReadJSON(above, "package.json").Get("name").Text(), root) || hasStem(filepath.Join(above, ".pnp")) {
			return Sound, ""
		}
	}
	if slices.ContainsFunc(homes, func(home string) bool { return hasStem(filepath.Join(home, root)) }) {
		return Sound, ""
	}
	return lacks(NoLibrary, module)
}

// requiresInModule reports whether Node takes a file for an ES module, though it is written as CommonJS.
func (s scope) requiresInModule(script string) bool {
	if o := s.outlineOf(javascript, s.file(script).text); !o.callsRequire || o.words["createRequire"] > 0 {
		return false
	}
	for _, dir := range upFrom(filepath.Dir(script)) {
		if manifest := hosts.ReadJSON(dir, "package.json"); manifest != nil && filepath.Ext(script) == ".js" {
			return manifest.Get("type").Text() == "module"
		}
	}
	return filepath.Ext(script) == ".mjs"
}

func (s scope) pythonImportFault(script, imported string, c call) (State, string) {
	module, _, _ := strings.Cut(imported, " ")
	root, _, _ := strings.Cut(module, ".")
	text := s.file(script).text
	if root == "" || root[0] == '_' || standard[python][root] || s.supplied || s.ownPath || s.variable("PYTHONPATH") != nil ||
		strings.Contains(text, "sys.path") || strings.Contains(text, "addsitedir") {
		return Sound, ""
	}
	own := filepath.Dir(script)
	if hasStem(filepath.Join(own, strings.ReplaceAll(module, ".", "/"))) {
		return Sound, ""
	}
	homes := s.pythonHomes.get([2]string{c.shell, s.cmd.Env["PATH"]}, func() []string { return s.findPythonHomes(c.shell) })
	isThere := func(home string) bool {
		editable, _ := filepath.Glob(filepath.Join(home, "__editable__*")) // these map names in code
		return hasStem(filepath.Join(home, root)) || slices.ContainsFunc(editable, func(name string) bool { return strings.HasSuffix(name, ".py") })
	}
	switch {
	case slices.ContainsFunc(slices.Concat(homes, filepath.SplitList(s.cmd.Env["PYTHONPATH"])), isThere):
		return Sound, ""
	case hasStem(filepath.Join(own, root)):
		return lacks(NoModule, module)
	case homes == nil:
		return Sound, ""
	case libraries[python][root]:
		return lacks(NoLibrary, module)
	}
	return NoModule, "imports " + module + ", which is neither beside it nor installed"
}

// findPythonHomes lists every folder that an interpreter may import from. It gives none unless the
// standard library is among them, because the interpreter is then a launcher for one elsewhere.
func (a *analysis) findPythonHomes(interpreter string) (homes []string) {
	path, found := hosts.Env{Project: a.cmd.Project, Vars: []string{"PATH=" + a.cmd.Env["PATH"]}}.LookPath(interpreter)
	if !found {
		return nil
	}
	glob := func(prefix string, patterns ...string) {
		for _, pattern := range patterns {
			matches, _ := filepath.Glob(filepath.Join(prefix, pattern)) // a bad pattern finds nothing
			homes = append(homes, matches...)
		}
	}
	for _, program := range []string{path, agents.RealPath(path)} {
		glob(filepath.Dir(filepath.Dir(program)), "lib*/python3*", "local/lib*/python3*", "versions/*/lib/python3*")
	}
	if !slices.ContainsFunc(homes, func(home string) bool { return hasStem(filepath.Join(home, "os")) }) {
		return nil
	}
	glob(a.cmd.Home, ".local/lib/python3*", "Library/Python/*/lib/python")
	glob("/opt/homebrew", "lib/python3*")
	for _, home := range homes {
		glob(home, "*-packages", "lib-dynload")
	}
	for _, home := range homes {
		lists, _ := filepath.Glob(filepath.Join(home, "*.pth"))
		for _, list := range lists {
			for line := range strings.Lines(a.file(list).text) {
				homes = append(homes, hosts.Env{Project: home}.InProject(strings.TrimSpace(line)))
			}
		}
	}
	return homes
}

// hasStem reports whether a path exists, as it is or with any extension.
func hasStem(path string) bool {
	entries, _ := os.ReadDir(filepath.Dir(path)) // a folder that is absent holds nothing
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return strings.HasPrefix(entry.Name()+".", filepath.Base(path)+".")
	})
}

// upFrom lists a folder and those above it.
func upFrom(dir string) []string {
	if parent := filepath.Dir(dir); parent != dir {
		return append([]string{dir}, upFrom(parent)...)
	}
	return []string{dir}
}
