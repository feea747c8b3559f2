package program

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/reconsim/reconsim/internal/operator/build/wire"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/sim/trace"
)

const (
	// startLimit is how long a program has to begin its work. It outlasts the usual Leases,
	// and the two minutes that a cache has to sync.
	startLimit = 5 * time.Minute
	// queueless is the time after which a program that shows no controller counts as working.
	queueless = 5 * time.Second
)

// controllers is what is known of a program's queues and of its election.
type controllers struct {
	queues map[uint32]*queue
	// announced counts the controllers that have begun to start, and working the queues
	// that have had a worker. name is the latest of the former.
	announced, working int
	name               string
	// led is true once all of its controllers have worked. Others may come and go later.
	campaigning, led bool
	// since is when the program started, or was elected.
	since time.Time
}

// queue is the simulator's end of one of the program's.
type queue struct {
	*process.Queue
	name          string
	items         map[uint32]process.Item
	working, shut bool
	// latest is the latest reconcile of each key.
	latest map[uint32]*task
}

// control acts on an event of a queue or of an election. t is its task, or nil.
func (l *life) control(e wire.Event, t *task) {
	l.mu.Lock()
	defer l.mu.Unlock()
	q := l.queues[e.ID]
	switch e.Kind { //nolint:exhaustive // The others are hear's.
	case wire.Starting:
		l.announced, l.name = l.announced+1, e.Text
	case wire.Campaigning, wire.Leading:
		l.campaigning, l.since = e.Kind == wire.Campaigning, time.Now()
		l.led = !l.campaigning && l.working > 0 && l.working >= l.announced
	case wire.QueueMade:
		l.makeQueue(e.ID, cmp.Or(e.Text, l.name, "queue"), e.Flag)
	case wire.KeyNamed:
		ref := trace.Ref{Name: e.Text}
		if namespace, name, _ := strings.Cut(e.Text, "/"); strings.Count(e.Text, "/") == 1 {
			ref = trace.Ref{Namespace: namespace, Name: name}
		}
		q.items[e.Key] = process.Item{Ref: ref, ID: e.Key, Once: !e.Flag}
	case wire.Added:
		q.add(e, t)
	case wire.Waiting:
		q.WorkerWaits()
		l.count(q)
	case wire.Finished:
		if done := q.latest[e.Key]; done != nil && !done.ended {
			done.ended = true
			done.report()
			q.Done(done.item)
		}
	case wire.QueueShut:
		q.ShutDown()
		q.shut = true
		l.count(q)
	}
}

// count notes that a queue is no longer waited for.
func (c *controllers) count(q *queue) {
	if !q.working {
		q.working, c.working = true, c.working+1
	}
	c.led = c.led || (!c.campaigning && c.working >= c.announced)
}

func (l *life) makeQueue(id uint32, name string, dropsTimers bool) {
	q, actor, namesakes := &queue{name: name, items: map[uint32]process.Item{}, latest: map[uint32]*task{}}, l.Actor+"/"+name, 1
	for _, other := range l.queues {
		if other.name == name && !other.shut {
			namesakes++
			actor = fmt.Sprintf("%s/%s-%d", l.Actor, name, namesakes)
		}
	}
	q.Queue = l.NewQueue(actor, dropsTimers, func(item process.Item) {
		t := &task{Task: q.Task(item), queue: q, item: item}
		l.post(func(turn *wire.Turn) {
			q.latest[item.ID], l.speaker = t, t.Step
			turn.Work = append(turn.Work, wire.Work{Queue: id, Key: item.ID, Task: l.enter(t)})
		})
	})
	if l.queues[id] = q; !l.cfg.Alone {
		q.WarmsUp() // A replica that waits for the Lease may fill it.
	}
}

func (q *queue) add(e wire.Event, by *task) {
	item, delay := q.items[e.Key], time.Duration(e.Number)
	switch {
	case e.Flag:
		q.AddAfter(item, delay, trace.Retry)
		if by != nil && by == q.latest[e.Key] {
			by.retried = true
			by.report()
		}
	case delay > 0:
		q.AddAfter(item, delay, trace.Timer)
	default:
		q.Add(item)
	}
}

// fail notes an error of a task, if that is a reconcile.
func (t *task) fail(err error) {
	if t != nil && t.queue != nil {
		t.err = err
		t.report()
	}
}

// report tells the queue how a reconcile has ended so far. Controllers on client-go
// report their error, queue the retry and end the work in any order.
func (t *task) report() {
	if t.ended && t.queue.latest[t.item.ID] == t {
		t.queue.Returned(t.item, t.err, t.retried)
	}
}

// Leads implements process.Body.
func (l *life) Leads() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return !l.campaigning && (l.led || (l.announced+len(l.queues) == 0 && time.Since(l.since) >= queueless))
}

// Starting implements process.Body. A second replica that waits for the Lease is at rest.
func (l *life) Starting() bool {
	leads := l.Leads()
	l.mu.Lock()
	defer l.mu.Unlock()
	return !leads && (l.cfg.Alone || !l.campaigning)
}

// stuck returns the end of a program that is still starting when its time is up. It would
// otherwise hang, and the run would pass with nothing tested.
func (l *life) stuck() *process.Exit {
	if time.Since(l.since) < startLimit || l.cfg.Suite != nil || !l.Starting() {
		return nil
	}
	what := "its controllers had not started"
	if l.campaigning {
		what = "it had not won its election"
	}
	return &process.Exit{Err: fmt.Errorf("it was ended after %s, since %s", startLimit, what)}
}
