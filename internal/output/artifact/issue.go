package artifact

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/output/explain"
	"github.com/reconsim/reconsim/internal/output/markdown"
	"github.com/reconsim/reconsim/internal/output/report"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// maxTitle is the longest title that GitHub takes.
const maxTitle = 256

func issueOf(f *search.Finding, handover report.Handover) markdown.Issue {
	headline, _, _ := strings.Cut(f.Violation.Message, "; ")
	var explanation, diagram strings.Builder
	explain.Finding(&explanation, f)
	if f.Outcome.Trace != nil {
		_ = report.Mermaid(&diagram, f) // A Builder does not fail.
	}
	issue := markdown.Issue{
		Title: objects.Shorten(explain.Plain(f.Violation.Property+": "+headline), maxTitle), Scenario: explain.Plain(f.Replay.Scenario.Name), Seed: f.Replay.Seed,
		Explanation: explanation.String(), Diagram: diagram.String(), Steps: stepsOf(f.Replay), Repeat: handover.Repeat,
	}
	if t := f.Outcome.Trace; t != nil && len(issue.Steps) > 0 && slices.ContainsFunc(t.Steps, func(s *trace.Step) bool {
		return s.Phase == trace.Teardown && s.Role == trace.User && s.Index <= f.Violation.Step
	}) {
		issue.Steps = append(issue.Steps, markdown.Step{Text: "Delete what these steps have made."})
	}
	if handover.Replay != "" {
		issue.Replay = filepath.Base(handover.Replay)
	}
	return issue
}

// stepsOf tells what the user does, starting with the objects that the scenario is given.
func stepsOf(replay *scenarios.Replay) (told []markdown.Step) {
	file, scenario := *replay, *replay.Scenario
	file.Scenario, file.Answers = &scenario, nil
	if len(scenario.Given) > 0 {
		scenario.Steps = slices.Insert(slices.Clone(scenario.Steps), 0, scenarios.Step{Verb: scenarios.Apply, Objects: scenario.Given})
	}
	// A scenario that was built in Go has no file, and its steps are told without their YAML.
	redacted, _ := redactedSteps(&file)
	const settle = " Wait until nothing changes any more."
	for i, step := range scenario.Steps {
		if step.Verb == scenarios.Settle {
			if last := len(told) - 1; last >= 0 && !strings.HasSuffix(told[last].Text, settle) {
				told[last].Text += settle
			}
			continue
		}
		out := markdown.Step{Text: explain.Plain(sentence(step))}
		if i == 0 && len(scenario.Given) > 0 {
			out.Text = "Before the operator starts, " + explain.Plain(step.String()) + "."
		}
		if len(redacted) == len(scenario.Steps) {
			out.YAML = yamlOf(step.Verb, redacted[i][step.Verb])
		}
		told = append(told, out)
	}
	return told
}

// redactedSteps returns steps as a new replay file has them, which is without the values
// of Secrets. A file that was loaded may have had some typed into it.
func redactedSteps(replay *scenarios.Replay) ([]map[scenarios.Verb]yaml.Node, error) {
	dir, err := os.MkdirTemp("", "reconsim-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }() // A leftover in the temporary folder does no harm.
	path := filepath.Join(dir, "replay.yaml")
	if err := replay.Write(path); err != nil {
		return nil, err
	}
	var file struct {
		Steps []map[scenarios.Verb]yaml.Node
	}
	data, err := os.ReadFile(path)
	err = errors.Join(err, yaml.Unmarshal(data, &file))
	return file.Steps, err
}

func sentence(s scenarios.Step) string {
	text := s.String()
	switch subject := strings.TrimPrefix(text, string(s.Verb)); {
	case subject == "" && s.Verb != scenarios.Timer:
		text += " the operator"
	case s.Verb == scenarios.Timer:
		text = "wait for the operator's next timer"
	case s.Verb == scenarios.Tamper && s.Deed == scenarios.Occupy:
		text = "put someone else's object where a child of the operator's has been"
	case s.Verb == scenarios.Tamper:
		text = string(s.Deed) + " one of the things that the operator has made (the steps above say which)"
	case s.Verb == scenarios.Alongside:
		text = "meanwhile, as" + subject + ", do this"
	case s.Verb == scenarios.CallRemote:
		text = "send" + subject
	case s.Verb == scenarios.Absent:
		text = "check that there is no" + subject
	case s.Verb == scenarios.Assert, s.Verb == scenarios.Consistently:
		text = "check" + subject
	}
	return strings.ToUpper(text[:1]) + text[1:] + "."
}

// yamlOf returns what a step's sentence leaves out. Objects are documents that kubectl can apply.
func yamlOf(verb scenarios.Verb, argument yaml.Node) string {
	documents := []*yaml.Node{&argument}
	switch verb {
	case scenarios.Apply, scenarios.Install, scenarios.Assert, scenarios.Await:
		if argument.Kind == yaml.SequenceNode {
			documents = argument.Content
		}
	case scenarios.Patch, scenarios.Consistently, scenarios.CallRemote, scenarios.Alongside:
		argument.Style = 0
	default:
		return ""
	}
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	for _, document := range documents {
		_ = encoder.Encode(document) // It has just been decoded.
	}
	_ = encoder.Close()
	return out.String()
}
