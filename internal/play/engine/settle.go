package engine

import (
	"time"

	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/oracle/quiet"
	"github.com/reconsim/reconsim/internal/oracle/schedule"
	"github.com/reconsim/reconsim/sim/trace"
)

// wish is what a wait is for, beyond quiet.
type wish struct {
	// cue ends the wait at once.
	cue func() bool
	// goal keeps a quiet run waiting, until it holds or the time is up.
	goal func() bool
	// final demands that the operators serve and that no reconcile fails.
	final bool
	// patient lingers after the quiet in any run, and brisk in none.
	patient, brisk bool
}

// wait blocks until the run is quiet, whether or not faults are paused.
func (a *actor) wait(w wish) *quiet.Wait {
	r := a.run
	stall := stall{run: r}
	var overdue func(since, deadline time.Time)
	if !a.outsider {
		overdue = stall.overdue
		r.quiet.ForgetLoops()
		defer r.plane.letTimePass(false)()
		w.goal = r.plane.pursue(w.goal)
	}
	wait := r.quiet.Wait(a, quiet.Wish{
		Cue: w.cue, Overdue: overdue, Goal: w.goal, Final: w.final, Patient: w.patient || (r.plan.Patience == Throughout && !w.brisk),
		Brief: len(r.subject.Programs) > 0 && len(r.subject.Remotes) == 0,
	})
	if r.scheduler.Await(wait.Over) {
		stall.end(r.quiet.Status().Disturbed)
	}
	return wait
}

// settle pauses faults until the run is quiet, records how that went, and reports
// whether all is well.
func (a *actor) settle(w wish) bool {
	r := a.run
	defer r.scheduler.Pause()()
	began, from := time.Now(), r.recorder.Latest().Index
	record := a.wait(w).Result()
	if record.End == trace.TimedOut {
		var rest time.Duration
		r.recorder.Update(func(t *trace.Trace) { rest = schedule.Rest(t) })
		if r.quiet.FindSchedule(a, rest) {
			record = a.wait(w).Result()
		}
	}
	if record.End == "" {
		return false // The run has ended.
	}
	r.remotes.takeInventories()
	record.From, record.To, record.Waited = from, r.recorder.Latest().Index, time.Since(began)
	r.recorder.Update(func(t *trace.Trace) { t.Settles = append(t.Settles, record) })
	serving, crashLooping := r.fleet.serving()
	return record.End == trace.Quiet && serving && !crashLooping
}

// letFaultsRun lets a seeded number of moves pass, or as many as there are.
func (a *actor) letFaultsRun() { a.wait(wish{cue: a.run.scheduler.While()}) }

// An actor is the quiet.Run of its own waits.

func (a *actor) Busy() bool                    { return a.run.scheduler.Busy() }
func (a *actor) Released() int                 { return a.run.scheduler.Released() }
func (a *actor) Processes() []*process.Process { return a.run.fleet.processes() }
func (a *actor) Hindered() bool                { return a.run.lacks.Hindered() }

func (a *actor) OthersAct() bool {
	acting, _ := a.run.cast.counts()
	return !a.outsider && acting > 0
}

func (a *actor) Serving() bool {
	serving, _ := a.run.fleet.serving()
	return serving
}

func (a *actor) Sleep(d time.Duration) {
	until := time.Now().Add(d)
	a.run.scheduler.Await(func(now time.Time) (bool, time.Time) { return !now.Before(until), until })
}
