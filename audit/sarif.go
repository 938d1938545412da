package audit

import (
	"net/url"
	"path/filepath"
	"strings"
)

// SARIF is a report as SARIF 2.1.0, which code scanning services read.
type SARIF struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver sarifDriver `json:"driver"`
	} `json:"tool"`
	Bases       map[string]sarifArtifact `json:"originalUriBaseIds"`
	Invocations []sarifInvocation        `json:"invocations"`
	Results     []sarifResult            `json:"results"`
}

type sarifDriver struct {
	Name    string      `json:"name"`
	Version string      `json:"version"`
	Rules   []sarifRule `json:"rules"`
}

type sarifRule struct {
	ID          string    `json:"id"`
	Description sarifText `json:"shortDescription"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifInvocation struct {
	Successful    bool          `json:"executionSuccessful"`
	Notifications []sarifNotice `json:"toolExecutionNotifications,omitempty"`
}

type sarifNotice struct {
	Level   string    `json:"level"`
	Message sarifText `json:"message"`
}

type sarifResult struct {
	RuleID string `json:"ruleId"`
	sarifNotice
	Locations  []sarifLocation `json:"locations"`
	Properties sarifProperties `json:"properties"`
}

type sarifProperties struct {
	Harness  string   `json:"harness"`
	Severity Severity `json:"severity"`
	Versions []string `json:"versions,omitempty"`
}

type sarifLocation struct {
	Physical struct {
		Artifact sarifArtifact `json:"artifactLocation"`
		Region   struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

type sarifArtifact struct {
	URI  string `json:"uri"`
	Base string `json:"uriBaseId,omitempty"`
}

const sarifProject = "PROJECT"

var sarifLevels = map[Severity]string{FailOpen: "error", FailShut: "warning", AtRisk: "note"}

// SARIF returns the report in that format. version is failshut's own.
func (r *Report) SARIF(version string) SARIF {
	run := sarifRun{
		Bases:       map[string]sarifArtifact{sarifProject: {URI: strings.TrimSuffix(fileURI(r.Project), "/") + "/"}},
		Invocations: []sarifInvocation{{Successful: len(r.Unreadable) == 0}},
		Results:     []sarifResult{},
	}
	run.Tool.Driver = sarifDriver{Name: "failshut", Version: version}
	for _, rule := range Rules {
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, sarifRule{rule.ID, sarifText{rule.Summary}})
	}
	for _, problem := range r.Unreadable {
		run.Invocations[0].Notifications = append(run.Invocations[0].Notifications, sarifNotice{"error", sarifText{problem}})
	}
	for _, f := range r.Findings {
		var location sarifLocation
		location.Physical.Artifact, location.Physical.Region.StartLine = r.artifact(f.File), f.Line
		run.Results = append(run.Results, sarifResult{
			RuleID:      f.ID,
			sarifNotice: sarifNotice{sarifLevels[f.Severity], sarifText{f.Evidence + ". Fix: " + f.Fix + "."}},
			Locations:   []sarifLocation{location},
			Properties:  sarifProperties{f.Harness, f.Severity, f.Versions},
		})
	}
	return SARIF{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}}
}

// artifact names a project's file from the project, so that a service can find it in the repository.
func (r *Report) artifact(path string) sarifArtifact {
	if way, err := filepath.Rel(r.Project, path); err == nil && filepath.IsLocal(way) {
		return sarifArtifact{URI: (&url.URL{Path: filepath.ToSlash(way)}).String(), Base: sarifProject}
	}
	return sarifArtifact{URI: fileURI(path)}
}

func fileURI(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}
