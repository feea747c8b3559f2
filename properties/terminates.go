package properties

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

func init() { checks["terminates"] = terminates }

// terminates demands that after teardown every object that was deleted is gone.
// It blames the objects at the end of the chain of what waits for what.
func terminates(r *Run) []trace.Violation {
	t := r.Trace
	if !t.Complete {
		return r.abstain(cutShort)
	}
	stuck := stuckObjects(r)
	var violations []trace.Violation
	blamed := map[trace.Ref]bool{}
	for _, o := range stuck {
		blamed[trace.RefOf(o)] = true
	}
	step := 0
	for _, h := range holdups(r, stuck) {
		// Violations are reported in the order of their steps.
		step = max(step, h.Step)
		h.Step = step
		violations = append(violations, h.Violation)
	}
	for _, f := range t.Failures {
		if f.Stuck && !blamed[f.Object] {
			violations = append(violations, trace.Violation{Message: f.Message, Object: f.Object, Step: f.Step, Cause: f.Object.Kind + " " + gist(f.Message)})
		}
	}
	return violations
}

// holdup is a stuck object that Kubernetes keeps for the sake of no other.
type holdup struct {
	trace.Violation
	// owners counts the stuck objects above it, whose operators may be waiting for it.
	owners int
	// waits is true if nothing is seen to fail for it.
	waits bool
}

// holdups names every stuck object, as a holdup or as one that waits for it. The one
// that most likely holds the rest is first.
func holdups(r *Run, stuck []*unstructured.Unstructured) []holdup {
	var all []holdup
	named := map[trace.Ref]bool{}
	add := func(o *unstructured.Unstructured) {
		ref := trace.RefOf(o)
		h := holdup{waits: true}
		if len(all) < maxExplained {
			l := lifeOf(r.Trace, o)
			h = holdup{explainStuck(r, o, l), len(reach(o, stuck, ownedBy)), causeOfStuck(o, l) == ""}
		} else {
			h.Violation = trace.Violation{Object: ref, Step: r.Trace.Last(), Message: neverDeleted(o), Cause: ref.Kind}
		}
		named[ref] = true
		for _, link := range reach(o, stuck, func(held, waiter *unstructured.Unstructured) bool { return waitsFor(waiter, held) }) {
			awaited := trace.RefOf(link.from).String()
			if link.from == o {
				awaited = "it"
			}
			named[trace.RefOf(link.to)] = true
			h.Details = append(h.Details, fmt.Sprintf("%s waits for %s in turn", trace.RefOf(link.to), awaited))
		}
		all = append(all, h)
	}
	for _, o := range stuck {
		if !slices.ContainsFunc(stuck, func(other *unstructured.Unstructured) bool { return waitsFor(o, other) }) {
			add(o)
		}
	}
	for _, o := range stuck {
		if !named[trace.RefOf(o)] {
			add(o) // It and others wait for each other.
		}
	}
	slices.SortStableFunc(all, func(a, b holdup) int {
		if a.owners != b.owners || a.waits == b.waits {
			return cmp.Or(b.owners-a.owners, a.Step-b.Step)
		}
		if a.waits {
			return 1
		}
		return -1
	})
	return all
}

type link struct{ from, to *unstructured.Unstructured }

// reach follows a relation from one object, and returns how it came to each other one.
func reach(start *unstructured.Unstructured, among []*unstructured.Unstructured, related func(from, to *unstructured.Unstructured) bool) []link {
	links, seen := []link{{to: start}}, map[*unstructured.Unstructured]bool{start: true}
	for i := 0; i < len(links); i++ {
		for _, o := range among {
			if !seen[o] && related(links[i].to, o) {
				links, seen[o] = append(links, link{links[i].to, o}), true
			}
		}
	}
	return links[1:]
}

// maxExplained bounds the objects that one property explains, each of which costs
// a pass over the trace.
const maxExplained = 200

// stuckObjects returns what is still terminating at the end. In a run that never
// became quiet, what was made during the last wait is only on its way out.
func stuckObjects(r *Run) []*unstructured.Unstructured {
	t, passing := r.Trace, map[types.UID]bool{}
	if last := len(t.Settles) - 1; last >= 0 && t.Settles[last].End != trace.Quiet {
		for _, c := range t.Changes {
			if c.Old == nil && c.At > t.Settles[last].From {
				passing[c.New.GetUID()] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(r.left()), func(o *unstructured.Unstructured) bool {
		return objects.Marks(o) == 0 || !trace.RefOf(o).IsState() || passing[o.GetUID()] || isRetained(r, o)
	})
}

// waitsFor reports whether Kubernetes itself keeps o until other has gone.
func waitsFor(o, other *unstructured.Unstructured) bool {
	switch ref := trace.RefOf(o); {
	case o == other:
		return false
	case ref.Group == "" && ref.Kind == "Namespace":
		return other.GetNamespace() == ref.Name
	case ref.Kind == "CustomResourceDefinition":
		group, _, _ := unstructured.NestedString(o.Object, "spec", "group")
		kind, _, _ := unstructured.NestedString(o.Object, "spec", "names", "kind")
		return trace.RefOf(other).Group == group && other.GetKind() == kind
	case slices.Contains(o.GetFinalizers(), claimProtection) && mounts(other, ref):
		return true
	default:
		return slices.Contains(o.GetFinalizers(), metav1.FinalizerDeleteDependents) &&
			slices.ContainsFunc(other.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
				return owner.UID == o.GetUID() && ptr.Deref(owner.BlockOwnerDeletion, false)
			})
	}
}

func mounts(pod *unstructured.Unstructured, claim trace.Ref) bool {
	return pod.GetNamespace() == claim.Namespace && slices.Contains(objects.ClaimsOf(pod), claim.Name)
}

// isRetained reports whether a volume is kept only by a claim that a StatefulSet has made,
// and that nobody has deleted. To keep those is what a StatefulSet is meant to do.
func isRetained(r *Run, volume *unstructured.Unstructured) bool {
	uid, _, _ := unstructured.NestedString(volume.Object, "spec", "claimRef", "uid")
	isClaim := func(o *unstructured.Unstructured) bool { return string(o.GetUID()) == uid && objects.Marks(o) == 0 }
	return uid != "" && slices.ContainsFunc(r.left(), isClaim) && slices.ContainsFunc(r.Trace.Changes, func(c trace.Change) bool {
		return c.Old == nil && isClaim(c.New) && objects.OfWorkloads(r.Trace.Steps[c.Step])
	})
}

func ownedBy(o, owner *unstructured.Unstructured) bool {
	return slices.ContainsFunc(o.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.UID == owner.GetUID() })
}
