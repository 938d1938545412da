package status

import (
	"fmt"
	"strings"

	"failshut/internal/schedule"
	"failshut/internal/terminal"
)

// Canary is the project's scheduled canary.
type Canary struct {
	*schedule.Record
	Stopped string // why it no longer runs, in a clause; empty while it does
}

func (c *checker) checkCanary() {
	note := func(severity Severity, text, cause, fix string) {
		c.Notes = append(c.Notes, Note{severity, text, strings.TrimSuffix(cause, ".") + ".", fix})
	}
	record, err := schedule.Load(c.env)
	if err != nil {
		note(Unchecked, "The scheduled canary's last result can't be read.", err.Error(), "Run `failshut canary schedule` again.")
	}
	if record == nil {
		return
	}
	c.Canary = &Canary{record, record.Stopped(c.env, c.Time)}
	flag := ""
	if record.Live {
		flag = " --live"
	}
	ago, retry := terminal.Ago(record.LastRun, c.Time), fmt.Sprintf("Run `failshut canary%s` for the details, and again once it is mended.", flag)
	switch record.Result {
	case schedule.Failed:
		note(Problem, "The scheduled canary failed, "+ago+".", record.Detail, retry)
	case schedule.Unchecked:
		note(Unchecked, "The scheduled canary could not check, "+ago+".", record.Detail, retry)
	}
	if c.Canary.Stopped != "" {
		note(Problem, "The scheduled canary has stopped running.", c.Canary.Stopped,
			fmt.Sprintf("Make sure that cron runs, and run `failshut canary schedule%s` again.", flag))
	}
}
