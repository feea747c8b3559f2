package properties

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reconsim/reconsim/internal/cluster/actions"
	"github.com/reconsim/reconsim/sim/trace"
)

func init() { checks["no-lost-finalizer"] = noLostFinalizer }

// noLostFinalizer demands that no operator's write removes a finalizer that the
// writer never saw, or one that had moved into the place of the one it meant.
func noLostFinalizer(r *Run) []trace.Violation {
	t := r.Trace
	var violations []trace.Violation
	for i, c := range t.Changes {
		write := t.Steps[c.Step]
		if c.Old == nil || write.Role != trace.Operator || write.Kind != trace.Request {
			continue
		}
		ref, uid := trace.RefOf(c.Old), c.Old.GetUID()
		for _, finalizer := range c.Old.GetFinalizers() {
			if c.New != nil && slices.Contains(c.New.GetFinalizers(), finalizer) {
				continue
			}
			blind, byIndex := blindness(write.Call, finalizer)
			if !blind {
				continue
			}
			v := trace.Violation{Object: ref, Step: write.Index, Evidence: []int{write.Index}, Cause: ref.Kind + " by " + controller(write)}
			v.Details = []string{"the write replaces the whole list and names no resourceVersion; use an optimistic lock"}
			if byIndex {
				v.Details = []string{"the patch goes by a position in the list; put a test of that entry before it"}
			}
			adder, mover := placing(t, t.Changes[:i], uid, finalizer)
			switch {
			case !saw(t, write, uid, finalizer):
				v.Message = fmt.Sprintf("%s removed finalizer %q, which it never saw, from %s", doer(write), finalizer, ref)
				v.Evidence = append(v.Evidence, adder.Index)
				v.Details = append(v.Details, doer(adder)+" had added it after the writer read the object")
			case byIndex && mover != adder && controller(adder) != controller(write) && !couldKnow(t, write, mover):
				v.Message = fmt.Sprintf("%s removed finalizer %q from %s by its position, which was another's when it read the list", doer(write), finalizer, ref)
				v.Evidence = append(v.Evidence, mover.Index)
				v.Details = append(v.Details, doer(mover)+" had changed the list since")
			default:
				continue
			}
			violations = append(violations, v)
		}
	}
	return violations
}

var finalizerIndex = regexp.MustCompile(`^/metadata/finalizers/\d+$`)

// blindness reports whether a write can remove a finalizer without meaning to, and if
// so whether it goes by a position in the list. One that names a version or the
// finalizer cannot, and server-side apply drops only the sender's own fields.
func blindness(call *trace.Call, finalizer string) (blind, byIndex bool) {
	switch {
	case call.Verb == "update":
		return actions.MetadataIn(call.Request).ResourceVersion == "", false
	case call.Verb != "patch" || strings.HasPrefix(call.ContentType, "application/apply-patch") ||
		bytes.Contains(call.Request, []byte(strconv.Quote(finalizer))):
		return false, false
	}
	var operations []struct{ Op, Path string }
	if json.Unmarshal(call.Request, &operations) != nil { // A merge patch.
		return actions.MetadataIn(call.Request).ResourceVersion == "", false
	}
	for _, o := range operations {
		if o.Path == "/metadata/resourceVersion" && o.Op != "remove" {
			return false, false
		}
		byIndex = byIndex || (o.Op != "test" && finalizerIndex.MatchString(o.Path))
	}
	return true, byIndex
}

// saw reports whether the controller that made a write had been shown a finalizer.
// If it has read the object through no client that the run can see into, whatever
// reached its process counts.
func saw(t *trace.Trace, write *trace.Step, uid types.UID, finalizer string) bool {
	operator, _, _ := strings.Cut(write.Actor, "/")
	readIt, reachedProcess := false, false
	for _, s := range t.Steps[:write.Index] {
		if len(s.Saw) == 0 {
			continue
		}
		shown := slices.Contains(s.Saw, trace.Sighting{UID: uid, Finalizer: finalizer})
		if s.Actor == write.Actor {
			if shown {
				return true
			}
			readIt = readIt || (slices.Contains(s.Saw, trace.Sighting{UID: uid}) && (s.Call == nil || s.Call.Verb == "get" || s.Call.Verb == "list"))
		}
		reachedProcess = reachedProcess || (shown && (s.Actor == operator || strings.HasPrefix(s.Actor, operator+"/")))
	}
	return !readIt && reachedProcess
}

// placing returns the write that added a finalizer, and the last that changed its position.
func placing(t *trace.Trace, changes []trace.Change, uid types.UID, finalizer string) (adder, mover *trace.Step) {
	adder, mover = t.Steps[0], t.Steps[0]
	for _, c := range changes {
		if c.New == nil || c.New.GetUID() != uid {
			continue
		}
		before := -1
		if c.Old != nil {
			before = slices.Index(c.Old.GetFinalizers(), finalizer)
		}
		if slices.Index(c.New.GetFinalizers(), finalizer) != before {
			if mover = t.Steps[c.Step]; before < 0 {
				adder = mover
			}
		}
	}
	return adder, mover
}

// couldKnow reports whether the sender of a write can have read the object as an earlier
// write left it: in a reply of its own, or from its cache when its code last ran.
func couldKnow(t *trace.Trace, write, earlier *trace.Step) bool {
	reconcile := t.ReconcileOf(write)
	if reconcile == nil {
		return true // There is no telling when it read.
	}
	ofItsKind := func(s *trace.Step) bool {
		return s.Kind == trace.Request && s.Index >= earlier.Index && s.Object.Kind == write.Object.Kind && (s.Object.Name == "" || s.Object == write.Object)
	}
	lastRan := reconcile.Index
	for _, s := range t.Steps[reconcile.Index:write.Index] {
		if t.ReconcileOf(s) == reconcile {
			if lastRan = s.Index; ofItsKind(s) {
				return true
			}
		}
	}
	if t.Steps[lastRan].At < write.At {
		lastRan = write.Index // It may have slept, and read again.
	}
	operator, _, _ := strings.Cut(write.Actor, "/")
	return slices.ContainsFunc(t.Steps[:lastRan], func(s *trace.Step) bool {
		delivered := s.Kind == trace.Delivery && s.Object == write.Object && s.Index > earlier.Index && (s.Cause == 0 || s.Cause >= earlier.Index)
		return strings.HasPrefix(s.Actor, operator+"/watch:") && (delivered || ofItsKind(s))
	})
}
