//go:build realcluster

package conformance

import (
	"maps"
	"net/http"
	"net/url"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"
)

// A kind is a type of object that the random requests work on.
type kind struct {
	name, resource string
	apiVersions    []string
	subresources   []string
	// content draws the fields beside metadata. Some draws are invalid.
	content func(*rapid.T) object
	// valid is the least content that can be stored.
	valid object
}

func (k kind) collection(apiVersion, namespace string) string {
	prefix := "/apis/"
	if apiVersion == "v1" {
		prefix = "/api/"
	}
	return prefix + apiVersion + "/namespaces/" + namespace + "/" + k.resource
}

var kinds = []kind{
	{
		name: "ConfigMap", resource: "configmaps", apiVersions: []string{"v1"},
		content: func(t *rapid.T) object {
			return present(object{"data": maybe(t, 70, object{oneOf(t, "k", "l"): oneOf(t, "1", "2")}), "immutable": maybe(t, 4, true)})
		},
	},
	{
		name: "Widget", resource: "widgets", apiVersions: []string{"example.com/v1", "example.com/v2"}, subresources: []string{"status", "scale"},
		content: func(t *rapid.T) object {
			return present(object{"status": drawStatus(t, 15), "spec": maybe(t, 80, present(object{
				"size":    maybe(t, 50, oneOf(t, 1, 2, 3, 2, 4)),
				"color":   maybe(t, 40, oneOf(t, "red", "blue", "black")),
				"tags":    maybe(t, 20, subset(t, "p", "q")),
				"parts":   maybe(t, 30, []any{present(object{"name": oneOf(t, "p", "q"), "weight": maybe(t, 50, oneOf(t, 1, 2))})}),
				"unknown": maybe(t, 5, 1),
			}))})
		},
	},
	{
		name: "Deployment", resource: "deployments", apiVersions: []string{"apps/v1"}, subresources: []string{"status", "scale"},
		valid: object{"spec": deploymentSpec("a", "one", "image:1")},
		content: func(t *rapid.T) object {
			app := "a"
			if chance(t, 4) {
				app = "b"
			}
			spec := deploymentSpec(app, oneOf(t, "one", "two"), oneOf(t, "image:1", "image:2", "image"))
			spec["replicas"] = maybe(t, 50, oneOf(t, 1, 2, 0, 3, -1))
			return present(object{"spec": present(spec), "status": drawStatus(t, 15)})
		},
	},
}

func deploymentSpec(app, container, image string) object {
	return object{"selector": object{"matchLabels": object{"app": app}}, "template": object{
		"metadata": object{"labels": object{"app": app}},
		"spec":     object{"containers": []any{object{"name": container, "image": image}}},
	}}
}

func drawStatus(t *rapid.T, percent int) any {
	return maybe(t, percent, object{oneOf(t, "replicas", "observedGeneration"): oneOf(t, 1, 2)})
}

// names are the objects of one sequence, and mayOwn says who may own whom. The
// shape leaves out diamonds and cycles, where the real collector's workers race
// and several outcomes are right.
var (
	names  = []string{"a", "b", "c", "d", "e"}
	mayOwn = map[string][]string{"c": {"a"}, "d": {"a", "b"}, "e": {"c"}}
)

func oneOf[T any](t *rapid.T, values ...T) T { return rapid.SampledFrom(values).Draw(t, "choice") }

// chance spreads rapid's draws, which favour small numbers, evenly. Zero stays false.
func chance(t *rapid.T, percent int) bool {
	return rapid.Uint32().Draw(t, "chance")*2654435761%100 >= uint32(100-percent)
}

func maybe(t *rapid.T, percent int, value any) any {
	if chance(t, percent) {
		return value
	}
	return nil
}

func subset(t *rapid.T, values ...any) []any {
	return slices.DeleteFunc(values, func(any) bool { return chance(t, 50) })
}

// A subject is the object that a request is about.
type subject struct {
	kind
	object, apiVersion string
}

func (m *machine) subject(t *rapid.T) subject {
	name := oneOf(t, m.names...)
	k := m.kindOf[name]
	return subject{k, name, oneOf(t, k.apiVersions...)}
}

func (s subject) collection() string { return s.kind.collection(s.apiVersion, "${ns}") }
func (s subject) path() string       { return s.collection() + "/" + s.object }

// copyOf names the latest reply about an object, or now and then an older one.
func copyOf(t *rapid.T, name string) string {
	if chance(t, 15) {
		return "old-" + name
	}
	return name
}

func (m *machine) metadata(t *rapid.T, s subject) object {
	meta := object{
		"labels":      maybe(t, 30, object{"tier": oneOf(t, "x", "y")}),
		"annotations": maybe(t, 15, object{"note": oneOf(t, "x", "y")}),
		"finalizers":  maybe(t, 40, subset(t, "example.com/a", "example.com/b")),
	}
	if m.ownership && mayOwn[s.object] != nil && chance(t, 60) {
		refs := []any{}
		for _, owner := range mayOwn[s.object] {
			if chance(t, 80) {
				refs = append(refs, object{
					"apiVersion": oneOf(t, m.kindOf[owner].apiVersions...), "kind": m.kindOf[owner].name, "name": owner,
					"uid": "${" + copyOf(t, owner) + ".metadata.uid}",
					// How c is deleted would depend on a race if it did not block.
					"blockOwnerDeletion": s.object == "c" || chance(t, 60),
				})
			}
		}
		meta["ownerReferences"] = refs
	}
	return present(meta)
}

// change draws a partial object.
func (m *machine) change(t *rapid.T, s subject) object {
	change := object{}
	if chance(t, 60) {
		change = s.content(t)
	}
	change["metadata"] = m.metadata(t, s)
	return change
}

// manifest draws a whole object.
func (m *machine) manifest(t *rapid.T, s subject) object {
	manifest, meta := s.content(t), m.metadata(t, s)
	meta["name"] = s.object
	manifest["apiVersion"], manifest["kind"], manifest["metadata"] = s.apiVersion, s.name, meta
	return manifest
}

// guard sometimes adds a UID or resourceVersion to fields.
func guard(t *rapid.T, s subject, fields any) {
	for _, field := range []string{"uid", "resourceVersion"} {
		if chance(t, 12) {
			fields.(object)[field] = "${" + copyOf(t, s.object) + ".metadata." + field + "}"
		}
	}
}

func writeOptions(t *rapid.T) url.Values {
	query := url.Values{"fieldManager": {oneOf(t, "m1", "m2")}}
	if chance(t, 6) {
		query.Set("dryRun", "All")
	}
	return query
}

// target draws the object's own path, or sometimes that of its status.
func target(t *rapid.T, s subject, body object) string {
	if s.subresources == nil || !chance(t, 25) {
		return s.path()
	}
	body["status"] = drawStatus(t, 100)
	return s.path() + "/status"
}

func (m *machine) create(t *rapid.T) Step {
	s := m.subject(t)
	return Step{ID: s.object, Method: http.MethodPost, Path: s.collection() + "?" + writeOptions(t).Encode(), Body: m.manifest(t, s)}
}

func (m *machine) get(t *rapid.T) Step {
	s := m.subject(t)
	return Step{ID: s.object, Path: s.path()}
}

func (m *machine) list(t *rapid.T) Step {
	selector := oneOf(t, "", "labelSelector=tier%3Dx", "labelSelector=%21tier", "fieldSelector=metadata.name%21%3Da", "limit=1")
	return Step{Path: m.subject(t).collection() + "?" + selector}
}

func (m *machine) update(t *rapid.T) Step {
	s := m.subject(t)
	change := m.change(t, s)
	change["apiVersion"] = s.apiVersion
	for _, field := range []string{"resourceVersion", "uid", "deletionTimestamp", "managedFields", "finalizers"} {
		if chance(t, 10) {
			change["metadata"].(object)[field] = nil
		}
	}
	path := target(t, s, change) + "?" + writeOptions(t).Encode()
	return Step{ID: s.object, Method: http.MethodPut, Path: path, Body: object{"$from": copyOf(t, s.object), "$merge": change}}
}

func (m *machine) mergePatch(t *rapid.T) Step {
	s := m.subject(t)
	change := m.change(t, s)
	guard(t, s, change["metadata"])
	if chance(t, 30) {
		change["metadata"].(object)[oneOf(t, "finalizers", "labels", "ownerReferences")] = nil
	}
	contentType := types.MergePatchType
	if chance(t, 30) {
		contentType = types.StrategicMergePatchType
	}
	path := target(t, s, change) + "?" + writeOptions(t).Encode()
	return Step{ID: s.object, Method: http.MethodPatch, Path: path, ContentType: string(contentType), Body: change}
}

func (m *machine) jsonPatch(t *rapid.T) Step {
	s := m.subject(t)
	var operations []any
	for range oneOf(t, 1, 2) {
		operations = append(operations, oneOf(t,
			object{"op": "remove", "path": "/metadata/finalizers/0"},
			object{"op": "add", "path": "/metadata/finalizers/-", "value": "example.com/c"},
			object{"op": "test", "path": "/metadata/finalizers/0", "value": "example.com/a"},
			object{"op": "add", "path": "/metadata/labels", "value": object{"tier": "x"}},
			object{"op": "replace", "path": "/metadata/generation", "value": 7},
			object{"op": "add", "path": "/metadata/deletionTimestamp", "value": "2020-01-01T00:00:00Z"},
		))
	}
	return Step{ID: s.object, Method: http.MethodPatch, Path: s.path() + "?" + writeOptions(t).Encode(), ContentType: string(types.JSONPatchType), Body: operations}
}

func (m *machine) apply(t *rapid.T) Step {
	s := m.subject(t)
	manifest, query := m.manifest(t, s), writeOptions(t)
	guard(t, s, manifest["metadata"])
	// A known difference: a real server stores an applied empty list, which no reply shows.
	maps.DeleteFunc(manifest["metadata"].(object), func(_ string, v any) bool { return encode(v) == "[]" })
	if chance(t, 50) {
		query.Set("force", "true")
	}
	path := target(t, s, manifest) + "?" + query.Encode()
	return Step{ID: s.object, Method: http.MethodPatch, Path: path, ContentType: string(types.ApplyPatchType), Body: manifest}
}

func (m *machine) scale(t *rapid.T) Step {
	s := m.subject(t)
	if chance(t, 20) {
		return Step{Path: s.path() + "/scale"}
	}
	body := object{"apiVersion": "autoscaling/v1", "kind": "Scale", "metadata": object{"name": s.object}, "spec": object{"replicas": oneOf(t, 1, 2, 0, 4)}}
	guard(t, s, body["metadata"])
	step := Step{Method: http.MethodPut, Path: s.path() + "/scale?" + writeOptions(t).Encode(), Body: body}
	if chance(t, 50) {
		step.Method, step.ContentType = http.MethodPatch, string(types.MergePatchType)
	}
	return step
}

func (m *machine) delete(t *rapid.T) Step {
	s := m.subject(t)
	options := present(object{
		"apiVersion": "v1", "kind": "DeleteOptions",
		"propagationPolicy":  maybe(t, 60, oneOf(t, "Foreground", "Orphan", "Background")),
		"gracePeriodSeconds": maybe(t, 10, oneOf(t, 0, 30)),
		"dryRun":             maybe(t, 6, []any{"All"}),
	})
	// Deleting two owners at once would race with the real collector.
	if !m.ownership && chance(t, 15) {
		return Step{Method: http.MethodDelete, Path: s.collection() + oneOf(t, "", "?labelSelector=tier%3Dx"), Body: options}
	}
	options["preconditions"] = object{}
	guard(t, s, options["preconditions"])
	return Step{ID: s.object, Method: http.MethodDelete, Path: s.path(), Body: options}
}

const hookFinalizer = "example.com/hook"

// drawAnswer draws what a webhook will say from now on.
func drawAnswer(t *rapid.T, mutating bool) object {
	add := func(path string, value any) object {
		return object{"allowed": true, "patch": []any{object{"op": "add", "path": path, "value": value}}}
	}
	answers := []object{
		{"allowed": true},
		{"allowed": true, "warnings": []any{"careful"}},
		{"allowed": false, "status": object{"code": 403, "message": "no"}},
	}
	if mutating {
		answers = append(answers, add("/metadata/finalizers", []any{hookFinalizer}), add("/metadata/labels", object{"tier": "y"}))
	}
	return oneOf(t, answers...)
}
