package engine

import (
	"context"
	"io"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/play/faults"
	"github.com/reconsim/reconsim/internal/play/scheduler"
	"github.com/reconsim/reconsim/sim/trace"
)

const timeOut = "time out the watch"

// stream is the body of a watch. Each event reaches it by a move of its own.
type stream struct {
	api     *api
	watch   Watch
	opened  *trace.Step
	process *process.Process
	// heldUntil is the end of a fault that holds its events up, and doomed says that it then
	// expires. Only the scheduler's goroutine uses them.
	heldUntil time.Time
	doomed    bool
	unhook    [2]func() bool
	// terms, too, is the scheduler's once the stream is open. alarm rings when they call for a look.
	terms watchTerms
	alarm *time.Timer

	inbox
	// mu guards move, unhook and alarm.
	mu   sync.Mutex
	move *scheduler.Move
}

// openStream starts a watch's body. The opening state comes with the request, as
// a list would.
func (a *api) openStream(ctx context.Context, w Watch, terms watchTerms, opened *trace.Step, p *process.Process) io.ReadCloser {
	s := &stream{api: a, watch: w, terms: terms, opened: opened, process: p, heldUntil: a.catchesUp(p, opened)}
	for event, ok := w.Peek(); ok && event.Initial; event, ok = w.Peek() {
		s.pop(event, opened)
	}
	w.OnReady(s.lookAgain)
	s.lookAgain()
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, c := range []context.Context{ctx, a.life(p)} {
		s.unhook[i] = context.AfterFunc(c, func() { s.finish(c.Err()) })
	}
	return s
}

// lookAgain has the stream looked at once the run is idle.
func (s *stream) lookAgain() {
	s.api.mu.Lock()
	s.api.streams = append(s.api.streams, s)
	s.api.mu.Unlock()
	s.api.scheduler.Poke()
}

func (a *api) offerDeliveries() {
	a.mu.Lock()
	streams := a.streams
	a.streams = nil
	a.mu.Unlock()
	for _, s := range streams {
		s.offer()
	}
}

// offer puts the next event, or the end of the watch, at the gate.
func (s *stream) offer() {
	s.keepTime()
	event, ok := s.watch.Peek()
	ended := !ok && (s.terms.over || s.watch.Ended())
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.move != nil || s.ended() || (!ok && !ended) {
		return
	}
	step := &trace.Step{Kind: trace.Delivery, Role: s.opened.Role, Actor: s.opened.Actor, Action: "end the watch"}
	s.move = &scheduler.Move{Actor: step.Actor, Tie: uint64(s.opened.Index), Class: scheduler.Delivery}
	due := time.Until(s.heldUntil)
	switch {
	case s.doomed:
	// What comes by the clock goes on for ever, and tells of no change.
	case !ok && s.terms.over:
		step.Action, s.move.Background = timeOut, true
	case ok && event.Type == watch.Bookmark:
		step.Action, s.move.Background = "deliver "+string(event.Type), true
	case ok:
		step.Action = "deliver " + string(event.Type)
		if event.Object != nil && event.Type != watch.Error {
			step.Object = trace.RefOf(event.Object)
			step.Action += " " + label(step.Object, "")
		}
		written := s.api.ledger.written(event.Revision)
		step.Cause, due, s.move.Background = written.step, max(due, time.Until(written.deliverable)), written.noted
		if s.process != nil {
			s.move.Exposure = scheduler.Exposure{Site: faults.Delivery, Weight: deliveryWeight}
			if event.Type == watch.Deleted {
				s.move.Exposure.Weight = writeWeight // No later event makes up for its loss.
			}
		}
	}
	s.move.Action = step.Action
	s.move.Release = func(strike scheduler.Strike) {
		s.api.gates.struck(step, s.process, strike)
		s.api.recorder.Add(step, nil)
		s.deliver(step, strike)
	}
	s.api.scheduler.OfferAfter(s.move, due)
}

// keepTime queues the bookmark that is due, and sets the alarm for the next or for the timeout.
func (s *stream) keepTime() {
	_, hasEvent := s.watch.Peek()
	due := s.terms.advance(hasEvent)
	// A real server sends its own, by the wall clock, and those never reach a run.
	if w, ok := s.watch.(*apiserver.Watch); ok && due {
		w.Bookmark()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if at, ok := s.terms.next(); ok && !s.ended() && (due || s.alarm == nil) {
		s.alarm = time.AfterFunc(time.Until(at), s.lookAgain)
	}
}

func (s *stream) deliver(step *trace.Step, strike scheduler.Strike) {
	s.mu.Lock()
	s.move = nil
	s.mu.Unlock()
	event, ok := s.watch.Peek()
	switch effect := strike.Effect(); {
	case effect.Crashes:
		s.api.fleet.crash(s.process)
	case effect.Delays:
		s.heldUntil, s.doomed = time.Now().Add(strike.For), effect.Expires
	case step.Action == timeOut:
		s.write(nil, io.EOF) // Its client watches again at once, with no backoff to wait for.
	case effect.EndsWatch || s.doomed || !ok:
		var last []byte
		if effect.Expires || s.doomed {
			last = s.watch.Expire()
		}
		s.api.quiet.WatchEnded()
		s.write(last, io.EOF)
	default:
		s.pop(event, step)
	}
	s.lookAgain()
}

func (s *stream) pop(event apiserver.Event, step *trace.Step) {
	if event.Object != nil && event.Type != watch.Bookmark {
		s.api.recorder.Saw(step, event.Object.GetUID(), event.Object.GetFinalizers())
	}
	s.write(s.watch.Pop(), nil)
}

func (s *stream) Close() error {
	s.finish(io.ErrClosedPipe)
	return nil
}

func (s *stream) finish(err error) {
	s.write(nil, err)
	s.watch.Stop()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.move != nil {
		s.api.scheduler.Withdraw(s.move)
	}
	if s.alarm != nil {
		s.alarm.Stop()
	}
	for _, unhook := range s.unhook {
		unhook()
	}
}
