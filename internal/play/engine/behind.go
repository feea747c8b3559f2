package engine

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/play/faults"
	"github.com/reconsim/reconsim/internal/play/scheduler"
	"github.com/reconsim/reconsim/sim/trace"
)

// informer is one kind that one life of an operator watches.
type informer struct {
	process     *process.Process
	group, kind string
}

func informerAt(p *process.Process, step *trace.Step) informer {
	return informer{p, step.Object.Group, step.Object.Kind}
}

// mayBeBehind reports whether a request is an informer's first list, of a kind that has a past.
func (a *api) mayBeBehind(req *http.Request, g gate) bool {
	if verb := g.step.Call.Verb; g.process == nil || (verb != "list" && verb != "watch") || !g.step.Object.IsState() {
		return false
	}
	query := req.URL.Query()
	if query.Get("sendInitialEvents") != "true" && (g.step.Call.Verb != "list" || query.Get("resourceVersion") != "0") {
		return false
	}
	a.mu.Lock()
	_, listed := a.behindUntil[informerAt(g.process, &g.step)]
	a.mu.Unlock()
	return !listed && a.pastOf(g.step.Object, faults.BeforeRemoval) > 0
}

// listing returns the context of a list or a watch, which a strike may put in the past.
func (a *api) listing(ctx context.Context, p *process.Process, step *trace.Step, strike scheduler.Strike) context.Context {
	var until time.Time
	if moment := strike.Effect().Behind; moment != 0 {
		ctx, until = apiserver.Behind(ctx, a.pastOf(step.Object, moment)), time.Now().Add(strike.For)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, listed := a.behindUntil[informerAt(p, step)]; !listed {
		a.behindUntil[informerAt(p, step)] = until
	}
	return ctx
}

// catchesUp returns when a watch starts to hear of what its informer's first list did not have.
func (a *api) catchesUp(p *process.Process, opened *trace.Step) time.Time {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.behindUntil[informerAt(p, opened)]
}

// pastOf returns the revision before a moment in the history of a kind. If there has been no such
// moment, it is that before the kind's last change since set-up, and 0 if there is none. It
// never goes back past the start of a deletion: any operator that reads from its cache would
// make again what it has cleaned up, and there is little that its author could do.
func (a *api) pastOf(kind trace.Ref, moment faults.Moment) (revision int64) {
	a.recorder.Update(func(t *trace.Trace) {
		for _, c := range slices.Backward(t.Changes) {
			if c.Step == 0 {
				return
			}
			if o := c.Object(); o.GetKind() != kind.Kind || o.GroupVersionKind().Group != kind.Group {
				continue
			}
			removal := c.New == nil && objects.Marks(c.Old) > 0
			if !removal && (c.New == nil || objects.Marks(c.New) > objects.Marks(c.Old)) || (removal && moment != faults.BeforeRemoval) {
				return
			}
			if removal || (moment == faults.BeforeEdit && t.Steps[c.Step].Role == trace.User) {
				revision = c.Revision - 1
				return
			}
			if revision == 0 {
				revision = c.Revision - 1
			}
		}
	})
	return revision
}
