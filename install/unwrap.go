package install

import (
	"slices"

	"failshut/internal/hosts"
	"failshut/internal/hosts/registry"
	"failshut/internal/wrapped"
)

// Unwrap plans to take the shim away from each selected hook. A file that can't be read does not
// stop it, since a user who is locked out needs the rest: see Plan.Unread.
func Unwrap(env hosts.Env, selection Selection) (*Plan, error) {
	env.Dir = env.Project
	plan := newPlan(env)
	entries, others, err := plan.selected(selection)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if entry.Garbled != nil {
			plan.addRow(entry, LeftAlone, entry.Garbled.Error())
		} else if entry.Wrapped != nil {
			row := plan.addRow(entry, Unwrapped, "")
			row.replace(entry.Original, 0)
			row.settleKeys(nil)
		}
	}
	plan.noteOthers(others, "unwrap", func(e *wrapped.Entry) bool { return e.Wrapped != nil })
	return plan, plan.gather()
}

// StillWrapped returns those of other projects whose own settings have a wrapped hook.
func StillWrapped(env hosts.Env, projects []string) []string {
	return slices.DeleteFunc(slices.Clone(projects), func(project string) bool {
		there := env
		there.Project, there.Dir = project, project
		return project == "" || project == env.Project || !slices.ContainsFunc(registry.Load(there), func(config *hosts.Config) bool {
			return slices.ContainsFunc(wrapped.Describe(there, config.Hooks()), func(e *wrapped.Entry) bool {
				return e.Wrapped != nil && (e.Hook.File.Scope == hosts.Project || e.Hook.File.Scope == hosts.Local)
			})
		})
	})
}
