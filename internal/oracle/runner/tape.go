package runner

import (
	"slices"

	"github.com/reconsim/reconsim/internal/output/redact"
	"github.com/reconsim/reconsim/internal/play/servers"
	"github.com/reconsim/reconsim/sim/trace"
)

// taped does a job while the answers of real servers are recorded, or are played from the job's
// own. Both start with no baselines, so that they make the same runs in the same order. If the
// operator now asks for something else, the job is done with the real servers.
func (r *Runner) taped(job Job) Outcome {
	tape, err := &servers.Tape{}, error(nil)
	if !job.Record {
		if tape, err = servers.ReadTape(job.Answers); err != nil {
			return Outcome{NoVerdict: "its recorded answers are damaged (" + err.Error() + "); without them, it plays against the real server"}
		}
	}
	subject, record := *r.subject, job.Record
	subject.Servers.Tape, job.Record, job.Answers = tape, false, nil
	other := New(&subject, r.scenario)
	other.built = true
	outcome := other.Run(job)
	switch {
	case tape.Missed:
		return r.Run(job)
	case record && !outcome.secretAnswers:
		outcome.Answers = tape.Bytes()
	}
	return outcome
}

// holdsSecret reports whether a server has said the value of a Secret that the user gave. Those
// that an operator makes up in a run are nobody's.
func holdsSecret(tape *servers.Tape, t *trace.Trace) bool {
	given := *t
	given.Changes = slices.DeleteFunc(slices.Clone(t.Changes), func(c trace.Change) bool { return t.Steps[c.Step].Role != trace.User })
	said := tape.Text()
	return redact.Violations(&given, []trace.Violation{{Message: said}})[0].Message != said
}
