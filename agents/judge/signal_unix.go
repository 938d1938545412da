//go:build unix

package judge

import (
	"cmp"
	"syscall"

	"golang.org/x/sys/unix"
)

// SignalName returns a name such as SIGKILL.
func SignalName(signal syscall.Signal) string {
	return cmp.Or(unix.SignalName(signal), signal.String())
}
