package controlplane

import (
	"context"
	"time"
)

const (
	firstBackoff = 250 * time.Millisecond
	maxBackoff   = time.Minute
)

// A taskKey names a kind of move on one object.
type taskKey struct {
	actor, verb string
	object      objectKey
}

// A task has the semantics of a work queue's key: it never runs twice at once,
// a request during a run makes it run again, and a failure retries with backoff.
type task struct {
	key taskKey
	do  func(context.Context) error

	queued, retrying, running bool
	again                     bool
	againAfter                time.Duration
	failures                  int
}

// want asks for do to be run after delay, unless that is already pending.
// The caller holds the lock.
func (p *Plane) want(key taskKey, delay time.Duration, do func(context.Context) error) {
	t := p.tasks[key]
	if t == nil {
		t = &task{key: key}
		p.tasks[key] = t
	}
	t.do = do
	switch {
	case t.running:
		t.again, t.againAfter = true, delay
	case !t.queued:
		t.queued = true
		p.schedule(t, delay, false)
	}
}

func (p *Plane) schedule(t *task, delay time.Duration, retry bool) {
	p.opts.Schedule(Move{
		Actor:  t.key.actor,
		Action: t.key.verb + " " + p.describe(t.key.object),
		Delay:  delay,
		Retry:  retry,
		Do:     func(ctx context.Context) error { return p.run(ctx, t, retry) },
	})
}

func (p *Plane) run(ctx context.Context, t *task, retry bool) error {
	do := p.begin(t, retry)
	if do == nil {
		return nil
	}
	err := do(as(ctx, t.key.actor))
	p.end(t, err)
	return err
}

// begin returns what to run, or nil if another run has made this one needless.
func (p *Plane) begin(t *task, retry bool) func(context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if retry {
		t.retrying = false
	} else {
		t.queued = false
	}
	if t.running {
		t.again = t.again || !retry
		return nil
	}
	if retry && t.failures == 0 {
		p.forgetIfIdle(t)
		return nil
	}
	t.running = true
	return t.do
}

func (p *Plane) end(t *task, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	t.running = false
	if err != nil {
		t.failures++
	} else if !t.again {
		// A round that spans several moves has not succeeded until its last one.
		t.failures = 0
	}
	if t.again && !t.queued {
		t.queued = true
		p.schedule(t, t.againAfter, false)
	}
	t.again, t.againAfter = false, 0
	if err != nil && !t.queued && !t.retrying {
		t.retrying = true
		p.schedule(t, backoff(t.failures), true)
	}
	p.forgetIfIdle(t)
}

func (p *Plane) forgetIfIdle(t *task) {
	if !t.queued && !t.retrying {
		delete(p.tasks, t.key)
	}
}

func backoff(failures int) time.Duration {
	return min(firstBackoff<<min(failures-1, 16), maxBackoff)
}

// describe names an object as traces do. The group is spelled out only for the
// second of two kinds with one name.
func (p *Plane) describe(key objectKey) string {
	kind := key.kind
	if first, seen := p.groups[kind]; !seen {
		p.groups[kind] = key.Group
	} else if first != key.Group {
		kind += "." + key.Group
	}
	if key.namespace == "" {
		return kind + " " + key.name
	}
	return kind + " " + key.namespace + "/" + key.name
}
