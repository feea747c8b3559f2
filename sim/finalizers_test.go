package sim_test

import (
	"context"
	"errors"
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconsim/reconsim/sim"
)

// edit adds or removes a finalizer.
type edit func(ctx context.Context, c client.Client, o *corev1.ConfigMap, finalizer string) error

// holders has three controllers, each of which keeps a finalizer on the ConfigMap "shared".
func holders(add, remove edit) sim.Harness {
	return operator(func(_ context.Context, mgr ctrl.Manager) (err error) {
		for _, name := range []string{"one", "two", "three"} {
			c, finalizer := mgr.GetClient(), "example.com/"+name
			hold := func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
				var o corev1.ConfigMap
				err := c.Get(ctx, req.NamespacedName, &o)
				switch live, held := o.DeletionTimestamp == nil, slices.Contains(o.Finalizers, finalizer); {
				case o.Name != "shared":
				case live && !held:
					err = add(ctx, c, &o, finalizer)
				case !live && held:
					err = remove(ctx, c, &o, finalizer)
				}
				return ctrl.Result{}, client.IgnoreNotFound(err)
			}
			err = errors.Join(err, ctrl.NewControllerManagedBy(mgr).Named(name).For(&corev1.ConfigMap{}).Complete(reconcile.Func(hold)))
		}
		return err
	})
}

func update(change func(client.Object, string) bool, locked bool) edit {
	return func(ctx context.Context, c client.Client, o *corev1.ConfigMap, finalizer string) error {
		if change(o, finalizer); !locked {
			o.ResourceVersion = ""
		}
		return c.Update(ctx, o)
	}
}

// removeByIndex takes a JSON patch in which %[1]d is the finalizer's position and %[2]q its name.
func removeByIndex(patch string) edit {
	return func(ctx context.Context, c client.Client, o *corev1.ConfigMap, finalizer string) error {
		return c.Patch(ctx, o, client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, patch, slices.Index(o.Finalizers, finalizer), finalizer)))
	}
}

var _ = Describe("no-lost-finalizer", func() {
	const shared = noFaults + "steps:\n  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: shared}}" + settle
	const removal = `{"op": "remove", "path": "/metadata/finalizers/%[1]d"}`
	add, remove := update(controllerutil.AddFinalizer, true), update(controllerutil.RemoveFinalizer, true)

	It("catches an update in protobuf that names no version", func() {
		r := breaks(check(holders(update(controllerutil.AddFinalizer, false), remove), shared, 30), "no-lost-finalizer", "which it never saw")
		Expect(r.Trace().Steps[r.Violations[0].Step].Call.ContentType).To(ContainSubstring("protobuf"))
	})

	It("catches a removal by a position that has changed", func() {
		breaks(check(holders(add, removeByIndex("["+removal+"]")), shared, 30), "no-lost-finalizer", "by its position")
	})

	It("accepts an update that names its version, and a removal that tests first", func() {
		passes(check(holders(add, remove), shared, 30))
		passes(check(holders(add, removeByIndex(`[{"op": "test", "path": "/metadata/finalizers/%[1]d", "value": %[2]q}, `+removal+"]")), shared, 30))
	})
})
