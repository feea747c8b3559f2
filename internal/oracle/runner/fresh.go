package runner

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/properties"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// freshVariants is how many further fresh installs may be played to tell chance from cause.
const freshVariants = 2

// freshInstalls yields the plain runs in which the operators that a scenario ends with are
// given some specs: a quick one, a patient one, and variants of that.
func (b *baselines) freshInstalls(scenario *scenarios.Scenario, specs []*unstructured.Unstructured) iter.Seq[*properties.Baseline] {
	fresh := withOnly(scenario, specs)
	encoded, _ := json.Marshal(specs) // They were read from JSON.
	key, quick := objects.Mix(objects.Hash(encoded), objects.Hash(fmt.Sprint(fresh.Steps))), engine.Hasty
	if b.slow {
		quick = engine.AfterTheSteps
	}
	return func(yield func(*properties.Baseline) bool) {
		more := yield(b.playFresh(fresh, plainRun{key, quick, 0}))
		for variant := 0; more && variant <= freshVariants; variant++ {
			more = yield(b.playFresh(fresh, plainRun{key, engine.AfterTheSteps, variant}))
		}
	}
}

// withOnly returns a scenario whose steps apply some specs, the custom resources last.
func withOnly(scenario *scenarios.Scenario, specs []*unstructured.Unstructured) *scenarios.Scenario {
	replaced := func(o scenarios.Object) bool {
		return slices.ContainsFunc(specs, func(spec *unstructured.Unstructured) bool {
			return spec.GetKind() == o.GetKind() && spec.GetName() == o.GetName() && cmp.Or(spec.GetNamespace(), "default") == cmp.Or(o.GetNamespace(), "default")
		})
	}
	fresh := *scenario
	fresh.Install, fresh.Given = slices.Clone(scenario.Install), slices.DeleteFunc(slices.Clone(scenario.Given), replaced)
	fresh.Steps = slices.DeleteFunc(slices.Clone(scenario.Steps), func(step scenarios.Step) bool {
		return step.Unusual || (step.Verb != scenarios.Install && step.Verb != scenarios.Upgrade && step.Verb != scenarios.Uninstall)
	})
	var builtIn, custom []scenarios.Object
	for _, spec := range specs {
		installed := slices.IndexFunc(fresh.Install, func(o scenarios.Object) bool {
			return replaced(o) && o.GetKind() == spec.GetKind() && o.GetName() == spec.GetName()
		})
		switch o := (scenarios.Object{Unstructured: spec}); {
		case installed >= 0:
			fresh.Install[installed] = o
		case objects.IsCustom(spec.GroupVersionKind().Group):
			custom = append(custom, o)
		default:
			builtIn = append(builtIn, o)
		}
	}
	for _, group := range [][]scenarios.Object{builtIn, custom} {
		if len(group) > 0 {
			fresh.Steps = append(fresh.Steps, scenarios.Step{Verb: scenarios.Apply, Objects: group})
		}
	}
	return &fresh
}

// playFresh returns nil for a run that went wrong, and so is no yardstick.
func (b *baselines) playFresh(fresh *scenarios.Scenario, which plainRun) (install *properties.Baseline) {
	if known, ok := b.fresh.Get(which); ok {
		return known
	}
	subject := b.runner.subject.Subject
	subject.Body = nil
	plan := engine.Plan{Seed: int64(-which.variant), Directed: true, Serial: b.serial, Patience: which.patience, Variant: which.variant}
	if plan.EndsAfter = trace.Heal; which.patience != engine.Hasty && which.variant == 0 {
		plan.EndsAfter = trace.Probe // A warning rests on this one, which must have missed no wake-up itself.
	}
	played, err := b.perform(&subject, fresh, plan)
	switch {
	case err == nil:
		install = b.usable(played, fresh.Steps)
	case failed(err).Invalid == nil: // A cluster that cannot do without what was edited is no yardstick.
		b.err = err
	}
	b.fresh.Put(which, install)
	return install
}
