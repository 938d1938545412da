package shim

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// keepTrack makes the hook die with the shim, and makes the shim the parent of the hook's orphans.
// The signal is tied to the starting thread, which lives on because the shim locks none.
func keepTrack(attributes *syscall.SysProcAttr) {
	attributes.Pdeathsig = syscall.SIGKILL
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // without it, the group is still killed
}

// killStrays ends what left the hook's process group. Each death hands that process's children to
// the shim, so killing the shim's children until there are none reaches all.
func killStrays() {
	const patience = 150 * time.Millisecond
	for start, quiet := time.Now(), 0; quiet < 2 && time.Since(start) < patience; quiet++ {
		for _, pid := range livingChildren() {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may have just ended
			quiet = -1
		}
		time.Sleep(time.Millisecond)
	}
}

func livingChildren() []int {
	var children []int
	self := strconv.Itoa(os.Getpid())
	entries, _ := os.ReadDir("/proc") // without /proc, none can be found
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		// The state and the parent follow the name, which may hold any character.
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) > 1 && string(fields[1]) == self && string(fields[0]) != "Z" {
			children = append(children, pid)
		}
	}
	return children
}

// widen makes a pipe hold a large payload at once, which saves taking turns with the other end.
func widen(pipe *os.File, size int) {
	if conn, err := pipe.SyscallConn(); err == nil && size > usualPayload {
		// A socket, or a pipe that the system won't grow, works as it is.
		_ = conn.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, min(size, largestPipe)) })
	}
}
