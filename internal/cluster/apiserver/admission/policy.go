package admission

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/generic"
	"k8s.io/apiserver/pkg/admission/plugin/policy/matching"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/apiserver/pkg/warning"

	"github.com/reconsim/reconsim/internal/cluster/memo"
)

// Policy is a ValidatingAdmissionPolicy with its bindings.
type Policy struct {
	*validating.Policy
	Bindings []*validating.PolicyBinding
}

// Enforce returns the first refusal of the policies. Upstream's dispatcher decides.
func (r *Request) Enforce(ctx context.Context, policies []Policy) error {
	if r.Type.Group == registrationv1.GroupName && strings.Contains(r.Type.Kind, "AdmissionPolicy") {
		return nil // Or a broken policy could never be removed.
	}
	hooks := make([]validating.PolicyHook, len(policies))
	for i, p := range policies {
		hooks[i] = validating.PolicyHook{Policy: p.Policy, Bindings: p.Bindings, Evaluator: compile(p.Policy).Validator}
		if kind := p.Spec.ParamKind; kind != nil {
			hooks[i].ParamInformer, hooks[i].ParamScope, hooks[i].ConfigurationError = r.parameters(ctx, kind)
		}
	}
	matcher := generic.NewPolicyMatcher(matching.NewMatcher(namespaces{cluster: r.Cluster}, nil))
	return validating.NewDispatcher(r.Cluster.Authorizer(), matcher).Dispatch(
		warning.WithWarningRecorder(ctx, warnings{r.Cluster}), r.attributes(r.Type, kindless(r.Object), kindless(r.Old)), r.versions(ctx), hooks)
}

type warnings struct{ Cluster }

func (w warnings) AddWarning(_, text string) { w.Warn(text) }

// CheckPolicy returns the expressions of a policy that do not compile.
func CheckPolicy(policy *validating.Policy) field.ErrorList { return compile(policy).errs }

type compiled struct {
	validating.Validator
	errs field.ErrorList
}

var compiledPolicies = memo.New[string, compiled](64)

func compile(policy *validating.Policy) compiled {
	spec := policy.Spec
	encoded, _ := json.Marshal(spec) // It has been decoded from the like.
	key := policy.Name + string(encoded)
	c, known := compiledPolicies.Get(key)
	if known {
		return c
	}
	expressions, err := plugincel.NewCompositedCompiler(environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()))
	if err != nil {
		panic(err) // Nothing of the policy's has gone into it.
	}
	all, at := plugincel.OptionalVariableDeclarations{HasParams: spec.ParamKind != nil, HasAuthorizer: true}, field.NewPath("spec")
	check := func(result plugincel.CompilationResult, path *field.Path, e plugincel.ExpressionAccessor) plugincel.ExpressionAccessor {
		if result.Error != nil {
			c.errs = append(c.errs, field.Invalid(path, e.GetExpression(), result.Error.Detail))
		}
		return e
	}
	checked := func(path *field.Path, e plugincel.ExpressionAccessor, declared plugincel.OptionalVariableDeclarations) plugincel.ExpressionAccessor {
		return check(expressions.CompileCELExpression(e, declared, environment.StoredExpressions), path, e)
	}
	for i, v := range spec.Variables {
		variable := &validating.Variable{Name: v.Name, Expression: v.Expression}
		check(expressions.CompileAndStoreVariable(variable, all, environment.StoredExpressions), at.Child("variables").Index(i).Child("expression"), variable)
	}
	var conditions, validations, annotations []plugincel.ExpressionAccessor
	for i := range spec.MatchConditions {
		condition := (*matchconditions.MatchCondition)(&spec.MatchConditions[i])
		conditions = append(conditions, checked(at.Child("matchConditions").Index(i).Child("expression"), condition, all))
	}
	messages, ofMessages := make([]plugincel.ExpressionAccessor, len(spec.Validations)), plugincel.OptionalVariableDeclarations{HasParams: all.HasParams}
	for i, v := range spec.Validations {
		path := at.Child("validations").Index(i)
		validations = append(validations, checked(path.Child("expression"), &validating.ValidationCondition{Expression: v.Expression, Message: v.Message, Reason: v.Reason}, all))
		if v.MessageExpression != "" {
			messages[i] = checked(path.Child("messageExpression"), &validating.MessageExpressionCondition{MessageExpression: v.MessageExpression}, ofMessages)
		}
	}
	for i, a := range spec.AuditAnnotations {
		annotation := &validating.AuditAnnotationCondition{Key: a.Key, ValueExpression: a.ValueExpression}
		annotations = append(annotations, checked(at.Child("auditAnnotations").Index(i).Child("valueExpression"), annotation, all))
	}
	var matcher matchconditions.Matcher
	if conditions != nil {
		matcher = matchconditions.NewMatcher(expressions.CompileCondition(conditions, all, environment.StoredExpressions), spec.FailurePolicy, "policy", "validate", policy.Name)
	}
	c.Validator = newValidator(expressions.CompileCondition(validations, all, environment.StoredExpressions), matcher,
		expressions.CompileCondition(annotations, all, environment.StoredExpressions),
		expressions.CompileCondition(messages, ofMessages, environment.StoredExpressions), spec.FailurePolicy)
	compiledPolicies.Put(key, c)
	return c
}

type evaluator = plugincel.ConditionEvaluator

// newValidator calls upstream's, which takes one more argument in later versions.
func newValidator(validations evaluator, matcher matchconditions.Matcher, annotations, messages evaluator, onFailure *registrationv1.FailurePolicyType) validating.Validator {
	switch build := any(validating.NewValidator).(type) {
	case func(evaluator, matchconditions.Matcher, evaluator, evaluator, *registrationv1.FailurePolicyType) validating.Validator:
		return build(validations, matcher, annotations, messages, onFailure)
	case func(evaluator, matchconditions.Matcher, evaluator, evaluator, *registrationv1.FailurePolicyType, error) validating.Validator:
		return build(validations, matcher, annotations, messages, onFailure, nil)
	default:
		panic(fmt.Sprintf("reconsim does not know this version of k8s.io/apiserver, whose NewValidator is a %T", build))
	}
}
