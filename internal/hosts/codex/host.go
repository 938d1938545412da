// Package codex knows Codex as it is installed: its settings, its transcripts and how to start it.
package codex

// Host is Codex.
type Host struct{}
