package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/sim/trace"
)

// maxUnheard bounds the unheard-of objects that one reconcile lists.
const maxUnheard = 5

// read is what a cache held of one object, against what the API server did.
type read struct {
	Object string `json:"object"`
	// Cached and True are resource versions, empty for an absent object.
	Cached string `json:"cached,omitempty"`
	True   string `json:"true,omitempty"`
	// Missed is the first write that the cache lacked, and Diff leads from the
	// cached object to the true one.
	Missed int          `json:"missed,omitempty"`
	Diff   []difference `json:"diff,omitempty"`
	Text   textID       `json:"text,omitempty"`
}

func (b *builder) addReads() {
	for i, s := range b.trace.Steps {
		for _, r := range s.Reads {
			out := b.compare(r)
			if !slices.ContainsFunc(b.Steps[i].Reads, func(o read) bool { return o.Object == out.Object && o.Cached == out.Cached && o.True == out.True }) {
				b.addRead(i, out)
			}
		}
	}
}

func (b *builder) addRead(i int, r read) {
	s := &b.Steps[i]
	if s.Reads = append(s.Reads, r); s.Stale != "" || r.Cached == r.True {
		return
	}
	switch {
	case r.Cached == "" && r.Missed == 0:
		s.Stale = fmt.Sprintf("its cache lacks %s", r.Object)
	case r.Cached == "":
		s.Stale = fmt.Sprintf("its cache lacks %s, created at step %d", r.Object, r.Missed)
	case r.True == "":
		s.Stale = fmt.Sprintf("its cache still holds %s, which is gone", r.Object)
	default:
		s.Stale = fmt.Sprintf("its cache has %s from before step %d", r.Object, r.Missed)
	}
}

func (b *builder) compare(r trace.Read) read {
	out := read{Object: r.Object.String(), Cached: r.ResourceVersion}
	changes, truth := b.history.through(r.Object, r.At), b.history.at(r.Object, r.At)
	if truth != nil {
		out.True = truth.GetResourceVersion()
	}
	var cached *unstructured.Unstructured
	for _, c := range slices.Backward(changes) {
		if (c.New == nil && r.ResourceVersion == "") || (c.New != nil && c.New.GetResourceVersion() == r.ResourceVersion) {
			cached = c.New
			break
		}
		out.Missed = c.Step
	}
	if out.Text = b.texts.object(cached); cached != nil && truth != nil && out.Cached != out.True {
		out.Diff = b.diff(cached, truth)
	}
	return out
}

// addOvertaken marks the writes to an object that someone else changed after the
// writer had read it.
func (b *builder) addOvertaken() {
	for i, s := range b.trace.Steps {
		within := b.Steps[i].Within
		if within == 0 || s.Call == nil || (s.Call.Verb != "update" && s.Call.Verb != "patch") {
			continue
		}
		readAt := -1
		for _, r := range b.trace.Steps[within].Reads {
			if r.Object == s.Object && r.At < i {
				readAt = r.At
			}
		}
		if readAt < 0 {
			continue
		}
		since := b.history.through(s.Object, i-1)[len(b.history.through(s.Object, readAt)):]
		if at := slices.IndexFunc(since, func(c trace.Change) bool { return b.Steps[c.Step].Within != within }); at >= 0 {
			b.Steps[i].Stale = fmt.Sprintf("step %d changed the object after this %s had read it", since[at].Step, b.Steps[within].Kind)
		}
	}
}

// addUnheard marks the reconciles that create an object while the event of another
// of that kind is still on its way. A list from the cache misses that one, and
// leaves no read of it behind.
func (b *builder) addUnheard() {
	for i, s := range b.trace.Steps {
		if s.Kind != trace.Delivery || s.Cause == 0 || !strings.HasPrefix(s.Action, "deliver ADDED ") {
			continue
		}
		operator, _, _ := strings.Cut(s.Actor, "/")
		heard := b.heardAt(i)
		for _, later := range b.trace.Steps[s.Cause+1 : heard] {
			within := b.Steps[later.Index].Within
			if within > s.Cause && later.Call != nil && later.Call.Verb == "create" && strings.HasPrefix(later.Actor, operator+"/") &&
				later.Object.Group == s.Object.Group && later.Object.Kind == s.Object.Kind && later.Object.Namespace == s.Object.Namespace {
				b.noteUnheard(within, s)
			}
		}
	}
}

// heardAt returns the step before which a delivery's event was not in the cache. One
// that a fault struck is made up for no sooner than the watch's next request.
func (b *builder) heardAt(delivery int) int {
	d := b.trace.Steps[delivery]
	if d.Fault == "" {
		return delivery
	}
	rest := b.trace.Steps[delivery+1:]
	next := slices.IndexFunc(rest, func(s *trace.Step) bool { return s.Actor == d.Actor })
	return delivery + cmp.Or(next+1, len(rest)+1)
}

func (b *builder) noteUnheard(reconcile int, delivery *trace.Step) {
	reads, name := b.Steps[reconcile].Reads, delivery.Object.String()
	truth := b.history.at(delivery.Object, reconcile)
	listed := slices.ContainsFunc(reads, func(r read) bool { return r.Object == name })
	if truth != nil && !listed && len(reads) < len(b.trace.Steps[reconcile].Reads)+maxUnheard {
		b.addRead(reconcile, read{Object: name, True: truth.GetResourceVersion(), Missed: delivery.Cause})
	}
}
