package properties

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/sim/trace"
)

func init() { checks["stays-up"] = staysUp }

// staysUp demands that no operator panics, or exits of its own accord. An exit after
// its CRD was deleted is a warning, since few operators are meant to outlive that.
func staysUp(r *Run) []trace.Violation {
	var violations []trace.Violation
	first, exits := map[string]int{}, map[string]int{}
	for _, s := range r.Trace.Steps {
		var message, cause string
		var deletion *trace.Step
		switch {
		case s.Panic:
			message, cause = fmt.Sprintf("%s panicked: %s", doer(s), s.Error), "panic "+gist(s.Error)
		case s.Kind == trace.Exit && !s.Excused:
			message, cause = fmt.Sprintf("%s exited: %s", s.Actor, s.Error), "exit "+controller(s)
			if refused := refusedWatch(r.Trace, s); refused != nil {
				message += "; its cache could not " + refused.Action + ": " + refused.Error
			}
			if deletion = lostCRD(r.Trace, s); deletion != nil {
				message = fmt.Sprintf("%s exited after its CRD was deleted: %s", s.Actor, strings.TrimPrefix(message, s.Actor+" exited: "))
				cause += " without its CRD"
			}
			exits[cause]++
		default:
			continue
		}
		at, seen := first[cause]
		if !seen {
			at, first[cause] = len(violations), len(violations)
			v := trace.Violation{Message: message, Cause: cause, Step: s.Index, Evidence: withCalls(r.Trace, s)}
			if deletion != nil {
				v.Warning, v.Evidence = true, append(v.Evidence, deletion.Index)
			}
			violations = append(violations, v)
		}
		if exits[cause] > 1 {
			violations[at].Details = []string{fmt.Sprintf("it crash-loops: it was restarted and exited again, %d times in all", exits[cause])}
		}
	}
	return violations
}

// refusedWatch returns the last request of an informer that the API server refused
// in the life that ended with an exit.
func refusedWatch(t *trace.Trace, exit *trace.Step) *trace.Step {
	for _, s := range slices.Backward(t.Steps[:exit.Index]) {
		if s.Kind == trace.Start && s.Actor == exit.Actor {
			break
		}
		if s.Kind == trace.Request && s.Error != "" && s.Fault == "" && strings.HasPrefix(s.Actor, exit.Actor+"/watch:") {
			return s
		}
	}
	return nil
}
