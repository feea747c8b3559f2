// Package tamper turns a tamper step into a plain one, by what operators have made so far.
package tamper

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconsim/reconsim/internal/oracle/lineage"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// Resolve returns what a tamper step comes to at the end of a trace. It reports false if
// nothing qualifies.
func Resolve(t *trace.Trace, scenario *scenarios.Scenario, step scenarios.Step) (scenarios.Step, bool) {
	h := lineage.Of(t)
	var deeds []scenarios.Step
	lives := slices.Clone(h.Lives)
	// Runs that differ in their order still pick the same.
	slices.SortStableFunc(lives, func(a, b *lineage.Life) int { return a.Compare(b.Ref) })
	for _, l := range lives {
		if owner := h.OwnerOf(l); owner != nil && t.ReconcileOf(l.Maker) != nil {
			deeds = append(deeds, toChild(h, l, owner, step.Deed)...)
		}
	}
	for _, r := range h.Resources(t.Last()) {
		if owner := h.SubjectOf(r.Maker); r.URL != nil && owner.Lives(t.Last()) {
			deeds = append(deeds, toResource(scenario, r, owner.At(t.Last()), step.Deed)...)
		}
	}
	if len(deeds) == 0 {
		return scenarios.Step{}, false
	}
	return deeds[(max(step.Pick, 1)-1)%len(deeds)], true
}

func toChild(h *lineage.History, l, owner *lineage.Life, deed scenarios.Deed) []scenarios.Step {
	now, first := h.Trace.Last(), l.Changes[0].New
	target := scenarios.Object{Unstructured: first}.Target()
	switch {
	case deed == scenarios.Occupy:
		taken := slices.ContainsFunc(h.Lives, func(other *lineage.Life) bool { return other.Ref == l.Ref && other.At(now) != nil })
		// A name that the operator derives is its own by convention. One that the user gives may be anyone's.
		if !taken && l.Name != owner.Name && !lineage.IsPassing(first) && given(owner.At(l.Maker.Index))[l.Name] {
			return []scenarios.Step{{Verb: scenarios.Apply, Objects: []scenarios.Object{{Unstructured: occupant(first)}}}}
		}
	case !l.Lives(now) || !owner.Lives(now) || lineage.IsPassing(first) || lineage.IsVolume(l.Ref):
	case l.Kind == "Namespace" || l.Kind == "CustomResourceDefinition": // They would take along what is the user's.
	case deed == scenarios.Remove:
		return []scenarios.Step{{Verb: scenarios.Delete, Target: target}}
	default:
		var edits []scenarios.Step
		for _, patch := range childEdits(l.At(now), given(owner.At(now))) {
			edits = append(edits, scenarios.Step{Verb: scenarios.Patch, Target: target, PatchType: types.JSONPatchType, Patch: patch})
		}
		return edits
	}
	return nil
}

// given returns the values in an object's spec, as text.
func given(o *unstructured.Unstructured) map[string]bool {
	values := map[string]bool{}
	if o != nil {
		for _, leaf := range objects.Leaves(objects.Content(o.Object)) {
			values[fmt.Sprint(leaf.Value)] = true
		}
	}
	return values
}

// occupant returns an object that has a child's name and shape, and nothing else of it.
func occupant(child *unstructured.Unstructured) *unstructured.Unstructured {
	o := &unstructured.Unstructured{Object: objects.Content(child.DeepCopy().Object)}
	o.SetGroupVersionKind(child.GroupVersionKind())
	o.SetNamespace(child.GetNamespace())
	o.SetName(child.GetName())
	data, _ := o.Object["data"].(map[string]any)
	for key := range data {
		if data[key] = objects.Edited; child.GetKind() == "Secret" {
			data[key] = objects.EditedData
		}
	}
	return o
}

var pointerEscape = strings.NewReplacer("~", "~0", "/", "~1")

// childEdits returns JSON patches that each change a field which a child has from its owner's
// spec. Any other field may be one that the operator sets once, or leaves to others.
func childEdits(o *unstructured.Unstructured, given map[string]bool) (patches []json.RawMessage) {
	if o.GetKind() == "Secret" || o.GetKind() == "Pod" {
		return nil
	}
	for _, leaf := range objects.Leaves(objects.Content(o.Object)) {
		_, isText := leaf.Value.(string)
		_, isNumber := leaf.Value.(int64)
		editable := isNumber && (leaf.Key == "replicas" || (objects.IsCustom(o.GroupVersionKind().Group) && !identifying.MatchString(leaf.Key))) ||
			isText && (leaf.Key == "image" || leaf.Key == "value" || leaf.Path[0] == "data")
		if !editable || !given[fmt.Sprint(leaf.Value)] {
			continue
		}
		var pointer strings.Builder
		for _, part := range leaf.Path {
			pointer.WriteString("/" + pointerEscape.Replace(fmt.Sprint(part)))
		}
		patch, _ := json.Marshal([]map[string]any{{"op": "replace", "path": pointer.String(), "value": other(leaf.Value)}}) // It has only plain values.
		patches = append(patches, patch)
	}
	return patches
}

// identifying matches the fields by which a thing is found.
var identifying = regexp.MustCompile(`(?i)(id|name|key|owner|token|ref|port|type|kind)$`)

// other returns another text or number, or nil.
func other(value any) any {
	switch v := value.(type) {
	case string:
		return v + "-edited"
	case int64:
		return v + 1
	default:
		return nil
	}
}

func toResource(scenario *scenarios.Scenario, r *lineage.Resource, owner *unstructured.Unstructured, deed scenarios.Deed) []scenarios.Step {
	request := scenarios.Request{Method: http.MethodDelete, URL: r.URL.String()}
	for _, remote := range scenario.Remotes {
		if auth := remote.API.Auth; auth != nil && slices.Contains(remote.Hosts, r.Host()) {
			request.Headers = map[string]string{auth.Header: cmp.Or(auth.Value, objects.Edited)}
		}
	}
	switch deed {
	case scenarios.Remove:
	case scenarios.Alter:
		values, patch := given(owner), maps.Clone(r.Content)
		for field, value := range patch {
			if patch[field] = other(value); patch[field] == nil || !values[fmt.Sprint(value)] || identifying.MatchString(field) {
				delete(patch, field)
			}
		}
		if len(patch) == 0 {
			return nil
		}
		request.Method = http.MethodPatch
		request.Body, _ = json.Marshal(patch) // It has only plain values.
	default:
		return nil
	}
	return []scenarios.Step{{Verb: scenarios.CallRemote, Request: request}}
}
