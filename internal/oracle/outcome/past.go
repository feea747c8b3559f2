package outcome

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/oracle/lineage"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// maxFreshPoints bounds the fresh installs that one run is compared with.
const maxFreshPoints = 2

// FreshPoints returns the steps, the last first, after which a run has a past that a fresh
// install lacks, and ought not to show it.
func (r *Run) FreshPoints() (points []int) {
	h := r.History()
	from, to := declared(h)
	for i, point := range r.points {
		earlier := 0
		if i+1 < len(r.points) {
			earlier = r.points[i+1]
		}
		// A point before a deletion is worth a run only for the edits that the deletion hides.
		hasPast := slices.ContainsFunc(h.Lives, func(l *lineage.Life) bool {
			return slices.ContainsFunc(l.Changes[1:], func(c trace.Change) bool {
				isEdit := l.Lives(c.At)
				return declares(r.trace.Steps[c.Step]) && c.At <= point && (i == 0 || (isEdit && c.At > earlier))
			})
		}) || cameLate(h, point)
		if point > from && point < to && len(points) < maxFreshPoints && hasPast && r.showsWork(point) && isWhole(h, point) {
			points = append(points, point)
		}
	}
	return points
}

// declared returns the steps between which specs alone say what the cluster should hold:
// after the operators last changed, and before anyone does their work, undoes it or waits for what
// they have scheduled.
func declared(h *lineage.History) (from, to int) {
	t := h.Trace
	to = t.Outcome + 1
	for _, s := range t.Steps[1:to] {
		switch {
		case deploys(s) && !strings.HasPrefix(s.Action, "workload "):
			from = s.Index
		case s.Role != trace.User || s.Index > to:
		case deploys(s), s.Action == string(scenarios.Timer), s.Actor == lineage.Stranger, s.Kind == trace.Remote && lineage.IsWrite(s),
			s.Call != nil && (bytes.Contains(s.Call.Request, []byte(`"propagationPolicy":"Orphan"`)) || strings.HasSuffix(s.Call.URL, "/status") || s.Call.Subresource == "status"):
			to = s.Index
		}
	}
	for _, l := range h.Lives {
		for _, c := range l.Changes {
			step := t.Steps[c.Step]
			if declares(step) && (l.Maker.Role != trace.User || (!l.Lives(c.At) && (l.Maker.Index == 0 || deploys(l.Maker)) && l.Kind != "CustomResourceDefinition")) {
				to = min(to, c.Step)
			}
		}
	}
	return from, to
}

// mentions adds the texts that one of the user's custom resources has after a step.
func mentions(texts map[string]bool, l *lineage.Life, step int) {
	if l.Maker.Role != trace.User || !objects.IsCustom(l.Group) || !l.Lives(step) {
		return
	}
	for _, leaf := range objects.Leaves(objects.Content(l.At(step).Object)) {
		if text, ok := leaf.Value.(string); ok {
			texts[text] = true
		}
	}
}

// cameLate reports whether the user created an object after one that names it.
func cameLate(h *lineage.History, step int) bool {
	named := map[string]bool{}
	for _, l := range h.Lives {
		if declares(l.Maker) && l.Lives(step) {
			if named[l.Name] {
				return true
			}
			mentions(named, l, step)
		}
	}
	return false
}

// isWhole reports whether, after a step, no deletion is unfinished and nothing that an object
// names has been taken away. An operator may rightly keep what it made from such a thing.
func isWhole(h *lineage.History, step int) bool {
	named, living := map[string]bool{}, map[trace.Ref]bool{}
	for _, l := range h.Lives {
		mentions(named, l, step)
		living[l.Ref] = living[l.Ref] || l.Lives(step)
	}
	return !slices.ContainsFunc(h.Lives, func(l *lineage.Life) bool {
		isGone := !l.Lives(step) && l.Changes[0].At <= step
		return isGone && (l.At(step) != nil || (l.Maker.Role == trace.User && !living[l.Ref] && named[l.Name]))
	})
}

// showsWork reports whether anything is left to compare after a step: a custom resource of
// the user's, or another object of theirs that an operator has written to or made something for.
func (r *Run) showsWork(step int) bool {
	h := r.History()
	return slices.ContainsFunc(h.Lives, func(l *lineage.Life) bool {
		if l.Maker.Role == trace.User {
			return l.Lives(step) && ((objects.IsCustom(l.Group) && l.Maker.Index > 0) || r.worksOn(l, step))
		}
		return l.Lives(step) && h.OwnerOf(l).Lives(step)
	})
}

// worksOn reports whether a reconcile has written to an object by a step.
func (r *Run) worksOn(l *lineage.Life, step int) bool {
	return slices.ContainsFunc(l.Changes, func(c trace.Change) bool {
		return c.At <= step && !c.Routine && r.trace.ReconcileOf(r.trace.Steps[c.Step]) != nil
	})
}

// vocabulary returns the keys and the texts that the user has ever written.
func vocabulary(h *lineage.History) map[string]bool {
	said := map[string]bool{}
	for _, l := range h.Lives {
		for i, c := range l.Changes {
			if step := h.Trace.Steps[c.Step]; c.New == nil || l.Kind == "CustomResourceDefinition" || step.Role != trace.User || (i > 0 && !declares(step)) {
				continue
			}
			before := map[string]bool{}
			if c.Old != nil {
				eachWord(c.Old.Object, func(w string) { before[w] = true })
			}
			eachWord(c.New.Object, func(w string) { said[w] = said[w] || !before[w] })
		}
	}
	return said
}

func eachWord(object map[string]any, visit func(string)) {
	metadata, _ := object["metadata"].(map[string]any)
	for _, leaf := range objects.Leaves([]any{objects.Content(object), metadata["labels"], metadata["annotations"]}) {
		visit(leaf.Key)
		if _, isNumber := integer(leaf.Value); !isNumber {
			visit(fmt.Sprint(leaf.Value))
		}
	}
}
