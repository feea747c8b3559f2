package engine

import (
	"slices"
	"strings"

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
	isNode := func(o scenarios.Object) bool { return o.GetKind() == "Node" && o.GetAPIVersion() == "v1" }
	return cluster.Furnish(p.installing(step), !slices.ContainsFunc(objectsOf(p.scenario), isNode))
}

// objectsOf returns all that a scenario puts into the cluster.
func objectsOf(scenario *scenarios.Scenario) []scenarios.Object {
	all := slices.Concat(scenario.Install, scenario.Given)
	if scenario.Explore != nil {
		all = append(all, scenario.Explore.Samples...)
	}
	eachStep(scenario.Steps, func(step scenarios.Step) {
		if step.Verb == scenarios.Apply || step.Verb == scenarios.Install {
			all = append(all, step.Objects...)
		}
	})
	return all
}

// withCertManager adds cert-manager's CRDs to what is installed, if the scenario has an object
// of one of those kinds and none of the CRDs.
func withCertManager(install []scenarios.Object, scenario *scenarios.Scenario) []scenarios.Object {
	all := slices.Concat(install, objectsOf(scenario))
	if slices.ContainsFunc(all, func(o scenarios.Object) bool {
		return isDefinition(o) && strings.HasSuffix(o.GetName(), "."+controlplane.CertManager)
	}) {
		return install
	}
	if at := slices.IndexFunc(all, func(o scenarios.Object) bool { return o.GetAPIVersion() == controlplane.CertManager+"/v1" }); at >= 0 {
		for _, crd := range controlplane.CertManagerDefinitions() {
			install = append(install, scenarios.Object{Unstructured: crd, Pos: all[at].Pos})
		}
	}
	return install
}
