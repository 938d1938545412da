package shim

import "os"

// process is a hook. On Windows only the hook itself can be ended, not what it started.
type process struct{ hook *os.Process }

func startProcess(path string, argv, env []string, dir string, streams [3]*os.File) (*process, error) {
	hook, err := os.StartProcess(path, argv, &os.ProcAttr{Dir: dir, Env: env, Files: streams[:]})
	return &process{hook}, err
}

func (p *process) wait() (int, error) {
	state, err := p.hook.Wait()
	return state.ExitCode(), err
}

func (p *process) signal(os.Signal) { p.killAll() }

func (p *process) killAll() { _ = p.hook.Kill() } // it may be gone

// Windows pipes have no deadlines, so they are always read to their end.

func readWaiting(*os.File) []byte { return nil }

func discardRest(*os.File) {}
