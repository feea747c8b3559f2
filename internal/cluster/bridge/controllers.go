package bridge

import (
	"errors"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/reconsim/reconsim/internal/cluster/controlplane"
	"github.com/reconsim/reconsim/internal/cluster/link"
)

const (
	// choreLimit is how long a controller gets to begin work that is plainly there.
	// It looks for new kinds only every 30 seconds.
	choreLimit = 45 * time.Second
	// After a deletion the controllers must also have been silent for a while, so
	// that work which the bridge does not foresee has its chance. The namespace
	// controller goes through every kind before it writes again.
	silence, sweepSilence = 150 * time.Millisecond, time.Second

	// These are the simulated control plane's delays, in virtual time.
	namespaceGrace               = 5 * time.Second
	firstBackoff, longestBackoff = 250 * time.Millisecond, time.Minute

	// collectorWorkers is how many writes the garbage collector has under way at most.
	collectorWorkers = 20
)

// controllers is what the bridge knows of kube-controller-manager.
type controllers struct {
	started bool
	// moves holds the writes that have had no reply yet.
	moves map[int]*move
	// failures counts the failures in a row of each action.
	failures map[string]int
	// begun holds the tasks that have had a move.
	begun map[string]bool
	// excused holds the chores that are no longer waited for.
	excused map[chore]bool

	// changed says that the chores may have, and silence how long the controllers
	// must have made no request. active is the time of their last one.
	changed bool
	silence time.Duration
	active  time.Time
}

func newControllers() controllers {
	return controllers{moves: map[int]*move{}, failures: map[string]int{}, begun: map[string]bool{}, excused: map[chore]bool{}}
}

// move is a write of a controller, held at the front.
type move struct {
	link.Move
	// task is the chore that it is part of.
	task    string
	request *link.Request
	reply   chan *link.Reply
}

func (c *controllers) notice(w change) {
	c.changed = true
	if w.after == nil || (w.before != nil && (deleting(w.before) != deleting(w.after) ||
		!reflect.DeepEqual(w.before.GetOwnerReferences(), w.after.GetOwnerReferences()) ||
		(deleting(w.after) && !slices.Equal(w.before.GetFinalizers(), w.after.GetFinalizers())))) {
		c.expect(silence)
	}
}

func (c *controllers) expect(quiet time.Duration) {
	c.changed, c.silence, c.active = true, max(c.silence, quiet), time.Now()
}

func (c *controllers) busyWith(task string) bool {
	for _, m := range c.moves {
		if m.task == task {
			return true
		}
	}
	return len(c.moves) >= collectorWorkers
}

func (b *Bridge) offer(m *move) {
	c := &b.controllers
	m.ID = b.newID()
	if failures := c.failures[m.Action]; failures > 0 {
		m.Retry, m.Delay = true, min(firstBackoff<<min(failures-1, 16), longestBackoff)
	} else if m.Actor == controlplane.NamespaceController && !c.begun[m.task] {
		m.Delay = namespaceGrace
	}
	c.moves[m.ID], c.begun[m.task] = m, true
	b.turn.Moves = append(b.turn.Moves, m.Move)
}

func (b *Bridge) release(id int) error {
	m := b.controllers.moves[id]
	if m == nil {
		return errors.New("no such move")
	}
	b.advance(b.begin(&operation{request: m.request, move: m}))
	return nil
}

// moved takes the server's reply to a move.
func (b *Bridge) moved(m *move, reply *link.Reply) {
	c := &b.controllers
	delete(c.moves, m.ID)
	if reply.Code >= http.StatusBadRequest && reply.Code != http.StatusNotFound {
		b.turn.Error = link.StatusOf(reply).Message
	}
	if b.turn.Error == "" || reply.Code == http.StatusConflict {
		delete(c.failures, m.Action)
	} else if c.failures[m.Action]++; m.Actor == controlplane.GarbageCollector {
		// The collector would send the same request again, after a backoff on the
		// wall clock. Repeating it here makes that backoff virtual.
		b.offer(m)
		return
	} else {
		b.excuse(func(pending chore) bool { return pending.task == m.task })
	}
	if m.reply <- reply; m.Actor == controlplane.NamespaceController {
		c.expect(sweepSilence)
	} else {
		c.expect(silence)
	}
}

// catchUp waits until the controllers have asked for every write that they are
// going to make of the cluster as it stands.
func (b *Bridge) catchUp() {
	c := &b.controllers
	if !c.started {
		b.startControllers()
	}
	for b.drain(); c.changed && b.ctx.Err() == nil; {
		c.changed = false
		if !b.await(choreLimit, func() bool { return len(b.unbegun()) == 0 }) {
			b.excuse(func(pending chore) bool { return !c.busyWith(pending.task) })
		}
		for c.silence > time.Since(c.active) && b.ctx.Err() == nil {
			b.pause(c.silence - time.Since(c.active))
		}
		c.silence = 0
	}
	b.awaitEvents()
}

// drain takes the news that is waiting.
func (b *Bridge) drain() {
	for {
		select {
		case f := <-b.inbox:
			f()
		default:
			return
		}
	}
}

func (b *Bridge) unbegun() []chore {
	return slices.DeleteFunc(b.graph().chores(), func(pending chore) bool {
		return b.controllers.excused[pending] || b.controllers.busyWith(pending.task)
	})
}

func (b *Bridge) excuse(which func(chore) bool) {
	for _, pending := range b.graph().chores() {
		if which(pending) {
			b.controllers.excused[pending] = true
		}
	}
}
