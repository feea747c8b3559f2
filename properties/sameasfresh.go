package properties

import (
	"fmt"
	"slices"

	"github.com/reconsim/reconsim/internal/oracle/outcome"
	"github.com/reconsim/reconsim/sim/trace"
)

func init() { checks["same-as-fresh"] = sameAsFresh }

// sameAsFresh warns of a key that an operator copied and did not take away when the user
// did, so that a fresh install of the final specs does not have it. The reference run
// leaves it behind too, so same-outcome cannot see that.
func sameAsFresh(r *Run) []trace.Violation {
	t := r.Trace
	if r.Fresh == nil || !cameToRest(t) {
		return nil
	}
	leftovers := outcome.Leftovers(t)
	if len(leftovers) == 0 {
		return nil
	}
	fresh := r.Fresh()
	if fresh == nil {
		return nil
	}
	var violations []trace.Violation
	for _, left := range leftovers {
		if !left.AbsentFrom(fresh.Trace) || slices.ContainsFunc(violations, func(v trace.Violation) bool { return v.Object == left.Object }) {
			continue
		}
		writer := t.Steps[left.Written]
		violations = append(violations, trace.Violation{
			Message: fmt.Sprintf("%s keeps %s, which %s wrote, after %q took that key away; a fresh install does not have it",
				left.Object, left.Path, doer(writer), t.Steps[left.Removed].Action),
			Object: left.Object, Step: t.Outcome, Evidence: []int{left.Written, left.Removed}, Warning: true,
			Cause: left.Object.Kind + " key left by " + controller(writer),
		})
	}
	return violations
}
