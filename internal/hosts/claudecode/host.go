// Package claudecode knows Claude Code as it is installed: its settings, its transcripts and how to start it.
package claudecode

// Host is Claude Code.
type Host struct{}
