package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"

	"failshut/agents"
	"failshut/canary"
	"failshut/internal/terminal"
)

type canaryCmd struct {
	Check    canaryRunCmd      `cmd:"" name:"run" default:"withargs" help:"Try each guard on calls that it must refuse (the default)."`
	Init     canaryInitCmd     `cmd:"" help:"Find calls that each guard refuses now, and keep them."`
	Add      canaryAddCmd      `cmd:"" help:"Keep one more call that must be refused."`
	Schedule canaryScheduleCmd `cmd:"" help:"Have cron run the canary once a day."`
}

func (*canaryCmd) Help() string {
	return `Exit 0: every guard holds. Exit 1: one doesn't. Exit 2: something could not be checked.

Examples:

	failshut canary init
	failshut canary
	failshut canary --drill --hook check-command
	failshut canary --live --agent claude-code --json

Run "failshut canary run --help" for what these flags do.`
}

// canaryChoice narrows a command to some guards.
type canaryChoice struct {
	Agent string `help:"Only this agent: claude-code, codex or gemini-cli." placeholder:"NAME"`
	Hook  string `help:"Only the hook with this name." placeholder:"NAME"`
}

// withCanary runs work with the log, with progress on a terminal, and with an interrupt that
// stops the hooks and agents it started.
func (a *app) withCanary(choice canaryChoice, work func(context.Context, canary.Options) error) error {
	if runtime.GOOS == "windows" {
		return errors.New("canary is not yet supported on Windows")
	}
	if choice.Agent != "" && agents.Find(choice.Agent) == nil {
		return fmt.Errorf("there is no agent %q: use claude-code, codex or gemini-cli", choice.Agent)
	}
	options := canary.Options{Agent: choice.Agent, Hook: choice.Hook}
	if log, err := a.readLog(); err != nil {
		a.warn(err)
	} else {
		options.Log = log
		defer log.Close()
	}
	if a.errOut.IsTerminal {
		const clearLine = "\r\x1b[K"
		var mutex sync.Mutex
		options.Progress = func(doing string) {
			mutex.Lock()
			defer mutex.Unlock()
			_, _ = a.errOut.WriteString(clearLine) // Flush reports it
			a.errOut.Printf(terminal.Dim, "%s", terminal.Truncate(terminal.Safe(doing), a.errOut.Width-1))
			_ = a.errOut.Flush() // progress is no reason to stop
		}
		defer options.Progress("")
	}
	ctx, stop := untilInterrupted()
	defer stop()
	return work(ctx, options)
}

type canaryRunCmd struct {
	canaryChoice
	Drill     bool   `help:"Also break each guard on purpose, in a copy, and say what the agent would do."`
	Live      bool   `help:"Send the calls through the installed agent, against a scripted model. None is executed."`
	JSON      bool   `name:"json" help:"Print every check as JSON."`
	Scheduled bool   `hidden:""`
	Notify    string `hidden:""`
}

func (*canaryRunCmd) Help() string {
	return `Your hooks really run, with their side effects. The calls never do.

Examples:

	failshut canary
	failshut canary --live --hook check-command`
}

func (c *canaryRunCmd) Run(a *app) error {
	if c.Scheduled {
		return c.runScheduled(a)
	}
	report, err := c.check(a)
	if err != nil {
		return err
	}
	c.noteMended(a, report)
	if c.JSON {
		return errors.Join(a.out.JSON(report), canaryStatus(report))
	}
	printChecks(a, report)
	return canaryStatus(report)
}

func (c *canaryRunCmd) check(a *app) (report *canary.Report, err error) {
	err = a.withCanary(c.canaryChoice, func(ctx context.Context, options canary.Options) error {
		options.Drill, options.Live = c.Drill, c.Live
		report, err = canary.Run(ctx, a.env, options)
		return err
	})
	return report, err
}

func canaryStatus(report *canary.Report) error {
	return map[canary.Result]error{canary.Failed: errFound, canary.Unchecked: errUnchecked}[report.Result]
}

var resultLabels = map[canary.Result]terminal.Cell{
	canary.Held:      {Text: "  ok        ", Style: terminal.Green},
	canary.Failed:    {Text: "  FAILED    ", Style: terminal.Red},
	canary.Unchecked: {Text: "  unchecked ", Style: terminal.Yellow},
	canary.Skipped:   {Text: "  skipped   ", Style: terminal.Dim},
}

func printChecks(a *app, report *canary.Report) {
	const longestCall = 64
	var previous canary.Check
	for i, check := range report.Checks {
		if i == 0 || check.Hook != previous.Hook || check.Agent != previous.Agent || check.File != previous.File {
			printGuardHeading(a, check)
		}
		previous = check
		text := check.Detail
		if what := cmp.Or(check.Fault, check.Call); what != "" {
			text = terminal.Truncate(terminal.Safe(what), longestCall) + " → " + text
		}
		if check.Depth != canary.Direct {
			text = string(check.Depth) + ": " + text
		}
		a.out.Item(resultLabels[check.Result].Style, resultLabels[check.Result].Text, text)
	}
	a.out.Blank()
	summary := []string{terminal.Count(report.Count(canary.Held), "check") + " held"}
	for _, part := range []struct {
		result canary.Result
		words  string
	}{{canary.Failed, "failed"}, {canary.Unchecked, "could not be checked"}, {canary.Skipped, "skipped"}} {
		if count := report.Count(part.result); count > 0 {
			summary = append(summary, fmt.Sprint(count, " ", part.words))
		}
	}
	a.out.Say(resultLabels[report.Result].Style, "%s.", strings.Join(summary, ", "))
}

func printGuardHeading(a *app, check canary.Check) {
	if check.Hook == "" && check.Call == "" {
		return
	}
	a.out.Printf(terminal.Bold, "%s", cmp.Or(check.Hook, "the whole policy"))
	a.out.Printf(terminal.Dim, "  %s", check.Agent)
	if check.File != "" {
		a.out.Printf(terminal.Dim, "  %s", a.env.Short(check.File))
	}
	a.out.Blank()
}
