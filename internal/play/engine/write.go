package engine

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/reconsim/reconsim/internal/oracle/lineage"
	"github.com/reconsim/reconsim/internal/play/tamper"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// apply does what kubectl apply does, once the object is not terminating.
func (a *actor) apply(step scenarios.Step) error {
	r, o := a.run, step.Objects[0]
	at, err := r.kubectl.locate(o.GroupVersionKind(), o.GetNamespace(), o.GetName())
	if err != nil {
		return err
	}
	var move *trace.Step
	for move == nil || r.kubectl.terminating(at) {
		if err := a.outwait(at); err != nil {
			return err
		}
		if move, err = a.turn(string(step.Verb)+" "+at.String(), at.Ref); err != nil {
			return err
		}
	}
	return r.kubectl.apply(origin{step: move, keep: step.Verb == scenarios.Install}, at, o)
}

// outwait waits until the object at an address is not terminating.
func (a *actor) outwait(at address) error {
	r := a.run
	if !r.kubectl.terminating(at) {
		return nil
	}
	gone := func() bool { return !r.kubectl.terminating(at) }
	if a.wait(wish{cue: gone}); !gone() {
		a.settle(wish{goal: gone})
	}
	if gone() {
		return nil
	}
	return &verdict{object: at.Ref, stuck: true, text: fmt.Sprintf("%s is still terminating after %s", at, r.scenario.Within)}
}

// each takes the actor's turn and calls f with each name that a step's target
// stands for. A plain name stands for itself whether or not it exists.
func (a *actor) each(step scenarios.Step, f func(from origin, at address, name string) error) error {
	at, err := a.run.kubectl.locateTarget(step.Target)
	if err != nil {
		return err
	}
	move, err := a.turn(string(step.Verb)+" "+label(at.Ref, step.Subresource), at.Ref)
	if err != nil {
		return err
	}
	found := a.run.kubectl.find(at)
	if len(found) == 0 {
		return f(origin{step: move}, at, at.Name)
	}
	for _, o := range found {
		err = errors.Join(err, f(origin{step: move}, at, o.GetName()))
	}
	return err
}

func (a *actor) patch(step scenarios.Step) error {
	return a.each(step, func(from origin, at address, name string) error {
		_, err := a.run.kubectl.send(from, http.MethodPatch, at.path(name, step.Subresource), string(step.PatchType), step.Patch)
		return err
	})
}

func (a *actor) delete(step scenarios.Step) error {
	return a.each(step, func(from origin, at address, name string) error {
		return a.run.kubectl.remove(from, at.path(name), step.Propagation, nil)
	})
}

// tamper has someone else act on what operators have made, between two rests.
func (a *actor) tamper(step scenarios.Step) {
	a.letFaultsRun()
	if !a.settle(wish{}) {
		return
	}
	var deed scenarios.Step
	var found bool
	a.run.recorder.Update(func(t *trace.Trace) { deed, found = tamper.Resolve(t, a.run.scenario, step) })
	if !found {
		return
	}
	stranger := &actor{run: a.run, name: lineage.Stranger, unusual: true}
	_ = stranger.do(deed) // If it is refused, nothing has drifted.
	a.letFaultsRun()
	a.settle(wish{})
}

func (a *actor) callRemote(step scenarios.Step) error {
	r, asked := a.run, step.Request
	req, err := http.NewRequestWithContext(r.ctx, asked.Method, asked.URL, nil)
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	for name, value := range asked.Headers {
		req.Header.Set(name, value)
	}
	action, call := remoteCall(req, asked.Body)
	move, _, err := r.gates.pass(r.ctx, gate{step: trace.Step{Kind: trace.Remote, Role: trace.User, Actor: a.name, Action: action, Call: call, Unusual: a.unusual}})
	if err != nil {
		return err
	}
	r.quiet.Disturb()
	answer, err := r.remotes.serve(req, move)
	move.Call.Code, move.Call.Reply, move.Error = answer.code, answer.body, answer.problem
	if err == nil && answer.problem != "" {
		err = fmt.Errorf("%d %s", answer.code, answer.problem)
	}
	return err
}
