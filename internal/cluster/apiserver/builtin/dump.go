package builtin

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

// CompleteDump gives an object from a dump, perhaps a shortened one, what every
// stored object of its kind has. Created is the same object as a create would leave it.
func CompleteDump(obj, created resource.Object) {
	deleting := obj.GetDeletionTimestamp() != nil
	switch obj := obj.(type) {
	case *corev1.Namespace:
		if deleting {
			obj.Status.Phase = corev1.NamespaceTerminating
		} else {
			obj.Spec = created.(*corev1.Namespace).Spec
		}
	case *crd:
		if len(obj.Status.StoredVersions) == 0 {
			obj.Status.StoredVersions = created.(*crd).Status.StoredVersions
		}
	default:
		if deleting && obj.GetDeletionGracePeriodSeconds() == nil {
			obj.SetDeletionGracePeriodSeconds(ptr.To[int64](0))
		}
	}
}

// DependsOnServer reports whether a new object gets content that is particular
// to the server: an address, or a selector made from its UID.
func DependsOnServer(t *resource.Type) bool { return t == Services || t == Jobs }
