package apiserver

import (
	"context"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/builtin"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

// check validates a prepared object, and gives it what the server allocates.
func (q *request) check(obj, old resource.Object) error {
	subresource := q.storageSubresource()
	if subresource == "" {
		if err := q.s.policy().CheckGrant(q.user, q.t, obj, old); err != nil {
			return err
		}
		if err := q.s.allocate(obj); err != nil {
			return err
		}
	}
	if err := validate(q.ctx, q.t, subresource, obj, old); err != nil {
		return err
	}
	for _, text := range q.t.Rules.Warnings(q.ctx, obj, old) {
		q.Warn(text)
	}
	return nil
}

// allocate gives a Service its address and node ports.
func (s *Server) allocate(obj resource.Object) error {
	service, ok := obj.(*corev1.Service)
	if !ok {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if errs := s.addresses.Assign(service); len(errs) > 0 {
		return invalid(builtin.Services, obj, errs)
	}
	return nil
}

// validate joins the checks that all kinds share with the kind's own, in the order of a real server.
func validate(ctx context.Context, t *resource.Type, subresource string, obj, old resource.Object) error {
	var errs field.ErrorList
	if old != nil {
		errs = append(resource.ValidateMeta(obj, t.Namespaced, resource.NameIsPathSegment), resource.ValidateMetaUpdate(obj, old)...)
	}
	if errs = append(errs, t.Rules.Validate(ctx, subresource, obj, old)...); len(errs) > 0 {
		return invalid(t, obj, errs)
	}
	return nil
}

// isStringMap matches the fields whose entries upstream checks in the order of a map.
var isStringMap = regexp.MustCompile(`(?i)(labels|annotations|selector)$`).MatchString

func invalid(t *resource.Type, obj resource.Object, errs field.ErrorList) error {
	for start, end := 0, 0; start < len(errs); start = end {
		for end < len(errs) && errs[end].Field == errs[start].Field {
			end++
		}
		if isStringMap(errs[start].Field) {
			slices.SortStableFunc(errs[start:end], func(a, b *field.Error) int {
				valueA, _ := a.BadValue.(string)
				valueB, _ := b.BadValue.(string)
				return strings.Compare(valueA, valueB)
			})
		}
	}
	kind := t.Storage.GVK().GroupKind()
	if t.Custom {
		kind.Kind = obj.GetObjectKind().GroupVersionKind().Kind
	}
	return apierrors.NewInvalid(kind, obj.GetName(), errs)
}
