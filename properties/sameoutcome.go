package properties

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

// sameOutcome demands that the state after the last step is the reference run's,
// apart from what depends on chance and on the way there.
func sameOutcome(r *Run) []trace.Violation {
	t := r.Trace
	if !r.Sequential || t.Outcome == 0 || slices.ContainsFunc(t.Settles, func(s trace.Settle) bool { return s.To <= t.Outcome && s.End != trace.Quiet }) {
		return nil
	}
	if len(stuckObjects(r)) > 0 {
		return nil // An operator that has halted is terminates' to report, and to waive.
	}
	reference := baseline(r.Reference)
	if reference == nil || reference.Trace == t || len(reference.outcome().compare(outcomeOf(t, leeway{}))) == 0 {
		return nil
	}
	// Whatever differs between two plain runs is a matter of chance, such as a password.
	chance := map[string]bool{}
	if variant := baseline(r.Variant); variant != nil {
		for _, d := range reference.outcome().compare(variant.outcome()) {
			chance[d.chanceKey()] = true
		}
	}
	var violations []trace.Violation
	byObject := map[trace.Ref]int{}
	scheduled := scheduledKinds(reference.Trace, t)
	ids, own := remoteIDs(reference.Trace), remoteIDs(t)
	allowed := leeway{chance: chance, remoteIDs: ids, otherIDs: !maps.Equal(ids, own)}
	maps.Copy(ids, own)
	for _, d := range outcomeOf(reference.Trace, allowed).compare(outcomeOf(t, allowed)) {
		if chance[d.chanceKey()] || scheduled[d.object.Kind] {
			continue
		}
		if at, seen := byObject[d.object]; seen {
			if v := &violations[at]; len(v.Details) < maxFields {
				v.Details = append(v.Details, d.String())
			}
			continue
		}
		byObject[d.object] = len(violations)
		violations = append(violations, trace.Violation{
			Message: fmt.Sprintf("%s ends up unlike in the reference run: %s", d.object, d),
			Object:  d.object, Step: t.Outcome, Evidence: lastWrite(t, d.object), Cause: d.chanceKey(),
		})
	}
	return violations
}

func lastWrite(t *trace.Trace, object trace.Ref) []int {
	for _, c := range slices.Backward(t.Changes) {
		if c.At <= t.Outcome && !c.Routine && stableRef(c.Object()) == object {
			return []int{c.Step}
		}
	}
	return nil
}

// departure is one way in which an outcome differs from the reference's. An empty
// path is about the number of objects.
type departure struct {
	object trace.Ref
	objects.Difference
}

func (d departure) String() string {
	if d.Path == "" {
		return fmt.Sprintf("there are %v, not %v", d.New, d.Old)
	}
	d.Withhold(d.object.Kind)
	want, got := d.Sides()
	return fmt.Sprintf("%s is %s, not %s", d.Path, got, want)
}

func (d departure) chanceKey() string { return chanceKey(d.object.Kind, d.Path) }

func chanceKey(kind, path string) string { return kind + " " + listIndex.ReplaceAllString(path, "") }

func (o outcome) compare(actual outcome) []departure {
	refs := slices.AppendSeq(slices.Collect(maps.Keys(o)), maps.Keys(actual))
	slices.SortFunc(refs, trace.Ref.Compare)
	var all []departure
	for _, ref := range slices.Compact(refs) {
		want, got := o[ref], actual[ref]
		if len(want) != len(got) {
			all = append(all, departure{ref, objects.Difference{Old: len(want), New: len(got)}})
			continue
		}
		for i := range want {
			for _, d := range objects.DiffValues("", want[i], got[i]) {
				// A condition that only one run has set records the way there, unless it
				// is one that holds in the reference.
				if !strings.Contains(d.Path, "conditions.") || (d.Old != nil && (d.New != nil || d.Old == "True")) {
					all = append(all, departure{ref, d})
				}
			}
		}
	}
	return all
}
