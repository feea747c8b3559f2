package properties

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/oracle/lineage"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/oracle/outcome"
	"github.com/reconsim/reconsim/sim/trace"
)

func init() { checks["repairs-drift"] = repairsDrift }

// drift is what someone did to a thing that an operator had made for an owner.
type drift struct {
	step  *trace.Step
	owner *lineage.Life
	// rest is where the run next came to rest, with no other step of the user's before.
	rest int
}

// repairsDrift warns where someone deletes or edits what an operator has made, and the run
// comes to rest with that neither put right nor told of in the owner's status.
func repairsDrift(r *Run) (violations []trace.Violation) {
	t := r.Trace
	for _, s := range t.Steps[:max(t.Outcome, 0)+1] {
		if s.Role != trace.User || !lineage.IsWrite(s) || s.Error != "" {
			continue
		}
		d := drift{step: s, rest: restAfter(t, s)}
		if d.rest > 0 && s.Kind == trace.Remote {
			violations = append(violations, d.inRemotes(r)...)
		} else if d.rest > 0 {
			violations = append(violations, d.inCluster(r)...)
		}
	}
	return violations
}

// restAfter returns the end of the last quiet wait between a step and the user's next write, or 0.
func restAfter(t *trace.Trace, step *trace.Step) (rest int) {
	next := t.Outcome + 1
	if at := slices.IndexFunc(t.Steps[step.Index+1:next], func(s *trace.Step) bool {
		return s.Role == trace.User && (s.Call != nil || !strings.HasPrefix(s.Action, "wait "))
	}); at >= 0 {
		next = step.Index + 1 + at
	}
	for _, wait := range t.Settles {
		if wait.From >= step.Index && wait.To < next && wait.End == trace.Quiet {
			rest = wait.To
		}
	}
	return rest
}

// matters reports whether the owner still wants the thing, and has not been said to lack it.
func (d drift) matters(t *trace.Trace) bool {
	if !d.owner.Lives(d.step.Index) || !d.owner.Lives(d.rest) {
		return false
	}
	before, _ := lineage.ReadinessOf(d.owner.At(d.step.Index))
	after, _ := lineage.ReadinessOf(d.owner.At(d.rest))
	// One that fails all the while has noticed, but has not decided to leave it so.
	return (before == lineage.Ready || before == lineage.Unsaid) && (after == before || d.failure(t) != nil) && isRunning(t, d.rest)
}

// isRunning reports whether no operator has been uninstalled by a step, unless one has come since.
func isRunning(t *trace.Trace, step int) bool {
	for _, s := range slices.Backward(t.Steps[:step+1]) {
		if s.Kind == trace.Start || (s.Role == trace.User && strings.HasPrefix(s.Action, "uninstall ")) {
			return s.Kind == trace.Start
		}
	}
	return false
}

// failure returns the owner's last reconcile before the rest, if that failed.
func (d drift) failure(t *trace.Trace) *trace.Step {
	if last := d.lastReconcile(t); last != nil && last.Error != "" {
		return last
	}
	return nil
}

func (d drift) lastReconcile(t *trace.Trace) *trace.Step {
	for _, s := range slices.Backward(t.Steps[d.step.Index : d.rest+1]) {
		if s.Kind == trace.Reconcile && s.Object.Key() == d.owner.Key() {
			return s
		}
	}
	return nil
}

func (d drift) inCluster(r *Run) (violations []trace.Violation) {
	t, h := r.Trace, r.history()
	for _, l := range h.Lives {
		at := slices.IndexFunc(l.Changes, func(c trace.Change) bool { return c.Step == d.step.Index })
		if at < 1 || lineage.IsPassing(l.Changes[at].Old) || lineage.IsVolume(l.Ref) {
			continue
		}
		if d.owner = h.OwnerOf(l); !d.matters(t) {
			continue
		}
		c, what := l.Changes[at], ""
		if !l.Lives(c.At) {
			what = "deleted"
		} else if now := l.At(d.rest); now != nil && d.step.Call.Subresource == "" {
			since := objects.FieldChanges(c.New, now)
			for _, edit := range objects.FieldChanges(c.Old, c.New) {
				// What is added, and what is in metadata or status, may well be the editor's to keep.
				isContent := !strings.HasPrefix(edit.Path, "metadata") && !strings.HasPrefix(edit.Path, "status")
				if isContent && edit.Old != nil && !slices.ContainsFunc(since, func(later objects.Difference) bool { return later.Path == edit.Path }) {
					what = "edited"
				}
			}
		}
		if what != "" && d.showsAgainstFresh(r, l, what == "deleted") {
			violations = append(violations, d.explain(t, l.Ref, what, l.Maker))
		}
	}
	return violations
}

// showsAgainstFresh reports whether a fresh install has the child, or has it otherwise. One
// that was only left from an earlier spec need not come back.
func (d drift) showsAgainstFresh(r *Run, l *lineage.Life, deleted bool) bool {
	return slices.ContainsFunc(outcome.CompareFresh(r.outcome(), d.rest, r.freshInstalls(d.rest)), func(relic outcome.Relic) bool {
		if deleted {
			return relic.Object.Kind == l.Kind && relic.Path == "" && relic.Writer == nil
		}
		return relic.Object == outcome.StableRef(l.Changes[0].New) && relic.Path != ""
	})
}

// inRemotes judges only an operator that polls, since no event tells of a change in a remote.
func (d drift) inRemotes(r *Run) (violations []trace.Violation) {
	t, h := r.Trace, r.history()
	edited, after := h.Resources(d.step.Index), h.Resources(d.rest)
	for _, was := range h.Resources(d.step.Index - 1) {
		d.owner = h.SubjectOf(was.Maker)
		if was.Maker.Role != trace.Operator || !d.matters(t) || !h.Polls(d.owner, d.step.Index) || d.lastReconcile(t) == nil {
			continue
		}
		named := func(other *lineage.Resource) bool { return other.Name == was.Name }
		object := trace.Ref{Kind: was.Host(), Name: strings.TrimPrefix(was.Name, was.Host()+": ")}
		if at := slices.IndexFunc(edited, named); at < 0 {
			if !slices.ContainsFunc(after, func(other *lineage.Resource) bool { return other.Maker.Index > d.step.Index }) {
				violations = append(violations, d.explain(t, object, "deleted", was.Maker))
			}
		} else if now := slices.IndexFunc(after, named); now >= 0 && edited[at].Writer == d.step && halfRepaired(was, edited[at], after[now]) {
			violations = append(violations, d.explain(t, object, "edited", was.Maker))
		}
	}
	return violations
}

// halfRepaired reports whether an operator wrote to an edited resource, and yet left a field of
// the edit. One that never writes may mean its poll to look only for existence.
func halfRepaired(was, edited, now *lineage.Resource) bool {
	for field, value := range was.Content {
		if now.Writer != edited.Writer && now.Content != nil && !reflect.DeepEqual(value, edited.Content[field]) && reflect.DeepEqual(now.Content[field], edited.Content[field]) {
			return true
		}
	}
	return false
}

func (d drift) explain(t *trace.Trace, object trace.Ref, what string, maker *trace.Step) trace.Violation {
	v := trace.Violation{
		Message: fmt.Sprintf("%s was %s behind the operator's back, and has not been put right; %s had made it for %s", object, what, doer(maker), d.owner.Ref),
		Object:  object, Step: d.rest, Evidence: []int{maker.Index, d.step.Index}, Warning: true,
		Cause: object.Kind + " " + what + " under " + controller(maker),
	}
	switch last := d.lastReconcile(t); {
	case last == nil:
		v.Details = []string{fmt.Sprintf("that woke no reconcile of %s; is the kind watched, and does a predicate drop the event?", d.owner.Ref)}
	case last.Error != "":
		v.Details, v.Evidence = []string{"its reconciles now fail: " + last.Error}, append(v.Evidence, last.Index)
	default:
		v.Details, v.Evidence = []string{fmt.Sprintf("%s was reconciled since, last at step %d", d.owner.Ref, last.Index)}, append(v.Evidence, last.Index)
	}
	return v
}
