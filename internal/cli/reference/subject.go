package reference

import (
	"github.com/reconsim/reconsim/internal/oracle/runner"
)

// Subject returns Harness in the form that a runner takes.
func Subject() *runner.Subject {
	harness := Harness()
	subject := runner.NewSubject(harness.Operators, harness.Remotes)
	subject.Fallback = true
	return subject
}
