// Package plugins stands for the admission plugins of a real server that look at
// other objects, or at who is asking. Those that look at the new object alone are
// in package builtin.
package plugins

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/builtin"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/rbac"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

// Write is a create or an update. Old is nil for a create.
type Write struct {
	// Cluster reads stored objects, and decides what User may do.
	Cluster     rbac.Policy
	User        user.Info
	Type        *resource.Type
	Subresource string
	Object, Old resource.Object
}

// Mutate fills in what other objects decide.
func (w Write) Mutate() error {
	switch obj := w.Object.(type) {
	case *corev1.Pod:
		if w.Old == nil {
			return w.forbid(w.prioritize(&obj.Spec))
		}
		old := w.Old.(*corev1.Pod)
		obj.Spec.Priority, obj.Spec.PreemptionPolicy = cmp.Or(obj.Spec.Priority, old.Spec.Priority), cmp.Or(obj.Spec.PreemptionPolicy, old.Spec.PreemptionPolicy)
	case *corev1.PersistentVolumeClaim:
		if _, annotated := obj.Annotations[corev1.BetaStorageClassAnnotation]; w.Old == nil && obj.Spec.StorageClassName == nil && !annotated {
			obj.Spec.StorageClassName = w.defaultClass(builtin.StorageClasses, "storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class")
		}
	case *networkingv1.Ingress:
		if _, annotated := obj.Annotations[builtin.IngressClassAnnotation]; w.Old == nil && obj.Spec.IngressClassName == nil && !annotated {
			obj.Spec.IngressClassName = w.defaultClass(builtin.IngressClasses, networkingv1.AnnotationIsDefaultIngressClass)
		}
	}
	return nil
}

// Validate judges an object that has passed validation.
func (w Write) Validate() error {
	switch obj := w.Object.(type) {
	case *corev1.PersistentVolumeClaim:
		if w.Old != nil {
			return w.forbid(w.checkGrowth(obj, w.Old.(*corev1.PersistentVolumeClaim)))
		}
	case *schedulingv1.PriorityClass:
		if other := w.defaultPriority(); obj.GlobalDefault && other != nil && other.Name != obj.Name {
			return w.forbid(fmt.Errorf("PriorityClass %s is already marked as default. Only one default can exist", other.Name))
		}
	case *certificatesv1.CertificateSigningRequest:
		return w.forbid(w.checkSigner(obj))
	}
	return nil
}

func (w Write) forbid(reason error) error {
	if reason == nil {
		return nil
	}
	return apierrors.NewForbidden(w.Type.GroupResource(), cmp.Or(w.Object.GetName(), w.Object.GetGenerateName(), "Unknown"), reason)
}

// defaultClass names the newest object that has one of the marks, or is nil.
func (w Write) defaultClass(t *resource.Type, marks ...string) *string {
	var newest resource.Object
	for _, record := range w.Cluster.List(t, "") {
		class := record.Object
		marked := slices.ContainsFunc(marks, func(mark string) bool { return class.GetAnnotations()[mark] == "true" })
		if marked && (newest == nil || class.GetCreationTimestamp().After(newest.GetCreationTimestamp().Time)) {
			newest = class
		}
	}
	if newest == nil {
		return nil
	}
	return ptr.To(newest.GetName())
}

func (w Write) defaultPriority() *schedulingv1.PriorityClass {
	for _, record := range w.Cluster.List(builtin.PriorityClasses, "") {
		if class := record.Object.(*schedulingv1.PriorityClass); class.GlobalDefault {
			return class
		}
	}
	return nil
}

func (w Write) prioritize(spec *corev1.PodSpec) error {
	var class *schedulingv1.PriorityClass
	if name := spec.PriorityClassName; name == "" {
		class = cmp.Or(w.defaultPriority(), &schedulingv1.PriorityClass{PreemptionPolicy: ptr.To(corev1.PreemptLowerPriority)})
	} else if record := w.Cluster.Get(builtin.PriorityClasses, "", name); record != nil {
		class = record.Object.(*schedulingv1.PriorityClass)
	} else {
		return fmt.Errorf("no PriorityClass with name %s was found", name)
	}
	const computed = "must not be provided in pod spec; priority admission controller computed %v from the given PriorityClass name"
	if given := spec.Priority; given != nil && *given != class.Value {
		return fmt.Errorf("the integer value of priority (%d) "+computed, *given, class.Value)
	}
	if given := spec.PreemptionPolicy; given != nil && *given != *class.PreemptionPolicy {
		return fmt.Errorf("the string value of PreemptionPolicy (%s) "+computed, *given, *class.PreemptionPolicy)
	}
	spec.PriorityClassName, spec.Priority, spec.PreemptionPolicy = class.Name, ptr.To(class.Value), ptr.To(*class.PreemptionPolicy)
	return nil
}

func (w Write) checkGrowth(claim, old *corev1.PersistentVolumeClaim) error {
	if claim.Spec.Resources.Requests.Storage().Cmp(*old.Spec.Resources.Requests.Storage()) <= 0 {
		return nil
	}
	class := w.Cluster.Get(builtin.StorageClasses, "", volume.GetPersistentVolumeClaimClass(old))
	if class == nil || !ptr.Deref(class.Object.(*storagev1.StorageClass).AllowVolumeExpansion, false) {
		return errors.New("only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize")
	}
	return nil
}

// checkSigner lets only those approve or sign a request who hold that verb on its signer.
func (w Write) checkSigner(csr *certificatesv1.CertificateSigningRequest) error {
	verb := "approve"
	switch old, _ := w.Old.(*certificatesv1.CertificateSigningRequest); {
	case w.Subresource == builtin.Approval:
	case w.Subresource == resource.Status && !equality.Semantic.DeepEqual(csr.Status, old.Status):
		verb = "sign"
	default:
		return nil
	}
	domain, _, _ := strings.Cut(csr.Spec.SignerName, "/")
	for _, name := range []string{csr.Spec.SignerName, domain + "/*"} {
		asked := authorizer.AttributesRecord{User: w.User, ResourceRequest: true, Verb: verb, APIGroup: certificatesv1.GroupName, Resource: "signers", Name: name}
		if w.Cluster.Decide(asked).Allowed {
			return nil
		}
	}
	return fmt.Errorf("user not permitted to %s requests with signerName %q", verb, csr.Spec.SignerName)
}
