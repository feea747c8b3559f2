package runner

import (
	"github.com/reconsim/reconsim/internal/output/secret"
	"github.com/reconsim/reconsim/internal/play/servers"
	"github.com/reconsim/reconsim/scenarios"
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
func holdsSecret(tape *servers.Tape, scenario *scenarios.Scenario) bool {
	said, values := tape.Text(), secret.Of(scenario.Secrets())
	m, found := values.Find(said, 0)
	for found && m.Word { // Such as the name of a user, which the server says at each login.
		m, found = values.Find(said, m.To)
	}
	return found
}
