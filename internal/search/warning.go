package search

import (
	"slices"

	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/sim/trace"
)

// maxWarnings bounds the causes that a result keeps, since an operator can put a random
// name into each.
const maxWarnings = 100

// Warning is the runs that gave a warning, or failed, for one cause.
type Warning struct {
	Breach
	// Count is the runs that gave it, and Seed the first of them.
	Count int   `json:"count"`
	Seed  int64 `json:"seed"`
	// Replay and Report are the files that were written for it.
	Replay string `json:"replay,omitempty"`
	Report string `json:"report,omitempty"`

	Violation trace.Violation `json:"-"`
	// Finding is set once it has been investigated.
	Finding *Finding `json:"-"`

	job     runner.Job
	outcome runner.Outcome
}

// Distinct returns a run's warnings, one for each cause, whether or not they fail it.
func Distinct(o runner.Outcome) (warnings []trace.Violation) {
	for _, v := range o.Unwaived() {
		if v.Warning && !Among(warnings, v) {
			warnings = append(warnings, v)
		}
	}
	return warnings
}

// Among reports whether any of some violations is a sighting of the same bug as v.
func Among(violations []trace.Violation, v trace.Violation) bool {
	return slices.ContainsFunc(violations, func(other trace.Violation) bool { return Same(v, other) })
}

// warn files a run's warnings under their causes.
func (r *Result) warn(job runner.Job, o runner.Outcome) {
	for _, v := range Distinct(o) {
		if at := slices.IndexFunc(r.Warnings, func(w *Warning) bool { return Same(w.Violation, v) }); at >= 0 {
			r.Warnings[at].Count++
		} else if len(r.Warnings) < maxWarnings {
			r.Warnings = append(r.Warnings, &Warning{Breach: Breach{v.Property, v.Message}, Count: 1, Seed: job.Seed, Violation: v, job: job, outcome: o})
		}
	}
}

// Tolerated returns the warnings that are not part of the result's failure.
func (r *Result) Tolerated() []*Warning {
	return slices.DeleteFunc(slices.Clone(r.Warnings), func(w *Warning) bool { return Among(r.Outcome.Broken(), w.Violation) })
}
