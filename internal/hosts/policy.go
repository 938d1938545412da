package hosts

import "fmt"

// PolicyReader is a host that can judge what its user has forbidden by other means than hooks.
type PolicyReader interface {
	Policy(env Env, config *Config) *Policy
}

// ConditionJudge is a host whose hooks can have an If.
type ConditionJudge interface {
	// JudgeCondition says why the If misses the calls that it plainly means, or returns "".
	JudgeCondition(env Env, hook *Hook) (mistake, fix string)
}

// TrustAsker is a host that does nothing in a folder until its user has said whether to trust it.
type TrustAsker interface {
	// AssumeTrust returns the place as it is once the user has said yes.
	AssumeTrust(env Env) Env
}

// Policy is what becomes of one agent's deny rules, ask rules and safety settings.
type Policy struct {
	Agent string
	Files []*File // those that were read for it, beyond the Config's
	Rules int     // how many restrictions the user has stated
	Gaps  []Gap
}

// Gap is a restriction that does not do what it plainly means.
type Gap struct {
	Reason
	// Doubtful is set when something else stops the call today, or files can't tell.
	Doubtful bool
	Refuses  bool     // the call is refused where the user meant to be asked
	Versions []string // where an agent's versions differ: those that it applies to
}

// Why a restriction does not hold, beside the causes for which a file or key is ignored.
const (
	DeadPattern    Cause = "dead-pattern"    // its pattern misses what it means
	UnknownTool    Cause = "unknown-tool"    // the agent has another name for the tool
	Shadowed       Cause = "shadowed"        // a later or stronger rule covers all of it
	Delegated      Cause = "delegated"       // a subagent is allowed what its caller is not
	OutsideProject Cause = "outside-project" // a file that is reached through ".." has a say
	Loosened       Cause = "loosened"        // another setting wins over the one that was asked for
	PluginBroken   Cause = "plugin-broken"   // a plugin does not load
	PluginIdle     Cause = "plugin-idle"     // it loads, and its check is never reached
	PluginBlind    Cause = "plugin-blind"    // it reads a field that is not there
)

// Add records a gap.
func (p *Policy) Add(reason Reason, doubtful bool) {
	p.Gaps = append(p.Gaps, Gap{Reason: reason, Doubtful: doubtful})
}

// Reason makes a reason that stands at a line of the file.
func (f *File) Reason(cause Cause, line int, detail, fix string) Reason {
	return Reason{Cause: cause, Detail: detail, Fix: fix, Path: f.Path, Line: line}
}

// Place names a line of the file in a message.
func (f *File) Place(line int) string { return fmt.Sprintf("%s:%d", f.Path, line) }
