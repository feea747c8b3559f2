package builtin

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Finalize is the subresource through which a namespace's spec.finalizers change.
const Finalize = "finalize"

var namespaces = hooks[*corev1.Namespace]{
	name: validation.ValidateNamespaceName,
	defaults: func(ns *corev1.Namespace) {
		fill(&ns.Status.Phase, corev1.NamespaceActive)
		if ns.Name == "" {
			return
		}
		if ns.Labels == nil {
			ns.Labels = map[string]string{}
		}
		ns.Labels[corev1.LabelMetadataName] = ns.Name
	},
	prepare: func(subresource string, ns, old *corev1.Namespace) {
		switch {
		case old == nil:
			ns.Status.Phase = corev1.NamespaceActive
			if !slices.Contains(ns.Spec.Finalizers, corev1.FinalizerKubernetes) {
				ns.Spec.Finalizers = append(ns.Spec.Finalizers, corev1.FinalizerKubernetes)
			}
		case subresource != Finalize:
			ns.Spec.Finalizers = old.Spec.Finalizers
		}
	},
	check: func(ns *corev1.Namespace) (errs field.ErrorList) {
		for i, name := range ns.Spec.Finalizers {
			errs = append(errs, checkFinalizerDomain(string(name), specPath.Child("finalizers").Index(i))...)
		}
		return errs
	},
	checkStatus: func(_ string, ns, _ *corev1.Namespace) field.ErrorList {
		path := field.NewPath("status", "Phase")
		if ns.DeletionTimestamp == nil && ns.Status.Phase != corev1.NamespaceActive {
			return field.ErrorList{field.Invalid(path, ns.Status.Phase, "may only be 'Active' if `deletionTimestamp` is empty")}
		}
		if ns.DeletionTimestamp != nil && ns.Status.Phase != corev1.NamespaceTerminating {
			return field.ErrorList{field.Invalid(path, ns.Status.Phase, "may only be 'Terminating' if `deletionTimestamp` is not empty")}
		}
		return nil
	},
	fields: func(ns *corev1.Namespace) fields.Set {
		return fields.Set{"status.phase": string(ns.Status.Phase)}
	},
	columns: []string{"Status"},
	cells:   func(ns *corev1.Namespace) []any { return []any{string(ns.Status.Phase)} },
}
