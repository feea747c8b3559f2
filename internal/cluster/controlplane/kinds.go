package controlplane

import (
	"context"
	"net/http"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
)

type object interface {
	metav1.Object
	runtime.Object
}

// A kind reads and writes the objects of a built-in resource, all of which are served as v1.
type kind[T object] struct {
	schema.GroupResource
	name string
}

var (
	nodeKind       = kind[*corev1.Node]{corev1.Resource("nodes"), "Node"}
	podKind        = kind[*corev1.Pod]{pods, "Pod"}
	secretKind     = kind[*corev1.Secret]{corev1.Resource("secrets"), "Secret"}
	configMapKind  = kind[*corev1.ConfigMap]{corev1.Resource("configmaps"), "ConfigMap"}
	accountKind    = kind[*corev1.ServiceAccount]{corev1.Resource("serviceaccounts"), "ServiceAccount"}
	serviceKind    = kind[*corev1.Service]{corev1.Resource("services"), "Service"}
	endpointsKind  = kind[*endpoints]{corev1.Resource("endpoints"), "Endpoints"}
	claimKind      = kind[*corev1.PersistentVolumeClaim]{corev1.Resource("persistentvolumeclaims"), "PersistentVolumeClaim"}
	volumeKind     = kind[*corev1.PersistentVolume]{corev1.Resource("persistentvolumes"), "PersistentVolume"}
	classKind      = kind[*storagev1.StorageClass]{storagev1.Resource("storageclasses"), "StorageClass"}
	sliceKind      = kind[*discoveryv1.EndpointSlice]{discoveryv1.Resource("endpointslices"), "EndpointSlice"}
	budgetKind     = kind[*policyv1.PodDisruptionBudget]{policyv1.Resource("poddisruptionbudgets"), "PodDisruptionBudget"}
	deploymentKind = kind[*appsv1.Deployment]{appsv1.Resource("deployments"), "Deployment"}
	replicaSetKind = kind[*appsv1.ReplicaSet]{appsv1.Resource("replicasets"), "ReplicaSet"}
	statefulKind   = kind[*appsv1.StatefulSet]{appsv1.Resource("statefulsets"), "StatefulSet"}
	daemonKind     = kind[*appsv1.DaemonSet]{appsv1.Resource("daemonsets"), "DaemonSet"}
	revisionKind   = kind[*appsv1.ControllerRevision]{appsv1.Resource("controllerrevisions"), "ControllerRevision"}
	jobKind        = kind[*batchv1.Job]{batchv1.Resource("jobs"), "Job"}
	cronJobKind    = kind[*batchv1.CronJob]{batchv1.Resource("cronjobs"), "CronJob"}
)

func (k kind[T]) key(namespace, name string) objectKey {
	return objectKey{k.GroupResource, k.name, namespace, name}
}

func (k kind[T]) gvk() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: k.Group, Version: "v1", Kind: k.name}
}

// controls returns the references of an object that owner controls.
func (k kind[T]) controls(owner T) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, k.gvk())}
}

func (k kind[T]) request(l *look, method string, obj T, subresource string, body any) intent {
	p, key := l.Plane, k.key(obj.GetNamespace(), obj.GetName())
	if method == http.MethodPost && subresource == "" {
		key.name = ""
	}
	return intent{write: func(ctx context.Context) error { return p.call(ctx, method, key, "v1", subresource, body) }}
}

// create waits while the name is taken, and does nothing in a namespace that is being deleted.
func (k kind[T]) create(l *look, obj T) intent {
	if l.closing[obj.GetNamespace()] != nil || (obj.GetName() != "" && l.lookUp(k.key(obj.GetNamespace(), obj.GetName())) != nil) {
		return intent{}
	}
	obj.GetObjectKind().SetGroupVersionKind(k.gvk())
	return k.request(l, http.MethodPost, obj, "", obj)
}

// update writes a copy of obj that edit has changed.
func (k kind[T]) update(l *look, obj T, edit func(T)) intent { return k.put(l, obj, "", edit) }

func (k kind[T]) updateStatus(l *look, obj T, edit func(T)) intent {
	return k.put(l, obj, "status", edit)
}

func (k kind[T]) put(l *look, obj T, subresource string, edit func(T)) intent {
	p, key := l.Plane, k.key(obj.GetNamespace(), obj.GetName())
	return intent{write: func(ctx context.Context) error {
		next := obj.DeepCopyObject().(T)
		edit(next)
		return p.call(ctx, http.MethodPut, key, "v1", subresource, next)
	}}
}

// remove does nothing about an object that is being deleted already.
func (k kind[T]) remove(l *look, obj T) intent {
	if isDeleted(obj) {
		return intent{}
	}
	return k.request(l, http.MethodDelete, obj, "", deletionOf(obj, metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationBackground)}))
}

// claim adopts an object that has no controller and fits an owner's selector, or lets go of
// one that no longer does. owned is what the owner controls, and refs says so.
func (k kind[T]) claim(l *look, owner metav1.Object, refs []metav1.OwnerReference, selector *metav1.LabelSelector, owned []T) intent {
	return k.claimIf(l, owner, refs, selector, owned, func(T) bool { return true })
}

// claimIf is claim for an owner that asks more of an object than its labels.
func (k kind[T]) claimIf(l *look, owner metav1.Object, refs []metav1.OwnerReference, selector *metav1.LabelSelector, owned []T, suits func(T) bool) intent {
	if isDeleted(owner) {
		return intent{}
	}
	parsed := selectorOf(selector)
	fits := func(o T) bool { return parsed.Matches(labels.Set(o.GetLabels())) && suits(o) }
	withoutOwner := func(o T) []metav1.OwnerReference {
		return slices.DeleteFunc(o.GetOwnerReferences(), func(r metav1.OwnerReference) bool { return r.UID == owner.GetUID() })
	}
	for _, o := range owned {
		if !fits(o) {
			return k.update(l, o, func(o T) { o.SetOwnerReferences(withoutOwner(o)) })
		}
	}
	for _, o := range k.selected(l, owner.GetNamespace(), parsed, func(o T) bool { return metav1.GetControllerOfNoCopy(o) == nil && !isDeleted(o) && suits(o) }) {
		if l.outcome(k.key(o.GetNamespace(), o.GetName())) != Ignore {
			return k.update(l, o, func(o T) { o.SetOwnerReferences(append(withoutOwner(o), refs...)) })
		}
	}
	return intent{}
}

func isDeleted(obj metav1.Object) bool { return obj.GetDeletionTimestamp() != nil }
