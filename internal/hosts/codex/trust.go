package codex

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"failshut/agents"
	"failshut/internal/document"
	"failshut/internal/hosts"
)

const defaultContextLimit = 2500

var (
	wordStart         = regexp.MustCompile(`\B[A-Z]`)
	trustKey          = regexp.MustCompile(`(?s)^(.*)(:\w+:\d+:\d+)$`)
	eventsWithContext = []string{"PreToolUse", "PostToolUse", "SessionStart", "UserPromptSubmit", "SubagentStart"}
)

// hookStates returns what the user's config, which may be nil, says of each hook, by trust key.
func hookStates(user *hosts.File) map[string]*document.Node {
	states := map[string]*document.Node{}
	if user != nil {
		for _, state := range user.Root.Get("hooks", "state").Members() {
			states[state.Key] = state
		}
	}
	return states
}

func snakeCase(event string) string { return strings.ToLower(wordStart.ReplaceAllString(event, "_$0")) }

// keySuffix is what follows the file's path in a hook's trust key.
func keySuffix(hook *hosts.Hook) string {
	return fmt.Sprintf(":%s:%d:%d", snakeCase(hook.Event), hook.Group, hook.Index)
}

// TrustEntry returns the TOML by which Codex records, in the user's config, that a hook is approved.
func TrustEntry(hook *hosts.Hook) string {
	return fmt.Sprintf("[hooks.state.%s]\ntrusted_hash = %q\n",
		document.Quote(hook.File.Path+keySuffix(hook)), hash(hook, hook.Command))
}

func checkTrust(hook *hosts.Hook, state *document.Node, user *hosts.File) {
	const fix = "start Codex and approve it in the hooks review (/hooks)"
	// A plugin's hash has a second part, which covers the plugin's files and is not checked here.
	stored, _, _ := strings.Cut(state.Get("trusted_hash").Text(), "/")
	switch {
	case state.Get("enabled").IsFalse():
		hook.SwitchOff(user.Because(hosts.Disabled, state.Get("enabled"), "it has enabled = false in Codex's hook state"))
	case stored == "":
		hook.Fault(hosts.Untrusted, "Codex has not been told to trust it", fix)
	case hook.IsCommand() && stored != hash(hook, hook.Command):
		hook.Fault(hosts.Modified, "it has changed or moved since Codex was told to trust it", fix)
	}
}

// hash returns the trust hash that the hook has with this command. The text is built by hand
// because encoding/json escapes characters that Codex's encoder does not.
func hash(hook *hosts.Hook, command string) string {
	timeout := hook.Timeout
	if event, _ := agents.Codex.Event(hook.Event); !hook.HasTimeout {
		timeout = event.Timeout
	}
	optional := func(node *document.Node, key string) string {
		if node.Get(key).Kind() != document.String {
			return ""
		}
		return fmt.Sprintf(",%q:%s", key, document.Quote(node.Get(key).Text()))
	}
	var limit, matcher string
	if value := hook.Node.Get("additionalContextLimit"); value.Kind() == document.Number &&
		value.Number() != defaultContextLimit && slices.Contains(eventsWithContext, hook.Event) {
		limit = fmt.Sprintf(`"additionalContextLimit":%.0f,`, value.Number())
	}
	if !slices.Contains(eventsWithoutMatcher, hook.Event) {
		matcher = optional(hook.GroupNode, "matcher")
	}
	identity := fmt.Appendf(nil, `{"event_name":%q,"hooks":[{%s"async":%t,"command":%s%s%s,"timeout":%.0f,"type":"command"}]%s}`,
		snakeCase(hook.Event), limit, hook.Async, document.Quote(command),
		optional(hook.Node, "onFailure"), optional(hook.Node, "statusMessage"), timeout.Seconds(), matcher)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(identity))
}

// TrustEdits implements hosts.Truster. Only a hash that fits the hook as it is now gets replaced.
func (h Host) TrustEdits(env hosts.Env, commands map[*hosts.Hook]string) (*hosts.File, map[*hosts.Hook][]document.Edit, error) {
	user := hosts.Open(h.Name(), filepath.Join(UserFolder(env), configFile), hosts.User, document.TOML)
	if user == nil {
		return nil, nil, nil
	}
	if user.Err != nil {
		return nil, nil, user.Err
	}
	if user.Syntax != nil {
		return nil, nil, fmt.Errorf("%s: %w", user.Path, user.Syntax)
	}
	// One file may be trusted under several spellings, through links.
	stored := map[string][]*document.Node{}
	for key, state := range hookStates(user) {
		if parts := trustKey.FindStringSubmatch(key); parts != nil {
			resolved := agents.RealPath(parts[1]) + parts[2]
			stored[resolved] = append(stored[resolved], state.Get("trusted_hash"))
		}
	}
	edits := map[*hosts.Hook][]document.Edit{}
	for hook, command := range commands {
		if hook.File.Scope == hosts.Plugin && hook.Off == nil {
			return nil, nil, errors.New("a change to an installed plugin would switch its hooks off: edit the plugin's source")
		}
		for _, value := range stored[agents.RealPath(hook.File.Path)+keySuffix(hook)] {
			if value.Text() == hash(hook, hook.Command) {
				literal := strings.Replace(string(user.Data[value.Start:value.End]), value.Text(), hash(hook, command), 1)
				edits[hook] = append(edits[hook], document.Edit{Start: value.Start, End: value.End, Text: literal})
			}
		}
	}
	return user, edits, nil
}
