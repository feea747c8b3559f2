package properties

import (
	"slices"

	"github.com/reconsim/reconsim/sim/trace"
)

// twins picks from a group that has grown too large the members that one call has made
// more than once: with the same body if there are such, or else with any. The rest of the
// group is meant to be there. If no two are alike, it returns them all.
func twins(t *trace.Trace, members []member) []member {
	call := func(s *trace.Step) [2]string { return [2]string{s.Actor + " " + s.Action} }
	request := func(s *trace.Step) [2]string {
		key := call(s)
		if s.Call != nil {
			key[1] = string(s.Call.Request)
		}
		return key
	}
	for _, likeness := range []func(*trace.Step) [2]string{request, call} {
		counts := map[[2]string]int{}
		for _, m := range members {
			counts[likeness(t.Steps[m.step])]++
		}
		if alike := slices.DeleteFunc(slices.Clone(members), func(m member) bool { return counts[likeness(t.Steps[m.step])] == 1 }); len(alike) > 0 {
			return alike
		}
	}
	return members
}
