package engine

import (
	"context"
	"net/http"
	"time"

	"github.com/reconsim/reconsim/internal/operator/network"
	"github.com/reconsim/reconsim/internal/play/faults"
	"github.com/reconsim/reconsim/internal/play/scheduler"
	"github.com/reconsim/reconsim/sim/trace"
)

// requestTimeout is when a real API server gives up on a request.
const requestTimeout = 34 * time.Second

// The weights put most faults where they can do harm.
const (
	writeWeight    = 2
	readWeight     = 0.7
	deliveryWeight = 0.5
	// Informers' requests and Events are many, and every run starts with the former.
	chatterWeight = 0.1
)

// exchange takes a request through its gate, has it served unless a fault stops
// it first, and lets the fault decide what the caller hears.
func (gs *gates) exchange(req *http.Request, g gate, serve func(*trace.Step, scheduler.Strike) (reply, error)) (*http.Response, error) {
	failures := gs.spinning(&g)
	g.brake = spinBrake(req.Context(), failures)
	step, strike, err := gs.pass(req.Context(), g)
	if err != nil {
		return nil, err
	}
	var answer reply
	strike = gs.persisting(step, g, strike)
	effect := strike.Effect()
	if strike.Fault == "" || effect.Served {
		answer, err = serve(step, strike)
	}
	if effect.Fails() {
		if answer.stream != nil {
			_ = answer.stream.Close() // Closing a stream cannot fail.
		}
		answer, err = gs.failure(req.Context(), g, effect)
	}
	if err != nil || answer.problem != "" {
		gs.noteFailure(&g, failures)
	}
	if gone := gs.interrupted(req.Context(), g.process); gone != nil {
		if effect.Crashes {
			return nil, gone
		}
		err = gone
	}
	if err != nil {
		if gs.life(g.process).Err() == nil {
			gs.recorder.Update(func(*trace.Trace) { step.Error = err.Error() })
		}
		return nil, err
	}
	// A caller that a timer woke is not ordered with the scheduler, which reads steps.
	gs.recorder.Update(func(*trace.Trace) {
		step.Call.Code, step.Call.Reply, step.Error = answer.code, answer.body, answer.problem
	})
	return answer.response(req), nil
}

// refusal is a strike that goes on hitting the repeats of a call.
type refusal struct {
	strike scheduler.Strike
	ends   time.Time
}

// persisting returns the strike that hits a call: its own, or that of an earlier try, which
// outlasts a restart too.
func (gs *gates) persisting(step *trace.Step, g gate, strike scheduler.Strike) scheduler.Strike {
	if g.process == nil {
		return strike
	}
	call := attempt{actor: g.process.Spec.Name, action: step.Action}
	gs.mu.Lock()
	if strike.Effect().Persists {
		gs.refusals[call] = refusal{strike, time.Now().Add(strike.For)}
	}
	earlier := gs.refusals[call]
	gs.mu.Unlock()
	if !time.Now().Before(earlier.ends) || (strike.Effect().Fails() && !strike.Effect().Served) {
		return strike
	}
	gs.recorder.Update(func(*trace.Trace) { step.Fault = string(earlier.strike.Fault) })
	return earlier.strike
}

// failure is what a caller hears of a fault.
func (gs *gates) failure(ctx context.Context, g gate, effect faults.Effect) (reply, error) {
	if effect.Crashes {
		gs.fleet.crash(g.process)
		return reply{}, nil
	}
	if effect.Hangs {
		if err := gs.sleep(ctx, g.process, requestTimeout); err != nil {
			return reply{}, err
		}
	} else if _, timed := ctx.Deadline(); timed && effect.MakesWait(g.exposure.Site) {
		// Retries are whole seconds apart, so one would fall on the instant of the deadline.
		_ = gs.sleep(ctx, g.process, 0) // The caller looks for an interruption.
	}
	if effect.Resets {
		return reply{}, network.ErrReset
	}
	answer := statusReply(effect.Status.ErrStatus)
	if g.exposure.Site&faults.RemoteCall != 0 {
		answer.problem = http.StatusText(answer.code)
		answer.body = []byte(answer.problem + "\n")
		answer.header.Set("Content-Type", "text/plain; charset=utf-8")
	}
	return answer, nil
}
