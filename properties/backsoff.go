package properties

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/reconsim/reconsim/internal/oracle/lineage"
	"github.com/reconsim/reconsim/sim/trace"
)

func init() { checks["backs-off"] = backsOff }

const (
	// A storm has so many attempts, over so long a time.
	stormAttempts = 12
	stormLength   = 2 * time.Minute
	// slowEnough is the pause from which repeating a refused write is a poll, and does no harm.
	slowEnough = time.Minute
	// hammering is the pause below which it does harm whatever the answer was.
	hammering = time.Second
)

// streak is the attempts at one write that have all failed alike, and after which the user did nothing.
type streak []*trace.Step

// backsOff warns of a write that is turned down again and again, and repeated no more slowly.
func backsOff(r *Run) (violations []trace.Violation) {
	t := r.Trace
	type write struct{ actor, action, key string }
	open := map[write]streak{}
	var order []write
	end := func(w write, goesOn bool) {
		if s := open[w]; s.isStorm(t, goesOn) {
			if v := s.explain(t); !slices.ContainsFunc(violations, func(seen trace.Violation) bool { return seen.Cause == v.Cause }) {
				violations = append(violations, v)
			}
		}
		delete(open, w)
	}
	for _, s := range t.Steps[:max(t.Outcome, 0)+1] {
		if s.Role == trace.User || s.Kind == trace.Start {
			for _, w := range order {
				end(w, false)
			}
			order = order[:0]
		}
		if s.Role != trace.Operator || !lineage.IsWrite(s) || !s.Object.IsState() || (s.Error == "" && len(open) == 0) {
			continue
		}
		w := write{actor: s.Actor, action: s.Action}
		if reconcile := t.ReconcileOf(s); reconcile != nil {
			w.key = reconcile.Object.Key()
		}
		if len(open[w]) > 0 && open[w][0].Call.Code != s.Call.Code {
			end(w, false)
		}
		// A cache that is behind brings conflicts until it has caught up.
		if s.Call.Code >= http.StatusBadRequest && (s.Kind == trace.Remote || (s.Call.Code != http.StatusConflict && s.Call.Code != http.StatusNotFound)) {
			if open[w] = append(open[w], s); len(open[w]) == 1 {
				order = append(order, w)
			}
		}
	}
	for _, w := range order {
		end(w, true)
	}
	return violations
}

// pause returns the mean time between the attempts.
func (s streak) pause() time.Duration { return (s[len(s)-1].At - s[0].At) / time.Duration(len(s)-1) }

// isEven reports whether no pause is several times another, as they are within a backoff.
func (s streak) isEven() bool {
	var pauses []time.Duration
	for i := range s[1:] {
		pauses = append(pauses, s[i:i+2].pause())
	}
	return slices.Max(pauses) < 3*slices.Min(pauses)
}

// isStorm reports whether the attempts come as fast in the end as they did before. A run that
// did not wait long shows only the start of one that goes on, which then asks for a patient run.
func (s streak) isStorm(t *trace.Trace, goesOn bool) bool {
	if len(s) < 3 {
		return false
	}
	last := s[len(s)-1]
	limit := hammering
	// Other refusals than for a request's content, if they were injected, are like any outage.
	if lineage.Refused(last) && (last.Fault == "" || last.Kind == trace.Request || last.Call.Code == http.StatusBadRequest) {
		limit = slowEnough
	}
	if len(s) >= stormAttempts && (last.At-s[0].At >= stormLength || len(s) >= 10*stormAttempts) {
		early, late := s[:stormAttempts/2].pause(), s[len(s)-stormAttempts/2:].pause()
		return late < hammering || (late < limit && (late < 4*early || late < 10*hammering) && s[len(s)-stormAttempts/2:].isEven())
	}
	reconcile := t.ReconcileOf(last)
	return goesOn && limit == slowEnough && last.Fault == "" && reconcile != nil && reconcile.Trigger == trace.Timer &&
		reconcile.Requeue > 0 && reconcile.Requeue < limit && t.Steps[t.Outcome].At-last.At <= reconcile.Requeue &&
		reconcile.Requeue < s[len(s)-2:].pause()*3/2
}

func (s streak) explain(t *trace.Trace) trace.Violation {
	first, last := s[0], s[len(s)-1]
	v := trace.Violation{
		Message: fmt.Sprintf("%s repeats %s every %s, although it is answered with %d each time: %s",
			doer(last), last.Action, s[max(0, len(s)-stormAttempts/2):].pause().Round(100*time.Millisecond), last.Call.Code, last.Error),
		Details: []string{fmt.Sprintf("it has tried %d times in %s; return the error, so that the work queue backs off, or wait for the spec to change", len(s), (last.At - first.At).Round(time.Second))},
		Object:  last.Object, Step: last.Index, Evidence: []int{first.Index, s[1].Index, last.Index}, Warning: true,
		Cause: fmt.Sprintf("%s %s %s", controller(last), last.Call.Verb, last.Object.Kind),
	}
	if reconcile := t.ReconcileOf(last); reconcile != nil && last.Kind == trace.Remote {
		v.Object = reconcile.Object
	}
	return v
}
