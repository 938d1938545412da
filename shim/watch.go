package shim

import (
	"os"
	"os/signal"
	"syscall"

	"failshut/agents/judge"
	"failshut/modes"
)

// watch collects what can cut a call short from outside its own flow.
type watch struct {
	signals  chan os.Signal
	failures chan *modes.Failure
	armed    chan struct{} // closed once signals are caught
}

// newWatch arms in the background, since that takes as long as reading and validating a payload.
func newWatch() *watch {
	w := &watch{make(chan os.Signal, 1), make(chan *modes.Failure, 1), make(chan struct{})}
	w.start(w.arm)
	return w
}

func (w *watch) arm() {
	defer close(w.armed)
	for _, stop := range []os.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT} {
		// A signal that the agent ignores must stay ignored for the hook.
		if !signal.Ignored(stop) {
			signal.Notify(w.signals, stop)
		}
	}
	// Otherwise a reply that nobody reads kills the shim. Ignoring the signal would leak to the hook.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
}

// start runs work in the background, and closes the channel when it has ended well. A panic there
// would exit with 2, which is a refusal in every mode, so it becomes a failure instead.
func (w *watch) start(work func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				w.fail(panicked(cause))
			}
		}()
		work()
		close(done)
	}()
	return done
}

// fail keeps the first failure.
func (w *watch) fail(failure *modes.Failure) {
	select {
	case w.failures <- failure:
	default:
	}
}

func panicked(cause any) *modes.Failure {
	return modes.Fail(modes.ShimError, "failshut-shim %s panicked: %v", Version(), cause)
}

func interrupted(by os.Signal) *modes.Failure {
	number, _ := by.(syscall.Signal)
	return modes.Fail(modes.ShimError, "failshut-shim was stopped by %s before the hook had answered", judge.SignalName(number))
}
