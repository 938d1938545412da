package main

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"failshut/internal/terminal"
)

type payloadsPruneCmd struct {
	All  bool `help:"Erase every project's records, and each hook's last run and last refusal."`
	JSON bool `help:"Print JSON."`
}

func (*payloadsPruneCmd) Help() string {
	return `The shim keeps the log within FAILSHUT_LOG_DAYS (30) and FAILSHUT_LOG_MIB (256) by itself.

Example:

	FAILSHUT_LOG_DAYS=7 failshut payloads prune`
}

func (c *payloadsPruneCmd) Run(a *app) error {
	log, err := a.openLog()
	if err != nil {
		return err
	}
	prune := log.Prune
	if c.All {
		prune = log.Erase
	}
	freed, err := prune()
	if err != nil {
		return fmt.Errorf("can't prune the log: %w", err)
	}
	left, err := log.Size()
	if err != nil {
		return fmt.Errorf("can't read the log: %w", err)
	}
	size := func(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }
	switch {
	case c.JSON:
		return a.out.JSON(struct {
			Dir   string `json:"dir"`
			Freed int64  `json:"freed_bytes"`
			Left  int64  `json:"bytes"`
		}{log.Dir, freed, left})
	case c.All:
		a.out.Say(terminal.Plain, "Erased the log in %s, which freed %s.", a.env.Short(log.Dir), size(freed))
	default:
		a.out.Say(terminal.Plain, "Freed %s. The log in %s takes %s of %s, and keeps records for %g days.",
			size(freed), a.env.Short(log.Dir), size(left), size(log.MaxBytes), float64(log.MaxAge)/float64(24*time.Hour))
	}
	return nil
}
