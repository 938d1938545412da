//go:build unix

package hookrun

import (
	"os"
	"syscall"

	"failshut/agents/judge"
)

// connect returns the two ends of a pipe or of a socket pair.
func connect(sockets bool) (reader, writer *os.File, err error) {
	if !sockets {
		return os.Pipe()
	}
	syscall.ForkLock.RLock() // no other hook may inherit them
	defer syscall.ForkLock.RUnlock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	for _, end := range ends {
		syscall.CloseOnExec(end)
		_ = syscall.SetNonblock(end, true) // for deadlines; the hook's end is reset in blocking
	}
	return os.NewFile(uintptr(ends[0]), "socket"), os.NewFile(uintptr(ends[1]), "socket"), nil
}

// blocking readies the hook's end of a stream.
func blocking(end *os.File) { _ = syscall.SetNonblock(int(end.Fd()), false) }

// exitCode gives a death by signal as a shell does.
func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return judge.ExitSignalBase + int(status.Signal())
	}
	return state.ExitCode()
}
