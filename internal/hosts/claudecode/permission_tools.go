package claudecode

import (
	"sync"

	"failshut/internal/hosts"
)

var toolbox = sync.OnceValue(func() hosts.Toolbox {
	tools := hosts.NewToolbox(`
		Agent description prompt subagent_type model effort run_in_background isolation name team_name
		Bash command timeout description run_in_background dangerouslyDisableSandbox
		Edit file_path old_string new_string replace_all
		Glob pattern path
		Grep pattern path glob type output_mode head_limit multiline
		NotebookEdit notebook_path new_source cell_id cell_type edit_mode
		PowerShell command timeout description run_in_background
		Read file_path offset limit pages allow_large
		Skill skill args
		WebFetch url prompt
		WebSearch query allowed_domains blocked_domains
		Write file_path content`,
		`Artifact AskUserQuestion CronCreate CronDelete CronList EnterPlanMode EnterWorktree ExitPlanMode
		ExitWorktree ListAgents ListMcpResourcesTool LSP Monitor PushNotification ReadMcpResourceTool
		RemoteTrigger REPL ReportFindings ScheduleWakeup SendMessage SendUserFile SendUserMessage TaskCreate
		TaskGet TaskList TaskOutput TaskStop TaskUpdate TeamCreate TeamDelete TodoWrite ToolSearch Workflow`,
		"__", map[hosts.Job]string{
			hosts.RunsCommands: "Bash", hosts.ReadsFiles: "Read", hosts.WritesFiles: "Write",
			hosts.EditsFiles: "Edit", hosts.FetchesPages: "WebFetch", hosts.Delegates: "Agent",
		})
	tools.ShellPrefixVar = "CLAUDE_CODE_SHELL_PREFIX"
	return tools
})

// Tools implements hosts.ToolLister.
func (Host) Tools() hosts.Toolbox { return toolbox() }
