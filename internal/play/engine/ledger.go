package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/oracle/quiet"
	"github.com/reconsim/reconsim/sim/trace"
)

// ledger records the writes that the server stores.
type ledger struct {
	*stage

	mu     sync.Mutex
	writes map[int64]write
	// made lists what teardown deletes.
	made []possession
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

// observe is called by the server for each write that it stores.
func (l *ledger) observe(ctx context.Context, c apiserver.Change) {
	l.bubble.Alive() // To load a large dump is no stall.
	from := originOf(ctx)
	change := trace.Change{Revision: c.Revision, Old: c.Old, New: c.New}
	l.recorder.Update(func(t *trace.Trace) {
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
		l.mu.Lock()
		defer l.mu.Unlock()
		l.made = append(l.made, possession{c.Resource, c.New.GroupVersionKind(), trace.RefOf(c.New), c.New.GetUID()})
	}
}

// takeStock takes in the steps and changes since the run was last idle.
func (l *ledger) takeStock() {
	l.recorder.Update(func(t *trace.Trace) {
		l.quiet.Take(t, func(c *trace.Change, w quiet.Write) {
			deliverable := t.Start.Add(t.Steps[c.At].At + l.scheduler.Lag() + w.Brake)
			l.mu.Lock()
			defer l.mu.Unlock()
			l.writes[c.Revision] = write{step: c.Step, deliverable: deliverable, noted: w.Noted}
		})
	})
}

func (l *ledger) written(revision int64) write {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.writes[revision]
}

// permanent lists the namespaces that a cluster does not let anyone delete.
var permanent = []string{"default", "kube-system", "kube-public"}

// possessions returns the user's objects that have not been deleted yet.
func (l *ledger) possessions(onlyCustom bool) []possession {
	l.mu.Lock()
	made := slices.Clone(l.made)
	l.mu.Unlock()
	seen := map[types.UID]bool{}
	return slices.DeleteFunc(made, func(p possession) bool {
		o := l.server.Get(p.resource, p.ref.Namespace, p.ref.Name)
		resource, served := l.server.Lookup(p.gvk)
		twice := seen[p.uid]
		seen[p.uid] = true
		return twice || !served || o == nil || o.GetUID() != p.uid || objects.Marks(o) > 0 ||
			(onlyCustom && !resource.Custom) || (p.resource == namespaces && slices.Contains(permanent, p.ref.Name))
	})
}

// lingers reports whether an object has been deleted and is still there.
func (l *ledger) lingers(p possession) bool {
	o := l.server.Get(p.resource, p.ref.Namespace, p.ref.Name)
	return objects.Marks(o) > 0 && o.GetUID() == p.uid
}
