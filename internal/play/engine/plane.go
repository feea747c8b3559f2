package engine

import (
	"math/rand/v2"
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

func (r *run) planePace() time.Duration {
	if r.plan.Seed%2 == 0 {
		return slowPlane
	}
	return 0
}

// workloadDelay is mostly a few seconds, and now and then half a minute.
func (r *run) workloadDelay() time.Duration {
	share := rand.New(rand.NewPCG(r.draw("workload"), 0)).Float64()
	return 100*time.Millisecond + time.Duration(share*share*share*float64(30*time.Second))
}

func (r *run) schedulePlane(move controlplane.Move) {
	r.mu.Lock()
	r.planned = append(r.planned, move)
	r.mu.Unlock()
	r.scheduler.Poke()
}

// offerPlaneMoves puts at their gates the moves that the last step gave rise to.
func (r *run) offerPlaneMoves() {
	r.mu.Lock()
	moves, brake := r.planned, r.ledger.loops.planeBrake()
	r.planned = nil
	r.mu.Unlock()
	for _, move := range moves {
		step := &trace.Step{Kind: trace.Act, Role: trace.ControlPlane, Actor: move.Actor, Action: move.Action}
		delay := move.Delay + r.planePace() + brake
		if move.Retry {
			r.expectRetry(delay)
		} else {
			step.Cause = r.recorder.Latest().Index
		}
		r.scheduler.OfferAfter(&scheduler.Move{
			Actor: move.Actor, Action: move.Action, Tie: objects.Mix(uint64(step.Cause), uint64(delay)),
			Class: scheduler.Task, Background: move.Retry,
			Release: func(scheduler.Strike) {
				r.recorder.Add(step, nil)
				go func() {
					if err := move.Do(withOrigin(r.ctx, origin{step: step, background: move.Retry})); err != nil && r.ctx.Err() == nil {
						step.Error = err.Error()
					}
				}()
			},
		}, delay)
	}
}
