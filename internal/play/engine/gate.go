package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/reconsim/reconsim/internal/operator/callsite"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/play/scheduler"
	"github.com/reconsim/reconsim/sim/trace"
)

// origin travels with a request through the server, to its webhooks and changes.
type origin struct {
	step       *trace.Step
	background bool
	// keep marks objects that teardown leaves in place.
	keep bool
}

type originKey struct{}

func withOrigin(ctx context.Context, o origin) context.Context {
	return context.WithValue(ctx, originKey{}, o)
}

func originOf(ctx context.Context) origin {
	o, _ := ctx.Value(originKey{}).(origin)
	return o
}

// gates holds each call until the scheduler releases it, and lets faults strike it.
type gates struct {
	*stage
	fleet *fleet

	mu sync.Mutex
	// strikes counts the faults so far.
	strikes  int
	spins    map[attempt]spin
	refusals map[attempt]refusal
}

// gate is a place where a caller waits for its turn.
type gate struct {
	step       trace.Step
	tie        uint64
	background bool
	exposure   scheduler.Exposure
	stack      *callsite.Stack
	// brake is how long the caller waits before it can be chosen.
	brake time.Duration
	// process is the one that a crash here kills. It is nil for the user.
	process *process.Process
}

// gateFor starts a gate for a call that a task makes. The task may be nil.
func gateFor(task *process.Task, kind trace.Kind) gate {
	g := gate{step: trace.Step{Kind: kind, Role: trace.Operator, Actor: "operator"}}
	switch {
	case task != nil && task.Informer: // No line of an informer's is the operator's.
	case task != nil && task.Stack != nil:
		g.stack = task.Stack
	default:
		g.stack = callsite.Capture()
	}
	if task != nil {
		g.step.Actor, g.background, g.process = task.Actor, task.Background, task.Process
		if task.Step != nil {
			g.step.Cause = task.Step.Index
		}
	}
	return g
}

// pass blocks until the scheduler releases the gate, and returns the recorded step
// and the fault that strikes it. It serves the faults that are the same for every
// kind of call: a slow call waits and comes to the gate again, and a crash before
// the call ends it.
func (gs *gates) pass(ctx context.Context, g gate) (*trace.Step, scheduler.Strike, error) {
	for {
		step, strike, err := gs.await(ctx, g)
		if err == nil {
			process.Proceed()
		}
		switch effect := strike.Effect(); {
		case err != nil:
			return nil, strike, err
		case effect.Delays:
			if err := gs.sleep(ctx, g.process, strike.For); err != nil {
				return nil, strike, err
			}
		case effect.Crashes && !effect.Served:
			gs.fleet.crash(g.process)
			return nil, strike, g.process.Refuse()
		default:
			return step, strike, nil
		}
	}
}

func (gs *gates) await(ctx context.Context, g gate) (*trace.Step, scheduler.Strike, error) {
	if deadline, ok := ctx.Deadline(); ok && !time.Now().Before(deadline) {
		<-ctx.Done() // A poll's last tick can come at its deadline, and be first.
	}
	if err := gs.interrupted(ctx, g.process); err != nil {
		return nil, scheduler.Strike{}, err
	}
	step := &g.step
	if step.Call != nil {
		call := *step.Call
		step.Call = &call
	}
	released := make(chan scheduler.Strike, 1)
	move := &scheduler.Move{
		Actor: step.Actor, Action: step.Action, Tie: g.tie, Class: scheduler.Call, Background: g.background, Exposure: g.exposure,
		Release: func(strike scheduler.Strike) {
			gs.struck(step, g.process, strike)
			gs.recorder.Add(step, g.stack)
			released <- strike
		},
	}
	if g.process != nil && g.process.Serial && !g.process.Task().Informer {
		gs.scheduler.Pass(move)
	} else {
		gs.scheduler.OfferAfter(move, g.brake)
	}
	select {
	case strike := <-released:
		return step, strike, nil
	case <-ctx.Done():
	case <-gs.life(g.process).Done():
	}
	if !gs.scheduler.Withdraw(move) {
		return step, <-released, nil
	}
	outlastDeadline(ctx)
	return nil, scheduler.Strike{}, gs.interrupted(ctx, g.process)
}

// outlastDeadline lets the other timers of a caller's timeout go off before it hears of
// it. An http.Client has two, and words its error by whether the second has.
func outlastDeadline(ctx context.Context) {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		time.Sleep(time.Nanosecond)
	}
}

// struck notes a fault: the run is not quiet while it lasts, and the process that
// it hit has an excuse for exiting.
func (gs *gates) struck(step *trace.Step, p *process.Process, strike scheduler.Strike) {
	if strike.Fault == "" {
		return
	}
	step.Fault = strike.String()
	ends := time.Now().Add(strike.For)
	if strike.Effect().Hangs {
		ends = ends.Add(requestTimeout)
	}
	gs.quiet.Fault(ends)
	gs.fleet.excuse(p, ends)
	gs.mu.Lock()
	defer gs.mu.Unlock()
	gs.strikes++
}

func (gs *gates) faultCount() int {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	return gs.strikes
}
