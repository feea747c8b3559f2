package hunt

import (
	"slices"

	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/search"
)

// warn files a run under the cause of each of its warnings. One that fails no run is
// shrunk and saved only for a report, as an expected finding is.
func (q *scenarioState) warn(job runner.Job, o runner.Outcome, count int) {
	for _, v := range search.Distinct(o) {
		known := len(q.result.Warnings)
		f := q.result.addWarning(Finding{
			Property: v.Property, Cause: v.Cause, Warning: true, Count: count, After: rootOf(v, o),
			Sighting: q.sighting(job, v, []search.Breach{{Property: v.Property, Message: v.Message}}),
		})
		if l := (&lead{f, job, o, v}); len(q.result.Warnings) == known {
			q.updateLead(l)
		} else if search.Among(o.Warnings, v) && q.options.Store.Wants(true) {
			q.addLead(l)
		}
	}
}

// addWarning is addFinding for a warning.
func (r *Result) addWarning(f Finding) *Finding {
	list := Result{Findings: r.Warnings}
	added := list.addFinding(f)
	r.Warnings = list.Findings
	return added
}

// tolerated returns the warnings that are not among the findings too.
func (r *Result) tolerated() []*Finding {
	return slices.DeleteFunc(slices.Clone(r.Warnings), func(w *Finding) bool { return slices.ContainsFunc(r.Findings, w.sameCause) })
}

// Strict makes a finding of each warning, for a hunt that was not strict itself.
func (r *Result) Strict() {
	if warnings := r.tolerated(); len(warnings) > 0 {
		r.Findings, r.Reason = append(r.Findings, warnings...), ""
		r.conclude()
	}
}
