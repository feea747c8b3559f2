package ginkgosim_test

import (
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconsim/reconsim/internal/cli/reference"
	"github.com/reconsim/reconsim/reconcilers/operatorpolicy"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim"
	"github.com/reconsim/reconsim/sim/ginkgosim"
)

func TestGinkgosim(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "ginkgosim")
}

const cluster = "testdata/operator-policy.yaml"

// install does what the Operator Lifecycle Manager does, in the background. On the
// way the CRD loses its label for a moment.
func install(c *sim.Cluster, crd, deployment *unstructured.Unstructured) {
	label := func(labels string) error {
		return c.Patch(c.Context(), crd, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":`+labels+`}}`)))
	}
	const owned = `{"operators.coreos.com/quay.default":""}`
	g := NewWithT(c)
	g.Expect(c.Create(c.Context(), crd)).To(Succeed())
	g.Expect(label(owned)).To(Succeed())
	time.Sleep(time.Second)
	g.Expect(label("null")).To(Succeed())
	time.Sleep(time.Second)
	g.Expect(label(owned)).To(Succeed())
	g.Expect(c.Create(c.Context(), deployment)).To(Succeed())
}

// spec returns the upstream test. The corrected one first waits for the Deployment.
func spec(corrected bool) ginkgosim.Body {
	samples, err := scenarios.Load("status-flap/bug")
	Expect(err).NotTo(HaveOccurred())
	policy, installer := samples[0].Steps[0].Objects[0], samples[0].Steps[1].Steps
	return func(g Gomega, c *sim.Cluster) {
		status := func() (operatorpolicy.Status, error) {
			var p operatorpolicy.OperatorPolicy
			err := c.Get(c.Context(), client.ObjectKeyFromObject(policy), &p)
			return p.Status, err
		}
		g.Expect(c.Create(c.Context(), policy.DeepCopy())).To(Succeed())
		go install(c, installer[0].Objects[0].DeepCopy(), installer[len(installer)-1].Objects[0].DeepCopy())
		if corrected {
			g.Eventually(status, 2*time.Minute, time.Second).Should(HaveField("Deployments", "DeploymentsAvailable"))
		}
		g.Eventually(status, time.Minute, time.Second).Should(HaveField("CRDs", "RelevantCRDFound"))
		g.Consistently(status, 5*time.Second, 250*time.Millisecond).Should(HaveField("CRDs", "RelevantCRDFound"))
	}
}

var _ = Describe("a spec that was written for envtest", func() {
	It("is caught if it is flaky, with a seed that repeats it", func() {
		found := ginkgosim.Check(reference.Harness(), cluster, spec(false))
		Expect(found).To(ginkgosim.Violate("assert"))
		Expect(found).To(ginkgosim.Terminate())
		Expect(found.String()).To(And(ContainSubstring("RelevantCRDNotFound"), ContainSubstring("ginkgosim_test.go:")))

		loaded, err := scenarios.Load(cluster)
		Expect(err).NotTo(HaveOccurred())
		body := spec(false)
		again, err := reference.Harness().Check(loaded[0], sim.Options{Seed: found.Seed, Runs: 1, NoShrink: true, Body: func(c *sim.Cluster) { body(NewWithT(c), c) }})
		Expect(err).NotTo(HaveOccurred())
		Expect(again.Violations).To(Equal(found.Violations))
	})

	It("passes once it is corrected", func() {
		ginkgosim.Run(reference.Harness(), cluster, spec(true))
	})
})

var _ = Describe("the matchers", func() {
	It("tell a stuck object from one that goes", func() {
		stuck := ginkgosim.Check(reference.Harness(), "finalizer-rename/bug", nil)
		Expect(stuck).NotTo(Or(ginkgosim.Terminate(), ginkgosim.Pass(), ginkgosim.Violate("no-leaks")))
		Expect(ginkgosim.Terminate().FailureMessage(stuck)).To(ContainSubstring("is never deleted"))
		Expect(ginkgosim.Check(reference.Harness(), "missing-verb/fixed", nil)).To(And(ginkgosim.Terminate(), ginkgosim.Pass()))
	})

	It("accept nothing but a result", func() {
		_, err := ginkgosim.Pass().Match("pass")
		Expect(err).To(HaveOccurred())
	})
})
