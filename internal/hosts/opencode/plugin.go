package opencode

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"failshut/agents"
	"failshut/internal/document"
	"failshut/internal/hosts"
)

// listing is one entry of "plugin" or "plugins".
type listing struct {
	spec string
	line int
	lost losses
}

// plugin is a local plugin, however many places name it.
type plugin struct {
	path   string // its entry file, or the path that leads to none
	routes []route
	module
}

// route is one way in which a version comes across a plugin.
type route struct {
	in     *layer // nil for one that lies in a plugins folder
	listed listing
	path   string
	lookIn []version
}

func (l *layer) readListings(key string, list *document.Node, lost losses) {
	if key == "plugins" {
		lost = lost.and(l.lose(list.Line, `"plugins" is not read`, `list it under "plugin", which both versions read`, v1))
	}
	items := list.Items()
	if list.Kind() == document.String {
		items = []*document.Node{list}
		if key == "plugin" {
			lost = lost.and(l.reject(list.Line, `"plugin" takes a list`, "put it in brackets"))
		}
	}
	for _, item := range items {
		// An entry is a name, a name with options, or in v2 an object.
		if spec := cmp.Or(append(item.Texts(), item.Text(), item.Get("package").Text())...); spec != "" {
			l.listings = append(l.listings, listing{spec, item.Line, lost})
		}
	}
}

// localPath returns the path that a listing names, or "" for a package.
func (l *layer) localPath(p place, spec string) string {
	if address, err := url.Parse(spec); err == nil && address.Scheme == "file" {
		if spec = address.Host + address.Path; filepath.IsAbs(strings.TrimPrefix(spec, "/")) {
			spec = spec[1:] // file:///C:/…
		}
	} else if !strings.HasPrefix(spec, ".") && !strings.HasPrefix(spec, "~/") && !filepath.IsAbs(spec) {
		return ""
	}
	return p.resolve(l.dir, spec)
}

func findPlugins(d *discovery) []*plugin {
	var plugins []*plugin
	add := func(r route) {
		path := entryFile(r.path)
		i := slices.IndexFunc(plugins, func(p *plugin) bool { return p.path == path })
		if i < 0 {
			i, plugins = len(plugins), append(plugins, &plugin{path: path, module: readModule(path)})
		}
		plugins[i].routes = append(plugins[i].routes, r)
	}
	for _, l := range d.all {
		for _, listed := range l.listings {
			if path := l.localPath(d.place, listed.spec); path != "" {
				add(route{in: l, listed: listed, path: path})
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(d.pluginFiles)) {
		if slices.Contains(scriptTypes, filepath.Ext(entryFile(path))) {
			add(route{path: path, lookIn: d.pluginFiles[path]})
		}
	}
	return plugins
}

// obstacle says why a version does not reach a plugin by this route, or returns nil.
func (s *setup) obstacle(r route) *hosts.Reason {
	because := func(detail, fix string) *hosts.Reason { return new(r.reason(hosts.PluginBroken, detail, fix)) }
	if r.in == nil {
		switch ext := filepath.Ext(r.path); {
		case !slices.Contains(r.lookIn, s.version):
			return because("its folder is not searched for plugins", "move it to the project's .opencode/plugins")
		case isFolder(r.path) && s.version == v1:
			return because("a folder is not loaded unless it is listed", `list it under "plugin"`)
		case !isFolder(r.path) && ext != ".js" && ext != ".ts":
			return because("only .js and .ts files are loaded from there", "rename it")
		}
		return nil
	}
	switch lost := r.listed.lost[s.version]; {
	case lost != nil:
		return because(lost.Detail, lost.Fix)
	case !slices.Contains(s.layers, r.in):
		return because("the file that lists it is not read", "list it in the project's or the global opencode.json")
	case !exists(entryFile(r.path)) || isFolder(entryFile(r.path)):
		return because("there is no plugin at "+r.path, "restore it; the path is relative to the config file")
	case s.version == v2 && isFolder(r.path) && !hasIndex(r.path):
		return because("the folder has no index.js, and the main of its package.json is not read", "add an index.js")
	case s.version == v2 && !isFolder(r.path):
		return because("a listed plugin must be a folder", "move the file into .opencode/plugins")
	}
	return nil
}

func hasIndex(dir string) bool {
	way, _ := relative(dir, entryFile(dir))
	return strings.HasPrefix(way, "index.") || strings.HasPrefix(way, "server.")
}

func (r route) reason(cause hosts.Cause, detail, fix string) hosts.Reason {
	if r.in == nil {
		return hosts.Reason{Cause: cause, Path: r.path, Detail: fmt.Sprintf("the plugin %s checks nothing: %s",
			filepath.Base(r.path), detail), Fix: fix}
	}
	return r.in.file.Reason(cause, r.listed.line, fmt.Sprintf("the plugin %s checks nothing: %s", r.listed.spec, detail), fix)
}

// failure says why a version does not load a plugin, or returns nil.
func (s *setup) failure(p *plugin) *hosts.Reason {
	if !slices.ContainsFunc(p.routes, func(r route) bool { return s.obstacle(r) == nil }) {
		return s.obstacle(p.routes[0])
	}
	because := func(line int, detail, fix string) *hosts.Reason {
		reason := route{path: p.path}.reason(hosts.PluginBroken, detail, fix)
		reason.Line = line
		return &reason
	}
	switch {
	case p.file == nil || p.file.Err != nil:
		return nil
	case p.problem != "":
		return because(p.problemLine, p.problem, "mend it, and do nothing that can fail while it loads")
	case !p.fits[s.version]:
		return because(0, "it does not export what this version expects",
			"export default {id, server, setup}, which serves both")
	case s.version == v2:
		return s.switchedOff(p)
	}
	return nil
}

func (s *setup) switchedOff(p *plugin) *hosts.Reason {
	for _, l := range s.layers {
		for _, listed := range l.listings {
			if id, minus := strings.CutPrefix(listed.spec, "-"); minus && p.id != "" && hosts.Wildcard(id, p.id, 0) {
				return new(l.file.Reason(hosts.PluginBroken, listed.line,
					fmt.Sprintf("%q switches off the plugin %s", listed.spec, p.path), "remove that entry"))
			}
		}
	}
	return nil
}

func (s *setup) pluginGaps(plugins []*plugin) []hosts.Gap {
	// Someone who keeps one guard for each version knows that each loads in one only.
	hasOwnGuard := slices.ContainsFunc(plugins, func(p *plugin) bool {
		return p.isGuard() && p.fits[v1] != p.fits[v2] && s.failure(p) == nil
	})
	gaps := s.packageGaps()
	for _, p := range plugins {
		failure := s.failure(p)
		switch {
		case failure == nil:
			gaps = append(gaps, s.loadedGaps(p)...)
		case p.file == nil || isFolder(p.path): // nothing is left to tell a guard from a convenience
			gaps = append(gaps, hosts.Gap{Reason: *failure})
		case hasOwnGuard && p.problem == "" && !p.fits[s.version]:
		case p.isGuard() || p.routes[0].in != nil || p.problem != "":
			gaps = append(gaps, hosts.Gap{Reason: *failure, Doubtful: !p.isGuard()})
		}
	}
	return gaps
}

func (s *setup) loadedGaps(p *plugin) []hosts.Gap {
	var gaps []hosts.Gap
	for _, r := range p.routes {
		if r.in == nil || !r.in.leavesProject(s.place, r.listed.spec) || s.obstacle(r) != nil {
			continue
		}
		detail := fmt.Sprintf("the plugin %s lies outside the project, and can change any decision", r.listed.spec)
		gaps = append(gaps, hosts.Gap{
			Reason:   r.in.file.Reason(hosts.OutsideProject, r.listed.line, detail, "keep the plugin in the project"),
			Doubtful: !s.loosenedBy(p),
		})
	}
	if len(gaps) == 0 && s.loosenedBy(p) {
		gaps = append(gaps, hosts.Gap{Doubtful: true, Reason: p.file.Reason(hosts.Shadowed, 0,
			"this plugin can allow what the rules don't", "check that it allows only what you mean it to")})
	}
	if cause, detail, fix := p.blindSpot(s.version); p.isGuard() && cause != "" {
		gaps = append(gaps, hosts.Gap{Reason: route{path: p.path}.reason(cause, detail, fix)})
	}
	return gaps
}

// loosenedBy reports whether a plugin can undo a rule. In v2 a deny comes before any plugin's say.
func (s *setup) loosenedBy(p *plugin) bool {
	return p.grants(s.version) && slices.ContainsFunc(s.top, func(a active) bool {
		return a.effect == agents.Ask || a.effect == agents.Refuse && s.version == v1
	})
}

// packageGaps judges the listings that are taken for names of packages, which OpenCode installs.
func (s *setup) packageGaps() []hosts.Gap {
	var gaps []hosts.Gap
	cache := filepath.Join(cmp.Or(s.Get("XDG_CACHE_HOME"), filepath.Join(s.Home, ".cache")), "opencode")
	for _, l := range s.layers {
		for _, listed := range l.listings {
			if strings.HasPrefix(listed.spec, "-") || l.localPath(s.place, listed.spec) != "" {
				continue
			}
			r := route{in: l, listed: listed}
			unversioned, _, _ := strings.Cut(listed.spec[1:], "@")
			cached, _ := filepath.Glob(filepath.Join(cache, "*",
				listed.spec[:1]+unversioned+"*")) // a bad pattern finds nothing
			switch lost := listed.lost[s.version]; {
			case exists(filepath.Join(l.dir, listed.spec)):
				gaps = append(gaps, hosts.Gap{Reason: r.reason(hosts.PluginBroken, `without "./" it is taken for a package`,
					`begin it with "./"`)})
			case lost != nil:
				gaps = append(gaps, hosts.Gap{Reason: r.reason(hosts.PluginBroken, lost.Detail, lost.Fix), Doubtful: true})
			case len(cached) == 0:
				gaps = append(gaps, hosts.Gap{Doubtful: true, Reason: l.file.Reason(hosts.PluginBroken, listed.line,
					fmt.Sprintf("the package %s is not in OpenCode's cache; if it can't be installed, calls run without it",
						listed.spec),
					"start OpenCode once while online, or keep a guard in .opencode/plugins")})
			}
		}
	}
	return gaps
}
