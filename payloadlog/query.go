package payloadlog

import (
	"iter"
	"path/filepath"
	"strings"
	"time"

	"failshut/agents"
)

// InProject returns a test of whether a record's Project belongs to a project: it is that one, or
// a folder inside it that is no project of its own, as when the agent was started there. The test
// remembers its answers, and is for one goroutine.
func InProject(project, home string) func(recorded string) bool {
	answers := map[string]bool{project: true}
	prefix := strings.TrimSuffix(project, string(filepath.Separator)) + string(filepath.Separator)
	return func(recorded string) bool {
		belongs, known := answers[recorded]
		if !known {
			belongs = strings.HasPrefix(recorded, prefix) && agents.ProjectAbove(recorded, home) == project
			answers[strings.Clone(recorded)] = belongs
		}
		return belongs
	}
}

// Query chooses records. A field at its zero value chooses all.
type Query struct {
	Hook, Agent, Event, Tool string
	Outcome                  Outcome
	Since                    time.Time
	Project                  func(recorded string) bool // see [InProject]
}

func (q Query) matches(record Record) bool {
	is := func(wanted, found string) bool { return wanted == "" || wanted == found }
	return is(q.Hook, record.Hook) && is(q.Agent, record.Agent) && is(q.Event, record.Event) &&
		is(q.Tool, record.Tool) && is(string(q.Outcome), string(record.Outcome)) &&
		(q.Project == nil || q.Project(record.Project))
}

// Select yields the records that a query chooses, newest first.
func (r *Reader) Select(query Query) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		for record := range r.Records() {
			if record.Time.Before(query.Since) || query.matches(record) && !yield(record) {
				return
			}
		}
	}
}
