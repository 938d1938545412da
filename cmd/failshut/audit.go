package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"failshut/audit"
	"failshut/internal/terminal"
	"failshut/shim"
)

type auditCmd struct {
	JSON   bool `help:"Print the report as JSON." xor:"format"`
	SARIF  bool `help:"Print the report as SARIF, for code scanning." xor:"format" name:"sarif"`
	Strict bool `help:"Exit 1 on what is AT RISK too."`
}

func (*auditCmd) Help() string {
	return `It reads the settings of Claude Code, Codex, Gemini CLI and OpenCode as each would. It runs nothing
and writes nothing. Exit 1: something fails open. Exit 2: a file could not be read.

Examples:

	failshut audit
	failshut audit --project ../shop --strict --sarif > audit.sarif`
}

func (c *auditCmd) Run(a *app) error {
	report := audit.Run(a.env, time.Now())
	var err error
	switch {
	case c.JSON:
		err = a.out.JSON(report)
	case c.SARIF:
		err = a.out.JSON(report.SARIF(shim.Version()))
	default:
		printAudit(a, report)
	}
	switch {
	case err != nil:
		return err
	case len(report.Unreadable) > 0:
		return errors.Join(a.out.Flush(), incomplete(report))
	case report.FailOpen > 0, c.Strict && report.AtRisk > 0:
		return errFound
	}
	return nil
}

func incomplete(report *audit.Report) error {
	return fmt.Errorf("the audit is incomplete: %s", strings.Join(report.Unreadable, "; "))
}

var auditSections = map[audit.Severity]terminal.Cell{
	audit.FailOpen: {Text: "FAIL OPEN: the agent lets these calls through", Style: terminal.Red},
	audit.FailShut: {Text: "FAIL SHUT: nothing gets through, but these need attention", Style: terminal.Yellow},
	audit.AtRisk:   {Text: "AT RISK: these hold today, or the files can't tell", Style: terminal.Cyan},
}

func printAudit(a *app, report *audit.Report) {
	style, headline := auditHeadline(report)
	a.out.Say(style, "%s", headline)
	for i, f := range report.Findings {
		if i == 0 || f.Severity != report.Findings[i-1].Severity {
			a.out.Blank()
			a.out.Say(auditSections[f.Severity].Style, "%s", auditSections[f.Severity].Text)
		}
		a.out.Blank()
		a.out.Printf(terminal.Bold, "[%d] %s  (%s)", i+1, f.ID, f.Harness)
		a.out.Blank()
		a.out.Item(terminal.Plain, "    file: ", fmt.Sprintf("%s:%d", a.env.Short(f.File), f.Line))
		if f.Versions != nil {
			a.out.Item(terminal.Plain, "    versions: ", strings.Join(f.Versions, ", "))
		}
		a.out.Item(terminal.Plain, "    evidence: ", a.shortenPaths(f.Evidence))
		a.out.Item(terminal.Plain, "    fix: ", f.Fix)
	}
	a.out.Blank()
	a.out.Say(terminal.Plain, "Summary: %d FAIL OPEN · %d FAIL SHUT checks · %d config(s)", report.FailOpen, report.FailShut,
		report.ConfigsScanned)
}

// shortenPaths writes the project's files, wherever a sentence names them, from the project.
func (a *app) shortenPaths(text string) string {
	return strings.ReplaceAll(text, " "+a.env.Project+"/", " ")
}

func auditHeadline(r *audit.Report) (terminal.Style, string) {
	var atRisk string
	if r.AtRisk > 0 {
		atRisk = fmt.Sprintf(", %d at risk", r.AtRisk)
	}
	switch {
	case !r.Configured:
		return terminal.Plain, r.Message
	case r.FailOpen > 0:
		return terminal.Red, fmt.Sprintf("FAIL OPEN in %s: %s%s.", r.Project, terminal.Count(r.FailOpen, "finding"), atRisk)
	case len(r.Unreadable) > 0:
		return terminal.Yellow, fmt.Sprintf("Not fully checked: %s has settings that can't be read.", r.Project)
	case r.FailShut > 0:
		return terminal.Yellow, fmt.Sprintf("Nothing fails open in %s, but it needs attention: %s%s.", r.Project,
			terminal.Count(r.FailShut, "fault"), atRisk)
	case r.Protections == 0:
		return terminal.Plain, fmt.Sprintf("Nothing to hold: the settings for %s have no guard and no deny or ask rule%s.",
			r.Project, atRisk)
	}
	return terminal.Green, fmt.Sprintf("Sealed: nothing fails open in %s (%s checked%s).", r.Project,
		terminal.Count(r.Protections, "protection"), atRisk)
}
