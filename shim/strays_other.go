//go:build unix && !linux

package shim

import "syscall"

// Only Linux tells a process of its descendants that have left the process group.

func keepTrack(*syscall.SysProcAttr) {}

func killStrays() {}
