package properties

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconsim/reconsim/internal/oracle/outcome"
	"github.com/reconsim/reconsim/internal/play/faults"
	"github.com/reconsim/reconsim/sim/trace"
)

func init() { checks["no-leaks"] = noLeaks }

// remnant is something that an operator made and that outlived teardown.
type remnant struct {
	// name and sort say what it is, exactly and roughly, in terms that hold across runs.
	name, sort string
	shown      string
	object     trace.Ref
	step       int
}

// noLeaks demands that teardown leaves nothing that an operator made, apart from
// what it makes on an empty cluster. While an object is stuck its cleanup is
// unfinished, which terminates reports, and nothing counts as leaked.
func noLeaks(r *Run) []trace.Violation {
	t := r.Trace
	if !t.Complete {
		return r.abstain(cutShort)
	}
	if len(stuckObjects(r)) > 0 || slices.ContainsFunc(t.Failures, func(f trace.Failure) bool { return f.Stuck }) {
		return r.abstain(isStuck)
	}
	leaked := remnants(r)
	if len(leaked) == 0 {
		return nil
	}
	if empty := baseline(r.Empty); empty != nil {
		allowed := remnants(&Run{Trace: empty.Trace})
		leaked, allowed = cancel(leaked, allowed, func(x remnant) string { return x.name })
		leaked, _ = cancel(leaked, allowed, func(x remnant) string { return x.sort })
	}
	var violations []trace.Violation
	for _, x := range leaked[:min(len(leaked), maxExplained)] {
		maker := t.Steps[x.step]
		v := trace.Violation{
			Message: fmt.Sprintf("%s is left after teardown; %s made it", x.shown, doer(maker)),
			Object:  x.object, Step: t.Last(), Evidence: []int{x.step}, Cause: x.sort + " by " + controller(maker),
		}
		if _, effect := faults.Read(maker.Fault); effect.Fails() {
			v.Details = append(v.Details, "the caller did not learn that it was made ("+maker.Fault+")")
		}
		if failed := failedRemoval(t, x); failed != nil {
			v.Details = append(v.Details, fmt.Sprintf("%s by %s failed, and was not made good: %s", failed.Action, doer(failed), failed.Error))
			v.Evidence = append(v.Evidence, failed.Index)
		}
		violations = append(violations, v)
	}
	return violations
}

func remnants(r *Run) []remnant {
	t := r.Trace
	madeAt := map[types.UID]int{}
	for _, c := range t.Changes {
		if c.Old == nil && t.Steps[c.Step].Role == trace.Operator {
			madeAt[c.New.GetUID()] = c.Step
		}
	}
	var all []remnant
	for _, o := range slices.Concat(r.left(), sweptAway(t, madeAt)) {
		ref := trace.RefOf(o)
		if step, made := madeAt[o.GetUID()]; made && ref.IsState() {
			all = append(all, remnant{outcome.StableRef(o).String(), ref.Kind + " in " + ref.Namespace, ref.String(), ref, step})
		}
	}
	held := t.Inventory(t.Last())
	for _, name := range slices.Sorted(maps.Keys(held)) {
		if step := held[name]; t.Steps[step].Role == trace.Operator {
			all = append(all, remnant{name, hostOf(name), name, trace.Ref{Name: name[len(hostOf(name))+2:]}, step})
		}
	}
	return all
}

// sweptAway returns the objects that went only because teardown deleted their namespace,
// although the custom resource that they were made for had gone and the run had settled.
func sweptAway(t *trace.Trace, madeAt map[types.UID]int) (swept []*unstructured.Unstructured) {
	// These are by key, and hold the step at which the user's latest such object went.
	subjects, users := map[string]int{}, map[types.UID]bool{}
	hadOwner, deleted := map[types.UID]bool{}, map[string]int{}
	for _, c := range t.Changes {
		o, step := c.Object(), t.Steps[c.Step]
		ref, uid := trace.RefOf(o), o.GetUID()
		hadOwner[uid] = hadOwner[uid] || len(o.GetOwnerReferences()) > 0
		switch {
		case c.Old == nil && step.Role == trace.User && strings.Contains(ref.Group, "."):
			users[uid], subjects[ref.Key()] = true, math.MaxInt
		case c.New == nil && users[uid]:
			subjects[ref.Key()] = c.At
		case ref.Kind == "Namespace" && step.Role == trace.User && step.Phase == trace.Teardown:
			deleted[ref.Name] = c.Step
		case c.New == nil && step.Role == trace.ControlPlane && !hadOwner[uid] && madeAt[uid] > 0:
			reconcile := t.ReconcileOf(t.Steps[madeAt[uid]])
			if reconcile == nil {
				continue
			}
			gone, known := subjects[reconcile.Object.Key()]
			if known && slices.ContainsFunc(t.Settles, func(s trace.Settle) bool {
				return s.End == trace.Quiet && max(gone, madeAt[uid]) <= s.To && s.To < deleted[ref.Namespace]
			}) {
				swept = append(swept, o)
			}
		}
	}
	return swept
}

// cancel strikes from both lists the remnants that pair up by a key.
func cancel(a, b []remnant, key func(remnant) string) (restOfA, restOfB []remnant) {
	for _, x := range a {
		if at := slices.IndexFunc(b, func(y remnant) bool { return key(x) == key(y) }); at >= 0 {
			b = slices.Delete(b, at, at+1)
		} else {
			restOfA = append(restOfA, x)
		}
	}
	return restOfA, b
}

// failedRemoval returns the operator's last attempt to delete a thing, if it failed.
func failedRemoval(t *trace.Trace, x remnant) *trace.Step {
	id := x.object.Name[strings.LastIndexAny(x.object.Name, "/ ")+1:]
	for _, s := range slices.Backward(t.Steps[x.step:]) {
		if s.Role != trace.Operator || s.Call == nil || !strings.EqualFold(s.Call.Verb, "delete") {
			continue
		}
		if s.Object == x.object || (s.Kind == trace.Remote && x.object.Kind == "" && strings.Contains(s.Call.URL, "/"+id)) {
			if s.Error == "" {
				return nil
			}
			return s
		}
	}
	return nil
}
