package process

import (
	"time"

	"github.com/reconsim/reconsim/internal/play/scheduler"
	"github.com/reconsim/reconsim/sim/trace"
)

// Item is a key of a work queue.
type Item struct {
	// Ref has no kind.
	Ref trace.Ref
	// ID tells apart keys that read the same.
	ID uint32
	// Once marks a key that carries more than a name. Only the operator may queue it.
	Once bool
}

// Queue is a controller's work queue, with the real one's rules: a key is never
// worked twice at once, a key that is added while it is worked runs again, and the
// earliest delay wins. The scheduler picks which waiting key goes next. The
// process's mutex guards it.
type Queue struct {
	process *Process
	actor   string
	// hand gives a key to an idle worker. It must not block.
	hand func(Item)
	// dropsTimers is the priority queue's rule that a key has one entry, so adding
	// it now cancels a later wake-up. The older queue keeps both.
	dropsTimers bool

	lane   scheduler.Lane
	closed chan struct{}
	items  map[Item]*item
	// active has the items that may have a timer, be running or be failing.
	active  map[*item]bool
	idle    int
	waiting int
	working bool
	// warming is true for a queue that fills before it has workers, perhaps for ever.
	warming bool
	shut    bool
}

// item is what the queue knows of one key.
type item struct {
	key Item
	// due is why the key must run, or nil.
	due  *reason
	move *scheduler.Move

	timer   *time.Timer
	timerAt time.Time

	running bool
	// last is the latest reconcile and began its start. lastTimed is the start of
	// the latest finished one that a timer started.
	last      *trace.Step
	began     time.Time
	lastTimed time.Time
	failing   bool
	// polling is true when the latest reconcile was started by a timer.
	polling bool
}

type reason struct {
	trigger trace.Trigger
	cause   int
}

// NewQueue adds a queue to the process.
func (p *Process) NewQueue(actor string, dropsTimers bool, hand func(Item)) *Queue {
	q := &Queue{
		process: p, actor: actor, dropsTimers: dropsTimers,
		hand: hand, closed: make(chan struct{}),
		items: map[Item]*item{}, active: map[*item]bool{},
	}
	q.lane.SetOpen(false)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.queues = append(p.queues, q)
	return q
}

func (q *Queue) item(key Item) *item {
	if q.items[key] == nil {
		q.items[key] = &item{key: key}
	}
	return q.items[key]
}

// Add marks a key as due now.
func (q *Queue) Add(key Item) {
	cause := q.process.Recorder.Cause()
	q.process.mu.Lock()
	defer q.process.mu.Unlock()
	q.add(q.item(key), reason{trace.Event, cause})
}

// add marks a key as due. Reasons combine the same in any order, since the
// goroutines that bring them race.
func (q *Queue) add(it *item, why reason) {
	if q.shut {
		return
	}
	if q.dropsTimers {
		it.stopTimer()
	}
	switch {
	case it.due == nil:
		it.due = &why
		q.waiting++
	case why.trigger != trace.Event:
	case it.due.trigger == trace.Event:
		it.due.cause = max(it.due.cause, why.cause)
	default:
		*it.due = why
		if it.move != nil && it.move.Background && q.process.Scheduler.Withdraw(it.move) {
			it.move = nil
		}
	}
	q.offer(it)
}

func (q *Queue) offer(it *item) {
	if it.due == nil || it.running || it.move != nil || q.shut || q.warming {
		return
	}
	again := it.polling && timed(it.due.trigger)
	it.move = &scheduler.Move{
		Actor: q.actor, Action: "reconcile " + it.key.Ref.Key(), Tie: uint64(it.key.ID), Class: scheduler.Task, Lane: &q.lane,
		Background: again, Poll: again,
		Release: func(scheduler.Strike) { q.release(it) },
	}
	q.process.Scheduler.Offer(it.move)
}

func timed(trigger trace.Trigger) bool { return trigger == trace.Timer || trigger == trace.Retry }

// release hands a key to an idle worker.
func (q *Queue) release(it *item) {
	p := q.process
	p.mu.Lock()
	it.last = p.Recorder.Add(&trace.Step{
		Kind: trace.Reconcile, Role: trace.Operator, Actor: q.actor, Action: it.move.Action,
		Object: it.key.Ref, Trigger: it.due.trigger, Cause: it.due.cause,
	}, nil)
	it.began, it.polling = time.Now(), timed(it.due.trigger)
	if !it.polling {
		p.busy++
	}
	it.due, it.move, it.running = nil, nil, true
	q.active[it] = true
	q.waiting--
	q.idle--
	p.running++
	p.holdOthers()
	p.openLanes()
	p.mu.Unlock()
	q.hand(it.key)
}

// AddAfter marks a key as due after a delay.
func (q *Queue) AddAfter(key Item, delay time.Duration, trigger trace.Trigger) {
	q.process.mu.Lock()
	defer q.process.mu.Unlock()
	it, at := q.item(key), time.Now().Add(delay)
	if q.shut || (q.dropsTimers && it.due != nil) || (it.timer != nil && !at.Before(it.timerAt)) {
		return
	}
	why := reason{trigger: trigger}
	if it.last != nil {
		why.cause, it.last.Requeue = it.last.Index, max(delay, time.Nanosecond)
	}
	it.stopTimer()
	var timer *time.Timer
	timer = time.AfterFunc(delay, func() {
		q.process.mu.Lock()
		defer q.process.mu.Unlock()
		if it.timer == timer {
			it.timer = nil
			q.add(it, why)
		}
	})
	it.timer, it.timerAt, q.active[it] = timer, at, true
}

func (it *item) stopTimer() {
	if it.timer != nil {
		it.timer.Stop()
		it.timer = nil
	}
}

// WorkerWaits says that one more worker wants a key.
func (q *Queue) WorkerWaits() {
	p := q.process
	p.mu.Lock()
	q.idle++
	q.working = true
	if q.warming {
		q.warming = false
		for _, it := range q.items {
			q.offer(it)
		}
	}
	p.openLanes()
	p.mu.Unlock()
}

// WarmsUp says that the queue is filled before its process leads. Its keys are no work that
// a run waits for until a worker comes.
func (q *Queue) WarmsUp() {
	q.process.mu.Lock()
	defer q.process.mu.Unlock()
	q.warming = true
}

// Closed is closed once the queue is shut down.
func (q *Queue) Closed() <-chan struct{} { return q.closed }

// Done ends the work on a key.
func (q *Queue) Done(key Item) {
	p := q.process
	p.mu.Lock()
	defer p.mu.Unlock()
	it := q.item(key)
	it.running = false
	p.running--
	if it.polling {
		it.lastTimed = it.began
	} else {
		p.busy--
	}
	q.offer(it)
}

// ShutDown drops what waits, and takes nothing more.
func (q *Queue) ShutDown() {
	p := q.process
	p.mu.Lock()
	defer p.mu.Unlock()
	if q.shut {
		return
	}
	q.shut = true
	close(q.closed)
	for _, it := range q.items {
		it.stopTimer()
		if it.move != nil {
			p.Scheduler.Withdraw(it.move)
		}
	}
}

// Len counts the keys that are due.
func (q *Queue) Len() int {
	q.process.mu.Lock()
	defer q.process.mu.Unlock()
	return q.waiting
}

// serialTurn is how long a reconcile of a serial process has it to itself. One
// that waits for another controller would otherwise wait for ever.
const serialTurn = time.Minute

func (p *Process) holdOthers() {
	if !p.Serial {
		return
	}
	p.serialEnd = time.Now().Add(serialTurn)
	time.AfterFunc(serialTurn, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.openLanes()
	})
}

// openLanes lets the scheduler pick from the queues that have an idle worker.
func (p *Process) openLanes() {
	free := !p.Serial || p.running == 0 || !time.Now().Before(p.serialEnd)
	for _, q := range p.queues {
		q.lane.SetOpen(free && q.idle > 0)
	}
	p.Scheduler.Poke()
}
