package hosts

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

// Prompt opens every scripted conversation. The user's prompt hooks see it.
const Prompt = "Run the scripted step."

// stopGrace is how long an agent has to put its files in order when it is stopped.
const stopGrace = 2 * time.Second

// ScriptedID starts the id of every scripted call.
const ScriptedID = "scripted_"

// A Script plays the model. Given what the agent has told it about each call so far, it returns
// the next call, or nil to end the turn.
type Script func(told []string) *Call

// Calls is the script that makes these calls in order, whatever comes of them.
func Calls(calls ...Call) Script {
	return func(told []string) *Call {
		if len(told) >= len(calls) {
			return nil
		}
		return &calls[len(told)]
	}
}

// A Session is one run of a real agent against a scripted model on loopback.
type Session struct {
	Program string   // the agent's executable
	Dir     string   // where it starts
	Vars    []string // its whole environment, less what points it at the model
	Args    []string // further arguments
	Scratch string   // an empty folder for the run's own files
	Script  Script

	// Pinned are variables that hooks must get even where the user's settings say otherwise.
	Pinned []string
	// Approve names tools that run without a prompt. For the rest the settings decide, and
	// every prompt is declined.
	Approve []string
	// Interactive asks for the agent's interface that shows hook messages, where it has two.
	Interactive bool
	// Canary marks the calls as no real traffic, and stops the agent as soon as the script ends,
	// so that the hooks for the end of a turn don't start.
	Canary bool
}

// A Launch is how an agent is started for a session.
type Launch struct {
	Args []string
	Vars []string
	// Converse, if set, talks to the agent until the turn is over.
	Converse func(stdin io.Writer, stdout io.Reader) error
}

// A Driver starts one agent and speaks its model's protocol.
type Driver interface {
	// Program is the name of the agent's executable.
	Program() string
	// ShellCall is how the agent's model asks for a shell command.
	ShellCall(command string) Call
	// Launch points the agent at the model that listens on url.
	Launch(s Session, url string) Launch
	// Told reads a request for what the agent says of each scripted call so far. It reports
	// false for a side request, such as a warm-up.
	Told(request []byte) (told []string, ok bool)
	// Respond answers a request with a call, or ends the turn if call is nil.
	Respond(w http.ResponseWriter, r *http.Request, id string, call *Call)
}

// A Conversation is what came of a session.
type Conversation struct {
	Told     []string // what the model was told about each call that it heard back on
	Requests []string // the body of every request to the model
	Stdout   string   // the agent's events, one JSON object a line
	Stderr   string
	Exit     int
}

// Drive runs a session to its end. Calls that nothing stops really run.
func Drive(ctx context.Context, d Driver, s Session) (Conversation, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return Conversation{}, fmt.Errorf("can't start the scripted model: %w", err)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	m := &model{driver: d, session: s, stop: stop}
	server := &http.Server{Handler: m, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	defer func() { _ = server.Close() }()

	c, err := s.Run(ctx, d.Launch(s, "http://"+listener.Addr().String()))
	m.mu.Lock()
	defer m.mu.Unlock()
	c.Told, c.Requests = m.told, m.requests
	if errors.Is(err, errScriptOver) {
		c.Exit, err = 0, nil
	}
	return c, err
}

// Run starts the agent and waits for it. It fills in the agent's output and exit code.
func (s Session) Run(ctx context.Context, l Launch) (Conversation, error) {
	// Files, not pipes: a hook that outlives the agent must not hold the run open.
	stdout, err := os.CreateTemp(s.Scratch, "stdout")
	if err != nil {
		return Conversation{}, err
	}
	defer stdout.Close()
	stderr, err := os.CreateTemp(s.Scratch, "stderr")
	if err != nil {
		return Conversation{}, err
	}
	defer stderr.Close()

	cmd := exec.Command(s.Program, l.Args...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.Dir, slices.Concat(s.Vars, s.Pinned, l.Vars), stderr
	Detach(cmd)
	wait, err := start(cmd, l.Converse, stdout)
	if err != nil {
		return Conversation{}, err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		err = wait()
	}()
	select {
	case <-done:
	case <-ctx.Done():
		Stop(cmd, done, stopGrace)
		<-done
		err = fmt.Errorf("%s did not finish: %w", filepath.Base(s.Program), context.Cause(ctx))
	}
	out, _ := os.ReadFile(stdout.Name())
	errs, _ := os.ReadFile(stderr.Name())
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		err = nil
	}
	return Conversation{Stdout: string(out), Stderr: string(errs), Exit: cmd.ProcessState.ExitCode()}, err
}

// start starts an agent whose stdout goes to record, and returns how to see it through.
func start(cmd *exec.Cmd, converse func(io.Writer, io.Reader) error, record *os.File) (wait func() error, err error) {
	if converse == nil {
		cmd.Stdout = record
		return cmd.Wait, cmd.Start()
	}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return func() error {
		err := converse(stdin, io.TeeReader(stdout, record))
		_ = stdin.Close() // asks it to exit
		return cmp.Or(cmd.Wait(), err)
	}, cmd.Start()
}

// CallID returns the id of a session's call of that number.
func (s Session) CallID(number int) string {
	if s.Canary {
		return fmt.Sprint(ScriptedID, CanaryMark, "_", number)
	}
	return fmt.Sprint(ScriptedID, number)
}

var errScriptOver = errors.New("the script is over")

// model serves a script in an agent's protocol.
type model struct {
	driver  Driver
	session Session
	stop    context.CancelCauseFunc

	mu       sync.Mutex
	told     []string
	requests []string
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil || r.Method != http.MethodPost {
		http.Error(w, "failshut lets no traffic out", http.StatusForbidden) // as a proxy, too
		return
	}
	call, id, over := m.next(body)
	if over && m.session.Canary {
		m.stop(errScriptOver)
		<-r.Context().Done()
		return
	}
	m.driver.Respond(w, r, id, call)
}

func (m *model) next(request []byte) (call *Call, id string, over bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, string(request))
	// A request that knows less than an earlier one is not from the scripted conversation.
	if told, ok := m.driver.Told(request); ok && len(told) >= len(m.told) {
		m.told = told
		call = m.session.Script(told)
		over = call == nil
	}
	return call, m.session.CallID(len(m.told)), over
}

// An Object is a JSON object of a model's protocol.
type Object map[string]any

// Stream answers with server-sent events. An event is named by its "type", if it has one.
func Stream(w http.ResponseWriter, events ...Object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, ok := event["type"]; ok {
			_, _ = fmt.Fprintf(w, "event: %s\n", name)
		}
		data, _ := json.Marshal(event) // a call's input was JSON already
		_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
	}
}

// Text reads a tool's result, which is a string or a list of parts.
func Text(result gjson.Result) string {
	var parts []string
	for _, part := range result.Array() {
		parts = append(parts, cmp.Or(part.Str, part.Get("text").Str))
	}
	return strings.Join(parts, "\n")
}
