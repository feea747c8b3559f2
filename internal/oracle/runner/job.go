// Package runner plays and judges single runs in this process. A Job says which
// run, and an Outcome what came of it; both can cross to another process.
package runner

import (
	"slices"

	"github.com/reconsim/reconsim/internal/oracle/coverage"
	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/internal/play/lack"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// ReferenceSeed is the seed that stands for a scenario's reference run.
const ReferenceSeed = 0

// Job asks for one run of a scenario.
type Job struct {
	engine.Plan
	// Steps, when not nil, take the place of the scenario's own or generated ones.
	Steps *[]scenarios.Step `json:",omitempty"`
	// Full asks for the trace even if the run passes, and Brief leaves it out even
	// if the run fails.
	Full, Brief bool `json:",omitempty"`
	// States asks for Outcome.States, and Calls for Outcome.Calls.
	States, Calls bool `json:",omitempty"`
	// Focus, if set, is the one property that is worth further runs.
	Focus string `json:",omitempty"`
	// Guided is true for a run that a hunt has made from another, so that no seed alone repeats it.
	Guided bool `json:"-"`
	// NoWorkloads leaves the stand-ins for workloads out of the run and its baselines.
	NoWorkloads bool `json:",omitempty"`
	// Bridge is the socket of a real control plane to play against. That serves one
	// run, so the job must ask for as much patience as any violation needs.
	Bridge string `json:",omitempty"`
	// Trial asks for the trace of one run, which is not judged.
	Trial bool `json:",omitempty"`
	// Suite, if set, is a test binary to run in place of the scenario.
	Suite *engine.Suite `json:",omitempty"`
	// Builds is the folder that has the programs that the supervisor has built.
	Builds string `json:",omitempty"`
	// Servers is the socket at which the supervisor lends real servers. Record asks for their
	// Answers in the outcome, and Answers are played in their place.
	Servers string `json:",omitempty"`
	Record  bool   `json:",omitempty"`
	Answers []byte `json:",omitempty"`
	// Check asks for no run, only whether the scenario is sound. Schemas also holds
	// its objects against their CRDs.
	Check, Schemas bool `json:",omitempty"`
}

// Seeded returns the job for one seed of a scenario.
func Seeded(scenario *scenarios.Scenario, seed int64, serial bool) Job {
	if seed == ReferenceSeed {
		return Job{Plan: engine.Plan{Directed: true, Serial: serial}}
	}
	return Job{Plan: engine.Plan{Seed: seed, Departures: scenario.Script, Serial: serial}}
}

// Outcome is what came of a job.
type Outcome struct {
	// Steps counts what the scheduler released, and Digest hashes the trace.
	Steps  int
	Digest uint64
	// Violations has the root cause first, and the waived ones last.
	Violations []trace.Violation `json:",omitempty"`
	// Warnings are those that neither fail the run nor are waived. The others are
	// among Violations.
	Warnings []trace.Violation `json:",omitempty"`
	// NoVerdict says why the run could not be judged.
	NoVerdict string `json:",omitempty"`
	// Locked is true if it stalled on a mutex, which a serial run may get past.
	Locked bool `json:",omitempty"`
	// Invalid lists what is wrong with the scenario.
	Invalid []*scenarios.Error `json:",omitempty"`
	// Unbuilt lists the programs that the job needs and did not find in its Builds.
	Unbuilt []scenarios.Program `json:",omitempty"`
	// Lacks says what operators asked for that the simulator does not have. Wanted lists
	// the kinds that programs looked for, in a trial.
	Lacks  []lack.Lack   `json:",omitempty"`
	Wanted []engine.Want `json:",omitempty"`
	coverage.Coverage
	// Suite is what the job's test binary did.
	Suite *engine.SuiteRun `json:",omitempty"`
	// Inheritable is true if the run failed, and has an operator whose package-level state outlives runs.
	Inheritable bool `json:",omitempty"`
	// Answers is empty if they hold the value of one of the user's Secrets.
	Answers       []byte `json:",omitempty"`
	secretAnswers bool
	// Died is true if the run took its process down. Trace then holds only the steps.
	Died bool `json:",omitempty"`
	// Spoiled is true if the process should run nothing more.
	Spoiled bool `json:",omitempty"`
	// Leaked, if goroutines outlived the run, says where one of them waits.
	Leaked string `json:",omitempty"`

	// Trace has no Secret values in it.
	Trace *trace.Trace `json:",omitempty"`
	// Departures tell the run as departures from the plain order. They come with Trace.
	Departures []scenarios.Departure `json:",omitempty"`
	// Unapplied lists the positions in the job's departures of those whose move never came.
	Unapplied []int           `json:",omitempty"`
	States    []uint64        `json:",omitempty"`
	Calls     []coverage.Call `json:",omitempty"`
}

// Broken returns the violations that no waiver accepts.
func (o Outcome) Broken() []trace.Violation {
	at := slices.IndexFunc(o.Violations, func(v trace.Violation) bool { return v.Waiver != "" })
	if at < 0 {
		return o.Violations
	}
	return o.Violations[:at]
}

// Unwaived returns what fails the run, and then the warnings that do not.
func (o Outcome) Unwaived() []trace.Violation { return slices.Concat(o.Broken(), o.Warnings) }

// Waived returns the violations that a waiver accepts.
func (o Outcome) Waived() []trace.Violation { return o.Violations[len(o.Broken()):] }

// Failed reports whether the run broke a property.
func (o Outcome) Failed() bool { return len(o.Broken()) > 0 }
