package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/cluster/controlplane"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

const userActor = "user"

// actor plays steps: the scenario's user, or someone who acts alongside.
type actor struct {
	run      *run
	name     string
	outsider bool
	// moments counts the steps that have waited for their moment.
	moments int
	// unusual is true while it plays a step that is marked so.
	unusual bool
}

func (a *actor) playSteps(steps []scenarios.Step) {
	for _, step := range steps {
		if a.run.ctx.Err() != nil {
			return
		}
		a.play(step)
	}
}

func (a *actor) play(step scenarios.Step) {
	a.unusual = step.Unusual
	defer func() { a.unusual = false }()
	switch {
	case step.Verb == scenarios.Tamper:
		a.tamper(step)
	case step.Verb == scenarios.Timer:
		a.awaitTimer()
	case step.Verb == scenarios.Settle:
		a.letFaultsRun()
		a.settle(wish{})
	case step.Verb == scenarios.Assert || step.Verb == scenarios.Absent:
		a.letFaultsRun()
		a.settle(wish{goal: func() bool { return a.mismatch(step) == nil }})
		a.fail(step, a.mismatch(step))
	case step.Refused != "":
		a.letFaultsRun()
		a.expectRefusal(step)
	default:
		a.awaitMoment(step)
		a.fail(step, a.insist(step))
	}
}

// patientMoments is how many waits between steps may linger in vain. Lingering runs into
// the caches' resync, so a step would otherwise cost more with each object before it.
const patientMoments = 50

// awaitMoment waits until a step starts: at a moment that the seed picks, or in
// the plain order once the run has settled.
func (a *actor) awaitMoment(step scenarios.Step) {
	a.moments++
	w := wish{cue: a.run.scheduler.Cue(a.name, step.String()), brisk: a.moments > patientMoments && !a.run.quiet.Status().Late}
	if w.cue != nil {
		a.wait(w)
	} else {
		a.settle(w)
	}
}

// maxAttempts bounds the attempts at a step while scripted faults keep striking.
const maxAttempts = 5

// insist does a step, and does it again with faults paused if it fails.
func (a *actor) insist(step scenarios.Step) error {
	parts := a.split(step)
	var failures []error
	for _, part := range parts {
		err := a.do(part)
		if err != nil && !isVerdict(err) {
			err = a.retry(func() error { return a.do(part) })
			a.run.kubectl.noteBadInput(part, err)
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

func (a *actor) retry(attempt func() error) (err error) {
	r := a.run
	defer r.scheduler.Pause()()
	for range maxAttempts {
		a.settle(wish{goal: a.Serving})
		faults := r.gates.faultCount()
		if err = attempt(); err == nil || faults == r.gates.faultCount() {
			break
		}
	}
	return err
}

// split makes a step of each object, so that a retry repeats only what failed.
func (a *actor) split(step scenarios.Step) []scenarios.Step {
	if step.Verb != scenarios.Apply && step.Verb != scenarios.Install {
		return []scenarios.Step{step}
	}
	all := definitionsFirst(step.Objects)
	for start, end := 0, 0; a.run.plan.Variant%2 == 1 && start < len(all); start = end {
		for end < len(all) && all[end].GetKind() == all[start].GetKind() {
			end++
		}
		slices.Reverse(all[start:end])
	}
	parts := make([]scenarios.Step, len(all))
	for i, o := range all {
		parts[i] = step
		parts[i].Objects = []scenarios.Object{o}
	}
	return parts
}

// expectRefusal tries a step with faults paused, so that what refuses it is not a
// fault and what lets it through is not an outage.
func (a *actor) expectRefusal(step scenarios.Step) {
	var got error
	_ = a.retry(func() error { // The outcome is in got.
		got = nil
		for _, part := range a.split(step) {
			got = errors.Join(got, a.do(part))
		}
		return got
	})
	switch {
	case got == nil:
		a.fail(step, fmt.Errorf("it succeeded, but should be refused with %q", step.Refused))
	case !strings.Contains(got.Error(), step.Refused):
		a.fail(step, fmt.Errorf("it should be refused with %q, but the error is: %w", step.Refused, got))
	}
}

func (a *actor) do(step scenarios.Step) error {
	r := a.run
	switch step.Verb {
	case scenarios.Apply, scenarios.Install:
		return a.apply(step)
	case scenarios.Patch:
		return a.patch(step)
	case scenarios.Delete:
		return a.delete(step)
	case scenarios.CallRemote:
		return a.callRemote(step)
	}
	move, err := a.turn(step.String(), trace.Ref{})
	if err != nil {
		return err
	}
	if !a.outsider && (step.Verb == scenarios.Wait || step.Verb == scenarios.Await || step.Verb == scenarios.Consistently) {
		defer r.plane.letTimePass(true)()
	}
	switch step.Verb {
	case scenarios.Wait:
		a.Sleep(step.Duration)
	case scenarios.Await:
		return a.awaitMatch(step)
	case scenarios.Consistently:
		return a.holdMatch(step)
	case scenarios.Restart:
		r.fleet.restart(step.Operator.Name)
	case scenarios.Upgrade:
		return r.fleet.upgrade(step.Operator, move)
	case scenarios.Uninstall:
		r.fleet.stop(step.Operator.Name)
	case scenarios.Workload:
		namespace := step.Target.Namespace
		if namespace == "" {
			namespace = "default"
		}
		r.server.SetOutcome(step.Target.Kind, namespace, step.Target.Name, outcomes[step.Outcome])
	case scenarios.Alongside:
		a.startOutsider(step)
	default:
		return fmt.Errorf("unknown step %q", step.Verb)
	}
	return nil
}

var outcomes = map[scenarios.Outcome]controlplane.Outcome{
	scenarios.Ready: controlplane.Ready, scenarios.Hold: controlplane.Hold, scenarios.Fail: controlplane.Fail, scenarios.Run: controlplane.Run,
}

// turn waits at the gate for one move of the actor.
func (a *actor) turn(action string, object trace.Ref) (*trace.Step, error) {
	a.run.endOpening()
	step, _, err := a.run.gates.pass(a.run.ctx, gate{step: trace.Step{Kind: trace.Act, Role: trace.User, Actor: a.name, Action: action, Object: object, Unusual: a.unusual}})
	a.run.quiet.Disturb()
	return step, err
}

// verdict is a step's failure that trying again cannot mend.
type verdict struct {
	object trace.Ref
	stuck  bool
	text   string
}

func (v *verdict) Error() string { return v.text }

func isVerdict(err error) bool {
	var v *verdict
	return errors.As(err, &v)
}

// fail records that a step did not do what it says, if err is not nil.
func (a *actor) fail(step scenarios.Step, err error) {
	if err == nil || a.run.ctx.Err() != nil {
		return
	}
	failure := trace.Failure{Message: fmt.Sprintf("%s: %s: %v", step.Pos, step, err)}
	if step.Pos.File == "" {
		failure.Message = fmt.Sprintf("%s: %v", step, err)
	}
	var v *verdict
	if errors.As(err, &v) {
		failure.Object, failure.Stuck = v.object, v.stuck
	}
	if !step.Optional {
		a.run.addFailure(failure)
	}
}
