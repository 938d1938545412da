//go:build unix

package hosts

import (
	"os/exec"
	"syscall"
)

// Detach gives a command its own session, away from the terminal, and has the end of its
// context kill its whole process group.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
