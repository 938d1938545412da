//go:build unix

package hosts

import (
	"os/exec"
	"syscall"
	"time"
)

// Detach gives a command its own session and process group, away from the terminal.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// Stop asks the group of a detached command to end, and kills what is left once done is closed
// or the grace is over.
func Stop(cmd *exec.Cmd, done <-chan struct{}, grace time.Duration) {
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
	select {
	case <-done:
	case <-time.After(grace):
	}
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
}
