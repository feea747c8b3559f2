package scenarios

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"
)

// StatusRule stands in for another operator: a little after an object of its kind is made, and
// after each change of its spec, the object gets Status.
type StatusRule struct {
	// Target has an empty Namespace for any, and the Name "*" for any.
	Target
	// Status may have "$(name)" and "$(namespace)" in its texts.
	Status map[string]any
	Pos    Position
}

var statusFields = slices.Concat(targetFields, []string{"status"})

func (r *reader) statusRule(n *yaml.Node) StatusRule {
	c := r.record(n, "a status rule", statusFields)
	rule := StatusRule{Target: Target{c.required("apiVersion"), c.required("kind"), c.optional("namespace"), cmp.Or(c.optional("name"), "*")}, Pos: r.pos(n)}
	if status := c.need("status"); status != nil {
		if rule.Status, _ = r.value(status).(map[string]any); len(rule.Status) == 0 {
			r.fail(status, "status must be a mapping with the fields to set, not %s", describe(status))
		}
	}
	return rule
}

func statusShape() shape {
	s := targetShape(shapes{
		"namespace": textShape.doc("The objects' namespace. Default: any."),
		"status":    typed("object").doc("The fields to set. In a text, $(name) and $(namespace) are the object's."),
	})
	s.Required = []string{"apiVersion", "kind", "status"}
	return s
}
