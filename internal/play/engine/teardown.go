package engine

import (
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reconsim/reconsim/sim/trace"
)

// farTimer is the longest that an operator may leave a change to its timer, unless the
// scenario allows longer.
const farTimer = time.Hour

// probe looks for missed wake-ups: in a quiet cluster, neither reconciling
// everything again nor restarting should change anything.
func (a *actor) probe() {
	r := a.run
	r.recorder.SetPhase(trace.Probe)
	r.scheduler.Suspend(true)
	defer r.scheduler.Suspend(false)
	if _, err := a.turn("reconcile everything again", trace.Ref{}); err != nil {
		return
	}
	for _, p := range r.fleet.processes() {
		p.ReconcileAll(time.Now().Add(max(r.scenario.Within, farTimer)))
	}
	if !a.settle(wish{}) {
		return
	}
	if _, err := a.turn("restart the operators", trace.Ref{}); err != nil {
		return
	}
	r.fleet.restart("")
	a.settle(wish{goal: a.Serving})
}

// tearDown deletes what the user made: the custom resources first, since their
// finalizers may need the rest.
func (a *actor) tearDown() {
	r := a.run
	if !r.nothingTerminates() && len(r.ledger.possessions(true)) == 0 && len(r.ledger.possessions(false)) > 0 {
		a.settle(wish{goal: r.nothingTerminates}) // The steps have done the first half.
	}
	a.clear(true)
	refused := a.clear(false)
	for _, p := range r.ledger.possessions(false) {
		if err := refused[p.uid]; err != nil {
			r.addFailure(trace.Failure{Object: p.ref, Stuck: true, Message: fmt.Sprintf("teardown cannot delete %s: %v", p.ref, err)})
		}
	}
	a.settle(wish{final: true, patient: r.plan.Patience >= AtTheEnd, goal: r.nothingTerminates})
}

// clear deletes the user's objects, or only the custom ones, and settles. It goes
// on, with faults paused, for as long as that gets more of them deleted: a webhook
// may protect an object until another has gone. It returns the last refusals.
func (a *actor) clear(onlyCustom bool) map[types.UID]error {
	r := a.run
	var refused map[types.UID]error
	for round := 0; r.ctx.Err() == nil; round++ {
		targets := r.ledger.possessions(onlyCustom)
		if len(targets) == 0 {
			break
		}
		faults := r.gates.faultCount()
		if round == 1 {
			defer r.scheduler.Pause()()
		}
		refused = a.deleteAll(targets)
		if round > 0 && len(refused) == len(targets) && faults == r.gates.faultCount() {
			break
		}
		a.letFaultsRun()
		if len(refused) == 0 && !onlyCustom && len(r.ledger.possessions(false)) == 0 {
			break // The last wait is the caller's.
		}
		a.settle(wish{goal: r.nothingTerminates})
	}
	return refused
}

// deleteAll offers every deletion at once, so that the scheduler orders them.
func (a *actor) deleteAll(targets []possession) map[types.UID]error {
	r := a.run
	r.scheduler.Replenish()
	errs := make([]error, len(targets))
	var group sync.WaitGroup
	for i, p := range targets {
		group.Go(func() {
			move, err := a.turn("delete "+p.ref.String(), p.ref)
			if err != nil {
				return
			}
			if at, err := r.kubectl.locate(p.gvk, p.ref.Namespace, p.ref.Name); err == nil && !r.ledger.lingers(p) {
				errs[i] = r.kubectl.remove(origin{step: move}, at.path(at.Name), "", &p.uid)
			}
		})
	}
	group.Wait()
	// Go on only when whatever the last deletion woke has come to its gate.
	a.Sleep(0)
	refused := map[types.UID]error{}
	for i, err := range errs {
		if err != nil {
			refused[targets[i].uid] = err
		}
	}
	return refused
}

func (s *stage) nothingTerminates() bool { return s.quiet.Status().Terminating == 0 }
