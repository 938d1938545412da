package hosts

import (
	"os/exec"
	"time"
)

// Detach does nothing on Windows, which has no process groups to kill.
func Detach(*exec.Cmd) {}

// Stop kills the command alone.
func Stop(cmd *exec.Cmd, _ <-chan struct{}, _ time.Duration) { _ = cmd.Process.Kill() }
