package sim_test

import (
	"context"
	"net"
	"net/http"
	"net/url"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/sim"
)

// undecided demands that there is no verdict and no violation, for a reason in these words.
func undecided(r *sim.Result, words ...string) {
	GinkgoHelper()
	Expect(r.Verdict).To(Equal(sim.Inconclusive), r.String)
	Expect(r.Violations).To(BeEmpty())
	for _, w := range words {
		Expect(r.String()).To(ContainSubstring(w))
	}
}

var _ = Describe("the operator is not blamed for", func() {
	DescribeTable("what the server refuses", func(text, words string) {
		_, err := widgets(nil, nil).Check(parse(text), sim.Options{Runs: 2})
		Expect(err).To(MatchError(MatchRegexp(`scenario.yaml:\d+: the API server refuses .*` + words)))
	},
		Entry("in a sample", "explore: {samples: [{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {size: '1'}}]}", "must be of type integer"),
		Entry("in a step", oneWidget+fixture.Apply("a", "-1"), "greater than or equal to 0"),
	)

	It("a sample that its webhook denies", func() {
		_, err := guarded().Check(parse(guard+cloud+"explore: {samples: [{apiVersion: example.com/v1, kind: Widget, metadata: {name: forbidden}, spec: {size: 1}}]}"), sim.Options{Runs: 2})
		Expect(err).To(MatchError(ContainSubstring("denied the request: that name is taken")))
	})

	It("a host that no remote has", func() {
		undecided(check(widgets(thing(http.MethodPut), nil), oneWidget, 1), "the simulation lacks: the host api.test")
	})

	DescribeTable("a way out that is not simulated", func(words string, attempt func(context.Context, ctrl.Manager) error) {
		for _, swallow := range []bool{false, true} {
			undecided(check(operator(func(ctx context.Context, mgr ctrl.Manager) error {
				return (&fixture.Reconciler{Live: func(ctx context.Context, _ client.Client, _ *fixture.Widget) (ctrl.Result, error) {
					if err := attempt(ctx, mgr); !swallow {
						return ctrl.Result{}, err
					}
					return ctrl.Result{}, nil
				}}).Setup(ctx, mgr)
			}), cloud+noFaults+oneWidget, 1), "the simulation lacks: "+words)
		}
	},
		Entry("a transport of its own", "the host api.test (through a dialer of the operator's own", func(context.Context, ctrl.Manager) error {
			return call(&http.Client{Transport: &http.Transport{}}, http.MethodPut, "https://api.test/things/a")
		}),
		Entry("a name lookup", "the host db.test", func(context.Context, ctrl.Manager) error {
			_, err := net.LookupHost("db.test")
			return err
		}),
		Entry("exec", "exec, attach or port-forward", func(ctx context.Context, mgr ctrl.Manager) error {
			// An executor makes a connection of its own, to upgrade it.
			target, err := url.Parse(mgr.GetConfig().Host)
			if err == nil {
				_, err = new(net.Dialer).DialContext(ctx, "tcp", target.Host+":80")
			}
			return err
		}),
	)

	It("a Pod's address, which is never dialled", func() {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(listener.Close)
		address := listener.Addr().String()
		undecided(check(widgets(func(ctx context.Context, _ client.Client, _ *fixture.Widget) (ctrl.Result, error) {
			req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address, nil)
			if err == nil {
				_, err = (&http.Transport{}).RoundTrip(req) //nolint:bodyclose // There is never one.
			}
			return ctrl.Result{}, err
		}, nil), noFaults+oneWidget, 1), "the address "+address)
		By("so that the first connection is the test's own")
		own, err := net.Dial("tcp", address)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(own.Close)
		first, err := listener.Accept()
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(first.Close)
		Expect(first.RemoteAddr().String()).To(Equal(own.LocalAddr().String()))
	})

	It("a cache that an earlier run has filled", func() {
		sent := map[string]bool{} // Outside Setup.
		once := func(ctx context.Context, c client.Client, w *fixture.Widget) (result ctrl.Result, err error) {
			if !sent[w.Name] {
				result, err = thing(http.MethodPut)(ctx, c, w)
				sent[w.Name] = err == nil
			}
			return result, err
		}
		undecided(check(widgets(once, thing(http.MethodDelete)), cloud+"rules: [{name: sent, eventually: 'size(inventory) == 1'}]\n"+oneWidget, 3), "keeps state from one run to the next")
	})
})
