package sim_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim"
	"github.com/reconsim/reconsim/sim/trace"
)

func TestBehaviour(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "sim")
}

type work = func(context.Context, client.Client, *fixture.Widget) (ctrl.Result, error)

// operator returns a harness with one operator, "widgets".
func operator(setup func(context.Context, ctrl.Manager) error) sim.Harness {
	return sim.Harness{Operators: []sim.Operator{{Name: "widgets", Scheme: fixture.Scheme, Setup: setup}}}
}

func widgets(live, cleanup work) sim.Harness {
	return operator((&fixture.Reconciler{Live: live, Cleanup: cleanup}).Setup)
}

// reportSize is a correct operator's work: status follows spec.
func reportSize(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
	if w.Status.Size == w.Spec.Size {
		return ctrl.Result{}, nil
	}
	w.Status.Size = w.Spec.Size
	return ctrl.Result{}, c.Status().Update(ctx, w)
}

const (
	cloud     = "remotes: [{hosts: [api.test], collections: [{name: things, path: /things, ids: client}]}]\n"
	noFaults  = "faults: none\n"
	settle    = "\n  - settle: {}"
	widgetRef = "apiVersion: example.com/v1, kind: Widget, name: a"
)

var oneWidget = "steps:" + fixture.Apply("a", "1") + settle

func call(client *http.Client, method, url string) error {
	req, err := http.NewRequest(method, url, strings.NewReader("{}"))
	if err != nil {
		return err
	}
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	if resp.StatusCode >= http.StatusBadRequest && resp.StatusCode != http.StatusNotFound {
		err = fmt.Errorf("status %d", resp.StatusCode)
	}
	return errors.Join(err, resp.Body.Close())
}

// thing is work that sends one request about a widget's thing in the cloud.
func thing(method string) work {
	return func(_ context.Context, _ client.Client, w *fixture.Widget) (ctrl.Result, error) {
		return ctrl.Result{}, call(http.DefaultClient, method, "https://api.test/things/"+w.Name)
	}
}

func configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}}
}

func parse(text string) *scenarios.Scenario {
	GinkgoHelper()
	parsed, err := scenarios.Parse(filepath.Join(GinkgoT().TempDir(), "scenario.yaml"), []byte(fixture.Text("widgets", text)))
	Expect(err).NotTo(HaveOccurred())
	return parsed[0]
}

func check(h sim.Harness, text string, runs int) *sim.Result {
	GinkgoHelper()
	return checkWith(h, text, sim.Options{Runs: runs, NoShrink: true})
}

func checkWith(h sim.Harness, text string, options sim.Options) *sim.Result {
	GinkgoHelper()
	result, err := h.Check(parse(text), options)
	Expect(err).NotTo(HaveOccurred())
	return result
}

func passes(r *sim.Result) *sim.Result {
	GinkgoHelper()
	Expect(r.Verdict).To(Equal(sim.Pass), r.String)
	return r
}

// breaks demands that the root cause is a property, explained in these words.
func breaks(r *sim.Result, property string, words ...string) *sim.Result {
	GinkgoHelper()
	Expect(r.Verdict).To(Equal(sim.Fail), r.String)
	Expect(r.Violations[0].Property).To(Equal(property), r.String)
	for _, w := range words {
		Expect(r.String()).To(ContainSubstring(w))
	}
	return r
}

func stepsWhere(t *trace.Trace, keep func(*trace.Step) bool) []*trace.Step {
	return slices.DeleteFunc(slices.Clone(t.Steps), func(s *trace.Step) bool { return !keep(s) })
}

func stepsNamed(t *trace.Trace, action string) []*trace.Step {
	return stepsWhere(t, func(s *trace.Step) bool { return strings.HasPrefix(s.Action, action) })
}
