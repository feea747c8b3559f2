package quiet

import (
	"time"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

// A chain is a write that wakes a reconcile that writes, and so on, with no timer
// and no step of the user in it. One that keeps coming back to the same state, or
// that grows far longer than the work at hand, heats up. Heat delays the chain's
// watch events, so that virtual time passes and whatever might end the loop gets
// its chance. At loopHeat, a quarter of an hour or more later, it is a hot loop.
const (
	coldVisits      = 10
	coldDepth       = 300
	coldDepthEach   = 5 // for each object in the cluster
	loopHeat        = 30
	brakePerHeat    = 2 * time.Second
	promptRetryWait = 2 * time.Second
	// A rollout is a long chain that comes back to the same states for each Pod. So the moves
	// of workloads are counted apart, and may be this many times more.
	rolloutFactor = 10
)

// Objects with generated names can come and go faster than their watch events are
// served, and the chains through such a backlog stay short. So after churnRemovals of
// one name, its events are slowed. That alone convicts nobody.
const (
	churnRemovals = 50
	churnBrake    = 2 * time.Second
)

type loops struct {
	// depth[i] is the number of reconciles and control plane moves in the chain that led to step i.
	depth []int
	// rolled[i] is the number of moves of workloads in it, which depth leaves out.
	rolled []int
	// since is the first step that counts.
	since      int
	depthLimit int
	// revisions counts the objects that a loop over a Pod template leaves behind, which are no work at hand.
	revisions int
	// convicted is true once the run has had a hot loop, which then needs less proof.
	convicted bool
	visits    map[uint64]visit
	removals  map[string]int
	// heat is the highest so far, and hottest the step that reached it.
	heat, hottest int
}

type visit struct{ count, depth int }

// restart forgets the chains so far, in a cluster of so many objects.
func (l *loops) restart(count int) {
	l.convicted = l.convicted || l.heat >= loopHeat
	l.depthLimit = coldDepthEach * (count - l.revisions)
	if !l.convicted {
		l.depthLimit += coldDepth
	}
	l.since, l.visits, l.removals, l.heat = len(l.depth), nil, nil, 0
}

func (l *loops) follow(t *trace.Trace, step *trace.Step) {
	depth, rolled := 0, 0
	if step.Cause >= l.since && step.Cause > 0 {
		depth, rolled = l.depth[step.Cause], l.rolled[step.Cause]
	}
	switch {
	case objects.OfWorkloads(step):
		rolled++
	case step.Trigger == trace.Event, step.Role == trace.ControlPlane:
		depth++
	case step.Trigger == trace.Timer, step.Trigger == trace.Retry && step.At-t.Steps[step.Cause].At > promptRetryWait:
		depth, rolled = 0, 0
	}
	l.depth, l.rolled = append(l.depth, depth), append(l.rolled, rolled)
}

// take notes a change, and the step that last wrote its object. Given the object's fingerprint,
// it returns the state that the chain has come to, or 0 if that does not count.
func (l *loops) take(step *trace.Step, earlier int, c *trace.Change, fingerprint uint64) uint64 {
	switch kind := c.Object().GetKind(); {
	case kind != "ReplicaSet" && kind != "ControllerRevision":
	case c.Old == nil:
		l.revisions++
	case c.New == nil:
		l.revisions--
	}
	switch {
	case objects.OfWorkloads(step):
		// A controller that is always busy would otherwise keep the depth that it began with.
		if earlier >= l.since {
			l.depth[step.Index] = max(l.depth[step.Index], l.depth[earlier])
		}
		return 0
	case objects.StartsRollout(*c):
		return objects.Hash(string(c.New.GetUID())) // One rollout is like another, and each costs many steps.
	default:
		return fingerprint
	}
}

// brake returns how long watches are kept from hearing of a write that left an
// object with this fingerprint.
func (l *loops) brake(step *trace.Step, fingerprint uint64) time.Duration {
	depth := l.depth[step.Index]
	heat := max(depth, l.rolled[step.Index]/rolloutFactor) - l.depthLimit
	if v := l.visits[fingerprint]; fingerprint != 0 && depth > v.depth {
		if l.visits == nil {
			l.visits = map[uint64]visit{}
		}
		l.visits[fingerprint] = visit{v.count + 1, depth}
		heat = max(heat, v.count-coldVisits)
	}
	if heat <= 0 {
		return 0
	}
	if heat >= l.heat {
		l.heat, l.hottest = heat, step.Index
	}
	return time.Duration(heat) * brakePerHeat
}

// churn returns how much longer watches are kept from hearing of a change.
func (l *loops) churn(c *trace.Change) time.Duration {
	prefix := c.Object().GetGenerateName()
	if c.New == nil && prefix != "" {
		if l.removals == nil {
			l.removals = map[string]int{}
		}
		l.removals[prefix]++
	}
	if l.removals[prefix] > churnRemovals {
		return churnBrake
	}
	return 0
}

// planeBrake is how long the control plane's moves are put off. It is longer than
// any watch's brake, or braking would let the control plane win a race that it
// would otherwise always lose.
func (l *loops) planeBrake() time.Duration {
	return time.Duration(l.heat+min(l.heat, 2)) * brakePerHeat
}
