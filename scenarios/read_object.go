package scenarios

import (
	"time"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/internal/output/nearest"
)

// object reads a whole or partial object. It checks the fields that
// unstructured's getters would read as empty if they had the wrong type.
func (r *reader) object(n *yaml.Node) Object {
	object := Object{&unstructured.Unstructured{}, r.pos(n)}
	if n.Kind != yaml.MappingNode {
		r.fail(n, "expected a Kubernetes object, not %s", describe(n))
		return object
	}
	object.Object, _ = r.value(n).(map[string]any)
	r.needField(n, "apiVersion", "apiVersion")
	r.needField(n, "kind", "kind")
	metadata := lookup(n, "metadata")
	switch {
	case isNull(metadata):
		r.needField(n, "metadata", "metadata.name")
	case metadata.Kind != yaml.MappingNode:
		r.fail(metadata, "metadata must be a mapping, not %s", describe(metadata))
	case peek(metadata, "generateName") == "":
		r.needField(metadata, "name", "metadata.name")
	}
	r.checkMetadata(metadata)
	return object
}

func (r *reader) checkMetadata(metadata *yaml.Node) {
	for _, name := range []string{"name", "generateName", "namespace", "uid"} {
		r.needString(lookup(metadata, name), "metadata."+name)
	}
	for _, name := range []string{"labels", "annotations"} {
		for key, value := range pairs(lookup(metadata, name)) {
			r.needString(value, "metadata."+name+"."+key.Value)
		}
	}
	for _, name := range []string{"creationTimestamp", "deletionTimestamp"} {
		if n := lookup(metadata, name); !isNull(n) {
			if _, err := time.Parse(time.RFC3339, n.Value); err != nil {
				r.fail(n, "metadata.%s must be a time such as 2024-01-31T15:04:05Z, not %s", name, shown(n))
			}
		}
	}
	if n := lookup(metadata, "generation"); !isNull(n) && n.Tag != "!!int" {
		r.fail(n, "metadata.generation must be a whole number, without quotes, not %s", shown(n))
	}
	for _, name := range []string{"finalizers", "ownerReferences"} {
		if n := lookup(metadata, name); !isNull(n) && n.Kind != yaml.SequenceNode {
			r.fail(n, "metadata.%s must be a list, not %s", name, describe(n))
		}
	}
}

func (r *reader) needField(n *yaml.Node, name, path string) {
	if value := lookup(n, name); !isNull(value) && (value.Kind != yaml.ScalarNode || value.Value != "") {
		r.needString(value, path)
		return
	}
	for key := range pairs(n) {
		if key.Value != name && nearest.Suggest(key.Value, []string{name}) != "" {
			r.fail(key, "the object needs %s; is %q meant to be %q?", path, key.Value, name)
			return
		}
	}
	r.fail(n, "the object needs %s", path)
}

func (r *reader) needString(n *yaml.Node, path string) {
	if isNull(n) {
		return
	}
	if n.Kind != yaml.ScalarNode {
		r.fail(n, "%s must be text, not %s", path, describe(n))
	} else if _, ok := r.scalar(n).(string); !ok {
		r.fail(n, "%s must be text; put %s in quotes", path, n.Value)
	}
}
