package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"failshut/canary"
	"failshut/internal/schedule"
	"failshut/internal/terminal"
)

type canaryScheduleCmd struct {
	Live   bool   `xor:"live" help:"Run the live canary instead of the direct one."`
	Notify string `xor:"notify" help:"Run this instead of a desktop notification. It gets the message on stdin and in $$FAILSHUT_MESSAGE." placeholder:"COMMAND"`
	Remove bool   `xor:"live,notify" help:"Take this project's entry out of the crontab."`
}

func (*canaryScheduleCmd) Help() string {
	return `Puts one entry for this project in your crontab. It checks once a day, in the first hour in which the machine is awake.

Examples:

	failshut canary schedule
	failshut canary schedule --live --notify 'mail -s canary "$USER"'`
}

func (c *canaryScheduleCmd) Run(a *app) error {
	return a.withCanary(canaryChoice{}, func(_ context.Context, options canary.Options) error {
		if c.Remove {
			return removeSchedule(a)
		}
		args := []string{"canary", "--scheduled"}
		if c.Live {
			args = append(args, "--live")
			if err := printBystanders(a, options); err != nil {
				return err
			}
		}
		if c.Notify != "" {
			args = append(args, "--notify="+c.Notify)
		} else if _, err := canary.DesktopNotifier(a.env); err != nil {
			a.warn(fmt.Errorf("%w, so a failure will show only in `failshut status`; give --notify COMMAND to be told", err))
		}
		if _, err := canary.Schedule(a.env, args, c.Live); err != nil {
			return fmt.Errorf("can't schedule the canary: %w", err)
		}
		a.out.Say(terminal.Plain, "The canary will check %s once a day, starting within the hour.", a.env.Project)
		a.out.Say(terminal.Plain, "`failshut status` shows its last result, and `failshut canary schedule --remove` stops it.")
		return nil
	})
}

func removeSchedule(a *app) error {
	removed, err := schedule.Remove(a.env)
	if err != nil {
		return fmt.Errorf("can't remove the scheduled canary: %w", err)
	}
	if removed {
		a.out.Say(terminal.Plain, "Took this project's canary out of your crontab.")
	} else {
		a.out.Say(terminal.Plain, "No canary was scheduled for this project.")
	}
	return nil
}

func printBystanders(a *app, options canary.Options) error {
	others, err := canary.Bystanders(a.env, options)
	if len(others) == 0 {
		return err
	}
	a.out.Say(terminal.Plain, "Each live run starts the real agent, so these hooks fire too when their event comes up:")
	table := terminal.Table{Indent: "  ", Header: []string{"AGENT", "EVENT", "HOOK"}}
	for _, other := range others {
		table.Rows = append(table.Rows, terminal.Cells(other.Agent, other.Event, other.Hook))
	}
	a.out.Table(table)
	a.out.Blank()
	return nil
}

// runScheduled is what cron runs every hour. It checks if today's run is still to come.
func (c *canaryRunCmd) runScheduled(a *app) error {
	record, _ := schedule.Load(a.env) // a record that is lost or damaged must not stop the checks
	if record == nil {
		record = &schedule.Record{Installed: time.Now(), Live: c.Live}
	}
	if !record.Due(time.Now()) {
		return nil
	}
	report, status := c.check(a)
	if status != nil {
		record.Result, record.Detail = canary.Unchecked, status.Error()
	} else {
		record.Result, record.Detail, status = report.Result, report.Headline(), canaryStatus(report)
		printChecks(a, report)
	}
	if record.Result != canary.Held {
		if err := canary.Notify(context.Background(), a.env, c.Notify, record); err != nil {
			record.Detail += fmt.Sprintf(" (you could not be notified: %v)", err)
		}
	}
	record.LastRun = time.Now()
	return errors.Join(status, record.Save(a.env))
}

// noteMended lets a run by hand that holds, and goes as deep, replace a scheduled one that didn't.
func (c *canaryRunCmd) noteMended(a *app, report *canary.Report) {
	record, _ := schedule.Load(a.env) // status reports a damaged one
	if record == nil || record.Result == "" || record.Result == canary.Held || report.Result != canary.Held ||
		c.canaryChoice != (canaryChoice{}) || record.Live && !c.Live {
		return
	}
	record.Result, record.Detail = canary.Held, report.Headline()+" in a later run by hand"
	if err := record.Save(a.env); err != nil {
		a.warn(err)
	}
}
