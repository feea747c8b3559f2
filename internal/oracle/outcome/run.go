// Package outcome compares the states that two runs of the same steps come to, and
// decides which of their differences are noise.
package outcome

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/internal/oracle/lineage"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/oracle/schedule"
	"github.com/reconsim/reconsim/sim/trace"
)

// Run is a trace, and remembers what comparisons work out from it.
type Run struct {
	// History says who made what in it.
	History func() *lineage.History

	trace *trace.Trace
	// points are the steps after which it is compared, the last first.
	points []int
	// plain has the state at each point, with no leeway.
	plain []func() state
	// generated maps each generated name to its prefix.
	generated func() map[string]string
	changes   func() map[trace.Ref][]trace.Change
	rest      func() time.Duration
	planeWork func() *planeWork
	// noise is what differs from the run that this one repeats under another seed, once known.
	noise fields
}

// Of wraps the trace of a run that has come to the end of its steps.
func Of(t *trace.Trace) *Run {
	r := &Run{trace: t, points: pointsOf(t), rest: sync.OnceValue(func() time.Duration { return schedule.Rest(t) })}
	r.History = sync.OnceValue(func() *lineage.History { return lineage.Of(t) })
	r.planeWork = sync.OnceValue(func() *planeWork { return planeWorkIn(t) })
	r.generated = sync.OnceValue(func() map[string]string {
		generated := maps.Clone(r.planeWork().addresses)
		for _, c := range t.Changes {
			if c.Old == nil && c.New.GetGenerateName() != "" {
				generated[c.New.GetName()] = c.New.GetGenerateName()
			}
		}
		return generated
	})
	r.changes = sync.OnceValue(func() map[trace.Ref][]trace.Change {
		changes := map[trace.Ref][]trace.Change{}
		for _, c := range t.Changes {
			ref := StableRef(c.Object())
			changes[ref] = append(changes[ref], c)
		}
		return changes
	})
	for _, step := range r.points {
		r.plain = append(r.plain, sync.OnceValue(func() state { return r.stateAt(step, leeway{}) }))
	}
	return r
}

// StableRef names an object in terms that hold across runs.
func StableRef(o *unstructured.Unstructured) trace.Ref {
	ref := trace.RefOf(o)
	ref.Name = objects.StableName(o)
	return ref
}

// maxPoints bounds the cost of a scenario that deletes again and again.
const maxPoints = 8

// pointsOf returns the end of the steps, and then the last step before each series of the
// user's deletions, which would hide what was wrong. That is 0 where the run was not quiet.
func pointsOf(t *trace.Trace) []int {
	var points []int
	latest, deleting := 0, false
	for _, s := range t.Steps[:t.Outcome+1] {
		if s.Role != trace.User || (s.Kind != trace.Act && s.Kind != trace.Remote) {
			continue
		}
		deletes := strings.HasPrefix(s.Action, "delete ")
		if deletes && !deleting {
			point := 0
			for _, wait := range t.Settles {
				if wait.From >= latest && wait.To < s.Index && wait.End == trace.Quiet {
					point = wait.To
				}
			}
			points = append(points, point)
		}
		latest, deleting = s.Index, deletes
	}
	points = append(points, t.Outcome)
	slices.Reverse(points)
	return points[:min(len(points), maxPoints)]
}

// shared returns the positions of the points at which both runs can be compared.
func shared(a, b *Run) []int {
	positions := []int{0}
	for i := 1; len(a.points) == len(b.points) && i < len(a.points); i++ {
		if a.points[i] > 0 && b.points[i] > 0 {
			positions = append(positions, i)
		}
	}
	return positions
}
