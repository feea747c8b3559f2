package generate

import (
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/fakeremote"
	"github.com/reconsim/reconsim/scenarios"
)

// role is the part that a sample plays. Samples are created in this order.
type role int

const (
	namespace role = iota
	// support is a built-in object, such as a Secret, that others rely on.
	support
	// subject is what the operator reconciles.
	subject
	// fixture is an installed object with a label that an operator reads. It is only relabelled.
	fixture
)

type sample struct {
	scenarios.Object
	role       role
	namespaced bool
	crd        *definition
	// copied is true for a twin, and for what was made for one.
	copied bool
	// needs holds the indexes of the samples that this one names or lives in.
	needs []int
	// fields and marks are what may be edited in its content and its metadata. tame is those
	// of both that any operator must put up with in a subject.
	fields, marks, tame func() []field
}

func newSample(object scenarios.Object, part role, crd *definition, in interest) sample {
	s := sample{Object: object, role: part, crd: crd}
	s.marks = sync.OnceValue(func() []field { return in.marks(object, part == subject) })
	content := sync.OnceValue(func() []field {
		if crd != nil {
			return specFields(object.Object, crd.schema)
		}
		return builtInFields(object, part == subject)
	})
	s.fields = func() []field {
		if len(content()) == 0 {
			return s.marks()
		}
		return content()
	}
	s.tame = sync.OnceValue(func() (tame []field) {
		for _, f := range slices.Concat(content(), s.marks()) {
			if f.options = slices.DeleteFunc(slices.Clone(f.options), func(o option) bool { return o.bold }); len(f.options) > 0 {
				tame = append(tame, f)
			}
		}
		return tame
	})
	return s
}

// world is what every lifecycle of a scenario has in common.
type world struct {
	samples  []sample
	restarts []scenarios.Operator
	upgrades []scenarios.Operator
	maxSteps int
	interest interest
	// twins names a subject and its copy, if there is one.
	twins [2]scenarios.Target
	// unique is true if a remote demands that its resources differ in some field.
	unique bool
	// pos is given to the steps that concern no sample.
	pos scenarios.Position
}

var (
	// lasting namespaces exist in every cluster, and are never deleted.
	lasting = []string{"", "default", "kube-system", "kube-public", "kube-node-lease"}
	// clusterScoped lists the built-in kinds without a namespace that a sample may be.
	clusterScoped = []string{
		"Namespace", "Node", "PersistentVolume", "ClusterRole", "ClusterRoleBinding", "StorageClass", "PriorityClass",
		"IngressClass", "RuntimeClass", "CustomResourceDefinition", "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration",
	}
)

func newWorld(s *scenarios.Scenario) *world {
	w := &world{upgrades: s.Explore.Upgrades, maxSteps: s.Explore.MaxSteps, pos: s.Pos}
	for _, o := range s.Operators {
		w.restarts = append(w.restarts, scenarios.Operator{Name: o.Name, Pos: o.Pos})
	}
	if len(w.restarts) == 0 {
		w.restarts = []scenarios.Operator{{}}
	}
	for _, remote := range s.Remotes {
		w.unique = w.unique || slices.ContainsFunc(remote.API.Collections, func(c fakeremote.Collection) bool { return c.Unique != "" })
	}
	crds := definitionsOf(s)
	w.interest = interestOf(s.Explore.Samples, crds)
	w.addSamples(s, crds)
	w.addNamespaces(s)
	for _, object := range s.Install {
		if marks := w.interest.readMarks(object); len(marks) > 0 && (isCore(object, "Namespace") || isCore(object, "Node")) {
			w.samples = append(w.samples, sample{Object: object, role: fixture, marks: func() []field { return marks }})
		}
	}
	w.arrange()
	return w
}

// arrange puts the samples in the order of their creation, and works out what each needs.
func (w *world) arrange() {
	slices.SortStableFunc(w.samples, func(a, b sample) int { return int(a.role - b.role) })
	for i := range w.samples {
		w.samples[i].needs = w.needsOf(i)
	}
}

func (w *world) addSamples(s *scenarios.Scenario, crds definitions) {
	anyCustom := slices.ContainsFunc(s.Explore.Samples, func(o scenarios.Object) bool { return crds.find(o) != nil })
	for _, object := range s.Explore.Samples {
		crd := crds.find(object)
		namespaced := crd != nil && crd.namespaced || crd == nil && !slices.Contains(clusterScoped, object.GetKind())
		if want := s.Explore.Namespace; namespaced && object.GetNamespace() == "" && want != "" {
			object.Unstructured = object.DeepCopy()
			object.SetNamespace(want)
		} else if !namespaced && object.GetNamespace() != "" {
			object.Unstructured = object.DeepCopy()
			object.SetNamespace("")
		}
		part := support
		switch {
		case isCore(object, "Namespace"):
			part = namespace
		case crd != nil, !anyCustom: // An operator may also reconcile built-in kinds.
			part = subject
		}
		added := newSample(object, part, crd, w.interest)
		added.namespaced = namespaced
		w.samples = append(w.samples, added)
	}
}

func newNamespace(name string, pos scenarios.Position) scenarios.Object {
	return scenarios.Object{Pos: pos, Unstructured: &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name},
	}}}
}

// addNamespaces adds the samples' namespaces that nothing else creates.
func (w *world) addNamespaces(s *scenarios.Scenario) {
	exists := slices.Clone(lasting)
	for _, object := range slices.Concat(standing(s), s.Explore.Samples) {
		if isCore(object, "Namespace") {
			exists = append(exists, object.GetName())
		}
	}
	for _, inside := range w.samples {
		if name := inside.GetNamespace(); !slices.Contains(exists, name) {
			exists = append(exists, name)
			w.samples = append(w.samples, newSample(newNamespace(name, inside.Pos), namespace, nil, w.interest))
		}
	}
}

// needsOf takes any mention of another sample's name for a reference to it. A
// coincidence does no harm: it only makes two samples be deleted together.
func (w *world) needsOf(i int) []int {
	own := w.samples[i]
	mentioned := map[string]bool{}
	for field, value := range own.Object.Object {
		if field != "metadata" {
			collectNames(value, mentioned)
		}
	}
	for _, values := range []map[string]string{own.GetLabels(), own.GetAnnotations()} {
		for _, value := range values {
			collectNames(value, mentioned)
		}
	}
	var needs []int
	for j, other := range w.samples {
		// Of a sample and its copy, it names the one in its own namespace.
		named := mentioned[other.GetName()] && other.role != fixture &&
			(other.GetNamespace() == twinNamespace) == (own.GetNamespace() == twinNamespace && other.namespaced)
		if j != i && (named || other.role == namespace && other.GetName() == own.GetNamespace()) {
			needs = append(needs, j)
		}
	}
	return needs
}

func collectNames(value any, into map[string]bool) {
	switch value := value.(type) {
	case map[string]any:
		for _, field := range value {
			collectNames(field, into)
		}
	case []any:
		for _, item := range value {
			collectNames(item, into)
		}
	case string:
		for part := range strings.SplitSeq(value, "/") {
			into[part] = true
		}
	}
}

// standing returns the objects that are in place before a lifecycle starts.
func standing(s *scenarios.Scenario) []scenarios.Object {
	objects := slices.Concat(s.Install, s.Given)
	for _, program := range s.Programs {
		objects = append(objects, program.Install...)
	}
	for _, step := range s.Steps {
		if step.Verb == scenarios.Apply || step.Verb == scenarios.Install {
			objects = append(objects, step.Objects...)
		}
	}
	return objects
}

func isCore(o scenarios.Object, kind string) bool {
	return o.GetKind() == kind && o.GetAPIVersion() == "v1"
}
