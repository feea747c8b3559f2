package engine

import (
	"sync"
	"time"

	"github.com/reconsim/reconsim/internal/cluster/controlplane"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/play/scheduler"
	"github.com/reconsim/reconsim/sim/trace"
)

// slowPlane is how long the control plane takes over each move in half of the
// runs. Its controllers are rate limited, so an operator can keep ahead of them
// for ever, which a fair coin at each step would never let it.
const slowPlane = 200 * time.Millisecond

// plane puts the control plane's moves at their gates.
type plane struct {
	*stage

	mu      sync.Mutex
	planned []controlplane.Move
}

func (p *plane) pace() time.Duration {
	if p.plan.Seed%2 == 0 {
		return slowPlane
	}
	return 0
}

func (p *plane) schedule(move controlplane.Move) {
	p.mu.Lock()
	p.planned = append(p.planned, move)
	p.mu.Unlock()
	p.scheduler.Poke()
}

// offerMoves puts at their gates the moves that the last step gave rise to.
func (p *plane) offerMoves() {
	p.mu.Lock()
	moves := p.planned
	p.planned = nil
	p.mu.Unlock()
	brake := p.quiet.Status().PlaneBrake
	for _, move := range moves {
		step := &trace.Step{Kind: trace.Act, Role: trace.ControlPlane, Actor: move.Actor, Action: move.Action}
		delay := move.Delay + p.pace() + brake
		if move.Retry {
			p.quiet.Retry(delay)
		} else {
			step.Cause = p.recorder.Latest().Index
		}
		p.scheduler.OfferAfter(&scheduler.Move{
			Actor: move.Actor, Action: move.Action, Tie: objects.Mix(uint64(step.Cause), uint64(delay)),
			Class: scheduler.Task, Background: move.Retry,
			Release: func(scheduler.Strike) {
				p.recorder.Add(step, nil)
				go func() {
					if err := move.Do(withOrigin(p.ctx, origin{step: step, background: move.Retry})); err != nil && p.ctx.Err() == nil {
						step.Error = err.Error()
					}
				}()
			},
		}, delay)
	}
}
