package properties

import "github.com/reconsim/reconsim/sim/trace"

func init() { checks["assert"] = assertions }

// assertions demands that the scenario's own steps do what they say.
func assertions(r *Run) []trace.Violation {
	var violations []trace.Violation
	for _, f := range r.Trace.Failures {
		if f.Stuck {
			continue // That breaks terminates.
		}
		v := trace.Violation{Message: f.Message, Object: f.Object, Step: f.Step, Cause: gist(f.Message)}
		for _, c := range r.Trace.Changes {
			if c.At <= f.Step && !c.Routine && trace.RefOf(c.Object()) == f.Object {
				v.Evidence = []int{c.Step}
			}
		}
		violations = append(violations, v)
	}
	return violations
}
