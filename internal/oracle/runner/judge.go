package runner

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/internal/oracle/coverage"
	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/internal/play/lack"
	"github.com/reconsim/reconsim/internal/play/scheduler"
	"github.com/reconsim/reconsim/properties"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// judge fills in the violations that an attempt was patient enough for, and returns the
// patience that each of the others needs.
func (r *Runner) judge(a *attempt, scenario *scenarios.Scenario, known *baselines) (needed []engine.Patience) {
	compared, late := known.comparison(scenario.Steps, false), false
	violations, gaps := r.violations(a.Played, scenario, known, compared)
	if anyCompares(violations) {
		// A hasty reference may have stopped between two polls.
		if patient := known.comparison(scenario.Steps, true); patient != compared {
			violations, gaps = r.violations(a.Played, scenario, known, patient)
			late = patient.late
		}
	}
	a.violations, a.gaps = nil, gaps
	violations, a.doubt = despiteLacks(scenario, a.Played, violations)
	for _, v := range violations {
		need := patienceOf(v, a.Trace)
		if late && traitsOf(v.Property).Compares {
			need = engine.Throughout
		}
		if need > a.patience {
			needed = append(needed, need)
		} else {
			a.violations = append(a.violations, v)
		}
	}
	a.premise.excuse(a.violations)
	return needed
}

// violations has the root cause first, then the warnings, and the waived ones last.
func (r *Runner) violations(played *engine.Played, scenario *scenarios.Scenario, known *baselines, compared *comparison) (violations []trace.Violation, gaps []coverage.Gap) {
	run := &properties.Run{
		Trace:      played.Trace,
		Sequential: scenario.SameOutcome || (r.subject.Body == nil && sequential(scenario)),
		Reference:  compared.reference, Variant: compared.variants[0], Repeats: known.repeats(compared),
		Fresh: func(specs []*unstructured.Unstructured) iter.Seq[*properties.Baseline] {
			return known.freshInstalls(scenario, specs)
		},
		Empty: func() *properties.Baseline { return known.emptyCluster(scenario) },
	}
	if scenario.Workloads == scenarios.Hold {
		run.Fresh = nil // An operator that waits for a rollout stops halfway through an edit.
	}
	if len(r.subject.Properties) > 0 {
		run.Scheme = r.scheme()
	}
	for _, property := range r.properties {
		traits, reason := traitsOf(property.Name), ""
		if known.focus != "" && known.focus != property.Name && (traits.Compares || traits.Warns) {
			continue
		}
		run.NotJudged = func(why string) { reason = why }
		var found []trace.Violation
		if !traits.Compares || !lack.Hinder(played.Lacks) { // It would cost more runs, and then not count.
			found = property.Check(run)
		}
		if !traits.Safety && lack.Hinder(played.Lacks) {
			reason = "the operator lacked " + lack.List(played.Lacks)
		}
		if reason != "" {
			gaps = append(gaps, coverage.Gap{Property: property.Name, Reason: reason})
		}
		for _, v := range found {
			v.Property = property.Name
			v.Waiver = Waiver(scenario, v)
			slices.Sort(v.Evidence)
			violations = append(violations, v)
		}
	}
	violations = afterUnusual(played.Trace, violations)
	excuseAftermath(played.Trace, violations)
	rank(violations)
	return violations, gaps
}

func rank(violations []trace.Violation) {
	slices.SortStableFunc(violations, func(a, b trace.Violation) int {
		return cmp.Or(cmp.Compare(levelOf(a), levelOf(b)), cmp.Compare(depthOf(a), depthOf(b)), a.Step-b.Step)
	})
}

// Waiver returns the reason of the waiver that accepts a violation, or "".
func Waiver(scenario *scenarios.Scenario, v trace.Violation) string {
	for _, w := range scenario.Waive {
		if w.Property == v.Property && scheduler.Matches(w.Kind, v.Object.Kind) && Mentions(v, w.Message) &&
			(scheduler.Matches(w.Name, v.Object.Name) || scheduler.Matches(w.Name, v.Object.Key())) {
			return w.Reason
		}
	}
	return ""
}

// Mentions reports whether a violation's explanation contains a text.
func Mentions(v trace.Violation, text string) bool {
	return strings.Contains(v.Message, text) || slices.ContainsFunc(v.Details, func(line string) bool { return strings.Contains(line, text) })
}

// sequential reports whether the run settles between any two steps that change
// something, so that there is one right outcome.
func sequential(scenario *scenarios.Scenario) bool {
	unsettled := len(scenario.Given) > 0
	for _, step := range scenario.Steps {
		switch step.Verb {
		case scenarios.Alongside, scenarios.Tamper:
			return false
		case scenarios.Settle, scenarios.Assert, scenarios.Absent, scenarios.Timer:
			unsettled = false
		case scenarios.Wait, scenarios.Await, scenarios.Consistently:
		default:
			if unsettled && step.Refused == "" {
				return false
			}
			if step.Propagation == metav1.DeletePropagationOrphan {
				return false // An operator whose cache still has the owner may adopt the orphans again.
			}
			unsettled = step.Refused == ""
		}
	}
	return true
}
