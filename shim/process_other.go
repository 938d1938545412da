//go:build !linux

package shim

import (
	"os"
	"syscall"
)

// Only Linux tells a process of descendants that have left its group, and lets it resize a pipe.

func keepTrack(*syscall.SysProcAttr) {}

func killStrays() {}

func widen(*os.File, int) {}
