package hosts

import "os/exec"

// Detach does nothing on Windows, where the end of its context kills the command alone.
func Detach(*exec.Cmd) {}
