package engine

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

// ledger is what the run keeps up to date about the cluster, so that no step has
// to look at all of it.
type ledger struct {
	// The counts of the trace's steps and changes that have been taken in.
	steps, changes int

	writes      map[int64]write
	alive       map[types.UID]uint64 // each object's fingerprint
	terminating int
	// made lists what teardown deletes.
	made []possession

	state  uint64
	states []uint64
	loops  loops
}

// write is where and when a revision came about.
type write struct {
	step int
	// deliverable is the earliest time at which a watch may hear of it.
	deliverable time.Time
	// noted is true for what a poll notes of itself. A run can be quiet while that is under way.
	noted bool
}

// possession is an object that belongs to the scenario's user.
type possession struct {
	resource schema.GroupResource
	gvk      schema.GroupVersionKind
	ref      trace.Ref
	uid      types.UID
}

func newLedger() ledger {
	return ledger{writes: map[int64]write{}, alive: map[types.UID]uint64{}, loops: loops{depthLimit: coldDepth}}
}

// observe is called by the server for each write that it stores.
func (r *run) observe(ctx context.Context, c apiserver.Change) {
	r.bubble.Alive() // To load a large dump is no stall.
	from := originOf(ctx)
	change := trace.Change{Revision: c.Revision, Old: c.Old, New: c.New}
	r.recorder.Update(func(t *trace.Trace) {
		change.Step, change.At = t.Last(), t.Last()
		if from.step != nil {
			change.Step = from.step.Index
		}
		t.Changes = append(t.Changes, change)
	})
	if c.New == nil || from.step == nil || from.keep {
		return
	}
	created := c.Old == nil && from.step.Role == trace.User
	// A user who deletes an owner and orphans its dependents takes them over.
	orphaned := c.Old != nil && from.step.Role == trace.ControlPlane && len(c.New.GetOwnerReferences()) == 0 && len(c.Old.GetOwnerReferences()) > 0
	if created || orphaned {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.ledger.made = append(r.ledger.made, possession{c.Resource, c.New.GroupVersionKind(), trace.RefOf(c.New), c.New.GetUID()})
	}
}

// takeStock takes in the steps and changes since the run was last idle.
func (r *run) takeStock() {
	r.mu.Lock()
	defer r.mu.Unlock()
	l := &r.ledger
	r.recorder.Update(func(t *trace.Trace) {
		for ; l.steps < len(t.Steps); l.steps++ {
			step := t.Steps[l.steps]
			l.loops.follow(t, step)
			if step.Kind == trace.Request && (step.Call.Verb == "watch" || step.Call.Verb == "list") && (step.Error != "" || step.Fault != "") {
				r.activity.watchTrouble = time.Now()
			}
		}
		for ; l.changes < len(t.Changes); l.changes++ {
			r.takeChange(t, &t.Changes[l.changes])
		}
	})
}

func (r *run) takeChange(t *trace.Trace, c *trace.Change) {
	l, step := &r.ledger, t.Steps[c.Step]
	at := t.Start.Add(t.Steps[c.At].At)
	object := c.Object()
	uid, ref := object.GetUID(), trace.RefOf(object)
	before := l.alive[uid]
	var after uint64
	if c.New != nil {
		after = objects.Fingerprint(c.New)
		l.alive[uid] = after
	} else {
		delete(l.alive, uid)
	}
	written := write{step: c.Step, deliverable: at.Add(r.scheduler.Lag() + l.loops.brake(step, after) + l.loops.churn(c))}
	defer func() { l.writes[c.Revision] = written }()
	if !ref.IsState() {
		c.Routine = true
		return
	}
	l.terminating += objects.Marks(c.New) - objects.Marks(c.Old)
	reconcile := t.ReconcileOf(step)
	polled := reconcile != nil && (reconcile.Trigger == trace.Timer || reconcile.Trigger == trace.Retry)
	if c.Routine = (before == after && step.Role != trace.User) || (polled && c.Old != nil && c.New != nil && objects.OnlyNoted(c.Old, c.New)); c.Routine {
		written.noted = polled
		return
	}
	r.activity.change(at)
	if c.Step > 0 {
		l.enter(objects.Outline(c.New) - objects.Outline(c.Old))
	}
}

// enter notes that the run is in a new state, whose hash differs by so much.
func (l *ledger) enter(difference uint64) {
	l.state += difference
	l.states = append(l.states, l.state)
}

func (r *run) written(revision int64) write {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.ledger.writes[revision]
}
