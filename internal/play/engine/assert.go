package engine

import (
	"fmt"
	"maps"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// mismatch says how the cluster departs from what a step demands, or returns nil.
func (a *actor) mismatch(step scenarios.Step) error {
	r := a.run
	if step.Verb == scenarios.Absent && isRemoteResource(step.Target.APIVersion, step.Target.Kind) {
		return r.remotes.absent(step.Target.Name)
	}
	if step.Verb == scenarios.Absent {
		at, err := r.kubectl.locateTarget(step.Target)
		if err != nil {
			return nil // No object outlives its kind.
		}
		found := r.kubectl.find(at)
		if len(found) == 0 {
			return nil
		}
		ref := trace.RefOf(found[0])
		if objects.Marks(found[0]) > 0 {
			return &verdict{object: ref, text: fmt.Sprintf("%s is still terminating, held by %q", ref, found[0].GetFinalizers())}
		}
		return &verdict{object: ref, text: ref.String() + " exists"}
	}
	for _, partial := range step.Objects {
		match := r.kubectl.match
		if isAboutRemotes(step, partial) {
			match = r.remotes.match
		}
		if err := match(partial); err != nil {
			return err
		}
	}
	return nil
}

// match demands that an object at the partial one's address matches it.
func (k *kubectl) match(partial scenarios.Object) error {
	at, err := k.locate(partial.GroupVersionKind(), partial.GetNamespace(), partial.GetName())
	if err != nil {
		return &verdict{text: err.Error()}
	}
	want := maps.Clone(partial.Object)
	if metadata, ok := want["metadata"].(map[string]any); ok {
		metadata = maps.Clone(metadata)
		delete(metadata, "name")
		delete(metadata, "namespace")
		want["metadata"] = metadata
	}
	problem := &verdict{object: at.Ref, text: at.String() + " does not exist"}
	for _, o := range k.find(at) {
		if o.GetAPIVersion() != partial.GetAPIVersion() {
			served, err := k.send(origin{}, http.MethodGet, at.path(o.GetName()), "", nil)
			if o = (&unstructured.Unstructured{}); err == nil {
				err = o.UnmarshalJSON(served.Body)
			}
			if err != nil {
				return &verdict{object: at.Ref, text: err.Error()}
			}
		}
		if problem.text = objects.Mismatch("", want, o.Object); problem.text == "" {
			return nil
		}
	}
	return problem
}

// watchMatch waits until a step's objects match or do not, as wanted, or until the
// time is up. It returns the last mismatch.
func (a *actor) watchMatch(step scenarios.Step, wanted bool, limit time.Duration) (err error) {
	r := a.run
	deadline, seen := time.Now().Add(limit), -1
	r.scheduler.Await(func(now time.Time) (bool, time.Time) {
		if changes := r.quiet.Status().Changes + r.remotes.editCount(); seen != changes {
			seen, err = changes, a.mismatch(step)
		}
		if wanted {
			deadline = r.quiet.AllowingForFaults(deadline)
		}
		return (err == nil) == wanted || !now.Before(deadline), deadline
	})
	return err
}

func (a *actor) awaitMatch(step scenarios.Step) error {
	if a.outsider {
		// What it waits for may be a later step of the user's, so it holds nobody up.
		a.run.cast.count(-1, 0)
		defer a.run.cast.count(1, 0)
	}
	if err := a.watchMatch(step, true, a.run.scenario.Within); err != nil {
		return fmt.Errorf("after %s, %w", a.run.scenario.Within, err)
	}
	return nil
}

func (a *actor) holdMatch(step scenarios.Step) error {
	began := time.Now()
	if err := a.watchMatch(step, false, step.Duration); err != nil {
		return fmt.Errorf("after %s, %w", time.Since(began).Round(time.Millisecond), err)
	}
	return nil
}
