package generate

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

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
)

type sample struct {
	scenarios.Object
	role role
	// needs holds the indexes of the samples that this one names or lives in.
	needs []int
	edit  *rapid.Generator[scenarios.Step]
}

// world is what every lifecycle of a scenario has in common.
type world struct {
	samples  []sample
	restarts []scenarios.Operator
	upgrades []scenarios.Operator
	maxSteps int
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
	w.addSamples(s)
	w.addNamespaces(s)
	slices.SortStableFunc(w.samples, func(a, b sample) int { return int(a.role - b.role) })
	for i := range w.samples {
		w.samples[i].needs = w.needsOf(i)
	}
	return w
}

func (w *world) addSamples(s *scenarios.Scenario) {
	crds := definitionsOf(s)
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
		added := sample{Object: object, role: support}
		switch {
		case isCore(object, "Namespace"):
			added.role = namespace
		case crd != nil, !anyCustom: // An operator may also reconcile built-in kinds.
			added.role, added.edit = subject, edit(object, crd)
		}
		w.samples = append(w.samples, added)
	}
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
			object := &unstructured.Unstructured{Object: map[string]any{
				"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name},
			}}
			w.samples = append(w.samples, sample{Object: scenarios.Object{Unstructured: object, Pos: inside.Pos}, role: namespace})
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
		if j != i && (mentioned[other.GetName()] || other.role == namespace && other.GetName() == own.GetNamespace()) {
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
