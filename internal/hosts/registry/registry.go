// Package registry lists the agents whose hooks failshut can read.
package registry

import (
	"failshut/internal/hosts"
	"failshut/internal/hosts/claudecode"
	"failshut/internal/hosts/codex"
	"failshut/internal/hosts/geminicli"
)

// All holds one line for each agent.
var All = []hosts.Host{
	claudecode.Host{},
	codex.Host{},
	geminicli.Host{},
}

// Find returns the host with a name, or nil.
func Find(name string) hosts.Host {
	for _, host := range All {
		if host.Name() == name {
			return host
		}
	}
	return nil
}

// As returns the host with a name as a Capability, if it has that capability.
func As[Capability any](name string) (Capability, bool) {
	capability, ok := Find(name).(Capability)
	return capability, ok
}

// Load reads every agent's configuration, in the order of All.
func Load(env hosts.Env) []*hosts.Config {
	configs := make([]*hosts.Config, len(All))
	for i, host := range All {
		configs[i] = host.Load(env)
	}
	return configs
}
