package scenarios

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"
)

var (
	pathFields = []string{"path", "namespace", "only", "without"}
	helmFields = []string{"helm", "release", "values", "namespace", "only", "without"}

	// clusterKinds are the built-in kinds without a namespace that manifests hold. For
	// any other such kind, the namespace is taken off again when it is stored.
	clusterKinds = []string{
		"Namespace", "Node", "PersistentVolume", "ClusterRole", "ClusterRoleBinding", "StorageClass", "PriorityClass",
		"IngressClass", "RuntimeClass", "CSIDriver", "APIService", "FlowSchema", "PriorityLevelConfiguration",
		"CustomResourceDefinition", "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration",
		"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
	}
)

// isSource tells a path with options from an object.
func isSource(n *yaml.Node) bool {
	return (lookup(n, "helm") != nil || lookup(n, "path") != nil) && lookup(n, "kind") == nil && lookup(n, "apiVersion") == nil
}

// sourceObjects reads a path or a chart, and applies its options.
func (r *reader) sourceObjects(n *yaml.Node) []Object {
	before := r.count
	form, fields := "path", pathFields
	if lookup(n, "helm") != nil {
		form, fields = "helm", helmFields
	}
	c := r.record(n, "a manifest's "+form, fields)
	ref, namespace := c.required(form), c.optional("namespace")
	if namespace != "" && len(validation.IsDNS1123Label(namespace)) > 0 {
		r.fail(c.get("namespace"), "%q is not a valid name for a namespace", namespace)
	}
	only, without := r.selection(c.get("only")), r.selection(c.get("without"))
	if r.count > before {
		return nil
	}
	var found []Object
	if form == "helm" {
		found = r.chartWith(c, ref, cmp.Or(namespace, "default"))
	} else {
		found = r.referenced(c.get(form), ref)
	}
	var kept []Object
	for _, object := range found {
		if (only == nil || only.has(object)) && !without.has(object) {
			kept = append(kept, r.inNamespace(object, namespace))
		}
	}
	if len(kept) == 0 && r.count == before {
		r.fail(n, `"only" and "without" leave no object of %s`, ref)
	}
	return kept
}

// selection lists objects as Kind or Kind/name.
type selection []string

func (r *reader) selection(n *yaml.Node) selection {
	return each(n, func(n *yaml.Node) string { return r.text(n, "Kind or Kind/name") })
}

func (s selection) has(o Object) bool {
	return slices.ContainsFunc(s, func(entry string) bool {
		kind, name, named := strings.Cut(entry, "/")
		return kind == o.GetKind() && (!named || name == o.GetName())
	})
}

// inNamespace gives a namespace to an object that names none.
func (l *loader) inNamespace(o Object, namespace string) Object {
	if namespace == "" || o.GetNamespace() != "" || slices.Contains(clusterKinds, o.GetKind()) {
		return o
	}
	moved := o.DeepCopy()
	moved.SetNamespace(namespace)
	l.built[moved] = l.built[o.Unstructured]
	return Object{moved, o.Pos}
}
