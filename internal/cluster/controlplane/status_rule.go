package controlplane

import (
	"context"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// StatusRule plays the operator of a kind: a little after each change of an object's spec,
// it merges Status into the object's.
type StatusRule struct {
	Kind schema.GroupKind
	// Namespace may be empty for any. Name may end in "*".
	Namespace, Name string
	// Status may have "$(name)" and "$(namespace)" in its texts.
	Status map[string]any
}

// AddStatusRule applies to the objects that are stored from now on, in place of any
// controller of their kind. The latest match wins.
func (p *Plane) AddStatusRule(rule StatusRule) {
	p.locked(func() { p.statusRules = append(p.statusRules, rule) })
}

func (p *Plane) statusRuleFor(key objectKey) *StatusRule {
	for i, rule := range slices.Backward(p.statusRules) {
		if rule.Kind.Group == key.Group && (outcomeRule{kind: rule.Kind.Kind, namespace: rule.Namespace, name: rule.Name}).matches(key) {
			return &p.statusRules[i]
		}
	}
	return nil
}

func (r *StatusRule) next(l *look) intent {
	names := strings.NewReplacer("$(name)", l.node.key.name, "$(namespace)", l.node.key.namespace)
	return l.answer(expand(r.Status, names).(map[string]any), l.opts.Delay)
}

// expand returns a copy of a value, with replacements made in its texts.
func expand(value any, names *strings.Replacer) any {
	switch v := value.(type) {
	case string:
		return names.Replace(v)
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = expand(item, names)
		}
		return list
	case map[string]any:
		fields := map[string]any{}
		for name, item := range v {
			fields[name] = expand(item, names)
		}
		return fields
	}
	return value
}

// contentOf is all of an object but its metadata and status.
func contentOf(obj *unstructured.Unstructured) map[string]any {
	content := maps.Clone(obj.Object)
	delete(content, "metadata")
	delete(content, "status")
	return content
}

// answer gives the object a status, once for each spec, so that it never fights another writer.
// It adds the generation, and what schemas require of a condition.
func (l *look) answer(status map[string]any, takes func() time.Duration) intent {
	key, obj, content := l.node.key, l.node.obj, contentOf(l.node.obj)
	if deleting(obj) || reflect.DeepEqual(l.answered, content) {
		return intent{}
	}
	defaults := func(fields, more map[string]any) {
		maps.Copy(more, fields)
		maps.Copy(fields, more)
	}
	defaults(status, map[string]any{"observedGeneration": obj.GetGeneration()})
	conditions, _ := status["conditions"].([]any)
	for _, item := range conditions {
		if c, ok := item.(map[string]any); ok {
			defaults(c, map[string]any{"observedGeneration": obj.GetGeneration(), "lastTransitionTime": l.now.UTC().Format(time.RFC3339), "reason": c["type"], "message": ""})
		}
	}
	subresource := "status"
	if !l.hasStatusSubresource(key, obj) {
		subresource = ""
	}
	return intent{
		verb: "finish", at: l.arrival("answered", takes), done: func() { l.answered, l.aim = content, "" },
		write: func(ctx context.Context) error {
			return l.send(ctx, http.MethodPatch, key, obj, subresource, map[string]any{"status": status})
		},
	}
}

func (p *Plane) hasStatusSubresource(key objectKey, obj *unstructured.Unstructured) bool {
	crd := p.definitionOf(key)
	return crd == nil || slices.ContainsFunc(objectsAt(crd.obj, "spec", "versions"), func(v map[string]any) bool {
		_, found, _ := unstructured.NestedFieldNoCopy(v, "subresources", "status")
		return found && v["name"] == p.preferredVersion(key, obj)
	})
}
