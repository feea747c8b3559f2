package reference

import (
	"github.com/reconsim/reconsim/internal/engine"
	"github.com/reconsim/reconsim/internal/process"
	"github.com/reconsim/reconsim/internal/runner"
)

// Subject returns Harness in the form that a runner takes.
func Subject() *runner.Subject {
	harness, subject := Harness(), &runner.Subject{}
	for _, o := range harness.Operators {
		subject.Operators = append(subject.Operators, process.Spec(o))
	}
	for _, r := range harness.Remotes {
		subject.Remotes = append(subject.Remotes, engine.Remote(r))
	}
	return subject
}
