package controlplane

import (
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
)

// standing is what an owner reference amounts to.
type standing int

const (
	solid    standing = iota // the owner exists and keeps the dependent alive
	dangling                 // there is no such owner
	waiting                  // the owner is in foreground deletion
	unknown                  // the owner cannot be looked up, so nothing may be done
)

// An orphaning is one round of detaching an owner's dependents.
type orphaning struct {
	left []*node
	err  error
}

func (p *Plane) wantCollect(n *node) {
	p.want(taskKey{GarbageCollector, "collect", n.key}, 0, func(ctx context.Context) error { return p.collect(ctx, n) })
}

func (p *Plane) wantRelease(n *node) {
	p.want(taskKey{GarbageCollector, "release", n.key}, 0, func(ctx context.Context) error { return p.release(ctx, n) })
}

func (p *Plane) wantOrphan(n *node) {
	p.want(taskKey{GarbageCollector, "orphan dependents of", n.key}, 0, func(ctx context.Context) error { return p.orphan(ctx, n) })
}

// current returns the object of n as it is stored now, or nil if it has gone.
func (p *Plane) current(n *node) *unstructured.Unstructured {
	if obj := p.get(n.key); obj != nil && obj.GetUID() == n.uid {
		return obj
	}
	return nil
}

// collect deletes a dependent that has no solid owner left, and otherwise
// drops its references to the owners that are gone or going.
func (p *Plane) collect(ctx context.Context, n *node) error {
	obj := p.current(n)
	if obj == nil || deleting(obj) {
		return nil
	}
	refs := obj.GetOwnerReferences()
	var kept []metav1.OwnerReference
	awaited := false
	for _, ref := range refs {
		switch p.classify(n, ref) {
		case solid:
			kept = append(kept, ref)
		case waiting:
			awaited = true
		case unknown:
			return nil
		case dangling:
		}
	}
	if len(kept) == len(refs) {
		return nil
	}
	if len(kept) > 0 {
		return p.patchMetadata(ctx, n.key, obj, "ownerReferences", kept)
	}

	var hasDependents, mayCycle bool
	p.locked(func() {
		hasDependents = len(p.dependents(n)) > 0
		mayCycle = slices.ContainsFunc(p.dependents(n), func(d *node) bool { return d.foreground })
	})
	if awaited && mayCycle && unblock(refs) {
		// An owner and a dependent both wait in the foreground, perhaps for each other.
		if err := p.patchMetadata(ctx, n.key, obj, "ownerReferences", refs); err != nil {
			return err
		}
		p.locked(func() { p.wantCollect(n) })
		return nil
	}
	policy := metav1.DeletePropagationBackground
	switch {
	case awaited && hasDependents:
		policy = metav1.DeletePropagationForeground
	case hasFinalizer(obj, metav1.FinalizerOrphanDependents):
		policy = metav1.DeletePropagationOrphan
	case hasFinalizer(obj, metav1.FinalizerDeleteDependents):
		policy = metav1.DeletePropagationForeground
	}
	return p.remove(ctx, n.key, obj, metav1.DeleteOptions{
		PropagationPolicy: &policy,
		Preconditions:     &metav1.Preconditions{UID: &n.uid, ResourceVersion: ptr.To(obj.GetResourceVersion())},
	})
}

// unblock clears blockOwnerDeletion in refs and reports whether any had it.
func unblock(refs []metav1.OwnerReference) (changed bool) {
	for i := range refs {
		if ptr.Deref(refs[i].BlockOwnerDeletion, false) {
			refs[i].BlockOwnerDeletion, changed = ptr.To(false), true
		}
	}
	return changed
}

func (p *Plane) classify(n *node, ref metav1.OwnerReference) standing {
	seenToGo := false
	p.locked(func() {
		o := p.owners[ref.UID]
		seenToGo = o != nil && o.gone && names(ref, n, o.node)
	})
	if seenToGo {
		return dangling
	}
	resource, served := p.server.Lookup(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
	if !served {
		p.locked(func() {
			if !slices.Contains(p.unresolved, n.key) {
				p.unresolved = append(p.unresolved, n.key)
			}
		})
		return unknown
	}
	namespace := ""
	if resource.Namespaced {
		if namespace = n.key.namespace; namespace == "" {
			return unknown // a cluster-scoped object cannot have a namespaced owner
		}
	}
	switch obj := p.server.Get(resource.GroupResource(), namespace, ref.Name); {
	case obj == nil || obj.GetUID() != ref.UID:
		return dangling
	case heldBy(obj, metav1.FinalizerDeleteDependents):
		return waiting
	default:
		return solid
	}
}

// release ends a foreground deletion, unless a blocking dependent has turned up.
func (p *Plane) release(ctx context.Context, n *node) error {
	obj := p.current(n)
	if obj == nil {
		return nil
	}
	blocked := false
	p.locked(func() {
		if blocked = slices.ContainsFunc(p.dependents(n), func(d *node) bool { return blocks(d.refs, n.uid) }); blocked {
			p.examine(n)
		}
	})
	if blocked {
		return nil
	}
	return p.removeFinalizer(ctx, n.key, obj, metav1.FinalizerDeleteDependents)
}

// orphan detaches one dependent of n, and after the last removes n's finalizer.
// A round covers the dependents that n had when it began; one that fails does
// not hold up the others, but makes the round repeat.
func (p *Plane) orphan(ctx context.Context, n *node) error {
	obj := p.current(n)
	if obj == nil {
		return nil
	}
	if n.orphaning == nil {
		p.locked(func() { n.orphaning = &orphaning{left: slices.Clone(p.dependents(n))} })
	}
	round := n.orphaning
	if len(round.left) == 0 {
		n.orphaning = nil
		return p.removeFinalizer(ctx, n.key, obj, metav1.FinalizerOrphanDependents)
	}
	round.err = errors.Join(round.err, p.detach(ctx, round.left[0], n))
	if round.left = round.left[1:]; len(round.left) == 0 && round.err != nil {
		n.orphaning = nil
		return round.err
	}
	p.locked(func() { p.wantOrphan(n) })
	return nil
}

func (p *Plane) detach(ctx context.Context, dependent, from *node) error {
	obj := p.current(dependent)
	if obj == nil {
		return nil
	}
	var kept []metav1.OwnerReference
	for _, ref := range obj.GetOwnerReferences() {
		if ref.UID != from.uid {
			kept = append(kept, ref)
		}
	}
	return p.patchMetadata(ctx, dependent.key, obj, "ownerReferences", kept)
}
