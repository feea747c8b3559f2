//go:build realcluster

package conformance

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/uuid"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"

	"github.com/reconsim/reconsim/internal/cluster/realcluster"
)

// A tally says how much has been compared.
type tally struct {
	requests, sequences, events, reviews, moves, known int
	codes                                              map[string]int
}

// TestRandomRequests sends the same random requests to a real cluster and to
// ours, and compares the replies, the watch events and the admission reviews.
func TestRandomRequests(t *testing.T) {
	budget, err := strconv.Atoi(cmp.Or(os.Getenv("RECONSIM_REQUESTS"), "1000"))
	if err != nil || budget < 1 {
		t.Fatalf("RECONSIM_REQUESTS is %q, want a positive number", os.Getenv("RECONSIM_REQUESTS"))
	}
	var typed apiextensionsv1.CustomResourceDefinition
	var crd unstructured.Unstructured
	data, err := os.ReadFile("testdata/widgets.yaml")
	if err = cmp.Or(err, yaml.Unmarshal(data, &typed), yaml.Unmarshal(data, &crd)); err != nil {
		t.Fatal(err)
	}
	cluster := genuine(t, realcluster.Options{CRDs: []*apiextensionsv1.CustomResourceDefinition{&typed}})
	setUp, ctx := newSide(cluster, "set-up"), t.Context()
	if err := cmp.Or(setUp.installHooks(ctx), setUp.createNamespace(ctx, true), setUp.awaitHooks(ctx)); err != nil {
		t.Fatal(err)
	}
	// Short rounds let the number of requests, not of sequences, end the test.
	if err := flag.Set("rapid.checks", "5"); err != nil {
		t.Fatal(err)
	}
	total := &tally{codes: map[string]int{}}
	for round := 1; total.requests < budget; round++ {
		before := total.requests
		if seed := os.Getenv("RECONSIM_SEED"); seed != "" {
			// Each round needs a seed of its own, or it would repeat the first.
			if err := flag.Set("rapid.seed", fmt.Sprintf("%s%04d000", seed, round)); err != nil {
				t.Fatal(err)
			}
		}
		t.Run(fmt.Sprint("round", round), rapid.MakeCheck(func(t *rapid.T) { newMachine(t, cluster, &crd, total).run(t) }))
		if total.requests == before {
			t.Fatal("a round sent no request")
		}
	}
	t.Logf("compared %d requests in %d sequences, %d watch events, %d admission reviews and the effect of %d collector moves; "+
		"known differences ended %d sequences; status codes: %v",
		total.requests, total.sequences, total.events, total.reviews, total.moves, total.known, total.codes)
}

// A machine is one sequence of requests, in a namespace of its own.
type machine struct {
	ctx        context.Context
	real, ours *side
	model      *model
	watches    []watchPair
	total      *tally

	names  []string
	kindOf map[string]kind
	// ownership and admission say whether owner references and webhooks take part.
	ownership, admission bool
	// diverged is set after a known difference, which ends the sequence.
	diverged bool
}

type watchPair struct {
	kind kind
	path string
	real *stream
	ours *apiserver.Watch
}

func newMachine(t *rapid.T, cluster Target, crd *unstructured.Unstructured, total *tally) *machine {
	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(cancel)
	namespace := "random-" + rand.String(10)
	m := &machine{
		ctx: ctx, total: total, model: newModel(cluster.Hooks.CA), kindOf: map[string]kind{},
		names: names[:2], ownership: chance(t, 50), admission: chance(t, 35),
	}
	m.real, m.ours = newSide(cluster, namespace), newSide(m.model.target, namespace)
	check(t, m.model.server.Install(ctx, crd))
	check(t, m.ours.installHooks(ctx))
	if m.ownership {
		m.names = names
	}
	for _, name := range m.names {
		m.kindOf[name] = kinds[oneOf(t, 1, 0, 1, 2)]
	}
	for _, s := range []*side{m.real, m.ours} {
		check(t, s.createNamespace(ctx, m.admission))
		s.target.Hooks.answer("/mutate", nil)
		s.target.Hooks.answer("/validate", nil)
	}
	// Until an object has been seen, requests refer to one that never existed.
	for name, k := range m.kindOf {
		unseen := merged(k.valid, object{"kind": k.name, "metadata": object{"name": name, "uid": uuid.NewUUID(), "resourceVersion": "1"}})
		for _, s := range []*side{m.real, m.ours} {
			s.vars[name], s.vars["old-"+name] = unseen, unseen
		}
	}
	for _, k := range kinds {
		if slices.ContainsFunc(slices.Collect(maps.Values(m.kindOf)), func(used kind) bool { return used.name == k.name }) {
			m.watch(t, k, k.collection(k.apiVersions[0], namespace)+"?labelSelector=")
			m.watch(t, k, k.collection(k.apiVersions[len(k.apiVersions)-1], namespace)+"?labelSelector=tier%3Dx")
		}
	}
	return m
}

func check(t *rapid.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (m *machine) watch(t *rapid.T, k kind, list string) {
	path, err := m.real.watchPath(m.ctx, list)
	check(t, err)
	reply, err := m.real.target.open(m.ctx, request{path: path}) //nolint:bodyclose // follow closes it
	check(t, err)
	path, err = m.ours.watchPath(m.ctx, list)
	check(t, err)
	m.watches = append(m.watches, watchPair{k, list, follow(reply.Body), m.model.watch(m.ctx, path)})
}

func (m *machine) run(t *rapid.T) {
	m.total.sequences++
	for _, name := range m.names {
		k := m.kindOf[name]
		s := subject{k, name, k.apiVersions[0]}
		m.compare(t, Step{ID: name, Method: "POST", Path: s.collection(), Body: m.manifest(t, s)})
	}
	actions := map[string]func(*rapid.T){}
	for name, draw := range map[string]func(*rapid.T) Step{
		"create": m.create, "get": m.get, "list": m.list, "update": m.update, "delete": m.delete,
		"merge patch": m.mergePatch, "JSON patch": m.jsonPatch, "apply": m.apply, "scale": m.scale,
	} {
		actions[name] = func(t *rapid.T) { m.compare(t, draw(t)) }
	}
	if m.admission {
		actions["set a webhook's answer"] = func(t *rapid.T) {
			hook := oneOf(t, "/mutate", "/validate")
			answer := drawAnswer(t, hook == "/mutate")
			t.Logf("%s now answers %s", hook, encode(answer))
			m.real.target.Hooks.answer(hook, answer)
			m.ours.target.Hooks.answer(hook, answer)
		}
	}
	t.Repeat(actions)
	// The last look shows anything that only the real collector did.
	for _, name := range m.names {
		k := m.kindOf[name]
		m.compare(t, Step{Path: subject{k, name, k.apiVersions[0]}.path()})
	}
}

func (m *machine) compare(t *rapid.T, step Step) {
	if m.diverged {
		return
	}
	m.total.requests++
	want, err := m.real.exchange(m.ctx, step)
	check(t, err)
	m.model.nextUID = m.real.lastUID
	got, err := m.ours.exchange(m.ctx, step)
	check(t, err)
	t.Logf("%s %s %s %s => %v", cmp.Or(step.Method, "GET"), step.Path, step.ContentType, encode(step.Body), dig(want, "code"))
	if diff := difference("", want, got); diff != "" {
		if step.ContentType == string(types.ApplyPatchType) && encode(withoutContainers(want)) == encode(withoutContainers(got)) {
			m.total.known++
			m.diverged = true
			return
		}
		t.Fatalf("the reply differs from the real one:%s", diff)
	}
	m.total.codes[digText(want, "code")]++
	m.total.reviews += len(digList(want, "mutate")) + len(digList(want, "validate"))
	m.compareEvents(t)
}

// compareEvents lets both collectors finish, and compares what the watches saw.
func (m *machine) compareEvents(t *rapid.T) {
	moves, err := m.model.settle(m.ctx)
	check(t, err)
	m.total.moves += moves
	ours := make([][]any, len(m.watches))
	for i, w := range m.watches {
		ours[i] = drain(w.ours)
		w.real.await(len(ours[i]), patience)
	}
	caughtUp := map[string]bool{}
	for i, w := range m.watches {
		if m.ownership && len(ours[i]) > 0 && !caughtUp[w.kind.name] {
			caughtUp[w.kind.name] = true
			check(t, m.real.awaitCollector(m.ctx, w.kind))
		}
	}
	for i, w := range m.watches {
		theirs := w.real.take()
		if moves > 0 {
			// The collector's workers race, so only each object's own order is fixed.
			theirs, ours[i] = sortedBy(theirs, "object.metadata.name"), sortedBy(ours[i], "object.metadata.name")
		}
		if diff := difference("", m.real.normalise(theirs), m.ours.normalise(ours[i])); diff != "" {
			t.Fatalf("the events of %s differ from the real ones:%s", w.path, diff)
		}
		m.total.events += len(theirs)
	}
}

// containers are the lists and maps that an apply can empty.
var containers = []string{".", "metadata", "finalizers", "ownerReferences", "labels", "annotations", "data", "spec", "parts", "status"}

// withoutContainers forgets empty lists and maps, and who owns one apart from its
// items. It is a known difference: when an apply removes the last item, Kubernetes
// 1.34 leaves a null and its owner, and newer structured-merge-diff libraries do not.
func withoutContainers(value any) any {
	fields, ok := value.(object)
	if items := asList(value); items != nil {
		kept := []any{}
		for _, item := range items {
			if item = withoutContainers(item); encode(dig(item, "fieldsV1")) != "{}" {
				kept = append(kept, item)
			}
		}
		return kept
	} else if !ok {
		return value
	}
	kept := object{}
	for key, field := range fields {
		if field = withoutContainers(field); field != nil && encode(field) != "{}" || !slices.Contains(containers, strings.TrimPrefix(key, "f:")) {
			kept[key] = field
		}
	}
	return kept
}
