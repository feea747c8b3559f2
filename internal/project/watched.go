package project

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// addWatched makes objects of a built-in kind for the subjects to act on. An operator
// without samples gets one object of the kind as its subject.
func (s *sampler) addWatched(kind schema.GroupVersionKind, subjects []*sample) {
	add := func(o *object) {
		switch {
		case s.cluster.isNamespaced(o):
			s.add(&s.chosen.support, &sample{object: o})
		case kind.Kind != "Namespace" || !s.hasNamespace(o.GetName()):
			o.SetNamespace("")
			s.add(&s.chosen.standing, &sample{object: o})
		}
	}
	if len(subjects) == 0 && len(s.own) == 0 && plainBodies[kind.Kind] != "" {
		s.add(&s.chosen.subjects, &sample{object: plainObject(kind, "", asName(kind.Kind)+"-sample", nil)})
	}
	for _, r := range s.references(kind.Kind, subjects) {
		add(plainObject(kind, r.namespace, r.name, nil))
	}
	seen := map[string]bool{}
	for _, subject := range subjects {
		var labels, annotations map[string]string
		for _, f := range s.fields(subject) {
			matching := matchingLabels(f.value)
			if matching == nil || !selects(f, subject.GetKind(), kind.Kind) {
				continue
			}
			into := &labels
			if strings.Contains(f.word, "annotation") {
				into = &annotations
			}
			maps.Copy(matching, *into)
			*into = matching
		}
		if key := fmt.Sprint(s.home(subject), labels, annotations); (labels != nil || annotations != nil) && !seen[key] {
			seen[key] = true
			o := plainObject(kind, s.home(subject), fmt.Sprintf("selected-%s-%d", asName(kind.Kind), len(seen)), labels)
			o.SetAnnotations(annotations)
			add(o)
		}
	}
}

var (
	generalSelector = regexp.MustCompile(`^(label|annotation|target|resource|object)?selectors?$`)
	// scheduling is where selectors are only handed on to Pods.
	scheduling = regexp.MustCompile(`affinity|topologyspread|template|override`)
)

// selects reports whether a field of a sample is a selector for a kind. One whose name
// has no kind goes by its parents, its description and the sample's own kind.
func selects(f field, sampleKind, kind string) bool {
	word := strings.ToLower(kind)
	if !strings.Contains(f.word, "selector") || scheduling.MatchString(f.path) {
		return false
	}
	return strings.Contains(f.word, word) || generalSelector.MatchString(f.word) &&
		(strings.Contains(strings.ToLower(f.path+" "+f.shape.Description+" "+sampleKind), word) || textAt(f.parent, "kind") == kind)
}

// matchingLabels returns labels that a selector matches, or nil if the value is none.
func matchingLabels(value any) map[string]string {
	all := mappings(value)
	if len(all) == 0 {
		return nil
	}
	if plain, ok, _ := unstructured.NestedStringMap(all[0]); ok {
		return plain
	}
	selector, _ := typed[metav1.LabelSelector](all[0])
	labels := map[string]string{}
	for _, requirement := range selector.MatchExpressions {
		if requirement.Operator == metav1.LabelSelectorOpIn && len(requirement.Values) > 0 {
			labels[requirement.Key] = requirement.Values[0]
		} else if requirement.Operator == metav1.LabelSelectorOpExists {
			labels[requirement.Key] = "true"
		}
	}
	maps.Copy(labels, selector.MatchLabels)
	return labels
}

const (
	plainContainers = `containers: [{name: app, image: "example.com/app:1.0.0"}]`
	plainReplicas   = `spec: {selector: {matchLabels: {app: NAME}}, template: {metadata: {labels: {app: NAME}}, spec: {` + plainContainers + `}}}`
	plainJob        = `spec: {template: {spec: {restartPolicy: Never, ` + plainContainers + `}}}`
)

// plainBodies holds what an object needs beside its metadata. NAME stands for its name.
var plainBodies = map[string]string{
	"Node":                  `status: {conditions: [{type: Ready, status: "True"}]}`,
	"Namespace":             `spec: {}`,
	"ConfigMap":             `data: {key: value}`,
	"Secret":                `stringData: {key: placeholder}`,
	"Service":               `spec: {selector: {app: NAME}, ports: [{name: http, port: 80}]}`,
	"Ingress":               `spec: {defaultBackend: {service: {name: NAME, port: {number: 80}}}}`,
	"PersistentVolumeClaim": `spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`,
	"Pod":                   `spec: {` + plainContainers + `}`,
	"Deployment":            plainReplicas,
	"StatefulSet":           plainReplicas,
	"DaemonSet":             plainReplicas,
	"Job":                   plainJob,
	"CronJob":               `spec: {schedule: "0 0 * * *", jobTemplate: {` + plainJob + `}}`,
}

func plainObject(kind schema.GroupVersionKind, namespace, name string, labels map[string]string) *object {
	o := newObject(kind.GroupVersion().String(), kind.Kind, namespace, name)
	maps.Copy(o.Object, parse(strings.ReplaceAll(cmp.Or(plainBodies[kind.Kind], "{}"), "NAME", `"`+asName(name)+`"`)).Object)
	if len(labels) > 0 {
		o.SetLabels(labels)
	}
	return o
}

// addListed makes an object for subjects that act on all of its kind in their namespace.
func (s *sampler) addListed(kind schema.GroupVersionKind, subjects []*sample) {
	for _, subject := range subjects {
		o := plainObject(kind, subject.GetNamespace(), "listed-"+asName(kind.Kind), nil)
		if plainBodies[kind.Kind] != "" && s.cluster.isNamespaced(o) && s.cluster.isNamespaced(subject.object) {
			s.add(&s.chosen.support, &sample{object: o})
		}
	}
}
