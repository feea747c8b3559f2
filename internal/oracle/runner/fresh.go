package runner

import (
	"cmp"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/internal/oracle/outcome"
	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/properties"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// freshInstall is the latest run in which final specs were applied without their past.
type freshInstall struct {
	steps []scenarios.Step
	run   *properties.Baseline
}

// freshInstallOf returns the plain run in which the operators that a run ends with are
// given the specs that it ends with.
func (b *baselines) freshInstallOf(t *trace.Trace, scenario *scenarios.Scenario) *properties.Baseline {
	specs, err := outcome.FinalSpecs(t)
	if err != nil {
		b.err = err
		return nil
	}
	replaced := func(o scenarios.Object) bool {
		return slices.ContainsFunc(specs, func(spec *unstructured.Unstructured) bool {
			return spec.GetKind() == o.GetKind() && spec.GetName() == o.GetName() && cmp.Or(spec.GetNamespace(), "default") == cmp.Or(o.GetNamespace(), "default")
		})
	}
	fresh := *scenario
	fresh.Install, fresh.Given = slices.DeleteFunc(slices.Clone(scenario.Install), replaced), slices.DeleteFunc(slices.Clone(scenario.Given), replaced)
	fresh.Steps = slices.DeleteFunc(slices.Clone(scenario.Steps), func(step scenarios.Step) bool {
		return step.Verb != scenarios.Upgrade && step.Verb != scenarios.Uninstall && step.Verb != scenarios.Workload
	})
	for _, spec := range specs {
		fresh.Steps = append(fresh.Steps, scenarios.Step{Verb: scenarios.Apply, Objects: []scenarios.Object{{Unstructured: spec}}})
	}
	if b.fresh.steps != nil && reflect.DeepEqual(b.fresh.steps, fresh.Steps) {
		return b.fresh.run
	}
	subject := b.runner.subject.Subject
	subject.Body = nil
	b.fresh = freshInstall{steps: fresh.Steps}
	played, err := engine.Play(&subject, &fresh, engine.Plan{Directed: true, Serial: b.serial, Patience: engine.Throughout})
	if err == nil && played.Trace.Complete && len(played.Trace.Failures) == 0 {
		b.fresh.run = properties.NewBaseline(played.Trace)
	} else if err != nil && failed(err).Invalid == nil { // A cluster that cannot do without what was edited is no yardstick.
		b.err = err
	}
	return b.fresh.run
}
