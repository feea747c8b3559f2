package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/internal/operator/inprocess"
)

// BenchmarkTiny is one lifecycle: create, get a finalizer, delete, go.
func BenchmarkTiny(b *testing.B) {
	sideBySide(b, &fixture.Reconciler{}, true)
}

// BenchmarkBackoff is the same with a cleanup that fails for its first minute.
func BenchmarkBackoff(b *testing.B) {
	sideBySide(b, &fixture.Reconciler{Cleanup: func(_ context.Context, _ client.Client, w *fixture.Widget) (ctrl.Result, error) {
		if time.Since(w.DeletionTimestamp.Time) < time.Minute {
			return ctrl.Result{}, errors.New("still in use")
		}
		return ctrl.Result{}, nil
	}}, false)
}

// sideBySide runs one operator on reconsim and then on the others, each of which
// also reports how many times as long as reconsim it takes.
func sideBySide(b *testing.B, r *fixture.Reconciler, quick bool) {
	var simulated float64
	perOp := func(b *testing.B) float64 { return float64(b.Elapsed()) / float64(b.N) }
	b.Run("on=reconsim", func(b *testing.B) {
		simulate(b, widgets(r), fixture.Scenario(b, "faults: none\nsteps:"+fixture.Apply("a", "1")+"\n  - settle: {}"))
		simulated = perOp(b)
	})
	against := func(name string, run func(*testing.B, *fixture.Reconciler)) {
		b.Run("on="+name, func(b *testing.B) {
			b.ReportAllocs()
			if run(b, r); simulated > 0 {
				b.ReportMetric(perOp(b)/simulated, "x-reconsim")
			}
		})
	}
	against("envtest-warm", warm)
	if quick {
		against("envtest-cold", cold)
		against("fake-client", bare)
	}
}

func cold(b *testing.B, r *fixture.Reconciler) {
	for b.Loop() {
		c, stop := startEnvtest(b, r)
		lifecycle(b, c, "a", func() {})
		stop()
	}
}

func warm(b *testing.B, r *fixture.Reconciler) {
	c, stop := startEnvtest(b, &fixture.Reconciler{Cleanup: func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
		if r.Cleanup == nil || w.Name == "warm-up" {
			return ctrl.Result{}, nil
		}
		return r.Cleanup(ctx, c, w)
	}})
	defer stop()
	lifecycle(b, c, "warm-up", func() {})
	for i := 0; b.Loop(); i++ {
		lifecycle(b, c, fmt.Sprint("w", i), func() {})
	}
}

// bare is the floor: no server, no manager and no order but one.
func bare(b *testing.B, r *fixture.Reconciler) {
	own := *r
	own.Client = fake.NewClientBuilder().WithScheme(fixture.Scheme).Build()
	for b.Loop() {
		lifecycle(b, own.Client, "a", func() {
			if _, err := own.Reconcile(b.Context(), ctrl.Request{NamespacedName: client.ObjectKey{Namespace: "default", Name: "a"}}); err != nil {
				b.Fatal(err)
			}
		})
	}
}

// lifecycle does what a test under envtest does. nudge is called after each write.
func lifecycle(b *testing.B, c client.Client, name string, nudge func()) {
	w := &fixture.Widget{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}}
	then := func(err error, done func(error) bool) {
		if err == nil {
			nudge()
			err = wait.PollUntilContextTimeout(b.Context(), time.Millisecond, 5*time.Minute, true, func(ctx context.Context) (bool, error) {
				return done(c.Get(ctx, client.ObjectKeyFromObject(w), w)), nil
			})
		}
		if err != nil {
			b.Fatal(err)
		}
	}
	then(c.Create(b.Context(), w), func(error) bool { return len(w.Finalizers) > 0 })
	then(c.Delete(b.Context(), w), apierrors.IsNotFound)
}

func startEnvtest(b *testing.B, r *fixture.Reconciler) (c client.Client, stop func()) {
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		b.Skip("set KUBEBUILDER_ASSETS to a folder with etcd and kube-apiserver")
	}
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	var crd apiextensionsv1.CustomResourceDefinition
	check(json.Unmarshal([]byte(fixture.CRD), &crd))
	env := &envtest.Environment{CRDs: []*apiextensionsv1.CustomResourceDefinition{&crd}, UseExistingCluster: ptr.To(false)}
	env.ControlPlane.GetAPIServer().Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	logger := inprocess.Logger()
	cfg, err := env.Start()
	check(err)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	stop = sync.OnceFunc(func() {
		cancel()
		running.Wait()
		check(env.Stop())
	})
	b.Cleanup(stop)
	mgr, err := ctrl.NewManager(cfg, ctrl.Options{
		Scheme: fixture.Scheme, Logger: logger, Metrics: metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: ptr.To(true)},
	})
	check(err)
	check(r.Setup(ctx, mgr))
	running.Go(func() {
		if err := mgr.Start(ctx); err != nil {
			b.Error(err)
		}
	})
	c, err = client.New(cfg, client.Options{Scheme: fixture.Scheme})
	check(err)
	return c, stop
}
