package engine

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
	"github.com/reconsim/reconsim/internal/cluster/memo"
	"github.com/reconsim/reconsim/internal/output/nearest"
	"github.com/reconsim/reconsim/scenarios"
)

var namespaces = schema.GroupResource{Resource: "namespaces"}

// load puts the manifests of a scenario and of its operators into a server, and then the
// scenario's given objects, each kind of them under its own context.
func load(install, given context.Context, server manifests, scenario *scenarios.Scenario, operators []*operator) error {
	all := slices.Clip(scenario.Install)
	for _, o := range operators {
		all = append(all, o.program.Install...)
	}
	for _, o := range definitionsFirst(withCertManager(all, scenario)) {
		if err := store(install, install, server, o, server.Install); err != nil {
			return err
		}
	}
	for _, o := range definitionsFirst(scenario.Given) {
		if err := store(install, given, server, o, server.Restore); err != nil {
			return err
		}
	}
	return nil
}

// store puts one object in. Its namespace is made if need be, since neither a
// folder of manifests nor a dump tends to include it.
func store(install, ctx context.Context, server manifests, o scenarios.Object, put func(context.Context, *unstructured.Unstructured) error) error {
	resource, err := lookUp(server, o.GroupVersionKind())
	if err != nil {
		return &scenarios.Error{Pos: o.Pos, Cause: err.Error()}
	}
	object := placed(o.Unstructured, resource)
	if name := object.GetNamespace(); name != "" && server.Get(namespaces, "", name) == nil {
		err = server.Install(install, namespaceNamed(name))
	}
	if err == nil {
		err = put(ctx, object)
	}
	if err != nil {
		return &scenarios.Error{Pos: o.Pos, Cause: err.Error()}
	}
	return nil
}

func isDefinition(o scenarios.Object) bool {
	return o.GetKind() == "CustomResourceDefinition" || o.GetKind() == "Namespace"
}

func definitionsFirst(all []scenarios.Object) []scenarios.Object {
	rank := func(o scenarios.Object) int {
		if isDefinition(o) {
			return 0
		}
		return 1
	}
	return slices.SortedStableFunc(slices.Values(all), func(a, b scenarios.Object) int { return rank(a) - rank(b) })
}

// lookUp finds how a kind is served, or says what is nearest to it.
func lookUp(server manifests, gvk schema.GroupVersionKind) (apiserver.Resource, error) {
	if resource, ok := server.Lookup(gvk); ok {
		return resource, nil
	}
	problem := fmt.Sprintf("no matches for kind %q in version %q", gvk.Kind, gvk.GroupVersion())
	var kinds []string
	for _, resource := range server.Resources() {
		if resource.Kind == gvk.Kind {
			return apiserver.Resource{}, fmt.Errorf("%s; it is served in %q", problem, resource.GroupVersion())
		}
		kinds = append(kinds, resource.Kind)
	}
	if near := nearest.Suggest(gvk.Kind, kinds); near != "" {
		return apiserver.Resource{}, fmt.Errorf("%s; did you mean %q?", problem, near)
	}
	return apiserver.Resource{}, fmt.Errorf("%s; is its CRD listed under install?", problem)
}

// namespaceFor gives a namespace the meaning that kubectl gives it.
func namespaceFor(resource apiserver.Resource, namespace string) string {
	switch {
	case !resource.Namespaced:
		return ""
	case namespace == "":
		return "default"
	default:
		return namespace
	}
}

// derived keeps the objects that load makes up, because the server remembers its
// work on a manifest by the manifest's address.
var derived = memo.New[derivation, *unstructured.Unstructured](4096)

// derivation is an object moved to a namespace, or with no source the namespace itself.
type derivation struct {
	source    *unstructured.Unstructured
	namespace string
}

func derive(key derivation, build func() *unstructured.Unstructured) *unstructured.Unstructured {
	object, known := derived.Get(key)
	if !known {
		object = build()
		derived.Put(key, object)
	}
	return object
}

func placed(o *unstructured.Unstructured, resource apiserver.Resource) *unstructured.Unstructured {
	namespace := namespaceFor(resource, o.GetNamespace())
	if namespace == o.GetNamespace() {
		return o
	}
	return derive(derivation{o, namespace}, func() *unstructured.Unstructured {
		moved := o.DeepCopy()
		moved.SetNamespace(namespace)
		return moved
	})
}

func namespaceNamed(name string) *unstructured.Unstructured {
	return derive(derivation{namespace: name}, func() *unstructured.Unstructured {
		return &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name},
		}}
	})
}
