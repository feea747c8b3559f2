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
}

// Calls returns the places that a run has reached with a call that no fault struck.
func Calls(t *trace.Trace) (calls []Call) {
	made, before, seen := map[scenarios.Move]int{}, map[int]uint64{}, map[uint64]bool{}
	for _, s := range t.Steps {
		if s.Role != trace.Operator || (s.Kind != trace.Request && s.Kind != trace.Remote) || s.Cause == 0 || !s.Object.IsState() {
			continue
		}
		move := scenarios.Move{Actor: s.Actor, Action: s.Action}
		made[move]++
		move.Nth = made[move]
		call := Call{Kind: kindOf(s), Move: move, Remote: s.Kind == trace.Remote, Stream: strings.HasPrefix(s.Call.URL, "tcp:")}
		call.Path = objects.Mix(before[s.Cause], call.Kind)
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
