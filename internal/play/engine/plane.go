package engine

import (
	"slices"
	"sync"
	"time"

	"github.com/reconsim/reconsim/internal/cluster/controlplane"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/play/faults"
	"github.com/reconsim/reconsim/internal/play/scheduler"
	"github.com/reconsim/reconsim/sim/trace"
)

// slowPlane is how long the control plane takes to begin a piece of work in half of the
// runs. Its controllers are rate limited, so an operator can keep ahead of them
// for ever, which a fair coin at each step would never let it.
const slowPlane = 200 * time.Millisecond

// plane puts the control plane's moves at their gates.
type plane struct {
	*stage
	gates *gates
	// setUp is the step that what every cluster has is put down to.
	setUp *trace.Step
	// Deadlines and schedules wait in lanes of their own, which are open only while the
	// scenario lets time pass. Otherwise they would go off whenever a run happens to linger.
	deadlines, schedules scheduler.Lane

	mu      sync.Mutex
	planned []controlplane.Move
	passing bool
}

// letTimePass opens or closes the lanes of timers, until undo is called.
func (p *plane) letTimePass(pass bool) (undo func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	was := p.passing
	p.passing = pass
	p.deadlines.SetOpen(pass)
	p.schedules.SetOpen(pass)
	return func() { p.letTimePass(was) }
}

// pursue returns a goal that lets deadlines run out if a quiet run has not reached it.
func (p *plane) pursue(goal func() bool) func() bool {
	if goal == nil {
		return nil
	}
	return func() bool {
		reached := goal()
		p.deadlines.SetOpen(!reached)
		return reached
	}
}

func (p *plane) schedule(move controlplane.Move) {
	p.mu.Lock()
	p.planned = append(p.planned, move)
	p.mu.Unlock()
	p.scheduler.Poke()
}

// take removes from the planned moves those that are prompt, or those that are not.
func (p *plane) take(prompt bool) (taken []controlplane.Move) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.planned = slices.DeleteFunc(p.planned, func(move controlplane.Move) bool {
		if (move.Timing == controlplane.Prompt) != prompt {
			return false
		}
		taken = append(taken, move)
		return true
	})
	return taken
}

// catchUp makes the prompt moves, which cost no step.
func (p *plane) catchUp() {
	for moves := p.take(true); len(moves) > 0; moves = p.take(true) {
		for _, move := range moves {
			if err := move.Do(p.installing(p.setUp)); err != nil {
				p.giveUp("a limit of the simulator: " + move.Action + ": " + err.Error())
				return
			}
		}
	}
}

// offerMoves puts at their gates the moves that the last step gave rise to.
func (p *plane) offerMoves() {
	brake := p.quiet.Status().PlaneBrake
	for _, move := range p.take(false) {
		p.offer(move, move.Delay+brake)
	}
}

func (p *plane) offer(move controlplane.Move, delay time.Duration) {
	step := &trace.Step{Kind: trace.Act, Role: trace.ControlPlane, Actor: move.Actor, Action: move.Action}
	gated := &scheduler.Move{Actor: move.Actor, Action: move.Action, Class: scheduler.Task, Exposure: exposureTo(move.Risks)}
	switch move.Timing {
	case controlplane.Paced:
		if p.plan.Seed%2 == 0 || p.scheduler.InOpening() {
			delay += slowPlane
		}
	case controlplane.Mandated:
		p.quiet.Fault(time.Now().Add(delay)) // Like a fault's, its time is not the operator's.
	case controlplane.Deadline:
		gated.Lane = &p.deadlines
	case controlplane.Scheduled:
		gated.Lane = &p.schedules
	case controlplane.Onward, controlplane.Prompt:
	}
	if gated.Background = move.Retry || gated.Lane != nil; !gated.Background {
		step.Cause = p.recorder.Latest().Index
	} else if gated.Lane == nil {
		p.quiet.Retry(delay)
	}
	gated.Tie = objects.Mix(uint64(step.Cause), uint64(delay))
	gated.Release = func(strike scheduler.Strike) {
		for _, risk := range move.Risks {
			if faults.Named(strike.Fault).Sites == sites[risk] {
				p.gates.struck(step, nil, strike)
				move.Strike(risk, strike.For)
			}
		}
		p.recorder.Add(step, nil)
		go func() {
			if err := move.Do(withOrigin(p.ctx, origin{step: step, background: move.Retry})); err != nil && p.ctx.Err() == nil {
				step.Error = err.Error()
			}
		}()
	}
	if p.scheduler.OfferAfter(gated, delay); move.Offered != nil {
		move.Offered(func() { p.scheduler.Withdraw(gated) })
	}
}

var sites = map[controlplane.Mishap]faults.Site{
	controlplane.SlowStart: faults.PodStart, controlplane.Crash: faults.RestartablePod, controlplane.Eviction: faults.ReplaceablePod,
	controlplane.NodeLoss: faults.PodOnNode, controlplane.Stall: faults.Rollout,
}

func exposureTo(risks []controlplane.Mishap) (e scheduler.Exposure) {
	for _, risk := range risks {
		e.Site |= sites[risk]
	}
	return e
}
