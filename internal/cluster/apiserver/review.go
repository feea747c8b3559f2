package apiserver

import (
	"cmp"
	"net/http"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	switch obj := obj.(type) {
	case *policyv1.Eviction:
		return q.evict(obj, options)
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
	default:
		err = resource.NotModelled("the kind %s", q.body.Kind)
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

// evict deletes a Pod. Admission sees the Eviction, and not the delete.
func (q *request) evict(eviction *policyv1.Eviction, options writeOptions) (*Response, error) {
	if eviction.Name != q.Name {
		return nil, apierrors.NewBadRequest("name in URL does not match name in Eviction object")
	}
	if len(q.s.storedIn(builtin.DisruptionBudgets, q.Namespace)) > 0 {
		return nil, resource.NotModelled("eviction in a namespace that has a PodDisruptionBudget")
	}
	w := write{obj: eviction, options: options.forAdmission(true), dryRun: options.isDryRun()}
	if _, err := q.mutate(w); err != nil {
		return nil, err
	}
	if err := q.consult(w); err != nil {
		return nil, err
	}
	deleteOptions := cmp.Or(eviction.DeleteOptions, &metav1.DeleteOptions{})
	if options.isDryRun() {
		deleteOptions.DryRun = options.dryRun
	}
	q.ctx = WithoutAdmission(q.ctx)
	if _, err := q.remove(deleteOptions); err != nil {
		return nil, err
	}
	return q.replyStatus(http.StatusCreated, &metav1.Status{Code: http.StatusCreated})
}
