package runner

import (
	"slices"

	"github.com/reconsim/reconsim/internal/output/redact"
	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/internal/play/record"
	"github.com/reconsim/reconsim/internal/play/specs"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// runSuite plays a test binary. No property judges it: its own assertions do.
func (r *Runner) runSuite(job Job) Outcome {
	played, run, err := engine.PlaySuite(*job.Suite, r.scenario, job.Plan)
	if err != nil {
		return failed(err)
	}
	outcome := Outcome{
		Steps: played.Trace.Last(), Digest: record.Digest(played.Trace), NoVerdict: played.NoVerdict,
		Unapplied: played.Unapplied, Suite: run,
	}
	failures := slices.DeleteFunc(slices.Clone(run.Specs), func(s *specs.Spec) bool { return !s.Failed })
	messages := make([]trace.Violation, len(failures))
	for i, s := range failures {
		messages[i].Message = s.Message
	}
	if job.Full {
		played.ResolveSites()
		outcome.Trace, messages = redact.Trace(played.Trace, messages)
	} else if len(messages) > 0 {
		messages = redact.Violations(played.Trace, messages)
	}
	for i, s := range failures {
		s.Message = messages[i].Message
	}
	if !job.Brief {
		// The order is the plain one but for the delays, so who overtook whom follows from those.
		outcome.Departures = slices.DeleteFunc(played.Departures(), func(d scenarios.Departure) bool { return d.Fault == "" && d.For == 0 })
	}
	return outcome
}
