package codex

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"failshut/internal/document"
	"failshut/internal/hosts"
)

// Tools implements hosts.ToolLister.
func (Host) Tools() hosts.Toolbox {
	return hosts.NewToolbox("Bash command description\napply_patch command",
		"view_image spawn_agent send_input resume_agent wait_agent close_agent update_plan request_user_input request_permissions "+
			"list_mcp_resources list_mcp_resource_templates read_mcp_resource list_agent_models",
		"__", map[hosts.Job]string{
			hosts.RunsCommands: "Bash", hosts.WritesFiles: "apply_patch", hosts.EditsFiles: "apply_patch", hosts.Delegates: "spawn_agent",
		})
}

// dial is a setting whose values run from loose to strict.
type dial struct {
	key     string
	allowed string   // the key in requirements.toml that limits it
	levels  []string // loosest first
	aliases map[string]string
	slips   []string // keys that people write in its place
}

const (
	noSandbox = "danger-full-access"
	writable  = "workspace-write"
	readOnly  = "read-only"
	onRequest = "on-request"
	untrusted = "untrusted" // asks for each command; only a project's trust level can bring it about
)

var (
	sandboxDial = dial{
		key: "sandbox_mode", allowed: "allowed_sandbox_modes", levels: []string{noSandbox, writable, readOnly},
		aliases: map[string]string{":danger-full-access": noSandbox, ":workspace": writable, ":read-only": readOnly},
		slips:   []string{"sandbox_mode", "sandbox", "sandbox_policy", "default_permissions"},
	}
	approvalDial = dial{
		key: "approval_policy", allowed: "allowed_approval_policies", levels: []string{"never", onRequest, untrusted},
		aliases: map[string]string{"on-failure": onRequest},
		slips:   []string{"approval_policy", "ask_for_approval", "approval", "approval_mode"},
	}
)

// level returns a value's place among the levels, or -1.
func (d dial) level(value string) int { return slices.Index(d.levels, cmp.Or(d.aliases[value], value)) }

// choice is a dial's value, and the setting that it comes from, if any.
type choice struct {
	value string
	file  *hosts.File
	node  *document.Node
}

func choiceAt(file *hosts.File, node *document.Node) choice {
	if node.Get("granular") != nil {
		return choice{onRequest, file, node}
	}
	return choice{node.Text(), file, node}
}

func (c choice) String() string {
	if c.node == nil {
		return fmt.Sprintf("the default, %q,", c.value)
	}
	return fmt.Sprintf("%q, from %s,", c.value, c.file.Place(c.node.Line))
}

// settings is the config.toml files, and what comes of them.
type settings struct {
	*hosts.Policy
	layers            []*hosts.File // weakest first, ignored ones included
	requirements      *hosts.File
	trust             choice
	sandbox, approval choice
}

// Policy implements hosts.PolicyReader.
func (h Host) Policy(env hosts.Env, config *hosts.Config) *hosts.Policy {
	s := &settings{Policy: &hosts.Policy{Agent: h.Name()}}
	for _, file := range config.Files {
		if filepath.Base(file.Path) == "requirements.toml" {
			s.requirements = file
		} else if file.Format == document.TOML {
			s.layers = append(s.layers, file)
		}
	}
	projects, from := config.Setting("projects")
	s.trust = choiceAt(from, trustLevel(projects, env.Project))
	s.resolve()
	for _, file := range s.layers {
		s.checkValues(file)
		s.checkWishes(file, sandboxDial, s.sandbox)
		s.checkWishes(file, approvalDial, s.approval)
		s.checkNetwork(file, config)
	}
	if s.trust.value == untrusted && s.approval.value == "never" {
		s.Add(s.trust.file.Reason(hosts.Loosened, s.trust.node.Line,
			fmt.Sprintf("an untrusted project means a prompt for each command, but the approval policy %s wins", s.approval),
			"remove approval_policy"), false)
	}
	s.checkProfiles(env)
	s.checkRules(env, config)
	return s.Policy
}

func (s *settings) resolve() {
	s.sandbox, s.approval = choice{value: writable}, choice{value: onRequest}
	switch s.trust.value {
	case "":
		s.sandbox.value = readOnly
	case untrusted:
		s.approval.value = untrusted
	}
	for _, file := range s.layers {
		if file.Ignored != nil {
			continue
		}
		if node := cmp.Or(file.Root.Get("default_permissions"), file.Root.Get(sandboxDial.key)); node != nil {
			s.sandbox = choiceAt(file, node)
		}
		if node := file.Root.Get(approvalDial.key); node != nil {
			s.approval = choiceAt(file, node)
		}
	}
	s.sandbox, s.approval = s.clamp(sandboxDial, s.sandbox), s.clamp(approvalDial, s.approval)
}

// clamp replaces a value that requirements.toml forbids.
func (s *settings) clamp(d dial, c choice) choice {
	if s.requirements == nil {
		return c
	}
	allowed := s.requirements.Root.Get(d.allowed).Items()
	if len(allowed) == 0 || slices.ContainsFunc(allowed, func(n *document.Node) bool {
		return d.level(n.Text()) == d.level(c.value)
	}) {
		return c
	}
	if d.key == sandboxDial.key {
		return choice{readOnly, s.requirements, allowed[0]} // which the list must hold
	}
	return choiceAt(s.requirements, allowed[0])
}

// checkValues finds the values with which Codex refuses to start, or refuses where it might ask.
func (s *settings) checkValues(file *hosts.File) {
	if file.Ignored != nil {
		return
	}
	stops := func(node *document.Node, detail, fix string) {
		reason := file.Reason(hosts.InvalidValue, node.Line, detail, fix)
		reason.StopsAgent = true
		s.Add(reason, false)
	}
	if node := file.Root.Get(sandboxDial.key); node != nil && !slices.Contains(sandboxDial.levels, node.Text()) {
		stops(node, "sandbox_mode has a value that Codex doesn't know", fmt.Sprintf("use one of %q", sandboxDial.levels))
	}
	approval := file.Root.Get(approvalDial.key)
	if value := choiceAt(file, approval).value; approval != nil && (approvalDial.level(value) < 0 || value == untrusted) {
		stops(approval, "approval_policy has a value that Codex doesn't take", `use "on-request"`)
	}
	if node := file.Root.Get("profile"); node != nil && file.Scope == hosts.User {
		stops(node, "Codex no longer takes the key profile", "move the profile to NAME.config.toml, and choose it with -p NAME")
	}
	for _, feature := range file.Root.Get("features").Members() {
		if feature.Kind() == document.String {
			stops(feature, feature.Key+" stands below [features], which takes no strings",
				"move it above the first [table] line")
		}
	}
	if node := approval.Get("granular", "sandbox_approval"); node.IsFalse() && approval == s.approval.node {
		s.Gaps = append(s.Gaps, hosts.Gap{Refuses: true, Reason: file.Reason(hosts.Loosened, node.Line,
			"with granular.sandbox_approval = false, a request to leave the sandbox is rejected and nobody is asked",
			"set it to true if you want to be asked")})
	}
}

// checkWishes compares each value that a file asks for, wherever it stands, with the effective one.
func (s *settings) checkWishes(file *hosts.File, d dial, effective choice) {
	walk(file.Root, nil, func(node *document.Node, tables []string) {
		asked := choiceAt(file, node).value
		if d.level(asked) <= 0 || hosts.Resembles(node.Key, d.slips) == "" {
			return
		}
		s.Rules++
		isKey := node.Key == d.key || node.Key == "default_permissions"
		var why string
		fix, doubtful := "remove one of the two", false
		switch {
		case d.level(effective.value) < 0 || d.level(effective.value) >= d.level(asked):
			return // a custom permission profile has no level
		case len(tables) == 2 && tables[0] == "profiles":
			why, fix = "[profiles] tables are not read",
				"move it to the top level, or to "+tables[1]+".config.toml for use with -p"
			doubtful = file.Root.Get("profile").Text() != tables[1]
		case len(tables) > 0:
			why, fix = "it stands below ["+tables[0]+"], where it is not read", "move it above the first [table] line"
		case !isKey:
			why, fix = "Codex has no such key", "call it "+d.key
		case file.Ignored != nil:
			why, fix = file.Ignored.Detail, file.Ignored.Fix
		case file.Scope == hosts.Managed && effective.file != file:
			return // the system's config only gives defaults
		default:
			why = "a stronger setting wins"
		}
		s.Add(file.Reason(hosts.Loosened, node.Line,
			fmt.Sprintf("%s asks for %q, but %s is in effect: %s", node.Key, asked, effective, why), fix), doubtful)
	})
}

// checkProfiles finds a strict profile that the project would override. Only -p shows if it is used.
func (s *settings) checkProfiles(env hosts.Env) {
	for _, path := range hosts.List(UserFolder(env)) {
		if !strings.HasSuffix(path, "."+configFile) {
			continue
		}
		profile := hosts.Open(s.Agent, path, hosts.User, document.TOML)
		if profile == nil {
			continue
		}
		s.Files = append(s.Files, profile)
		overridden := func(d dial, effective choice) {
			node := profile.Root.Get(d.key)
			if effective.node != nil && effective.file.Scope == hosts.Project &&
				d.level(node.Text()) > max(d.level(effective.value), 0) {
				s.Add(profile.Reason(hosts.Loosened, node.Line,
					fmt.Sprintf("this profile asks for %q, but %s wins over it", node.Text(),
						effective), "remove the project's setting"), true)
			}
		}
		overridden(sandboxDial, s.sandbox)
		overridden(approvalDial, s.approval)
	}
}

func (s *settings) checkNetwork(file *hosts.File, config *hosts.Config) {
	const table, key = "sandbox_workspace_write", "network_access"
	node := cmp.Or(file.Root.Get(table, key), file.Root.Get(key))
	if !node.IsFalse() {
		return
	}
	s.Rules++
	switch effective, from := config.Setting(table, key); sandboxDial.level(s.sandbox.value) {
	case sandboxDial.level(noSandbox):
		s.Add(file.Reason(hosts.Loosened, node.Line,
			fmt.Sprintf("network_access = false has no effect, as the sandbox %s is none", s.sandbox),
			`use sandbox_mode = "workspace-write"`), false)
	case sandboxDial.level(writable):
		if effective.IsTrue() && file.Scope != hosts.Managed {
			s.Add(file.Reason(hosts.Loosened, node.Line,
				"network_access = false gives way to true at "+from.Place(effective.Line), "remove one of the two"), false)
		}
	}
}

// walk visits every value below a table, with the names of the tables that it stands in.
func walk(table *document.Node, path []string, visit func(*document.Node, []string)) {
	for _, member := range table.Members() {
		visit(member, path)
		// A role's own table may set these for that role.
		if len(path) > 0 || member.Key != "agents" {
			walk(member, append(slices.Clip(path), member.Key), visit)
		}
	}
}
