// Package geminicli knows Gemini CLI as it is installed: its settings, its transcripts and how to start it.
package geminicli

// Host is Gemini CLI.
type Host struct{}
