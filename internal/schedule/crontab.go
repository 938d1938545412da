package schedule

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"failshut/internal/hosts"
	"failshut/internal/wrapped"
)

// longestLine is just under what cron takes for a command.
const longestLine = 900

// Install puts the project's one entry into the crontab, and returns it. The entry runs argv
// every hour with these variables, so that a machine that sleeps at night has its turn too; the
// run itself asks whether it is [Record.Due].
func Install(env hosts.Env, vars, argv []string, live bool) (string, error) {
	table, err := readCrontab(env)
	if err != nil {
		return "", err
	}
	command := quote(append(append([]string{"/usr/bin/env"}, vars...), argv...))
	// Crons differ on % and \, and none takes a line break or a long line.
	if len(command) > longestLine || strings.ContainsAny(command, "%\\\r\n") {
		script, err := writeState(env, ".sh", []byte("exec "+command+"\n"))
		if err != nil {
			return "", err
		}
		if command = quote([]string{"/bin/sh", script}); strings.ContainsAny(command, "%\\\r\n") {
			return "", fmt.Errorf("cron can't be given the path %q: set FAILSHUT_STATE_DIR to a plainer one", script)
		}
	}
	// Each project has a minute of its own, so that several don't start at once.
	minute := crc32.ChecksumIEEE([]byte(env.Project)) % 60
	entry := fmt.Sprintf("%d * * * * %s >/dev/null 2>&1 %s", minute, command, mark(env))
	if !strings.Contains("\n"+table, "\n"+entry+"\n") {
		rest := withoutEntry(table, env)
		if rest != "" && !strings.HasSuffix(rest, "\n") {
			rest += "\n"
		}
		if err := writeCrontab(env, rest+entry+"\n"); err != nil {
			return "", err
		}
	}
	record, _ := Load(env) // a damaged record is replaced
	if record == nil || record.Live != live {
		record = &Record{Live: live, Installed: time.Now()}
	}
	return entry, record.Save(env)
}

// Remove takes out the project's entry and its record, and reports whether there was an entry.
func Remove(env hosts.Env) (bool, error) {
	table, err := readCrontab(env)
	if err != nil {
		return false, err
	}
	rest := withoutEntry(table, env)
	if rest != table {
		if err := writeCrontab(env, rest); err != nil {
			return false, err
		}
	}
	for _, extension := range []string{".json", ".sh"} {
		path, err := statePath(env, extension)
		if err == nil {
			err = os.Remove(path)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
	}
	return rest != table, nil
}

func mark(env hosts.Env) string { return "# failshut canary " + projectKey(env) }

// withoutEntry leaves an entry that the user has commented out, like any other comment.
func withoutEntry(table string, env hosts.Env) string {
	var rest strings.Builder
	for line := range strings.Lines(table) {
		if text := strings.TrimSpace(line); !strings.HasSuffix(text, mark(env)) || strings.HasPrefix(text, "#") {
			rest.WriteString(line)
		}
	}
	return rest.String()
}

func quote(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = wrapped.Quoting{}.Word(wrapped.Word{Value: word})
	}
	return strings.Join(quoted, " ")
}

// noTable matches the ways in which crons say that the user has no table yet.
var noTable = regexp.MustCompile(`(?i)no crontab|no such file|does not exist|crontab (is )?empty`)

// readCrontab takes no other failure than that for an empty table, since writing one back would
// wipe out the user's entries.
func readCrontab(env hosts.Env) (string, error) {
	table, complaint, err := crontab(env, "", "-l")
	var exit *exec.ExitError
	// Above 125 the program was not started, and "no such file" is about something else.
	if errors.As(err, &exit) && exit.Exited() && exit.ExitCode() <= 125 {
		said := strings.TrimSpace(table + complaint)
		if said == "" && exit.ExitCode() == 1 || noTable.MatchString(said) && (table == "" || !strings.Contains(said, "\n")) {
			return "", nil
		}
	}
	return table, err
}

func writeCrontab(env hosts.Env, table string) error {
	_, _, err := crontab(env, table, "-")
	return err
}

func crontab(env hosts.Env, stdin, arg string) (stdout, stderr string, err error) {
	program, ok := env.LookPath("crontab")
	if !ok {
		return "", "", errors.New("crontab is not on PATH: install cron, or run `failshut canary` from another scheduler")
	}
	var out, complaint bytes.Buffer
	cmd := exec.Command(program, arg)
	cmd.Env = append(append([]string{}, env.Vars...), "LC_ALL=C")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &complaint
	if err = cmd.Run(); err != nil {
		err = fmt.Errorf("`crontab %s` failed (%w): %s", arg, err, bytes.TrimSpace(complaint.Bytes()))
	}
	return out.String(), complaint.String(), err
}
