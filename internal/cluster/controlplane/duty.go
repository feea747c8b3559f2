package controlplane

import (
	"cmp"
	"context"
	"errors"
	"time"
)

// An intent is the next thing that a controller wants to do. The zero value is nothing.
type intent struct {
	// verb names the move. The default is "sync".
	verb string
	// write is nil if the controller only wants to look again.
	write func(context.Context) error
	// done, if set, is called under the lock once the write has succeeded.
	done func()
	// at is the earliest time for it.
	at     time.Time
	timing Timing
	// excuse marks a status that tells of a refused write, and so does not wait for its retry.
	excuse bool
	risks  []Mishap
}

func (i intent) isNone() bool { return i.write == nil && i.at.IsZero() }

func (i intent) named(verb string) intent {
	i.verb = verb
	return i
}

func (i intent) due(at time.Time, timing Timing) intent {
	i.at, i.timing = at, timing
	return i
}

// first returns the first of the intents that is not nothing, and asks for no more.
func first(steps ...func() intent) intent {
	for _, step := range steps {
		if next := step(); !next.isNone() {
			return next
		}
	}
	return intent{}
}

// A duty is a controller's care of one object. Its decision is a function of the cluster and
// the time, and is made again whenever something that it read changes. So a move is
// proposed only when there is something to write. A duty has at most one move pending.
type duty struct {
	node   *node
	decide func(*look) intent
	// serial orders the duties that one change wakes.
	serial int
	topics []topic

	pending        *ticket
	running, woken bool
	failures       int
	// refusal is the error of the last write, until one succeeds.
	refusal error
	memory
}

// A ticket stands for a move that has been proposed.
type ticket struct {
	at       time.Time
	timing   Timing
	verb     string
	withdraw func()
}

var errNoEffect = errors.New("the write changed nothing")

// wake has a duty decide again. The caller holds the lock, as for all that follows but perform.
func (p *Plane) wake(d *duty) {
	if d.running {
		d.woken = true
	} else if d.pending == nil || !d.pending.at.IsZero() {
		p.propose(d, p.decide(d), false)
	}
}

func (p *Plane) decide(d *duty) intent {
	p.forgetReads(d)
	if p.nodes[d.node.key] != d.node {
		return intent{}
	}
	l := &look{Plane: p, duty: d, now: time.Now()}
	next := d.decide(l)
	if !next.isNone() && d.stalledUntil.After(l.now) && d.stalledUntil.After(next.at) {
		next.at = d.stalledUntil
	}
	return next
}

// propose makes next the duty's pending move.
func (p *Plane) propose(d *duty, next intent, retry bool) {
	t := &ticket{at: next.at, timing: next.timing, verb: cmp.Or(next.verb, "sync")}
	if old := d.pending; old != nil {
		if !next.isNone() && old.at.Equal(t.at) && old.timing == t.timing && old.verb == t.verb {
			return
		}
		if d.pending = nil; old.withdraw != nil {
			old.withdraw()
		}
	}
	if next.isNone() {
		d.failures, d.refusal = 0, nil
		return
	}
	d.pending = t
	if next.timing == Paced && t.verb != "start" {
		next.timing = Onward
	}
	move := Move{
		Actor: Workloads, Action: t.verb + " " + p.describe(d.node.key), Retry: retry, Timing: next.timing, Risks: next.risks,
		Do:     func(ctx context.Context) error { return p.perform(as(ctx, Workloads), d, t) },
		Strike: func(m Mishap, lasts time.Duration) { p.locked(func() { p.strike(d, m, lasts) }) },
		Offered: func(withdraw func()) {
			p.locked(func() {
				if t.withdraw = withdraw; d.pending != t {
					withdraw()
				}
			})
		},
	}
	if !t.at.IsZero() {
		move.Delay = max(time.Until(t.at), 0)
	}
	p.opts.Schedule(move)
}

// perform decides afresh, since the cluster may have moved on, and writes if that is due.
func (p *Plane) perform(ctx context.Context, d *duty, t *ticket) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if d.pending != t {
		return nil
	}
	d.pending = nil
	next := p.decide(d)
	if next.write == nil || next.at.After(time.Now()) || (next.timing >= Deadline && t.timing != next.timing) {
		p.propose(d, next, false)
		return nil
	}
	changes := p.changes
	d.running, d.woken, d.begun = true, false, d.node.obj.GetGeneration()
	p.mu.Unlock()
	err = next.write(ctx)
	p.mu.Lock()
	d.running = false
	if err == nil && next.done != nil {
		next.done()
	} else if err == nil && changes == p.changes {
		err = errNoEffect // A webhook has undone it, and would again.
	}
	if err != nil {
		d.failures, d.refusal = d.failures+1, err
	} else if !next.excuse {
		d.failures, d.refusal = 0, nil
	}
	then := p.decide(d)
	retry := d.failures > 0 && then.write != nil && (!then.excuse || err != nil && next.excuse) && (!d.woken || err == nil)
	if retry {
		then.at = latest(then.at, time.Now().Add(backoff(d.failures)))
	}
	p.propose(d, then, retry)
	return err
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// soonest returns the earlier of two times, where zero means never.
func soonest(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}
