package properties

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reconsim/reconsim/sim/trace"
)

// noLostFinalizer demands that no operator's write removes a finalizer that the
// writer never saw.
func noLostFinalizer(r *Run) []trace.Violation {
	t := r.Trace
	var violations []trace.Violation
	for i, c := range t.Changes {
		write := t.Steps[c.Step]
		if c.Old == nil || write.Role != trace.Operator || write.Kind != trace.Request || !blind(write.Call) {
			continue
		}
		for _, finalizer := range c.Old.GetFinalizers() {
			kept := c.New != nil && slices.Contains(c.New.GetFinalizers(), finalizer)
			if kept || bytes.Contains(write.Call.Request, []byte(finalizer)) || saw(t, write, c.Old.GetUID(), finalizer) {
				continue
			}
			ref := trace.RefOf(c.Old)
			v := trace.Violation{
				Message: fmt.Sprintf("%s removed finalizer %q, which it never saw, from %s", doer(write), finalizer, ref),
				Details: []string{"the write replaces the whole list and names no resourceVersion; use an optimistic lock"},
				Object:  ref, Step: write.Index, Evidence: []int{write.Index}, Cause: ref.Kind + " by " + controller(write),
			}
			if adder := addition(t, t.Changes[:i], c.Old.GetUID(), finalizer); adder != nil {
				v.Evidence = append(v.Evidence, adder.Index)
				v.Details = append(v.Details, doer(adder)+" had added it after the writer read the object")
			}
			violations = append(violations, v)
		}
	}
	return violations
}

// blind reports whether a write can overwrite what its sender has not read. One
// that names a version, or tests first, cannot; and server-side apply drops only
// the sender's own fields.
func blind(call *trace.Call) bool {
	switch {
	case call.Verb == "update":
		return !strings.Contains(call.ContentType, "protobuf") && !bytes.Contains(call.Request, []byte(`"resourceVersion"`))
	case call.Verb != "patch" || strings.HasPrefix(call.ContentType, "application/apply-patch"):
		return false
	default:
		return !bytes.Contains(call.Request, []byte(`resourceVersion"`))
	}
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

func addition(t *trace.Trace, changes []trace.Change, uid types.UID, finalizer string) *trace.Step {
	for _, c := range slices.Backward(changes) {
		if c.New != nil && c.New.GetUID() == uid && (c.Old == nil || !slices.Contains(c.Old.GetFinalizers(), finalizer)) {
			return t.Steps[c.Step]
		}
	}
	return nil
}
