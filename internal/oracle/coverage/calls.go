package coverage

import (
	"net/http"
	"strings"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// Call is a place in an operator's code that a run has reached, and the first call that it made from there.
type Call struct {
	// Kind is the same for all calls by one controller with one verb and one kind of object.
	// Path also takes in the reconcile's call before it, and how that ended.
	Kind, Path            uint64
	Move                  scenarios.Move
	Remote, Stream, Write bool `json:",omitempty"`
	// Before is the reconcile's move before it, and Key the key of the reconcile.
	Before scenarios.Move
	Key    string
	// Next, if set, makes it no call but the watch event of a reconcile's write to its own object.
	// It is the reconcile that follows that one.
	Next *scenarios.Move `json:",omitempty"`
	// Made is the last object that the user had made by then, if the user had done nothing else.
	Made trace.Ref `json:",omitzero"`
}

// Calls returns the places that a run has reached with a call that no fault struck.
func Calls(t *trace.Trace) (calls []Call) {
	made, before, seen := map[scenarios.Move]int{}, map[int]uint64{}, map[uint64]bool{}
	latest, reconciles := map[int]scenarios.Move{}, map[int]scenarios.Move{} // by a reconcile's step
	usersLast, onlyMade := trace.Ref{}, true
	for _, s := range t.Steps {
		if s.Role == trace.User && s.Index > 0 {
			if onlyMade = onlyMade && strings.HasPrefix(s.Action, string(scenarios.Apply)); !onlyMade {
				usersLast = trace.Ref{}
			} else {
				usersLast = s.Object
			}
		}
		isCall := (s.Kind == trace.Request || s.Kind == trace.Remote) && s.Cause != 0 && s.Object.IsState()
		if s.Role != trace.Operator || (!isCall && s.Kind != trace.Reconcile && s.Kind != trace.Delivery) {
			continue
		}
		move := scenarios.Move{Actor: s.Actor, Action: s.Action}
		made[move]++
		move.Nth = made[move]
		if s.Kind == trace.Reconcile {
			latest[s.Index], reconciles[s.Index] = move, move
			continue
		}
		if write := t.Steps[s.Cause]; s.Kind == trace.Delivery {
			if next, inReconcile := reconciles[write.Cause]; inReconcile && write.Call != nil && write.Object == s.Object && s.Object.Key() == t.Steps[write.Cause].Object.Key() {
				next.Nth++
				if kind := objects.Mix(kindOf(write), objects.Hash(strings.TrimSuffix(s.Action, s.Object.Key()))); !seen[kind] && s.Phase != trace.Probe {
					seen[kind], calls = true, append(calls, Call{Kind: kind, Path: kind, Move: move, Next: &next})
				}
			}
			continue
		}
		call := Call{Kind: kindOf(s), Move: move, Remote: s.Kind == trace.Remote, Stream: strings.HasPrefix(s.Call.URL, "tcp:")}
		call.Path = objects.Mix(before[s.Cause], call.Kind)
		if previous, inReconcile := latest[s.Cause]; inReconcile {
			call.Before, call.Key, call.Made, latest[s.Cause] = previous, t.Steps[s.Cause].Object.Key(), usersLast, move
		}
		call.Write = !strings.EqualFold(s.Call.Verb, http.MethodGet) && s.Call.Verb != "list"
		before[s.Cause] = objects.Mix(call.Kind, uint64(s.Call.Code/100)) //nolint:gosec // No status is negative.
		if s.Fault == "" && s.Phase != trace.Probe && !seen[call.Path] {
			seen[call.Path], calls = true, append(calls, call)
		}
	}
	return calls
}

func kindOf(s *trace.Step) uint64 {
	what := s.Object.Kind + "/" + s.Call.Subresource
	if s.Kind == trace.Remote && !strings.HasPrefix(s.Call.URL, "tcp:") { // Its path holds names and IDs.
		_, address, _ := strings.Cut(s.Action, " ")
		host, path, _ := strings.Cut(address, "/")
		what = host + strings.Repeat("/", strings.Count(path, "/"))
	}
	return objects.Hash(strings.Replace(s.Actor, "#2/", "/", 1) + " " + s.Call.Verb + " " + what)
}
