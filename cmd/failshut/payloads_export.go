package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"failshut/internal/terminal"
	"failshut/payloadlog"
	"failshut/payloadlog/fixtures"
)

type payloadsExportCmd struct {
	IDs  []string `arg:"" optional:"" name:"id" help:"Runs to export. The default is the newest of each agent, event, tool, hook and outcome."`
	To   string   `required:"" help:"The folder to write to." placeholder:"DIR"`
	Raw  bool     `help:"Keep every byte, secrets too."`
	JSON bool     `help:"Print JSON."`
}

func (*payloadsExportCmd) Help() string {
	return `Secrets, e-mail addresses and the home folder are redacted. The hook is run on a redacted
payload, to see whether it still decides the same. No file is replaced.

Example:

	failshut payloads export last --to tests/hooks`
}

// untilInterrupted ends the hooks that a command has started, before the command itself ends.
func untilInterrupted() (context.Context, context.CancelFunc) {
	return signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}

func (c *payloadsExportCmd) Run(a *app) error {
	if c.To == "" {
		return errors.New("--to needs a folder")
	}
	reader, err := a.readLog()
	if err != nil {
		return err
	}
	defer reader.Close()
	records, err := c.records(a, reader)
	if err != nil {
		return err
	}
	ctx, stop := untilInterrupted()
	defer stop()
	results, err := fixtures.Export(ctx, a.env, reader, records, fixtures.Destination{Dir: c.To, Raw: c.Raw, ByID: len(c.IDs) > 0})
	if c.JSON {
		err = errors.Join(err, printExportJSON(a.out, results))
	} else {
		c.print(a.out, results)
	}
	for _, result := range results {
		if err == nil && result.Action == fixtures.Skipped {
			err = errUnchecked
		}
	}
	return err
}

func (c *payloadsExportCmd) records(a *app, reader *payloadlog.Reader) ([]payloadlog.Record, error) {
	var records []payloadlog.Record
	for _, id := range c.IDs {
		record, err := a.findRecord(reader, id)
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	if len(c.IDs) == 0 {
		records = fixtures.Newest(reader, a.thisProject())
	}
	if len(records) == 0 {
		return nil, fmt.Errorf("nothing to export: the log has no payload of %s\nRun `failshut wrap`, and then use your agent", a.env.Project)
	}
	return records, nil
}

func (c *payloadsExportCmd) print(out *terminal.Screen, results []fixtures.Exported) {
	counts := map[fixtures.Action]int{}
	for _, result := range results {
		counts[result.Action]++
		label := fmt.Sprintf("%-11s", result.Action)
		if result.Action == fixtures.Skipped {
			out.Item(terminal.Red, label, result.Note)
			continue
		}
		out.Item(terminal.Plain, label, terminal.Safe(filepath.Base(result.Path)))
		if result.Note != "" {
			out.Item(terminal.Yellow, fmt.Sprintf("%11s", ""), result.Note)
		}
	}
	if kept := counts[fixtures.Kept]; kept > 0 {
		out.Blank()
		out.Say(terminal.Yellow, "Kept %s: a different one already exists, and was not replaced. Delete its two files to export it afresh.",
			terminal.Count(kept, "fixture"))
	}
	if written := counts[fixtures.Written]; written > 0 {
		advice := "Read them before you commit them: redaction can miss a secret."
		if c.Raw {
			advice = "Nothing was redacted, so they may hold secrets."
		}
		out.Blank()
		out.Say(terminal.Plain, "Wrote %s to %s. %s", terminal.Count(written, "fixture"), c.To, advice)
	}
}

func printExportJSON(out *terminal.Screen, results []fixtures.Exported) error {
	type exportedJSON struct {
		ID      string             `json:"id"`
		Action  fixtures.Action    `json:"action"`
		Fixture string             `json:"fixture"`
		Hook    string             `json:"hook"`
		Outcome payloadlog.Outcome `json:"outcome"`
		Note    string             `json:"note"`
	}
	views := make([]exportedJSON, len(results))
	for i, r := range results {
		views[i] = exportedJSON{r.ID, r.Action, r.Path, r.Hook, r.Outcome, r.Note}
	}
	return out.JSON(views)
}
