package apiserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	upstream "k8s.io/apiserver/pkg/admission"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/admission"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/builtin"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/plugins"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

type withoutAdmissionKey struct{}

// WithoutAdmission returns a context whose requests skip admission, as those of
// the controllers inside a real API server do by writing straight to storage.
func WithoutAdmission(ctx context.Context) context.Context {
	return context.WithValue(ctx, withoutAdmissionKey{}, true)
}

func (q *request) skipsAdmission() bool { return q.ctx.Value(withoutAdmissionKey{}) != nil }

// write is a change on its way through admission. obj is nil for a delete, and old for a create.
type write struct {
	obj, old resource.Object
	options  runtime.Object
	dryRun   bool
}

func (q *request) forWebhooks(w write) *admission.Request {
	r := &admission.Request{
		Cluster: q, Client: &q.s.webhooks, Type: q.t, Body: q.body,
		Subresource: q.Subresource, Namespace: q.Namespace, Name: q.Name,
		Operation: upstream.Update, Object: w.obj, Old: w.old, Options: w.options, DryRun: w.dryRun, User: q.user,
	}
	switch {
	case w.obj == nil:
		if r.Operation = upstream.Delete; q.Verb == "deletecollection" {
			r.Name = ""
		}
	case w.old == nil:
		r.Operation, r.Name = upstream.Create, cmp.Or(q.Name, w.obj.GetName())
	}
	if q.t == builtin.Namespaces {
		r.Namespace = r.Name
	}
	return r
}

func (q *request) forPlugins(w write) plugins.Write {
	return plugins.Write{Cluster: q.s.policy(), User: q.user, Type: q.t, Subresource: q.Subresource, Object: w.obj, Old: w.old}
}

func (s *Server) hooks() (mutating, validating []admission.Hook) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.mutating, s.validating
}

// mutate runs the built-in plugins and the mutating webhooks, and returns what they made of the object.
func (q *request) mutate(w write) (resource.Object, error) {
	if q.skipsAdmission() {
		return w.obj, nil
	}
	if err := q.checkLifecycle(w); err != nil {
		return nil, err
	}
	if err := q.forPlugins(w).Mutate(); err != nil {
		return nil, err
	}
	if w.old == nil {
		q.body.Rules.Admit(w.obj)
	}
	hooks, _ := q.s.hooks()
	if len(hooks) == 0 {
		return w.obj, nil
	}
	r := q.forWebhooks(w)
	if err := r.Mutate(q.ctx, hooks); err != nil || r.Object == w.obj {
		return w.obj, err
	}
	if err := managedfields.ValidateManagedFields(r.Object.GetManagedFields()); err != nil {
		r.Object.SetManagedFields(w.obj.GetManagedFields())
		q.Warn(".metadata.managedFields was in an invalid state after admission; this could be caused by " +
			"an outdated mutating admission controller; please fix your requests: " + err.Error())
	}
	return r.Object, nil
}

// consult runs the built-in plugins, the policies and the validating webhooks.
func (q *request) consult(w write) error {
	if q.skipsAdmission() {
		return nil
	}
	if err := q.forPlugins(w).Validate(); err != nil {
		return err
	}
	if policies := q.s.policies(); policies != nil {
		if err := q.forWebhooks(w).Enforce(q.ctx, policies); err != nil {
			return err
		}
	}
	if _, hooks := q.s.hooks(); len(hooks) > 0 {
		return q.forWebhooks(w).Validate(q.ctx, hooks)
	}
	return nil
}

// checkLifecycle keeps new objects out of what is missing or going away, and the system's namespaces in place.
func (q *request) checkLifecycle(w write) error {
	gr := q.t.GroupResource()
	if w.obj == nil {
		if q.t == builtin.Namespaces && (q.Name == metav1.NamespaceDefault || q.Name == metav1.NamespaceSystem || q.Name == metav1.NamespacePublic) {
			return apierrors.NewForbidden(gr, q.Name, errors.New("this namespace may not be deleted"))
		}
		return nil
	}
	if w.old == nil && q.t.Custom && q.s.crdIsTerminating(q.t) {
		return apierrors.NewForbidden(gr, w.obj.GetName(), errors.New("create not allowed while custom resource definition is terminating"))
	}
	if q.Namespace == "" {
		return nil
	}
	namespace := q.s.stored(builtin.Namespaces, "", q.Namespace)
	if namespace == nil {
		return apierrors.NewNotFound(builtin.Namespaces.GroupResource(), q.Namespace)
	}
	if w.old != nil || namespace.Object.(*corev1.Namespace).Status.Phase != corev1.NamespaceTerminating {
		return nil
	}
	name := cmp.Or(w.obj.GetName(), w.obj.GetGenerateName(), "Unknown")
	err := apierrors.NewForbidden(gr, name, fmt.Errorf("unable to create new content in namespace %s because it is being terminated", q.Namespace))
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{
		Type: corev1.NamespaceTerminatingCause, Field: "metadata.namespace",
		Message: fmt.Sprintf("namespace %s is being terminated", q.Namespace),
	}}
	return err
}

// StoredNamespace implements admission.Cluster.
func (q *request) StoredNamespace(name string) (*corev1.Namespace, error) {
	namespace := q.s.stored(builtin.Namespaces, "", name)
	if namespace == nil {
		return nil, apierrors.NewNotFound(builtin.Namespaces.GroupResource(), name)
	}
	return namespace.Object.(*corev1.Namespace), nil
}

// Kind implements admission.Cluster.
func (q *request) Kind(kind schema.GroupVersionKind) *resource.Type { return q.s.served().Kind(kind) }

// Stored implements admission.Cluster.
func (q *request) Stored(t *resource.Type, namespace string) (objects []resource.Object) {
	for _, record := range q.s.storedIn(t, namespace) {
		objects = append(objects, record.Object)
	}
	return objects
}

// policies returns the ValidatingAdmissionPolicies that have a binding, by name.
func (s *Server) policies() (bound []admission.Policy) {
	bindings := s.storedIn(builtin.PolicyBindings, "")
	if len(bindings) == 0 {
		return nil
	}
	for _, record := range s.storedIn(builtin.Policies, "") {
		p := admission.Policy{Policy: record.Object.(*registrationv1.ValidatingAdmissionPolicy)}
		for _, record := range bindings {
			if b := record.Object.(*registrationv1.ValidatingAdmissionPolicyBinding); b.Spec.PolicyName == p.Name {
				p.Bindings = append(p.Bindings, b)
			}
		}
		if p.Bindings != nil {
			bound = append(bound, p)
		}
	}
	return bound
}

// Encode implements admission.Cluster.
func (q *request) Encode(obj resource.Object) ([]byte, error) {
	if q.live != nil && q.live.Object == obj {
		return q.live.JSON()
	}
	return resource.JSON(obj)
}
