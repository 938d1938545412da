package hookrun

import "os"

func connect(bool) (reader, writer *os.File, err error) { return os.Pipe() }

func blocking(*os.File) {}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }
