package builtin

import (
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	pluginwebhook "k8s.io/apiserver/pkg/admission/plugin/webhook"
	utilwebhook "k8s.io/apiserver/pkg/util/webhook"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/admission"
)

var mutatingWebhooks = hooks[*registrationv1.MutatingWebhookConfiguration]{
	defaults: func(c *registrationv1.MutatingWebhookConfiguration) {
		for i := range c.Webhooks {
			w := &c.Webhooks[i]
			fillPointer(&w.FailurePolicy, registrationv1.Fail)
			fillPointer(&w.MatchPolicy, registrationv1.Equivalent)
			fillPointer(&w.NamespaceSelector, metav1.LabelSelector{})
			fillPointer(&w.ObjectSelector, metav1.LabelSelector{})
			fillPointer(&w.TimeoutSeconds, 10)
			fillPointer(&w.ReinvocationPolicy, registrationv1.NeverReinvocationPolicy)
			defaultWebhookTargets(w.ClientConfig.Service, w.Rules)
		}
	},
	check: func(c *registrationv1.MutatingWebhookConfiguration) (errs field.ErrorList) {
		names := map[string]bool{}
		for i, w := range c.Webhooks {
			path := field.NewPath("webhooks").Index(i)
			errs = slices.Concat(errs, checkWebhook(path, pluginwebhook.NewMutatingWebhookAccessor("", c.Name, &w), names),
				oneOf(path.Child("reinvocationPolicy"), *w.ReinvocationPolicy, "IfNeeded", "Never"))
		}
		return errs
	},
	columns: []string{"Webhooks"},
	cells:   func(c *registrationv1.MutatingWebhookConfiguration) []any { return []any{int64(len(c.Webhooks))} },
}

var validatingWebhooks = hooks[*registrationv1.ValidatingWebhookConfiguration]{
	defaults: func(c *registrationv1.ValidatingWebhookConfiguration) {
		for i := range c.Webhooks {
			w := &c.Webhooks[i]
			fillPointer(&w.FailurePolicy, registrationv1.Fail)
			fillPointer(&w.MatchPolicy, registrationv1.Equivalent)
			fillPointer(&w.NamespaceSelector, metav1.LabelSelector{})
			fillPointer(&w.ObjectSelector, metav1.LabelSelector{})
			fillPointer(&w.TimeoutSeconds, 10)
			defaultWebhookTargets(w.ClientConfig.Service, w.Rules)
		}
	},
	check: func(c *registrationv1.ValidatingWebhookConfiguration) (errs field.ErrorList) {
		names := map[string]bool{}
		for i, w := range c.Webhooks {
			errs = append(errs, checkWebhook(field.NewPath("webhooks").Index(i), pluginwebhook.NewValidatingWebhookAccessor("", c.Name, &w), names)...)
		}
		return errs
	},
	columns: []string{"Webhooks"},
	cells:   func(c *registrationv1.ValidatingWebhookConfiguration) []any { return []any{int64(len(c.Webhooks))} },
}

var policies = hooks[*registrationv1.ValidatingAdmissionPolicy]{
	defaults: func(p *registrationv1.ValidatingAdmissionPolicy) {
		fillPointer(&p.Spec.FailurePolicy, registrationv1.Fail)
		defaultMatch(p.Spec.MatchConstraints)
	},
	check: admission.CheckPolicy,
}

var policyBindings = hooks[*registrationv1.ValidatingAdmissionPolicyBinding]{
	defaults: func(b *registrationv1.ValidatingAdmissionPolicyBinding) { defaultMatch(b.Spec.MatchResources) },
}

func defaultMatch(m *registrationv1.MatchResources) {
	if m == nil {
		return
	}
	fillPointer(&m.MatchPolicy, registrationv1.Equivalent)
	fillPointer(&m.NamespaceSelector, metav1.LabelSelector{})
	fillPointer(&m.ObjectSelector, metav1.LabelSelector{})
	for _, rules := range [][]registrationv1.NamedRuleWithOperations{m.ResourceRules, m.ExcludeResourceRules} {
		for i := range rules {
			fillPointer(&rules[i].Scope, registrationv1.AllScopes)
		}
	}
}

func defaultWebhookTargets(service *registrationv1.ServiceReference, rules []registrationv1.RuleWithOperations) {
	if service != nil {
		fillPointer(&service.Port, 443)
	}
	for i := range rules {
		fillPointer(&rules[i].Scope, registrationv1.AllScopes)
	}
}

func checkWebhook(path *field.Path, w pluginwebhook.WebhookAccessor, names map[string]bool) field.ErrorList {
	errs := utilvalidation.IsFullyQualifiedName(path.Child("name"), w.GetName())
	for i, rule := range w.GetRules() {
		errs = append(errs, checkWebhookRule(path.Child("rules").Index(i), rule)...)
	}
	errs = slices.Concat(errs,
		oneOf(path.Child("failurePolicy"), *w.GetFailurePolicy(), "Fail", "Ignore"),
		oneOf(path.Child("matchPolicy"), *w.GetMatchPolicy(), "Equivalent", "Exact"))
	if effects := w.GetSideEffects(); effects == nil {
		errs = append(errs, field.Required(path.Child("sideEffects"), "must specify one of None, NoneOnDryRun"))
	} else {
		errs = append(errs, oneOf(path.Child("sideEffects"), *effects, "None", "NoneOnDryRun")...)
	}
	if timeout := *w.GetTimeoutSeconds(); timeout < 1 || timeout > 30 {
		errs = append(errs, field.Invalid(path.Child("timeoutSeconds"), timeout, "the timeout value must be between 1 and 30 seconds"))
	}
	errs = slices.Concat(errs,
		checkSelector(path.Child("namespaceSelector"), w.GetNamespaceSelector()),
		checkSelector(path.Child("objectSelector"), w.GetObjectSelector()),
		checkClientConfig(path.Child("clientConfig"), w.GetClientConfig()))
	for i, condition := range w.GetMatchConditions() {
		if err := admission.CheckCondition(condition); err != nil {
			errs = append(errs, field.Invalid(path.Child("matchConditions").Index(i).Child("expression"), condition.Expression, err.Error()))
		}
	}
	switch versions := w.GetAdmissionReviewVersions(); {
	case len(versions) == 0:
		errs = append(errs, field.Required(path.Child("admissionReviewVersions"), "must specify one of v1, v1beta1"))
	case !slices.Contains(versions, "v1") && !slices.Contains(versions, "v1beta1"):
		errs = append(errs, field.Invalid(path.Child("admissionReviewVersions"), versions, "must include at least one of v1, v1beta1"))
	}
	offered := map[string]bool{}
	for i, version := range w.GetAdmissionReviewVersions() {
		at := path.Child("admissionReviewVersions").Index(i)
		errs = append(errs, first(invalidIf(at, offered[version], version, "duplicate version"), syntax(utilvalidation.IsDNS1035Label).check(at, version))...)
		offered[version] = true
	}
	return append(errs, unique(path.Child("name"), w.GetName(), names)...)
}

func checkWebhookRule(path *field.Path, rule registrationv1.RuleWithOperations) field.ErrorList {
	notEmpty := func(path *field.Path, text string) field.ErrorList { return required(path, text != "") }
	errs := required(path.Child("operations"), len(rule.Operations) > 0)
	for i, operation := range rule.Operations {
		errs = append(errs, oneOf(path.Child("operations").Index(i), operation, "*", "CONNECT", "CREATE", "DELETE", "UPDATE")...)
	}
	return slices.Concat(errs,
		required(path.Child("apiGroups"), len(rule.APIGroups) > 0),
		required(path.Child("apiVersions"), len(rule.APIVersions) > 0),
		each(path.Child("apiVersions"), rule.APIVersions, notEmpty),
		required(path.Child("resources"), len(rule.Resources) > 0),
		each(path.Child("resources"), rule.Resources, notEmpty),
		oneOf(path.Child("scope"), *rule.Scope, "*", "Cluster", "Namespaced"))
}

func checkClientConfig(path *field.Path, config registrationv1.WebhookClientConfig) field.ErrorList {
	switch service := config.Service; {
	case (config.URL == nil) == (service == nil):
		return field.ErrorList{field.Required(path, "exactly one of url or service is required")}
	case service != nil:
		return utilwebhook.ValidateWebhookService(path.Child("service"), service.Namespace, service.Name, service.Path, *service.Port)
	}
	return utilwebhook.ValidateWebhookURL(path.Child("url"), *config.URL, true)
}
