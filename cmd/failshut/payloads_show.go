package main

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/pretty"

	"failshut/agents"
	"failshut/internal/terminal"
	"failshut/payloadlog"
)

type payloadsShowCmd struct {
	ID   string `arg:"" help:"A run's id, the start of one, or \"last\"."`
	JSON bool   `help:"Print the record as JSON, with the payload and the hook's output as strings."`
}

func (*payloadsShowCmd) Help() string {
	return `Into a pipe or a file, it writes the payload's exact bytes and nothing else.

Example:

	failshut payloads show last | .claude/hooks/check-command.sh`
}

func (c *payloadsShowCmd) Run(a *app) error {
	reader, err := a.readLog()
	if err != nil {
		return err
	}
	defer reader.Close()
	record, err := a.findRecord(reader, c.ID)
	if err != nil {
		return err
	}
	body, err := reader.Body(record)
	switch {
	case a.out.IsTerminal && !c.JSON:
		printRecord(a, record)
		printBody(a.out, body)
	case err != nil:
	case c.JSON:
		err = a.out.JSON(struct {
			recordJSON
			Payload string `json:"payload"`
			Stdout  string `json:"stdout"`
			Stderr  string `json:"stderr"`
		}{newRecordJSON(record), string(body.Payload), string(body.Stdout), string(body.Stderr)})
	default:
		_, err = a.out.Write(body.Payload)
	}
	if err == nil && len(body.Payload) < record.Bytes {
		return fmt.Errorf("record %s: the payload was past the size limit, and only the first %d of its %d bytes were kept",
			record.ID, len(body.Payload), record.Bytes)
	}
	return err
}

func printRecord(a *app, record payloadlog.Record) {
	line := func(style terminal.Style, label, text string) {
		if text != "" {
			a.out.Item(style, fmt.Sprintf("%-9s", label), terminal.Safe(text))
		}
	}
	outcome, exit := string(record.Outcome), "none"
	if record.Failure != "" {
		outcome += " (" + string(record.Failure) + ")"
	}
	if record.Exit != payloadlog.NoExit {
		exit = fmt.Sprint(record.Exit)
	}
	line(terminal.Bold, "Run", record.ID)
	line(terminal.Plain, "Time", record.Time.Local().Format(time.RFC3339)+", "+terminal.Ago(record.Time, time.Now()))
	line(terminal.Plain, "Project", terminal.ShortPath(record.Project, "", a.env.Home))
	line(terminal.Plain, "Call", strings.TrimSpace(record.Agent+" "+record.Event+" "+record.Tool)+", "+humanize.IBytes(uint64(max(record.Bytes, 0))))
	line(terminal.Plain, "Hook", fmt.Sprintf("%s, in %s mode", record.Hook, record.Mode))
	line(outcomeStyles[record.Outcome], "Outcome", outcome)
	line(terminal.Plain, "Detail", record.Detail)
	line(terminal.Plain, "Exit", fmt.Sprintf("%s, after %v", exit, record.Duration.Round(time.Millisecond/10)))
}

func printBody(out *terminal.Screen, body payloadlog.Body) {
	section := func(title string, text []byte) {
		if len(text) == 0 {
			return
		}
		if _, isJSON := agents.ParseObject(text); isJSON {
			text = pretty.Pretty(text)
		}
		out.Blank()
		out.Say(terminal.Bold, "%s", title)
		out.Printf(terminal.Plain, "%s\n", bytes.TrimRight(text, "\n"))
	}
	section("Payload", bytes.TrimPrefix(body.Payload, []byte(agents.BOM)))
	section("The hook's stdout", body.Stdout)
	section("The hook's stderr", body.Stderr)
}
