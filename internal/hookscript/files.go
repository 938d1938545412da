package hookscript

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"failshut/agents"
	"failshut/internal/hosts"
)

// file is a script as it is on disk.
type file struct {
	state      State // Absent, Folder, NotReadable or Empty
	executable bool
	text       string   // without a BOM; empty if it is unreadable
	unreadable string   // why there is no text: "is a binary"
	shebang    []string // the words after #!
	bom, crlf  bool
}

func (r *Reader) file(name string) *file {
	return r.files.get(name, func() *file { return readFile(name) })
}

func readFile(name string) *file {
	info, err := os.Stat(name)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return &file{state: NotReadable}
	case err != nil:
		return &file{state: Absent}
	case info.IsDir():
		return &file{state: Folder}
	}
	f := &file{executable: info.Mode()&0o111 != 0 || runtime.GOOS == "windows"}
	if !info.Mode().IsRegular() { // opening a FIFO would block
		f.unreadable = "is no regular file"
		return f
	}
	limit := int64(maxFileSize)
	if info.Size() > limit {
		limit = 512
	}
	data, err := readStart(name, limit)
	data, f.bom = bytes.CutPrefix(data, []byte(agents.BOM))
	switch {
	case err != nil && f.executable:
		f.unreadable = "can't be read"
	case err != nil:
		f.state = NotReadable
	case bytes.IndexByte(data, 0) >= 0:
		f.unreadable = "is a binary"
	case info.Size() > maxFileSize || nestsTooDeep(data):
		f.unreadable = "is too large to read"
	case len(bytes.TrimSpace(data)) == 0:
		f.state = Empty
	default:
		f.text = string(data)
	}
	first, _, _ := bytes.Cut(data, []byte("\n"))
	f.crlf = bytes.HasSuffix(first, []byte("\r")) && runtime.GOOS != "windows"
	if line, ok := bytes.CutPrefix(first, []byte("#!")); ok {
		f.shebang = strings.Fields(string(line))
	}
	return f
}

func nestsTooDeep(code []byte) bool {
	depth := 0
	for _, c := range code {
		switch c {
		case '(', '{', '[':
			if depth++; depth > maxNesting {
				return true
			}
		case ')', '}', ']':
			depth = max(depth-1, 0)
		}
	}
	return false
}

func readStart(name string, limit int64) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit))
}

// interpreter is the program that the shebang names, and whether env looks it up on PATH.
func (f *file) interpreter() (program string, onPath bool) {
	if len(f.shebang) == 0 {
		return "", false
	}
	i := slices.IndexFunc(f.shebang[1:], func(word string) bool { return word[0] != '-' && !strings.Contains(word, "=") })
	if path.Base(f.shebang[0]) != "env" || i < 0 {
		return f.shebang[0], false
	}
	return f.shebang[1+i], true
}

// code is a text and how it is to be read.
type code struct {
	text    string
	lang    *language
	dialect syntax.LangVariant
}

type parsed struct {
	file    *syntax.File
	err     error
	bashism func() string
}

func (r *Reader) parse(text, shell string) parsed {
	dialect := dialectOf(shell)
	return r.shells.get(code{text: text, dialect: dialect}, func() parsed { return parseOnce(text, dialect) })
}

func (a *analysis) isInstalled(program string) bool {
	search := a.cmd.Env["PATH"]
	return a.installed.get([2]string{program, search}, func() bool {
		_, found := hosts.Env{Vars: []string{"PATH=" + search}}.LookPath(program)
		return found
	})
}

var stateProblems = map[State]string{
	Absent: "does not exist", Folder: "is a folder", NotReadable: "can't be read", Empty: "is empty",
	SplitAtSpace: "has a space, at which the unquoted path splits",
}

// diagnose says what keeps f from starting in the way that c starts it.
func (s scope) diagnose(f *file, c call) (State, string) {
	interpreter, onPath := f.interpreter()
	switch {
	case f.state == Empty && c.sourced:
		return Sound, ""
	case f.state != Sound:
		return f.state, stateProblems[f.state]
	case c.direct && !f.executable:
		return NotExecutable, "is not executable"
	case !c.direct || interpreter == "" || runtime.GOOS == "windows":
	case f.bom && (c.lang != shellLanguage || s.isDash(s.shell) && path.Base(interpreter) != "sh"):
		return BOMShebang, "has a byte order mark before its #! line"
	case f.crlf && len(f.shebang) <= 2:
		return CRLFShebang, "has CRLF line endings, which break its #! line"
	case onPath && !s.ownPath && !s.supplied && s.cmd.Env["PATH"] != "" && !s.isInstalled(interpreter):
		return NoInterpreter, fmt.Sprintf("needs %s, which is not on PATH", interpreter)
	case s.file(f.shebang[0]).state == Absent:
		return NoInterpreter, fmt.Sprintf("needs %s, which does not exist", f.shebang[0])
	}
	if c.lang != shellLanguage || f.text == "" {
		return Sound, ""
	}
	// The parser takes CRLF for LF, which no shell does after a keyword.
	if f.crlf && slices.ContainsFunc([]string{"then\r\n", "do\r\n", " in\r\n", "{\r\n"}, func(end string) bool { return strings.Contains(f.text, end) }) {
		return SyntaxError, "has CRLF line endings, which the shell can't parse"
	}
	// The parser's grasp of zsh is too loose to blame a script.
	if err := s.parse(f.text, c.shell).err; err != nil && dialectOf(c.shell) != syntax.LangZsh && isFatal(err) {
		return SyntaxError, "has a syntax error at " + err.Error()
	}
	return Sound, ""
}

// isFatal tells errors in the grammar from those inside an expansion, which a shell only finds
// if it gets there.
func isFatal(err error) bool {
	var failure syntax.ParseError
	return errors.As(err, &failure) && !strings.Contains(failure.Text, "arithmetic") &&
		!strings.Contains(failure.Text, "parameter") && !strings.Contains(failure.Text, "here-document") &&
		!strings.Contains(failure.Text, "UTF-8")
}
