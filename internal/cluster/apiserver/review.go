package apiserver

import (
	"cmp"
	"net/http"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/admission"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/builtin"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/store"
)

// answer serves a create of a kind that is a question or an order, and is never stored.
func (q *request) answer(obj resource.Object, options writeOptions) (_ *Response, err error) {
	if q.Subresource != "" || q.body == builtin.Bindings {
		w := write{obj: obj, options: options.forAdmission(true), dryRun: options.isDryRun()}
		if w.obj, err = q.mutate(w); err != nil {
			return nil, err
		}
		if obj, err = w.obj, q.consult(w); err != nil {
			return nil, err
		}
	}
	switch obj := obj.(type) {
	case *policyv1.Eviction:
		return q.evict(obj, options)
	case *corev1.Binding:
		return q.bind(obj, options)
	case *authenticationv1.TokenRequest:
		err = q.issueToken(obj)
	case *authenticationv1.TokenReview:
		err = q.reviewToken(obj)
	case *authenticationv1.SelfSubjectReview:
		obj.Status.UserInfo = admission.UserInfo(q.user)
	case *authorizationv1.SelfSubjectRulesReview:
		obj.Status = q.reviewRules(obj.Spec.Namespace)
	case *authorizationv1.SelfSubjectAccessReview:
		obj.Status, err = q.reviewAccess(obj, q.user, obj.Spec.ResourceAttributes, obj.Spec.NonResourceAttributes)
	case *authorizationv1.SubjectAccessReview:
		obj.Status, err = q.reviewSubject(obj, obj.Spec)
	case *authorizationv1.LocalSubjectAccessReview:
		obj.Status, err = q.reviewSubject(obj, obj.Spec)
	}
	if err != nil {
		return nil, err
	}
	record, err := store.NewRecord(q.body, obj, nil)
	if err != nil {
		return nil, err
	}
	return q.reply(http.StatusCreated, record)
}

func (q *request) reviewSubject(obj resource.Object, spec authorizationv1.SubjectAccessReviewSpec) (authorizationv1.SubjectAccessReviewStatus, error) {
	if spec.User == "" && len(spec.Groups) == 0 {
		nobody := field.Invalid(field.NewPath("spec", "user"), "", "at least one of user or group must be specified")
		return authorizationv1.SubjectAccessReviewStatus{}, invalid(q.t, obj, field.ErrorList{nobody})
	}
	return q.reviewAccess(obj, &user.DefaultInfo{Name: spec.User, Groups: spec.Groups}, spec.ResourceAttributes, spec.NonResourceAttributes)
}

func (q *request) reviewAccess(
	obj resource.Object, u user.Info, r *authorizationv1.ResourceAttributes, path *authorizationv1.NonResourceAttributes,
) (authorizationv1.SubjectAccessReviewStatus, error) {
	asked := authorizer.AttributesRecord{User: u, ResourceRequest: r != nil}
	switch {
	case (r == nil) == (path == nil):
		unclear := field.Invalid(field.NewPath("spec", "resourceAttributes"), r, "exactly one of nonResourceAttributes or resourceAttributes must be specified")
		return authorizationv1.SubjectAccessReviewStatus{}, invalid(q.t, obj, field.ErrorList{unclear})
	case r != nil:
		asked.Verb, asked.APIGroup, asked.Resource, asked.Subresource = r.Verb, r.Group, r.Resource, r.Subresource
		asked.Namespace, asked.Name = cmp.Or(q.Namespace, r.Namespace), r.Name
	default:
		asked.Verb, asked.Path = path.Verb, path.Path
	}
	decision := q.s.policy().Decide(asked)
	return authorizationv1.SubjectAccessReviewStatus{Allowed: decision.Allowed, Reason: decision.Reason()}, nil
}

func (q *request) reviewRules(namespace string) (status authorizationv1.SubjectRulesReviewStatus) {
	rules, err := q.s.policy().Rules(q.user, namespace)
	if err != nil {
		status.EvaluationError = err.Error()
	}
	for _, rule := range rules {
		if len(rule.NonResourceURLs) > 0 {
			status.NonResourceRules = append(status.NonResourceRules, authorizationv1.NonResourceRule{Verbs: rule.Verbs, NonResourceURLs: rule.NonResourceURLs})
		} else {
			status.ResourceRules = append(status.ResourceRules, authorizationv1.ResourceRule{
				Verbs: rule.Verbs, APIGroups: rule.APIGroups, Resources: rule.Resources, ResourceNames: rule.ResourceNames,
			})
		}
	}
	return status
}
