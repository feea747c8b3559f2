package properties

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

// Always returns a property that holds if check returns nil after every change to
// the cluster. Its name in scenarios and reports is "custom/" and name.
func Always(name string, check func(context.Context, client.Reader) error) Property {
	return Property{Name: "custom/" + name, Check: func(r *Run) []trace.Violation {
		// Leases are renewed every few seconds, so a routine change is worth a new look
		// only if the check read its kind.
		var read map[string]bool
		due := true
		for i, c := range r.Trace.Changes {
			due = due || !c.Routine || read[c.Object().GetKind()]
			if last := i+1 == len(r.Trace.Changes) || r.Trace.Changes[i+1].At > c.At; !due || !last {
				continue
			}
			read, due = map[string]bool{}, false
			if err := check(context.Background(), notingKinds(r.client(c.At), read)); err != nil {
				return []trace.Violation{broken(r.Trace, c.Step, err.Error())}
			}
		}
		return nil
	}}
}

// notingKinds returns a reader that adds to kinds each one that it is asked for.
func notingKinds(c client.WithWatch, kinds map[string]bool) client.Reader {
	var mu sync.Mutex
	note := func(o runtime.Object) {
		gvk, _ := c.GroupVersionKindFor(o) // The read itself reports a kind that is unknown.
		mu.Lock()
		defer mu.Unlock()
		kinds[gvk.Kind], kinds[strings.TrimSuffix(gvk.Kind, "List")] = true, true
	}
	return interceptor.NewClient(c, interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, o client.Object, options ...client.GetOption) error {
			note(o)
			return c.Get(ctx, key, o, options...)
		},
		List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
			note(list)
			return c.List(ctx, list, options...)
		},
	})
}

// Eventually returns a property that holds if check returns nil once the run has
// settled after its last step. Its name is "custom/" and name.
func Eventually(name string, check func(context.Context, client.Reader) error) Property {
	return Property{Name: "custom/" + name, Check: func(r *Run) []trace.Violation {
		if r.Trace.Outcome == 0 {
			return nil
		}
		if err := check(context.Background(), r.Reader(r.Trace.Outcome)); err != nil {
			return []trace.Violation{unmet(r.Trace, err.Error())}
		}
		return nil
	}}
}

func broken(t *trace.Trace, step int, what string) trace.Violation {
	s := t.Steps[step]
	return trace.Violation{Message: fmt.Sprintf("after %s by %s: %s", s.Action, doer(s), what), Step: step, Evidence: []int{step}, Cause: gist(what)}
}

func unmet(t *trace.Trace, what string) trace.Violation {
	return trace.Violation{Message: "once all has settled: " + what, Step: t.Outcome, Cause: gist(what)}
}

// Reader returns controller-runtime's fake client over the cluster as it stood
// after a step.
func (r *Run) Reader(step int) client.Reader { return r.client(step) }

func (r *Run) client(step int) client.WithWatch {
	// The fake client registers the kinds that it does not know, so it gets a copy.
	scheme := runtime.NewScheme()
	if r.Scheme != nil {
		for gvk := range r.Scheme.AllKnownTypes() {
			if object, err := r.Scheme.New(gvk); err == nil {
				scheme.AddKnownTypeWithName(gvk, object)
			}
		}
	}
	builder := fake.NewClientBuilder().WithScheme(scheme)
	for _, o := range slices.DeleteFunc(r.Trace.Objects(step), objects.IsFitting) {
		o = o.DeepCopy()
		o.SetManagedFields(nil)
		if o.GetDeletionTimestamp() != nil && len(o.GetFinalizers()) == 0 {
			o.SetFinalizers([]string{"kubernetes"}) // The fake client refuses a marked object that nothing holds.
		}
		builder.WithObjects(o)
	}
	return builder.Build()
}
