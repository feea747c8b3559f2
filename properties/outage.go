package properties

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/reconsim/reconsim/internal/play/faults"
	"github.com/reconsim/reconsim/sim/trace"
)

// outage is the time for which an injected fault made calls fail. Each has ended by
// the end of a run, so none is a reason why an object is still there.
type outage struct{ from, to time.Duration }

type outages []outage

func outagesOf(t *trace.Trace) (all outages) {
	for _, s := range t.Steps {
		words := strings.Fields(s.Fault)
		if len(words) == 0 || !faults.Named(words[0]).Outage {
			continue
		}
		length, _ := time.ParseDuration(words[len(words)-1]) // One that has no length strikes a single call.
		o := outage{s.At, s.At + length}
		if s.Kind == trace.Webhook {
			o.from = t.Steps[s.Cause].At // The request that it refuses began earlier.
		}
		all = append(all, o)
	}
	return all
}

// struck reports whether a call failed because of an outage.
func (all outages) struck(s *trace.Step) bool {
	return (unavailable(s) || (s.Fault != "" && s.Error != "")) && slices.ContainsFunc(all, func(o outage) bool { return o.from <= s.At && s.At <= o.to })
}

// unavailable reports whether a call failed in the way that says "try again".
func unavailable(s *trace.Step) bool {
	return s.Call != nil && (s.Call.Code >= http.StatusInternalServerError || s.Call.Code == http.StatusTooManyRequests || (s.Call.Code == 0 && s.Error != ""))
}

// disturbed reports whether an outage struck the last reconcile of an object that
// began by a given step.
func (all outages) disturbed(t *trace.Trace, object trace.Ref, by int) bool {
	if len(all) == 0 {
		return false
	}
	for _, s := range slices.Backward(t.Steps[:by+1]) {
		if s.Kind == trace.Reconcile && s.Object.Key() == object.Key() {
			return slices.ContainsFunc(withCalls(t, s), func(i int) bool { return all.struck(t.Steps[i]) })
		}
	}
	return false
}
