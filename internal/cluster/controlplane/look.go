package controlplane

import (
	"cmp"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// A look is one decision of a duty. What is read through it wakes the duty when it changes.
type look struct {
	*Plane
	*duty
	now time.Time
}

// A topic is what a duty can read: an object, with no name the objects of a resource in a
// namespace, those of them that have a label, or the dependents of an owner.
type topic struct {
	resource        schema.GroupResource
	namespace, name string
	label           label
	owner           types.UID
}

type label struct{ key, value string }

// A filter narrows a topic to some of its objects.
type filter func(metav1.Object) bool

func (l *look) read(t topic, only filter) {
	if l.readers[t] == nil {
		l.readers[t] = map[*duty][]filter{}
	}
	l.readers[t][l.duty] = append(l.readers[t][l.duty], only)
	l.topics = append(l.topics, t)
}

func (p *Plane) forgetReads(d *duty) {
	for _, t := range d.topics {
		if delete(p.readers[t], d); len(p.readers[t]) == 0 {
			delete(p.readers, t)
		}
	}
	d.topics = d.topics[:0]
}

// readersOf returns the duties that have read any of these states of an object, oldest first.
func (p *Plane) readersOf(key objectKey, states ...metav1.Object) []*duty {
	topics := []topic{{resource: key.GroupResource, namespace: key.namespace, name: key.name}, {resource: key.GroupResource, namespace: key.namespace}}
	states = slices.DeleteFunc(states, func(o metav1.Object) bool { return o == nil })
	for _, o := range states {
		if ref := metav1.GetControllerOfNoCopy(o); ref != nil {
			topics = append(topics, topic{resource: key.GroupResource, owner: ref.UID})
		}
		for name, value := range o.GetLabels() {
			topics = append(topics, topic{resource: key.GroupResource, namespace: key.namespace, label: label{name, value}})
		}
	}
	var found []*duty
	for _, t := range topics {
		for d, filters := range p.readers[t] {
			if slices.ContainsFunc(filters, func(only filter) bool { return only == nil || slices.ContainsFunc(states, only) }) {
				found = append(found, d)
			}
		}
	}
	slices.SortFunc(found, func(a, b *duty) int { return a.serial - b.serial })
	return slices.Compact(found)
}

// shelve keeps the lists of a resource's objects in a namespace: all, and those with each label.
// n is nil once the object has gone.
func (p *Plane) shelve(key objectKey, n *node, before, now metav1.Object) {
	t := topic{resource: key.GroupResource, namespace: key.namespace}
	p.put(t, key.name, n)
	var has map[string]string
	if n != nil && now != nil {
		has = now.GetLabels()
	}
	for name, value := range has {
		t.label = label{name, value}
		p.put(t, key.name, n)
	}
	if before == nil {
		return
	}
	for name, value := range before.GetLabels() {
		if kept, still := has[name]; !still || kept != value {
			t.label = label{name, value}
			p.put(t, key.name, nil)
		}
	}
}

func (p *Plane) put(t topic, name string, n *node) {
	shelf := p.shelves[t]
	switch at, found := slices.BinarySearchFunc(shelf, name, func(n *node, name string) int { return cmp.Compare(n.key.name, name) }); {
	case n == nil && found && len(shelf) == 1:
		delete(p.shelves, t)
	case n == nil && found:
		p.shelves[t] = slices.Delete(shelf, at, at+1)
	case found:
		shelf[at] = n
	case n != nil:
		p.shelves[t] = slices.Insert(shelf, at, n)
	}
}

// lookUp returns the object that has the key, or nil.
func (l *look) lookUp(key objectKey) *node {
	l.read(topic{resource: key.GroupResource, namespace: key.namespace, name: key.name}, nil)
	return l.nodes[key]
}

// get returns nil if there is no such object. Like all that is read, the result is shared.
func (k kind[T]) get(l *look, namespace, name string) (found T) {
	if n := l.lookUp(k.key(namespace, name)); n != nil {
		found, _ = n.typed.(T)
	}
	return found
}

// nodeOf is for an object that has just been read.
func (k kind[T]) nodeOf(l *look, obj T) *node {
	return l.nodes[k.key(obj.GetNamespace(), obj.GetName())]
}

// where returns the objects of a namespace that pass a test, by name.
func (k kind[T]) where(l *look, namespace string, test func(T) bool) []T {
	return k.among(l, topic{resource: k.GroupResource, namespace: namespace}, test)
}

func (k kind[T]) among(l *look, t topic, test func(T) bool) (found []T) {
	only := func(o metav1.Object) bool { typed, ok := o.(T); return ok && (test == nil || test(typed)) }
	l.read(t, only)
	for _, n := range l.shelves[t] {
		if only(n.typed) {
			found = append(found, n.typed.(T))
		}
	}
	return found
}

// selected looks only at the objects that have the rarest of the labels that a selector asks for.
func (k kind[T]) selected(l *look, namespace string, selector labels.Selector, test func(T) bool) []T {
	t := topic{resource: k.GroupResource, namespace: namespace}
	requirements, _ := selector.Requirements() // Then it selects nothing.
	for _, r := range requirements {
		if value, exact := selector.RequiresExactMatch(r.Key()); exact {
			narrow := t
			if narrow.label = (label{r.Key(), value}); len(l.shelves[narrow]) <= len(l.shelves[t]) {
				t = narrow
			}
		}
	}
	return k.among(l, t, func(o T) bool { return (test == nil || test(o)) && selector.Matches(labels.Set(o.GetLabels())) })
}

// of returns the objects that an owner controls, in the order in which it came by them.
func (k kind[T]) of(l *look, controller metav1.Object) (found []T) {
	l.read(topic{resource: k.GroupResource, owner: controller.GetUID()}, nil)
	if o := l.owners[controller.GetUID()]; o != nil {
		for _, n := range o.dependents {
			if typed, ok := n.typed.(T); ok && n.key.namespace == controller.GetNamespace() && metav1.IsControlledBy(typed, controller) {
				found = append(found, typed)
			}
		}
	}
	return found
}

// controllerOf returns the object that controls another, or nil.
func (p *Plane) controllerOf(o metav1.Object) *node {
	if ref := metav1.GetControllerOfNoCopy(o); ref != nil {
		return p.live(ref.UID)
	}
	return nil
}

// selectorOf selects nothing if the selector is missing or malformed.
func selectorOf(selector *metav1.LabelSelector) labels.Selector {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	return parsed
}

// merged returns a new map with the entries of all, of which the last wins.
func merged(all ...map[string]string) map[string]string {
	sum := map[string]string{}
	for _, m := range all {
		maps.Copy(sum, m)
	}
	return sum
}

func count[T any](all []T, test func(T) bool) (n int32) {
	for _, item := range all {
		if test(item) {
			n++
		}
	}
	return n
}

func those[T any](all []T, test func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !test(item) })
}
