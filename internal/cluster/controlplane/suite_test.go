package controlplane_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
	"github.com/reconsim/reconsim/internal/cluster/controlplane"
)

const (
	startUp    = 10 * time.Second
	configMaps = "/api/v1/namespaces/default/configmaps"
)

// A world is a server and a plane whose moves the test makes, in a seeded order.
type world struct {
	gomega.Gomega
	t         *testing.T
	server    *apiserver.Server
	plane     *controlplane.Plane
	random    *rand.Rand
	pending   []due
	unoffered []*controlplane.Move
	// before, if set, hears of each move just before it is made.
	before func(*controlplane.Move)
	// made lists the actions so far.
	made []string
}

type due struct {
	*controlplane.Move
	at time.Time
}

// downHooks is a network on which no webhook answers.
type downHooks struct{}

func (downHooks) RoundTrip(*http.Request) (*http.Response, error) { return nil, errors.New("down") }

func inWorld(t *testing.T, seed uint64, delay func() time.Duration, f func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{Gomega: gomega.NewWithT(t), t: t, random: rand.New(rand.NewPCG(seed, 0))}
		w.server = apiserver.New(apiserver.Options{Webhooks: downHooks{}})
		w.plane = controlplane.New(w.server, controlplane.Options{Delay: delay, Schedule: w.schedule})
		w.Expect(w.plane.Furnish(t.Context(), true)).To(gomega.Succeed())
		f(w)
	})
}

// inAnyOrder runs f under many orders of the plane's moves.
func inAnyOrder(t *testing.T, f func(*world)) {
	for seed := range uint64(6) {
		inWorld(t, seed, func() time.Duration { return startUp }, f)
	}
}

func (w *world) schedule(m controlplane.Move) {
	if slices.ContainsFunc(w.pending, func(d due) bool { return d.Actor == m.Actor && d.Action == m.Action && d.Retry == m.Retry }) {
		w.t.Errorf("%q is scheduled twice", m.Action)
	}
	w.pending, w.unoffered = append(w.pending, due{&m, time.Now().Add(m.Delay)}), append(w.unoffered, &m)
}

// offer lets the plane withdraw the moves that it has scheduled since the last time.
func (w *world) offer() {
	for _, m := range w.unoffered {
		if m.Offered != nil {
			m.Offered(func() { w.pending = slices.DeleteFunc(w.pending, func(d due) bool { return d.Move == m }) })
		}
	}
	w.unoffered = nil
}

// pass lets d go by, making each move when it falls due.
func (w *world) pass(d time.Duration) {
	for end := time.Now().Add(d); len(w.made) < 1000; {
		w.offer()
		next := end
		var ready []int
		for i, m := range w.pending {
			if !m.at.After(time.Now()) {
				ready = append(ready, i)
			} else if m.at.Before(next) {
				next = m.at
			}
		}
		if len(ready) == 0 {
			if !time.Now().Before(end) {
				return
			}
			time.Sleep(time.Until(next))
			continue
		}
		i := ready[w.random.IntN(len(ready))]
		move := w.pending[i]
		w.pending = slices.Delete(w.pending, i, i+1)
		w.made = append(w.made, move.Action)
		if w.before != nil {
			w.before(move.Move)
		}
		_ = move.Do(context.Background())
	}
	w.t.Fatalf("the plane does not rest: %v", w.made[990:])
}

// settle demands that the plane comes to rest, with nothing left to poll.
func (w *world) settle() {
	w.t.Helper()
	w.pass(10 * time.Minute)
	w.Expect(w.pending).To(gomega.BeEmpty())
}

// send makes a request, with a YAML body, that must succeed.
func (w *world) send(method, path, body string, args ...any) *unstructured.Unstructured {
	w.t.Helper()
	data, err := yaml.YAMLToJSON(fmt.Appendf(nil, body, args...))
	w.Expect(err).NotTo(gomega.HaveOccurred())
	r := httptest.NewRequest(method, path, strings.NewReader(string(data)))
	r.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		r.Header.Set("Content-Type", "application/merge-patch+json")
	}
	reply := w.server.Handle(r)
	w.offer()
	w.Expect(reply.Code).To(gomega.BeNumerically("<", 300), string(reply.Body))
	obj := &unstructured.Unstructured{}
	w.Expect(obj.UnmarshalJSON(reply.Body)).To(gomega.Succeed())
	return obj
}

func (w *world) delete(path, policy string) {
	w.t.Helper()
	w.send(http.MethodDelete, path, "{apiVersion: v1, kind: DeleteOptions, propagationPolicy: %s}", policy)
}

func (w *world) dropFinalizers(path string) {
	w.t.Helper()
	w.send(http.MethodPatch, path, "metadata: {finalizers: null}")
}

// names leaves out the ConfigMap that every namespace has.
func (w *world) names(resource, namespace string) []string {
	var names []string
	for _, obj := range w.server.List(schema.ParseGroupResource(resource), namespace) {
		if name := obj.GetName(); name != "kube-root-ca.crt" {
			names = append(names, name)
		}
	}
	return names
}

// configMap creates one with the given finalizers, which blocks the deletion of its owners.
func (w *world) configMap(name, finalizers string, owners ...*unstructured.Unstructured) *unstructured.Unstructured {
	w.t.Helper()
	return w.send(http.MethodPost, configMaps, "metadata: {name: %s, finalizers: [%s], ownerReferences: %s}", name, finalizers, references(owners...))
}

func references(owners ...*unstructured.Unstructured) string {
	var refs []string
	for _, o := range owners {
		refs = append(refs, fmt.Sprintf("{apiVersion: %s, kind: %s, name: %s, uid: %q, blockOwnerDeletion: true}", o.GetAPIVersion(), o.GetKind(), o.GetName(), o.GetUID()))
	}
	return "[" + strings.Join(refs, ", ") + "]"
}

const (
	widgetCRD = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.example.com"
	widgets   = "/apis/example.com/v1/namespaces/default/widgets"
)

func (w *world) installWidgets() {
	w.t.Helper()
	w.send(http.MethodPost, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", `
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]`)
}

const blocker = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"

// block puts a webhook that is down in the way of an operation on one ConfigMap.
func (w *world) block(operation, name string) (unblock func()) {
	w.t.Helper()
	w.send(http.MethodPost, blocker, `
metadata: {name: down}
webhooks:
  - name: down.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {namespace: default, name: down}}
    matchConditions: [{name: one, expression: "oldObject.metadata.name == '%s'"}]
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [%s]}]`, name, operation)
	return func() { w.delete(blocker+"/down", "Background") }
}
