package reference

import (
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/play/engine"
)

// Subject returns Harness in the form that a runner takes.
func Subject() *runner.Subject {
	harness, subject := Harness(), &runner.Subject{Fallback: true}
	for _, o := range harness.Operators {
		subject.Operators = append(subject.Operators, process.Spec(o))
	}
	for _, r := range harness.Remotes {
		subject.Remotes = append(subject.Remotes, engine.Remote(r))
	}
	return subject
}
