package hookscript

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"failshut/modes"
)

// tool runs a program that is no script. args starts with the program.
func (s scope) tool(name string, args []value) result {
	program, rest := args[0], args[1:]
	switch {
	case jqLike[name]:
		return s.jq(program, rest)
	case textTools[name] || otherParsers[name]:
		return s.textTool(name, program, rest)
	case baseTools[name]:
		return s.baseTool(name, rest)
	}
	s.noteLaunch(args, false)
	given := s.pending().fromPayload() || originOf(rest).whole
	switch {
	case modes.IsCosmetic(name):
		s.use(program, use{starts: true})
		return result{}
	case name == "curl" || name == "wget":
		sendsStdin := slices.ContainsFunc(rest, func(v value) bool { return strings.HasSuffix(v.text, "@-") })
		if given = given && sendsStdin || originOf(rest).whole; !given {
			s.use(program, use{starts: true})
			s.write(unknown(originOf(rest).part()))
			return result{}
		}
	case chores[name] || len(rest) > 0 && isChore(name, rest[0].text):
		given = false
	}
	what := name + " can't be inspected"
	if strings.Contains(name, hole) {
		what = "a computed command can't be inspected"
	}
	// After a parser has emptied stdin, a program whose failure is shrugged off is a side effect.
	leftover := s.nested && (s.bestEffort || s.spared) && s.stdin.agent && s.stdinReads > 0 && !originOf(rest).whole
	r := s.opaque(what, given)
	s.use(program, use{starts: true, evident: given && !leftover, failures: r.failures})
	if given && s.pending().whole {
		s.fallBack(program.text)
		r.ifFalse.failed = []string{program.text}
	}
	return r
}

func isChore(program, subcommand string) bool {
	return buildTools[program] && buildSteps[subcommand]
}

var (
	buildTools = set("npm pnpm yarn bun deno go cargo make uv pip dotnet")
	buildSteps = set("test install ci fmt format lint vet build check clippy sync")
)

func (s scope) textTool(name string, program value, args []value) result {
	greps := strings.Contains(name, "grep") || name == "rg"
	var file []value
	if s.stdin.agent && name != "tr" && endsInFile(args) { // what has a pipe reads the pipe
		file = args[len(args)-1:]
	}
	got := s.readFileOrStdin(name, file).origin
	s.use(program, use{reads: got.whole, filters: got.derived})
	s.search(got)
	var r result
	if greps {
		r = dependsOn(got)
	} else if strings.HasSuffix(name, "awk") {
		r = s.awk(join(args, " ").text)
	}
	switch {
	case greps && slices.ContainsFunc(args, isQuietOption):
		r.failures = s.testFailure()
	case name == "tr": // it only trims the payload
		s.write(unknown(got))
	default:
		s.write(unknown(got.part()))
	}
	if greps && !s.stdout.captures && slices.ContainsFunc(args, func(v value) bool { return strings.HasPrefix(v.text, "-v") }) {
		r.failures = s.testFailure()
	}
	return r
}

var awkExit = regexp.MustCompile(`\bexit[ (]+([1-9][0-9]*)`)

// awk finds the exits and the decision in a guard that is written in awk.
func (s scope) awk(program string) (r result) {
	if answer := readAnswer(unescape(program, `"`), false); answer != nil {
		answer.Pos = s.pos
		s.weigh(answer, false)
	}
	if s.tested || s.stdout.captures {
		return r
	}
	for _, match := range awkExit.FindAllStringSubmatch(program, -1) {
		code, _ := strconv.Atoi(match[1])
		s.stderr.note(s, hole)
		r.failures = append(r.failures, s.newExit(code, returned))
	}
	return r
}

// endsInFile reports whether a file follows the pattern or program among a text tool's arguments.
func endsInFile(args []value) bool {
	words := 0
	for i, arg := range args {
		isValue := i > 0 && textOptions[args[i-1].text]
		if !strings.HasPrefix(arg.text, "-") && (!isValue || args[i-1].text == "-e" && words == 0) {
			words++
		}
	}
	return words > 1
}

// textOptions take a value.
var textOptions = set("-e -m -A -B -C -d -f")

func isQuietOption(v value) bool {
	return strings.HasPrefix(v.text, "-") && strings.Contains(v.text, "q")
}

func (s scope) baseTool(name string, args []value) result {
	files := operands(args)
	switch {
	case builtins[name]:
		return s.builtin(name, args)
	case name == "cat":
		s.write(s.readFileOrStdin("", files))
	case name == "tee" || name == "dd" || (name == "head" || name == "tail") && namesNoFile(args):
		v := s.readStdin("")
		s.spooled = s.spooled || name == "tee" && v.whole
		s.write(v)
	case name == "dirname" && len(files) == 1:
		s.write(files[0].dirname())
	case (name == "realpath" || name == "readlink") && len(files) == 1:
		s.write(s.realPath(files[0]))
	case name == "printenv" && len(files) == 1:
		s.write(s.named(files[0].text, false))
	case name == "git":
		return s.git(args)
	default:
		from := originOf(args)
		if !s.stdin.agent {
			from = from.and(s.stdin.value.origin)
		}
		s.write(unknown(from.part()))
	}
	return result{}
}

func namesNoFile(args []value) bool {
	n := len(args)
	return n == 0 || strings.HasPrefix(args[n-1].text, "-") || n > 1 && (args[n-2].text == "-c" || args[n-2].text == "-n")
}

func (s scope) realPath(file value) value {
	full := file.within(s.dir)
	if s.textOnly || !full.known() {
		return full
	}
	if info, err := os.Lstat(full.text); err != nil || info.Mode()&os.ModeSymlink == 0 {
		return full
	}
	return full.edit(func(link string) string {
		target, _ := filepath.EvalSymlinks(link)
		return target
	})
}

func (s scope) git(args []value) result {
	dir := s.dir
	if len(args) > 2 && args[0].text == "-C" {
		dir, args = args[1].within(dir), args[2:]
	}
	line := join(args, " ").text
	if line == "rev-parse --show-toplevel" && dir.known() {
		root := value{source: hole, varies: true}
		if dir.source == "." {
			root.source = expansion("$(git rev-parse --show-toplevel)")
		}
		if !s.textOnly {
			root.text = gitRoot(dir.text)
		}
		s.write(root)
		return result{}
	}
	s.write(unknown(originOf(args).part()))
	r := dependsOn(origin{})
	if strings.HasPrefix(line, "diff") && (strings.Contains(line, "--quiet") || strings.Contains(line, "--exit-code")) {
		r.failures = s.testFailure()
	}
	return r
}

func gitRoot(dir string) string {
	for dir = filepath.Clean(dir); ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}
