package runner

import (
	"slices"
	"sync"

	"github.com/reconsim/reconsim/internal/output/redact"
	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/internal/play/record"
	"github.com/reconsim/reconsim/scenarios"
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
	hide := sync.OnceValue(func() *redact.Redactor { return redact.New(r.scenario, played.Trace) })
	if job.Full {
		played.ResolveSites()
		outcome.Trace = hide().Trace()
	}
	for _, s := range run.Specs {
		if s.Failed {
			s.Message = hide().Text(s.Message)
		}
	}
	if !job.Brief {
		// The order is the plain one but for the delays, so who overtook whom follows from those.
		outcome.Departures = slices.DeleteFunc(played.Departures(), func(d scenarios.Departure) bool { return d.Fault == "" && d.For == 0 })
	}
	return outcome
}
