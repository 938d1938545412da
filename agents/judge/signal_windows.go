package judge

import "syscall"

// SignalName describes a signal.
func SignalName(signal syscall.Signal) string { return signal.String() }
