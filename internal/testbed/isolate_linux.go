package testbed

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// isolatedVar marks the copy of a test binary that runs in the network namespace.
const isolatedVar = "FAILSHUT_TEST_ISOLATED"

// noLoopback is the exit code of a copy that got a namespace but may not set it up.
const noLoopback = 97

// rerunIsolated runs this test binary again in a new network namespace. It reports false when
// the tests are to run in this process: inside the namespace, or where none can be had.
func rerunIsolated() (code int, ok bool) {
	switch os.Getenv(isolatedVar) {
	case "starting":
		if raiseLoopback() != nil || os.Setenv(isolatedVar, "yes") != nil {
			return noLoopback, true
		}
		return 0, false
	case "yes":
		return 0, false
	}
	if root, err := moduleRoot(); err == nil {
		// This fetches the programs' modules while there is a network. The build reports any error.
		_, _ = goTool(root, "list", "-deps", "./cmd/...")
	}
	cmd := exec.Command("/proc/self/exe")
	cmd.Args, cmd.Env = os.Args, append(os.Environ(), isolatedVar+"=starting")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET, Pdeathsig: unix.SIGKILL}
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		cmd.SysProcAttr.Cloneflags |= unix.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		cmd.SysProcAttr.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN}
	}
	runtime.LockOSThread() // Pdeathsig follows the thread that started the child
	defer runtime.UnlockOSThread()
	if cmd.Start() != nil {
		return 0, false
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() < 0 {
		fmt.Fprintln(os.Stderr, err)
	}
	code = cmd.ProcessState.ExitCode()
	return code, code != noLoopback
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
