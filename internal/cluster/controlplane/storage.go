package controlplane

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
)

const (
	claimProtection  = "kubernetes.io/pvc-protection"
	volumeProtection = "kubernetes.io/pv-protection"
)

// observeStorage lifts the protection of deleted claims and volumes that are not in use.
func (p *Plane) observeStorage(key objectKey, c apiserver.Change) {
	switch {
	case key.GroupResource == claims && heldBy(c.New, claimProtection):
		p.wantUnprotect(key)
	case key.GroupResource == pods && c.New == nil:
		for _, name := range claimsOf(c.Old) {
			claim := objectKey{claims, "PersistentVolumeClaim", key.namespace, name}
			if n := p.nodes[claim]; n != nil && heldBy(n.obj, claimProtection) {
				p.wantUnprotect(claim)
			}
		}
	case key.GroupResource == volumes && heldBy(c.New, volumeProtection):
		p.wantUnprotect(key)
	}
}

func (p *Plane) wantUnprotect(key objectKey) {
	p.want(taskKey{Workloads, "unprotect", key}, 0, func(ctx context.Context) error {
		obj := p.get(key)
		if !deleting(obj) || p.inUse(key, obj) {
			return nil
		}
		if key.GroupResource == volumes {
			return p.removeFinalizer(ctx, key, obj, volumeProtection)
		}
		return p.removeFinalizer(ctx, key, obj, claimProtection)
	})
}

func (p *Plane) inUse(key objectKey, obj *unstructured.Unstructured) bool {
	if key.GroupResource == volumes {
		phase, _, _ := unstructured.NestedString(obj.Object, "status", "phase")
		return phase == string(corev1.VolumeBound)
	}
	for _, pod := range p.server.List(pods, key.namespace) {
		for _, name := range claimsOf(pod) {
			if name == key.name {
				return true
			}
		}
	}
	return false
}

func claimsOf(pod *unstructured.Unstructured) []string {
	var names []string
	for _, volume := range objectsAt(pod, "spec", "volumes") {
		if name, ok, _ := unstructured.NestedString(volume, "persistentVolumeClaim", "claimName"); ok {
			names = append(names, name)
		}
	}
	return names
}
