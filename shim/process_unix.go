//go:build unix

package shim

import (
	"errors"
	"os"
	"syscall"

	"failshut/agents/judge"
)

// largestPipe is the most that a pipe can be made to hold.
const largestPipe = 1 << 20

// process is a hook, as the leader of a process group. Package os would first start a second
// process, only to learn what the kernel supports.
type process struct{ pid int }

func startProcess(path string, argv, env []string, dir string, streams [3]*os.File) (*process, error) {
	attributes := &syscall.SysProcAttr{Setpgid: true}
	keepTrack(attributes)
	pid, err := syscall.ForkExec(path, argv, &syscall.ProcAttr{
		Dir: dir, Env: env, Sys: attributes,
		Files: []uintptr{streams[0].Fd(), streams[1].Fd(), streams[2].Fd()},
	})
	return &process{pid}, err
}

// wait returns the exit code as a shell gives it, with 128+n for signal n.
func (p *process) wait() (int, error) {
	var status syscall.WaitStatus
	_, err := syscall.Wait4(p.pid, &status, 0, nil)
	for errors.Is(err, syscall.EINTR) {
		_, err = syscall.Wait4(p.pid, &status, 0, nil)
	}
	if status.Signaled() {
		return judge.ExitSignalBase + int(status.Signal()), err
	}
	return status.ExitStatus(), err
}

func (p *process) signal(with os.Signal) {
	if number, ok := with.(syscall.Signal); ok {
		_ = syscall.Kill(-p.pid, number) // the group may be gone
	}
}

func (p *process) killAll() {
	p.signal(syscall.SIGKILL)
	killStrays()
}

// readWaiting returns what is in a pipe now.
func readWaiting(pipe *os.File) []byte {
	data, n := make([]byte, largestPipe), 0
	if conn, err := pipe.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), data) }) // an error is "nothing there"
	}
	return data[:max(n, 0)]
}

// discardRest hands a pipe to a reader that outlives the shim. Without one, the hook's background
// job would die of SIGPIPE at its next write.
func discardRest(pipe *os.File) {
	// The verdict doesn't depend on it.
	_, _ = syscall.ForkExec("/bin/sh", []string{"sh", "-c", "command -p cat >/dev/null 2>&1"}, &syscall.ProcAttr{
		Dir: "/", Files: []uintptr{pipe.Fd()}, Sys: &syscall.SysProcAttr{Setsid: true},
	})
}
