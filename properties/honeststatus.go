package properties

import (
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/internal/oracle/lineage"
	"github.com/reconsim/reconsim/sim/trace"
)

func init() { checks["honest-status"] = honestStatus }

// honestStatus warns of a write that calls an object Ready, for its current generation, although
// its writer cannot have seen that a workload of that object has rolled out.
func honestStatus(r *Run) (violations []trace.Violation) {
	t, h := r.Trace, r.history()
	for _, workload := range h.Lives {
		if workload.Group != "apps" || !slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, workload.Kind) {
			continue
		}
		owner := h.OwnerOf(workload)
		if owner == nil {
			continue
		}
		for _, c := range owner.Changes {
			claim := t.Steps[c.Step]
			if claim.Role != trace.Operator || !claimsReady(c) || !owner.Lives(c.At) {
				continue
			}
			if lag, evidence := lagAt(t, workload, claim); lag != "" {
				violations = append(violations, trace.Violation{
					Message: fmt.Sprintf("%s called %s Ready at generation %d, but %s %s", doer(claim), owner.Ref, c.New.GetGeneration(), workload.Ref, lag),
					Object:  owner.Ref, Step: c.Step, Evidence: []int{evidence, c.Step}, Warning: true,
					Cause: owner.Kind + " before its " + workload.Kind,
				})
				break
			}
		}
	}
	return violations
}

// claimsReady reports whether a change makes an object Ready, or says so of a new generation.
func claimsReady(c trace.Change) bool {
	before, was := lineage.ReadinessOf(c.Old)
	now, generation := lineage.ReadinessOf(c.New)
	return now == lineage.Ready && (generation == 0 || generation == c.New.GetGeneration()) && (before != lineage.Ready || was != generation)
}

// lagAt says what a workload lacked in every version that the reconcile of a claim can have
// gone by, and gives the step that wrote the last of them. It returns "" if one had rolled out.
func lagAt(t *trace.Trace, workload *lineage.Life, claim *trace.Step) (lag string, evidence int) {
	reconcile := t.ReconcileOf(claim)
	if reconcile == nil {
		return "", 0
	}
	oldest := surelyKnown(t, reconcile, workload.Ref, claim.Index)
	for _, c := range workload.Changes {
		if c.New != nil && t.ReconcileOf(t.Steps[c.Step]) == reconcile && (c.Old == nil || !sameTemplate(c.Old, c.New)) {
			if c.Step > claim.Index {
				return "had not even been given its new Pod template", c.Step
			}
			oldest = max(oldest, c.At)
		}
	}
	if !workload.Lives(oldest) {
		return "", 0 // It may not have known of the workload at all.
	}
	for i, c := range workload.Changes {
		if c.At >= claim.Index || (i+1 < len(workload.Changes) && workload.Changes[i+1].At <= oldest) {
			continue
		}
		if lag, evidence = rolloutLag(workload.Changes[:i+1]), c.Step; lag == "" {
			break
		}
	}
	return lag, evidence
}

// surelyKnown returns a step after which an object stood as a reconcile knew it, or was older.
func surelyKnown(t *trace.Trace, reconcile *trace.Step, object trace.Ref, before int) (known int) {
	for _, s := range t.Steps[:before] {
		switch {
		case s.Object != object || s.Error != "" || s.Fault != "":
		case s.Kind == trace.Delivery && s.Index < reconcile.Index && sameProcess(s, reconcile):
			known = s.Cause
		case s.Kind == trace.Request && s.Cause == reconcile.Index:
			known = s.Index
		}
	}
	return known
}

func sameTemplate(a, b *unstructured.Unstructured) bool {
	before, _, _ := unstructured.NestedFieldNoCopy(a.Object, "spec", "template")
	after, _, _ := unstructured.NestedFieldNoCopy(b.Object, "spec", "template")
	return reflect.DeepEqual(before, after)
}

// rolloutLag says what the last of a workload's versions lacks, or returns "". Pods that are
// only surplus do not count, nor does an update that its strategy holds back.
func rolloutLag(versions []trace.Change) string {
	o := versions[len(versions)-1].New
	if o == nil {
		return ""
	}
	number := func(path ...string) int64 {
		n, _, _ := unstructured.NestedInt64(o.Object, path...)
		return n
	}
	want, ready, updated := number("spec", "replicas"), number("status", "readyReplicas"), number("status", "updatedReplicas")
	observed := number("status", "observedGeneration")
	if o.GetKind() == "DaemonSet" {
		want, ready, updated = number("status", "desiredNumberScheduled"), number("status", "numberReady"), number("status", "updatedNumberScheduled")
	}
	paused, _, _ := unstructured.NestedBool(o.Object, "spec", "paused")
	heldBack := paused || text(o, "spec", "updateStrategy", "type") == "OnDelete" || number("spec", "updateStrategy", "rollingUpdate", "partition") > 0
	switch {
	case ready < want:
		return fmt.Sprintf("had %d of %d replicas ready", ready, want)
	case want == 0 || heldBack:
		return ""
	case slices.ContainsFunc(versions, func(c trace.Change) bool { return c.New.GetGeneration() >= observed && !sameTemplate(c.New, o) }):
		return "had not begun to roll out its new Pod template"
	case updated < want:
		return fmt.Sprintf("had updated %d of %d replicas", updated, want)
	default:
		return ""
	}
}
