package engine

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/internal/cluster/controlplane"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// addStatusRules comes before the scenario's objects are loaded, since a rule is for those too.
func addStatusRules(to *controlplane.Plane, rules []scenarios.StatusRule) {
	for _, rule := range rules {
		kind := schema.FromAPIVersionAndKind(rule.APIVersion, rule.Kind).GroupKind()
		to.AddStatusRule(controlplane.StatusRule{Kind: kind, Namespace: rule.Namespace, Name: rule.Name, Status: rule.Status})
	}
}

// furnish ends the setting up of a simulated cluster. A scenario that has Nodes of its own gets no others.
func (p *plane) furnish(step *trace.Step) error {
	p.setUp = step
	p.letTimePass(false)
	cluster, isSimulated := p.server.(simulated)
	if !isSimulated {
		return nil
	}
	all := slices.Concat(p.scenario.Install, p.scenario.Given, written(p.scenario.Steps))
	for _, rule := range p.scenario.Statuses {
		kind := schema.FromAPIVersionAndKind(rule.APIVersion, rule.Kind)
		if _, err := lookUp(p.server, kind); err != nil && !slices.ContainsFunc(all, defines(kind)) {
			return &scenarios.Error{Pos: rule.Pos, Cause: err.Error()}
		}
	}
	hasNodes := slices.ContainsFunc(all, func(o scenarios.Object) bool { return o.GetKind() == "Node" && o.GetAPIVersion() == "v1" })
	return cluster.Furnish(p.installing(step), !hasNodes)
}

// written returns the objects that steps apply or install.
func written(steps []scenarios.Step) (all []scenarios.Object) {
	for _, step := range steps {
		if all = append(all, written(step.Steps)...); step.Verb == scenarios.Apply || step.Verb == scenarios.Install {
			all = append(all, step.Objects...)
		}
	}
	return all
}

func defines(kind schema.GroupVersionKind) func(scenarios.Object) bool {
	return func(o scenarios.Object) bool {
		spec, _ := o.Object["spec"].(map[string]any)
		names, _ := spec["names"].(map[string]any)
		return isDefinition(o) && spec["group"] == kind.Group && names["kind"] == kind.Kind
	}
}
