package engine

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reconsim/reconsim/internal/oracle/objects"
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
	for _, p := range r.processes() {
		p.ReconcileAll(time.Now().Add(max(r.scenario.Within, farTimer)))
	}
	if !a.settle(wish{}) {
		return
	}
	if _, err := a.turn("restart the operators", trace.Ref{}); err != nil {
		return
	}
	r.restart("")
	a.settle(wish{goal: func() bool { serving, _ := r.serving(); return serving }})
}

// tearDown deletes what the user made: the custom resources first, since their
// finalizers may need the rest.
func (a *actor) tearDown() {
	r := a.run
	if !r.nothingTerminates() && len(r.possessions(true)) == 0 && len(r.possessions(false)) > 0 {
		a.settle(wish{goal: r.nothingTerminates}) // The steps have done the first half.
	}
	a.clear(true)
	refused := a.clear(false)
	for _, p := range r.possessions(false) {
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
		targets := r.possessions(onlyCustom)
		if len(targets) == 0 {
			break
		}
		faults := r.faultCount()
		if round == 1 {
			defer r.scheduler.Pause()()
		}
		refused = a.deleteAll(targets)
		if round > 0 && len(refused) == len(targets) && faults == r.faultCount() {
			break
		}
		a.letFaultsRun()
		if len(refused) == 0 && !onlyCustom && len(r.possessions(false)) == 0 {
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
			if at, err := r.locate(p.gvk, p.ref.Namespace, p.ref.Name); err == nil && !r.lingers(p) {
				errs[i] = r.remove(origin{step: move}, at.path(at.Name), "", &p.uid)
			}
		})
	}
	group.Wait()
	// Go on only when whatever the last deletion woke has come to its gate.
	a.sleep(0)
	refused := map[types.UID]error{}
	for i, err := range errs {
		if err != nil {
			refused[targets[i].uid] = err
		}
	}
	return refused
}

// permanent lists the namespaces that a cluster does not let anyone delete.
var permanent = []string{"default", "kube-system", "kube-public"}

// possessions returns the user's objects that have not been deleted yet.
func (r *run) possessions(onlyCustom bool) []possession {
	r.mu.Lock()
	made := slices.Clone(r.ledger.made)
	r.mu.Unlock()
	seen := map[types.UID]bool{}
	return slices.DeleteFunc(made, func(p possession) bool {
		o := r.server.Get(p.resource, p.ref.Namespace, p.ref.Name)
		resource, served := r.server.Lookup(p.gvk)
		twice := seen[p.uid]
		seen[p.uid] = true
		return twice || !served || o == nil || o.GetUID() != p.uid || objects.Marks(o) > 0 ||
			(onlyCustom && !resource.Custom) || (p.resource == namespaces && slices.Contains(permanent, p.ref.Name))
	})
}

// lingers reports whether an object has been deleted and is still there.
func (r *run) lingers(p possession) bool {
	o := r.server.Get(p.resource, p.ref.Namespace, p.ref.Name)
	return objects.Marks(o) > 0 && o.GetUID() == p.uid
}

func (r *run) nothingTerminates() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.ledger.terminating == 0
}
