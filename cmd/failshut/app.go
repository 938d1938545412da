package main

import (
	"fmt"
	"os"
	"path/filepath"

	"failshut/agents"
	"failshut/internal/hosts"
	"failshut/internal/terminal"
	"failshut/payloadlog"
)

// app is what every command works on and prints to.
type app struct {
	env         hosts.Env
	out, errOut *terminal.Screen
}

func newApp(project string, out, errOut *terminal.Screen) (*app, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, fmt.Errorf("can't find your settings: %w", err)
	}
	env, err := locate(hosts.Env{Home: home, Vars: os.Environ()}, project)
	return &app{env, out, errOut}, err
}

// locate points env at the named project, or at the current one when there is no name.
func locate(env hosts.Env, project string) (hosts.Env, error) {
	// Links come first: ".." after a link leaves the link's target, as it does for the agent.
	dir, err := filepath.Abs(agents.RealPath(project))
	if err != nil {
		return env, err
	}
	env.Dir = agents.RealPath(dir)
	if env.Project = env.Dir; project == "" {
		env.Project = agents.FindProject(env.Dir, env.Home, env.Lookup, agents.All...)
	}
	if inside, err := filepath.Rel(env.Project, env.Dir); err != nil || !filepath.IsLocal(inside) {
		env.Dir = env.Project
	}
	if info, err := os.Stat(env.Project); err != nil || !info.IsDir() {
		return env, fmt.Errorf("the project %s is not a folder", env.Project)
	}
	return env, nil
}

// warn tells the user, at once, of something that doesn't stop the command.
func (a *app) warn(err error) {
	a.errOut.Say(terminal.Yellow, "failshut: warning: %v", err)
	_ = a.errOut.Flush() // nowhere is left to report it
}

func (a *app) openLog() (*payloadlog.Log, error) {
	log, err := payloadlog.Open(a.env.Get)
	if err == nil && log.BadLimit != nil {
		a.warn(log.BadLimit)
	}
	return log, err
}

// readLog returns a reader that warns of damaged records. The caller closes it.
func (a *app) readLog() (*payloadlog.Reader, error) {
	log, err := a.openLog()
	if err != nil {
		return nil, err
	}
	const mostWarnings = 5
	warnings := 0
	return log.Reader(func(err error) {
		if warnings++; warnings <= mostWarnings {
			a.warn(err)
		}
	})
}
