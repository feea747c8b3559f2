package runner

import (
	"slices"

	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/sim/trace"
)

// awaitsPods reports whether a program has made a workload and looks at Pods. Workloads
// have none here, so it may wait for ever, at a point that depends on the order.
func (r *Runner) awaitsPods(played *engine.Played) bool {
	does := func(verbs, kinds []string) bool {
		return slices.ContainsFunc(played.Trace.Steps, func(s *trace.Step) bool {
			return s.Kind == trace.Request && s.Role == trace.Operator && slices.Contains(verbs, s.Call.Verb) && slices.Contains(kinds, s.Object.Kind)
		})
	}
	return len(r.subject.Programs) > 0 && does([]string{"list", "watch"}, []string{"Pod"}) &&
		does([]string{"create", "patch"}, []string{"Deployment", "StatefulSet", "DaemonSet"})
}
