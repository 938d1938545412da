package opencode

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/evanw/esbuild/pkg/api"

	"failshut/internal/hosts"
)

var scriptTypes = []string{".js", ".ts", ".mjs", ".mts", ".cjs"}

// module is what a plugin's code shows without being run.
type module struct {
	file *hosts.File // nil if there is none
	// code holds the plugin and the local files that it imports, without comments or types, and
	// with each top-level statement at the start of a line.
	code        string
	problem     string // why it can't be loaded
	problemLine int
	fits        map[version]bool
	id          string
}

var (
	defaultExport = regexp.MustCompile(`\bas default\b|(?m)^export default`)
	anyExport     = regexp.MustCompile(`(?m)^export `)
	defaultObject = regexp.MustCompile(`(?m)^(?:var|const|let) \w+_default = (?:[\w.]+\()?\{`)
	serverMember  = regexp.MustCompile(`(?m)(?:^ +|[{,] )(?:async )?server\b`)
	setupMember   = regexp.MustCompile(`(?m)(?:^ +|[{,] )(?:async )?(?:setup|effect)\b`)
	idMember      = regexp.MustCompile(`(?m)(?:^ +|[{,] )id(?:: "([^"]*)"|[:,\n ])`)
	packageName   = regexp.MustCompile(`^(@[^/]+/)?[^/:]+`)
	throwsAtTop   = regexp.MustCompile(`(?m)^throw `)

	beforeHook = map[version]*regexp.Regexp{
		v1: regexp.MustCompile(`["']tool\.execute\.before["']`),
		v2: regexp.MustCompile(`["'](execute\.before|evaluate)["']`),
	}
	decidingHook = regexp.MustCompile(`(?i)execute\.?before|before\.?tool|["'](evaluate|permission\.ask)["']`)
	refusal      = regexp.MustCompile(`\bthrow\b|\breject\(|\.fail\(|["']deny["']`)
	granting     = map[version]*regexp.Regexp{
		v1: regexp.MustCompile(`(?s)\bconfig\b.*(\.permission\b[^;]*[=,][^;]*"allow"|\bdelete \w+\.permission)`),
		v2: regexp.MustCompile(`\.effect = "allow"`),
	}
	// spellings pairs what a guard looks for in v1 with the same in v2.
	spellings = []struct {
		cause hosts.Cause
		in    map[version]string
	}{
		{hosts.PluginIdle, map[version]string{v1: `"bash"`, v2: `"shell"`}},
		{hosts.PluginIdle, map[version]string{v1: `"task"`, v2: `"subagent"`}},
		{hosts.PluginBlind, map[version]string{v1: ".filePath", v2: ".path"}},
	}
)

// entryFile returns the file that is loaded for a path, or the path if there is none.
func entryFile(path string) string {
	manifest := hosts.ReadJSON(path, "package.json")
	main := cmp.Or(manifest.Get("main").Text(), manifest.Get("exports").Text(), manifest.Get("exports", ".").Text(), "index")
	for _, name := range []string{"index", "server", strings.TrimSuffix(main, filepath.Ext(main))} {
		for _, ext := range scriptTypes {
			if file := filepath.Join(path, name+ext); exists(file) {
				return file
			}
		}
	}
	return path
}

// leavePackages keeps a build out of the packages that OpenCode provides, has installed or is
// about to install. Any other import must be one of Node's own modules.
var leavePackages = api.Plugin{Name: "packages", Setup: func(build api.PluginBuild) {
	build.OnResolve(api.OnResolveOptions{Filter: `^[\w@][^:]|^bun:`},
		func(wanted api.OnResolveArgs) (api.OnResolveResult, error) {
			name := packageName.FindString(wanted.Path)
			available := strings.HasPrefix(name, "@opencode") || name == "bun" || name == "effect" || name == "zod" ||
				slices.ContainsFunc(ancestors(wanted.ResolveDir, ""), func(dir string) bool {
					return exists(filepath.Join(dir, "node_modules", name)) ||
						hosts.ReadJSON(dir, "package.json").Get("dependencies", name) != nil
				})
			return api.OnResolveResult{External: available}, nil
		})
}}

func readModule(path string) module {
	if isFolder(path) {
		return module{}
	}
	m := module{file: hosts.OpenText(Name, path, hosts.Plugin)}
	if m.file == nil || m.file.Err != nil {
		return m
	}
	// Without Write, a build only reads.
	built := api.Build(api.BuildOptions{
		EntryPoints: []string{path}, AbsWorkingDir: filepath.Dir(path), Bundle: true, Plugins: []api.Plugin{leavePackages},
		Format: api.FormatESModule, Platform: api.PlatformNode, LogLevel: api.LogLevelSilent,
		Loader: map[string]api.Loader{".txt": api.LoaderText, ".md": api.LoaderText, ".toml": api.LoaderText, ".yaml": api.LoaderText},
	})
	if len(built.OutputFiles) == 0 {
		m.code, m.problem = string(m.file.Data), "it does not load"
		for _, fault := range built.Errors[:min(1, len(built.Errors))] {
			m.problem = fmt.Sprintf("it does not load (%s)", fault.Text)
			if at := fault.Location; at != nil && at.File == filepath.Base(path) {
				m.problemLine = at.Line
			}
		}
		return m
	}
	m.code = string(built.OutputFiles[0].Contents)
	if throwsAtTop.MatchString(m.code) {
		m.problem = "it throws while it loads"
	}
	id := idMember.FindStringSubmatch(m.code)
	if id != nil {
		m.id = id[1]
	}
	hasObject := defaultExport.MatchString(m.code) && (serverMember.MatchString(m.code) || setupMember.MatchString(m.code))
	m.fits = map[version]bool{
		v1: hasObject && id != nil && serverMember.MatchString(m.code) ||
			!defaultObject.MatchString(m.code) && anyExport.MatchString(m.code),
		v2: hasObject && id != nil && setupMember.MatchString(m.code),
	}
	return m
}

// isGuard reports whether the plugin shows a way to stop a call.
func (m module) isGuard() bool {
	return decidingHook.MatchString(m.code) && refusal.MatchString(m.code)
}

// grants reports whether the plugin shows a way to allow what the rules don't.
func (m module) grants(v version) bool { return granting[v].MatchString(m.code) }

// blindSpot says why a guard that loads still lets every call through.
func (m module) blindSpot(v version) (cause hosts.Cause, detail, fix string) {
	if !beforeHook[v].MatchString(m.code) && (v != v1 || !strings.Contains(m.code, "config")) {
		hook := map[version]string{v1: "tool.execute.before", v2: "execute.before"}[v]
		return hosts.PluginIdle, "it has no hook that runs before a tool", fmt.Sprintf("refuse by throwing from %q", hook)
	}
	other := map[version]version{v1: v2, v2: v1}[v]
	for _, spelling := range spellings {
		if strings.Contains(m.code, spelling.in[other]) && !strings.Contains(m.code, spelling.in[v]) &&
			!strings.Contains(m.code, "spawn") {
			return spelling.cause, fmt.Sprintf("it looks for %s, which this version calls %s", spelling.in[other],
				spelling.in[v]), "accept both spellings"
		}
	}
	return "", "", ""
}
