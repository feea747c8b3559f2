package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

const (
	// A worker has its own watchdog for a run that hangs. These are for a worker
	// that is frozen, or that hangs outside a run.
	silenceLimit = time.Minute
	jobLimit     = 15 * time.Minute
	// maxJournal bounds the steps that are kept of a run that kills its worker.
	maxJournal = 100_000
)

// Worker does one job at a time in a child process, which it starts when it is
// first needed and replaces when it dies.
type Worker struct {
	command  Command
	child    *child
	scenario *scenarios.Scenario // the one that the child has
	served   bool                // whether any child has answered
	// played is true once the child has made a run, and mixed if it has had another scenario since.
	mixed, played bool
	// failsAlone has the scenarios that have failed in a child that had played no other.
	failsAlone map[*scenarios.Scenario]bool
	// abrupt is the scenario whose operator has taken a child down after it had crashed.
	abrupt *scenarios.Scenario
}

// New returns a worker that has no process yet.
func New(command Command) *Worker {
	return &Worker{command: command, failsAlone: map[*scenarios.Scenario]bool{}}
}

// Close ends the worker's process.
func (w *Worker) Close() { w.dismiss(exitGrace) }

func (w *Worker) dismiss(grace time.Duration) {
	if w.child != nil {
		w.child.stop(grace)
		w.child, w.scenario, w.mixed, w.played = nil, nil, false, false
	}
}

// Run does a job. A death of the process is an outcome like any other.
func (w *Worker) Run(ctx context.Context, scenario *scenarios.Scenario, job runner.Job) runner.Outcome {
	mixed := w.mixed || (w.played && w.scenario != scenario)
	outcome, died := w.attempt(ctx, scenario, request{Job: job, Abrupt: w.abrupt == scenario})
	switch {
	case !outcome.Inheritable || w.failsAlone[scenario]:
	case mixed: // A package-level cache that another scenario has filled may be the cause.
		w.dismiss(exitGrace)
		return w.Run(ctx, scenario, job)
	default:
		w.failsAlone[scenario] = true
	}
	if died == nil {
		return outcome
	}
	if job.Check || !w.served {
		return runner.Outcome{NoVerdict: "the worker ended before its first run: " + died.summary()}
	}
	// Do it again, this time hearing of each step to learn how far it gets, and with
	// no chance for the code of a crashed process to be the cause.
	outcome, again := w.attempt(ctx, scenario, request{Job: job, Journal: !job.Brief, Abrupt: true})
	switch {
	case again != nil:
		return again.outcome(scenario, job)
	case died.fromOutside():
		return outcome
	case w.abrupt != scenario && outcome.NoVerdict == "":
		// A death that comes every time but then was such code's. Any other is a rare one.
		if _, again = w.attempt(ctx, scenario, request{Job: job}); again != nil {
			w.abrupt = scenario
			return outcome
		}
	}
	return died.outcome(scenario, job)
}

func (w *Worker) attempt(ctx context.Context, scenario *scenarios.Scenario, req request) (runner.Outcome, *death) {
	if w.child == nil {
		var err error
		if w.child, err = w.command.start(); err != nil {
			return runner.Outcome{NoVerdict: "cannot start a worker: " + err.Error()}, nil
		}
	}
	var unsent error
	if w.scenario != scenario {
		req.Scenario, unsent = json.Marshal(scenario)
	}
	line, err := json.Marshal(req)
	if err = errors.Join(unsent, err); err != nil {
		return runner.Outcome{NoVerdict: "cannot send the job to a worker: " + err.Error()}, nil
	}
	w.mixed, w.played = w.mixed || (w.played && w.scenario != scenario), w.played || !req.Job.Check
	w.scenario = scenario
	w.child.output.take()
	// A write to a dead or frozen worker fails or blocks; either shows in await.
	go func(c *child) { _, _ = c.stdin.Write(line) }(w.child)
	return w.await(ctx)
}

func (w *Worker) await(ctx context.Context) (runner.Outcome, *death) {
	var steps []*trace.Step
	silence, overall := time.NewTimer(silenceLimit), time.NewTimer(jobLimit)
	defer silence.Stop()
	defer overall.Stop()
	if !w.served {
		silence.Reset(jobLimit) // The test may have a long way to its harness.
	}
	for {
		var why string
		select {
		case m, alive := <-w.child.messages:
			switch {
			case !alive:
				died := &death{state: w.child.cmd.ProcessState, output: w.child.output.take(), steps: steps}
				w.dismiss(0)
				return runner.Outcome{}, died
			case m.Outcome != nil:
				if m.Outcome.Spoiled {
					w.dismiss(spoiledGrace(*m.Outcome))
				}
				return *m.Outcome, nil
			case m.Step != nil && m.Step.Index == 0:
				steps = append(steps[:0:0], m.Step) // A job can take several runs.
			case m.Step != nil && len(steps) < maxJournal:
				steps = append(steps, m.Step)
			}
			w.served = true
			silence.Reset(silenceLimit)
			continue
		case <-ctx.Done():
			why = "interrupted"
		case <-silence.C:
			why = fmt.Sprintf("the worker gave no sign of life for %s", silenceLimit)
		case <-overall.C:
			why = fmt.Sprintf("the worker has not finished one run in %s", jobLimit)
		}
		w.dismiss(0)
		return runner.Outcome{NoVerdict: why}, nil
	}
}

// spoiledGrace lets a worker that is only full write its coverage data.
func spoiledGrace(o runner.Outcome) time.Duration {
	if o.NoVerdict == "" {
		return exitGrace
	}
	return 0
}
