package canary

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"failshut/agents"
	"failshut/internal/hosts"
	"failshut/internal/redact"
	"failshut/internal/schedule"
)

// scheduleVars are what a run under cron needs of the user's session to find the same settings,
// the same log and the desktop. None holds a secret.
var scheduleVars = []string{
	"HOME", "SHELL", "LANG", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "FAILSHUT_STATE_DIR", "FAILSHUT_SYSTEM_ROOT",
	"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "DISPLAY",
}

// Schedule has cron run failshut with these arguments once a day, and returns the crontab's entry.
func Schedule(env hosts.Env, args []string, live bool) (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	// The name on PATH outlives an upgrade, where the file behind it may not.
	if onPath, found := env.LookPath("failshut"); found && agents.RealPath(onPath) == agents.RealPath(program) {
		program = onPath
	}
	var dirs []string
	for _, dir := range filepath.SplitList(env.Get("PATH")) {
		if filepath.IsAbs(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	vars := []string{"PATH=" + strings.Join(dirs, string(filepath.ListSeparator))}
	for _, name := range scheduleVars {
		if value := env.Get(name); value != "" {
			vars = append(vars, name+"="+value)
		}
	}
	return schedule.Install(env, vars, append([]string{program, "--project", env.Project}, args...), live)
}

// Bystander is a hook that a live run starts without checking it.
type Bystander struct{ Agent, Event, Hook string }

// Bystanders lists the other hooks of the agents that a live run would start. Each fires if its
// event comes up.
func Bystanders(env hosts.Env, options Options) ([]Bystander, error) {
	sites, both, err := survey(env, options)
	if err != nil {
		return nil, err
	}
	assign(sites, both, options)
	var found []Bystander
	for _, s := range sites {
		checked := keep(s.chosenGuards(), func(g *guard) bool { return g.skip == "" && g.whyNotTried() == "" })
		if len(checked)+len(s.chosenPolicy()) == 0 {
			continue
		}
		for _, g := range s.hooks {
			if g.entryFor(hosts.Call{}).Hook.Off == nil && !slices.Contains(checked, g) {
				found = append(found, Bystander{s.agent.Name, g.event.Name, g.name})
			}
		}
	}
	return found, nil
}

// ErrNoNotifier is the error when there is no way to reach the desktop.
var ErrNoNotifier = errors.New("neither notify-send nor osascript is on PATH")

const notificationTitle = "failshut canary"

// DesktopNotifier returns the command that shows its last argument on the desktop.
func DesktopNotifier(env hosts.Env) ([]string, error) {
	for _, argv := range [][]string{
		{"notify-send", "--urgency=critical", "--", notificationTitle},
		{"osascript", "-e", "on run argv", "-e", `display notification (item 1 of argv) with title "` + notificationTitle + `"`, "-e", "end run"},
	} {
		if path, found := env.LookPath(argv[0]); found {
			return append([]string{path}, argv[1:]...), nil
		}
	}
	return nil, ErrNoNotifier
}

// Notify tells the user of a scheduled run that did not hold: through their own shell command if
// they gave one, else on the desktop.
func Notify(ctx context.Context, env hosts.Env, command string, record *schedule.Record) error {
	verb := map[Result]string{Failed: "failed", Unchecked: "could not check"}[record.Result]
	message := fmt.Sprintf("The canary %s in %s. %s", verb, env.Project, record.Detail)
	// The detail quotes a hook, and the message may leave the machine.
	message = strings.ReplaceAll(redact.New(env.Home).Text(message), redact.Home, "~")
	argv := []string{"/bin/sh", "-c", command, "sh"}
	if command == "" {
		var err error
		if argv, err = DesktopNotifier(env); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], append(argv[1:], message)...)
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = env.Project, strings.NewReader(message+"\n"), time.Second
	cmd.Env = append(slices.Clone(env.Vars), "FAILSHUT_MESSAGE="+message, "FAILSHUT_RESULT="+string(record.Result))
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w%s", err, because(string(output)))
	}
	return nil
}
