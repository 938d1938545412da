package hookscript

import (
	"path/filepath"
	"strings"
)

func (o *outliner) visitImport(i int) {
	ts := o.ts
	note := func(module string) { o.imports = append(o.imports, o.mention(i, module)) }
	switch {
	case o.lang == python && ts.is(i, "import"):
		o.pythonImport(i, note)
	case o.lang == ruby && ts.is(i, "require_relative") && ts.kind(i+1, quoted):
		note("./" + ts[i+1].text)
	case o.lang != javascript:
	case (ts.is(i, "from") || ts.is(i, "import")) && ts.kind(i+1, quoted) && !ts.is(o.starts[i]+1, "type"):
		note(ts[i+1].text)
	case !ts.is(i, "require") && !ts.is(i, "import") || !ts.is(i+1, "("):
	case ts.kind(i+2, quoted) && ts.is(i+3, ")"):
		note(ts[i+2].text)
	default:
		note(hole)
	}
}

// pythonImport notes "a.b" for `import a.b`, and "a.b c d" for `from a.b import c, d`.
func (o *outliner) pythonImport(i int, note func(string)) {
	ts := o.ts
	var names []string
	name := ""
	for at := i + 1; at < len(ts) && !ts.is(at, ";") && !ts.is(at, ")") && (ts[at].indent < 0 || ts.is(i+1, "(")); at++ {
		switch {
		case ts.is(at, "as"):
			at++
		case ts.is(at, ","):
			names, name = append(names, name), ""
		case !ts.is(at, "("):
			name += ts[at].text
		}
	}
	names = append(names, name)
	from := ts.index(o.starts[i], i, "from")
	if from < 0 {
		for _, name := range names {
			note(name)
		}
		return
	}
	var module strings.Builder
	for _, t := range ts[from+1 : i] {
		module.WriteString(t.text)
	}
	note(module.String() + " " + strings.Join(names, " "))
}

// importsAlways reports whether nothing in its own statement makes the import at i conditional.
func (o *outliner) importsAlways(i int) bool {
	ts, start := o.ts, o.starts[i]
	if o.lang == python {
		return true
	}
	isStatic := (ts.is(i, "from") || ts.is(i, "import")) && !ts.is(i+1, "(")
	return isStatic || ts.is(i, "require") && (start == i || ts.is(i-1, "=") && ts.among(start, declarers))
}

// standard are the modules that come with a language. Of Python's, some that have a file are left out.
var standard = map[*language]map[string]bool{
	python: set(`__future__ abc argparse array ast asyncio atexit base64 binascii bisect builtins calendar cmath codecs
		collections concurrent configparser contextlib contextvars copy csv ctypes dataclasses datetime decimal difflib email
		enum errno faulthandler fcntl filecmp fileinput fnmatch functools gc getpass glob grp gzip hashlib heapq hmac html http
		importlib inspect io ipaddress itertools json locale logging marshal math mimetypes mmap msvcrt multiprocessing ntpath
		operator os pathlib pickle platform posix posixpath pprint pwd pyexpat queue random re resource runpy secrets select
		shlex shutil signal site socket sqlite3 ssl stat statistics string struct subprocess sys syslog tarfile tempfile termios
		textwrap threading time tokenize tomllib traceback types typing unicodedata urllib uuid warnings winsound xml zipfile
		zlib zoneinfo`),
	javascript: set(`assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns
		domain events fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl
		stream string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads zlib`),
}

// libraries are packages that are common, and never decide for a hook.
var libraries = map[*language]map[string]bool{
	python: set(`anthropic bashlex click dotenv httpx openai psutil pydantic pygame pyttsx3 requests rich toml tomli
		typing_extensions yaml`),
	javascript: set("bun axios chalk dotenv glob js-yaml micromatch minimatch node-notifier picomatch shell-quote yaml zod"),
}

func isLibrary(lang *language, root string) bool {
	return standard[lang][root] || libraries[lang][root]
}

// resolveImport gives the files behind an import of the script in dir. It reports false if the
// module may decide and can't be found.
func (s scope) resolveImport(lang *language, dir, module string) (files []string, ok bool) {
	if lang == python {
		return s.resolvePython(dir, strings.Fields(module))
	}
	if !strings.HasPrefix(module, ".") && !filepath.IsAbs(module) {
		root, _, _ := strings.Cut(module, "/")
		return nil, isLibrary(lang, root) || strings.HasPrefix(module, "node:") || strings.HasPrefix(module, "bun:")
	}
	if strings.HasSuffix(module, ".json") {
		return nil, true
	}
	if !filepath.IsAbs(module) {
		module = filepath.Join(dir, module)
	}
	file := s.firstFile(module, module+".js", module+".ts", module+".cjs", module+".mjs", module+".rb",
		strings.TrimSuffix(module, ".js")+".ts", module+"/index.js", module+"/index.ts")
	return []string{file}, file != ""
}

func (s scope) resolvePython(dir string, names []string) (files []string, ok bool) {
	if len(names) == 0 {
		return nil, true
	}
	module := strings.TrimLeft(names[0], ".")
	if root, _, _ := strings.Cut(module, "."); isLibrary(python, root) && module == names[0] {
		return nil, true
	}
	// Scripts commonly put one of these on sys.path.
	roots := []string{dir, dir + "/lib", dir + "/..", dir + "/../lib", dir + "/../..", s.cmd.Project, s.cmd.Project + "/src"}
	if ups := len(names[0]) - len(module); ups > 0 {
		roots = []string{dir + strings.Repeat("/..", ups-1)}
	}
	for _, root := range roots {
		base := filepath.Join(root, strings.ReplaceAll(module, ".", "/"))
		if file := s.firstFile(base+".py", base+"/__init__.py"); file != "" {
			files = append(files, file)
		}
		if s.file(base).state == Folder {
			for _, name := range names[1:] {
				if file := s.firstFile(filepath.Join(base, name+".py")); file != "" {
					files = append(files, file)
				}
			}
		}
		if len(files) > 0 {
			return files, true
		}
	}
	return nil, false
}
