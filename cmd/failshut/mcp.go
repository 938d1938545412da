package main

import (
	"context"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"failshut/audit"
	"failshut/shim"
)

type mcpCmd struct{}

func (*mcpCmd) Help() string {
	return `Its tools are audit_report and list_findings. Each takes an optional project.

Example:

	claude mcp add failshut -- failshut mcp`
}

type mcpInput struct {
	Project string `json:"project,omitempty" jsonschema:"The project's folder. By default, the one that the server was started for."`
}

type mcpFindings struct {
	Findings []audit.Finding `json:"findings"`
}

func (*mcpCmd) Run(a *app) error {
	auditProject := func(input mcpInput) (*audit.Report, error) {
		env := a.env
		if input.Project != "" {
			var err error
			if env, err = locate(env, input.Project); err != nil {
				return nil, err
			}
		}
		return audit.Run(env, time.Now()), nil
	}
	readOnly := &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, OpenWorldHint: new(false)}
	server := mcp.NewServer(&mcp.Implementation{Name: "failshut", Version: shim.Version()}, nil)
	mcp.AddTool(server, &mcp.Tool{
		Name: "audit_report", Annotations: readOnly,
		Description: "Audit the hooks and deny or ask rules of Claude Code, Codex, Gemini CLI and OpenCode by reading their files. " +
			"Returns the findings and their counts. FAIL_OPEN means that the agent lets through a call that the user meant to stop.",
	}, func(_ context.Context, _ *mcp.CallToolRequest, input mcpInput) (*mcp.CallToolResult, *audit.Report, error) {
		report, err := auditProject(input)
		return &mcp.CallToolResult{IsError: err == nil && len(report.Unreadable) > 0}, report, err
	})
	mcp.AddTool(server, &mcp.Tool{
		Name: "list_findings", Annotations: readOnly,
		Description: "List the audit's findings alone, the worst first, each with its file, line, evidence and fix.",
	}, func(_ context.Context, _ *mcp.CallToolRequest, input mcpInput) (*mcp.CallToolResult, *mcpFindings, error) {
		report, err := auditProject(input)
		if err != nil {
			return nil, nil, err
		}
		if len(report.Unreadable) > 0 {
			return nil, nil, incomplete(report) // a short list would pass for a clean one
		}
		return nil, &mcpFindings{report.Findings}, nil
	})
	return server.Run(context.Background(), &mcp.StdioTransport{})
}
