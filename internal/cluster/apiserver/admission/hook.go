// Package admission decides which admission webhooks and policies a request concerns, and
// applies them as kube-apiserver does.
package admission

import (
	"context"
	"fmt"
	"sync"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	upstream "k8s.io/apiserver/pkg/admission"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	pluginwebhook "k8s.io/apiserver/pkg/admission/plugin/webhook"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/utils/ptr"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/webhook"
	"github.com/reconsim/reconsim/internal/cluster/memo"
)

// Hook is one webhook of a configuration.
type Hook struct {
	config pluginwebhook.WebhookAccessor
	// reinvocable hooks run again if a later one changes the object.
	reinvocable bool
}

// Hooks returns the webhooks of a mutating or validating configuration.
func Hooks(configuration resource.Object) (hooks []Hook) {
	switch c := configuration.(type) {
	case *registrationv1.MutatingWebhookConfiguration:
		for i := range c.Webhooks {
			w := &c.Webhooks[i]
			hooks = append(hooks, Hook{
				config:      pluginwebhook.NewMutatingWebhookAccessor(w.Name, c.Name, w),
				reinvocable: ptr.Deref(w.ReinvocationPolicy, "") == registrationv1.IfNeededReinvocationPolicy,
			})
		}
	case *registrationv1.ValidatingWebhookConfiguration:
		for i := range c.Webhooks {
			hooks = append(hooks, Hook{config: pluginwebhook.NewValidatingWebhookAccessor(c.Webhooks[i].Name, c.Name, &c.Webhooks[i])})
		}
	}
	return hooks
}

func (h Hook) endpoint() webhook.Endpoint {
	client := h.config.GetClientConfig()
	to := webhook.Endpoint{URL: ptr.Deref(client.URL, ""), CABundle: client.CABundle}
	if service := client.Service; service != nil {
		to.URL = webhook.ServiceURL(service.Namespace, service.Name, service.Port, service.Path)
	}
	return to
}

func (h Hook) timeout() time.Duration {
	return time.Duration(ptr.Deref(h.config.GetTimeoutSeconds(), 10)) * time.Second
}

func (h Hook) failsOpen() bool {
	return ptr.Deref(h.config.GetFailurePolicy(), "") == registrationv1.Ignore
}

// version returns the version of the resource that the hook's rules ask for, or nil.
func (h Hook) version(r *Request) *resource.Type {
	covers := func(t *resource.Type, rule registrationv1.RuleWithOperations) bool {
		matcher := rules.Matcher{Rule: rule, Attr: r.attributes(t, nil, nil)}
		return matcher.Matches()
	}
	for _, rule := range h.config.GetRules() {
		if covers(r.Type, rule) {
			return r.Type
		}
	}
	if ptr.Deref(h.config.GetMatchPolicy(), "") != registrationv1.Equivalent {
		return nil
	}
	for _, rule := range h.config.GetRules() {
		for _, t := range r.Type.Versions {
			if t != r.Type && (r.Subresource == "" || t.Subresource(r.Subresource) != nil) && covers(t, rule) {
				return t
			}
		}
	}
	return nil
}

// selects applies the namespace and object selectors.
func (h Hook) selects(r *Request) (bool, error) {
	objects, err := h.config.GetParsedObjectSelector()
	if err != nil {
		return false, apierrors.NewInternalError(err)
	}
	has := func(obj resource.Object) bool { return obj != nil && objects.Matches(labels.Set(obj.GetLabels())) }
	if !objects.Empty() && !has(r.Object) && !has(r.Old) {
		return false, nil
	}
	namespaces, err := h.config.GetParsedNamespaceSelector()
	if err != nil {
		return false, apierrors.NewInternalError(err)
	}
	if namespaces.Empty() || r.Namespace == "" {
		return true, nil
	}
	// A namespace is judged by the labels that it is about to have.
	if !r.Type.Namespaced && r.Subresource == "" && r.Object != nil {
		return namespaces.Matches(labels.Set(r.Object.GetLabels())), nil
	}
	namespace, err := r.Cluster.StoredNamespace(r.Namespace)
	return err == nil && namespaces.Matches(labels.Set(namespace.Labels)), err
}

var (
	compiler = sync.OnceValue(func() plugincel.ConditionCompiler {
		return plugincel.NewConditionCompiler(environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()))
	})
	matchers = memo.New[string, matchconditions.Matcher](256)
)

// meetsConditions evaluates the hook's CEL match conditions.
func (h Hook) meetsConditions(ctx context.Context, r *Request, call *call) (bool, error) {
	conditions := h.config.GetMatchConditions()
	if len(conditions) == 0 {
		return true, nil
	}
	key := fmt.Sprintf("%q %t %q", h.config.GetName(), h.failsOpen(), conditions)
	matcher, ok := matchers.Get(key)
	if !ok {
		matcher = h.config.GetCompiledMatcher(compiler())
		matchers.Put(key, matcher)
	}
	var objects [2]runtime.Object
	for i, obj := range []resource.Object{call.object, call.old} {
		if obj == nil {
			continue
		}
		var err error
		if objects[i], err = r.unstructured(ctx, call.body, obj); err != nil {
			return false, apierrors.NewInternalError(err)
		}
	}
	attributes, err := upstream.NewVersionedAttributes(r.attributes(r.Type, objects[0], objects[1]), call.body.GVK(), nil)
	if err != nil {
		return false, apierrors.NewInternalError(err)
	}
	result := matcher.Match(ctx, attributes, nil, r.Cluster.Authorizer())
	if result.Error != nil {
		return false, apierrors.NewForbidden(r.Type.GroupResource(), r.Name, result.Error)
	}
	return result.Matches, nil
}

// CheckCondition compiles a match condition and returns what is wrong with it.
func CheckCondition(condition registrationv1.MatchCondition) error {
	expressions := []plugincel.ExpressionAccessor{&matchconditions.MatchCondition{Name: condition.Name, Expression: condition.Expression}}
	variables := plugincel.OptionalVariableDeclarations{HasAuthorizer: true}
	if errs := compiler().CompileCondition(expressions, variables, environment.NewExpressions).CompilationErrors(); len(errs) > 0 {
		return errs[0]
	}
	return nil
}

func kindOf(t *resource.Type) metav1.GroupVersionKind {
	return metav1.GroupVersionKind(t.GVK())
}
