package widgets

import (
	"context"
	"flag"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconsim/reconsim/properties"
	"github.com/reconsim/reconsim/properties/generate"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim"
	"github.com/reconsim/reconsim/sim/ginkgosim"
)

func TestSizeIsReported(t *testing.T) {
	harness.Test(t, "testdata/cluster.yaml", func(c *sim.Cluster) {
		g, ctx := NewWithT(c), c.Context()
		w := &Widget{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "a"}, Spec: Shape{Size: 3}}
		g.Expect(c.Create(ctx, w)).To(Succeed())
		g.Eventually(func() (int, error) {
			err := c.Get(ctx, client.ObjectKeyFromObject(w), w)
			return w.Status.Size, err
		}, time.Minute, time.Second).Should(Equal(3))
	})
}

func TestSpecs(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "widgets")
}

var _ = It("lets a widget go", func() {
	result := ginkgosim.Check(harness, "testdata/cluster.yaml", func(g Gomega, c *sim.Cluster) {
		w := &Widget{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "a"}}
		g.Expect(c.Create(c.Context(), w)).To(Succeed())
		c.Settle() // until all is quiet
		g.Expect(c.Delete(c.Context(), w)).To(Succeed())
	})
	Expect(result).To(And(ginkgosim.Terminate(), ginkgosim.Pass()))
})

func TestOwnProperty(t *testing.T) {
	h := harness
	h.Properties = []properties.Property{
		properties.Always("held-once-sized", func(ctx context.Context, c client.Reader) error {
			var all WidgetList
			err := c.List(ctx, &all)
			for _, w := range all.Items {
				if w.Status.Size > 0 && len(w.Finalizers) == 0 {
					return fmt.Errorf("%s is in the service, and nothing holds it", w.Name)
				}
			}
			return err
		}),
	}
	h.Run(t, "testdata/edit.yaml")
}

func TestReactor(t *testing.T) {
	h := harness
	h.Reactors = func() []clienttesting.Reactor {
		refusals := 3 // made afresh for each run
		return []clienttesting.Reactor{&clienttesting.SimpleReactor{
			Verb: "update", Resource: "widgets",
			Reaction: func(action clienttesting.Action) (bool, runtime.Object, error) {
				refusals--
				return refusals >= 0, nil, apierrors.NewForbidden(action.GetResource().GroupResource(), "a", nil)
			},
		}}
	}
	h.Run(t, "testdata/edit.yaml")
}

func TestWithRapid(t *testing.T) {
	loaded, err := scenarios.Load("testdata/explore.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if err := flag.Set("rapid.seed", "1"); err != nil { // The same cases each time.
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		s := *loaded[0]
		s.Steps, s.Explore = generate.Steps(loaded[0]).Draw(t, "steps"), nil
		result, err := harness.Check(&s, sim.Options{Seed: rapid.Int64Min(1).Draw(t, "seed"), Runs: 1, NoShrink: true})
		if err != nil || !result.AsExpected {
			t.Fatal(err, result)
		}
	})
}

func FuzzLifecycle(f *testing.F) {
	harness.Fuzz(f, "testdata/explore.yaml")
}
