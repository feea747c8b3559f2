package record

import (
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

// StepDigest hashes what a step did and when. It leaves out what depends on the
// machine: source lines, logs, and the bodies of Events and Leases, which carry
// the host's name.
func StepDigest(s *trace.Step) uint64 {
	sum := uint64(s.At)
	for _, text := range []string{s.Actor, s.Action, s.Fault} {
		sum = objects.Mix(sum, objects.Hash(text))
	}
	if s.Kind != trace.Exit { // Of controllers that fail at one instant, a manager reports any one.
		sum = objects.Mix(sum, objects.Hash(s.Error))
	}
	if s.Call != nil {
		sum = objects.Mix(sum, uint64(s.Call.Code))
		if s.Object.IsState() && s.Kind != trace.Webhook {
			sum = objects.Mix(sum, objects.Hash(s.Call.Request))
		}
	}
	return sum
}

// Digest hashes a whole trace.
func Digest(t *trace.Trace) uint64 {
	var sum uint64
	for _, s := range t.Steps {
		sum = objects.Mix(sum, StepDigest(s))
	}
	for _, c := range t.Changes {
		sum = objects.Mix(sum, objects.Mix(uint64(c.Step), uint64(c.Revision)))
	}
	return sum
}
