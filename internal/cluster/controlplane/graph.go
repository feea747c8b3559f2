package controlplane

import (
	"path"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
)

// A node is a stored object in the ownership graph.
type node struct {
	key  objectKey
	uid  types.UID
	obj  *unstructured.Unstructured
	refs []metav1.OwnerReference
	// foreground stays set once a foreground deletion has begun, as upstream's does.
	foreground bool
	orphaning  *orphaning

	// The rest is kept only for the Workloads actor.
	typed metav1.Object
	duty  *duty
	hash  templateHash
}

// An owner is what the graph knows about a UID, which may be no object's.
type owner struct {
	// node is nil if no object ever had the UID.
	node *node
	// gone remembers a deletion while dependents remain, which lets them be
	// collected even after the owner's kind has been uninstalled.
	gone       bool
	dependents []*node
}

func (p *Plane) owner(uid types.UID) *owner {
	o := p.owners[uid]
	if o == nil {
		o = &owner{}
		p.owners[uid] = o
	}
	return o
}

// live returns the object that has the UID now, or nil.
func (p *Plane) live(uid types.UID) *node {
	if o := p.owners[uid]; o != nil && !o.gone {
		return o.node
	}
	return nil
}

func (p *Plane) dependents(n *node) []*node {
	if o := p.owners[n.uid]; o != nil {
		return o.dependents
	}
	return nil
}

// observeOwnership keeps the graph and wakes the collector on the same
// transitions as kube-controller-manager. So a dependent that appears under an
// owner already in foreground deletion is left until something else wakes that owner.
func (p *Plane) observeOwnership(key objectKey, c apiserver.Change) {
	if key.Resource == "events" && (key.Group == "" || key.Group == "events.k8s.io") {
		return // the real collector ignores Events
	}
	if key.GroupResource == crds && c.New != nil {
		p.wakeUnresolved()
	}
	n := p.nodes[key]
	if n != nil && (c.New == nil || c.New.GetUID() != n.uid) {
		p.dropNode(n)
		n = nil
	}
	if c.New == nil {
		return
	}
	if n == nil {
		n = &node{key: key, uid: c.New.GetUID()}
		p.nodes[key] = n
		o := p.owner(n.uid)
		o.node, o.gone = n, false
	}
	old := n.obj
	n.obj = c.New
	p.relink(n, c.New.GetOwnerReferences())

	starts := func(finalizer string) bool { return heldBy(c.New, finalizer) && !heldBy(old, finalizer) }
	switch {
	case starts(metav1.FinalizerOrphanDependents):
		p.wantOrphan(n)
	case starts(metav1.FinalizerDeleteDependents):
		n.foreground = true
		for _, d := range p.dependents(n) {
			p.examine(d)
		}
		p.examine(n)
	}
}

func (p *Plane) dropNode(n *node) {
	delete(p.nodes, n.key)
	refs := n.refs
	n.refs = nil
	for _, ref := range refs {
		p.unlink(n, ref.UID)
	}
	o := p.owner(n.uid)
	o.gone = true
	for _, d := range o.dependents {
		p.examine(d)
	}
	if len(o.dependents) == 0 {
		delete(p.owners, n.uid)
	}
	for _, ref := range refs {
		p.wakeOwner(ref.UID)
	}
}

func (p *Plane) relink(n *node, refs []metav1.OwnerReference) {
	old := n.refs
	n.refs = refs
	for _, ref := range old {
		if !refersTo(refs, ref.UID) {
			p.unlink(n, ref.UID)
		}
		if ptr.Deref(ref.BlockOwnerDeletion, false) && !blocks(refs, ref.UID) {
			p.wakeOwner(ref.UID)
		}
	}
	for i, ref := range refs {
		if refersTo(old, ref.UID) || refersTo(refs[:i], ref.UID) {
			continue
		}
		o := p.owner(ref.UID)
		o.dependents = append(o.dependents, n)
		// The real collector also suspects a reference in another version than it watches.
		if o.gone || !names(ref, n, o.node) || o.node.foreground && path.Base(ref.APIVersion) != p.preferredVersion(o.node.key, o.node.obj) {
			p.examine(n)
		}
	}
}

func (p *Plane) unlink(n *node, uid types.UID) {
	o := p.owners[uid]
	if o == nil {
		return
	}
	o.dependents = slices.DeleteFunc(o.dependents, func(d *node) bool { return d == n })
	if len(o.dependents) == 0 && (o.gone || o.node == nil) {
		delete(p.owners, uid)
	}
}

func (p *Plane) wakeOwner(uid types.UID) {
	if n := p.live(uid); n != nil && n.foreground {
		p.examine(n)
	}
}

func (p *Plane) wakeUnresolved() {
	for _, key := range p.unresolved {
		if n := p.nodes[key]; n != nil {
			p.examine(n)
		}
	}
	p.unresolved = nil
}

// examine schedules whatever the collector may have to do about n.
func (p *Plane) examine(n *node) {
	if !n.foreground {
		if !deleting(n.obj) {
			p.wantCollect(n)
		}
		return
	}
	blocked := false
	for _, d := range p.dependents(n) {
		if blocks(d.refs, n.uid) {
			blocked = true
			if !d.foreground {
				p.examine(d)
			}
		}
	}
	if !blocked && hasFinalizer(n.obj, metav1.FinalizerDeleteDependents) {
		p.wantRelease(n)
	}
}

// names reports whether ref, held by dependent, leads to candidate by more than its UID.
func names(ref metav1.OwnerReference, dependent, candidate *node) bool {
	if candidate == nil {
		return false
	}
	key := candidate.key
	return key.name == ref.Name && key.kind == ref.Kind &&
		key.Group == schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).Group &&
		(key.namespace == "" || key.namespace == dependent.key.namespace)
}

func refersTo(refs []metav1.OwnerReference, uid types.UID) bool {
	return slices.ContainsFunc(refs, func(r metav1.OwnerReference) bool { return r.UID == uid })
}

func blocks(refs []metav1.OwnerReference, uid types.UID) bool {
	return slices.ContainsFunc(refs, func(r metav1.OwnerReference) bool {
		return r.UID == uid && ptr.Deref(r.BlockOwnerDeletion, false)
	})
}
