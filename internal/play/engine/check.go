package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
	"github.com/reconsim/reconsim/internal/operator/network"
	"github.com/reconsim/reconsim/internal/operator/pod"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/output/nearest"
	"github.com/reconsim/reconsim/scenarios"
)

// Check finds, without running anything, the operators, kinds and fields that a scenario
// names and that do not exist. With schemas, it also holds the objects of its
// steps against their CRDs. With a nil subject, operators are taken on trust.
func Check(subject *Subject, scenario *scenarios.Scenario, schemas bool) error {
	c := checker{subject: subject, schemas: schemas, server: apiserver.New(apiserver.Options{Webhooks: noWebhooks{}})}
	var selected []*operator
	if subject != nil {
		var err error
		if selected, err = selectOperators(subject, scenario); err != nil {
			return err
		}
		c.known = map[string]bool{"": true}
		for _, o := range selected {
			c.known[o.spec.Name] = true
		}
	}
	if err := load(context.Background(), context.Background(), c.server, scenario, selected); err != nil {
		return err
	}
	for _, o := range selected {
		c.deployment(o.program)
	}
	c.fields = fieldsOf(scenario)
	c.fields.holdAgainst(c.server)
	// A kind may be defined by a later step, or by an actor that runs alongside.
	eachStep(scenario.Steps, c.define)
	eachStep(scenario.Steps, c.step)
	c.problems = append(c.problems, c.fields.problems()...)
	for _, rule := range scenario.Rules {
		c.report(rule.Pos, c.ruleKind(rule))
	}
	for _, rule := range scenario.Statuses {
		if _, err := lookUp(c.server, schema.FromAPIVersionAndKind(rule.APIVersion, rule.Kind)); !c.operatorsKnow(rule.Kind) {
			c.report(rule.Pos, err)
		}
	}
	if explore := scenario.Explore; explore != nil {
		c.step(scenarios.Step{Verb: scenarios.Apply, Objects: explore.Samples})
		for _, version := range explore.Upgrades {
			c.step(scenarios.Step{Verb: scenarios.Upgrade, Operator: version, Pos: version.Pos})
		}
	}
	return errors.Join(c.problems...)
}

type noWebhooks struct{}

func (noWebhooks) RoundTrip(*http.Request) (*http.Response, error) { return nil, network.ErrRefused }

func eachStep(steps []scenarios.Step, visit func(scenarios.Step)) {
	for _, step := range steps {
		visit(step)
		eachStep(step.Steps, visit)
	}
}

type checker struct {
	subject  *Subject
	schemas  bool
	server   *apiserver.Server
	known    map[string]bool
	fields   fieldCheck
	problems []error
}

func (c *checker) report(pos scenarios.Position, err error) {
	var placed *scenarios.Error
	if err != nil && !errors.As(err, &placed) {
		err = &scenarios.Error{Pos: pos, Cause: err.Error()}
	}
	if err != nil {
		c.problems = append(c.problems, err)
	}
}

func writes(step scenarios.Step) bool {
	return (step.Verb == scenarios.Apply || step.Verb == scenarios.Install) && step.Refused == "" && !step.Optional
}

func (c *checker) define(step scenarios.Step) {
	for _, o := range step.Objects {
		if writes(step) && o.GetKind() == "CustomResourceDefinition" {
			c.report(o.Pos, c.server.Install(context.Background(), o.Unstructured))
			c.fields.holdAgainst(c.server)
		}
	}
}

func (c *checker) step(step scenarios.Step) {
	if step.Refused != "" || step.Verb == scenarios.Absent && isRemoteResource(step.Target.APIVersion, step.Target.Kind) {
		return
	}
	ctx := context.Background()
	for _, o := range step.Objects {
		if isAboutRemotes(step, o) {
			c.report(o.Pos, checkRemoteResource(o))
		} else if c.schemas && writes(step) && o.GetName() != "" {
			c.report(o.Pos, store(ctx, ctx, c.server, o, c.server.Install))
		} else {
			_, err := lookUp(c.server, o.GroupVersionKind())
			c.report(o.Pos, err)
		}
	}
	switch step.Verb {
	case scenarios.Patch, scenarios.Delete, scenarios.Absent:
		_, err := lookUp(c.server, schema.FromAPIVersionAndKind(step.Target.APIVersion, step.Target.Kind))
		c.report(step.Pos, err)
	case scenarios.Restart, scenarios.Upgrade, scenarios.Uninstall:
		c.operator(step)
	default:
	}
}

func (c *checker) deployment(p Program) {
	_, err := pod.New(c.server, p.Program, p.Name)
	c.report(p.Pos, err)
}

// ruleKind refuses a kind that no object can have, for which a rule would always hold.
func (c *checker) ruleKind(rule scenarios.Rule) error {
	var kinds []string
	for _, resource := range c.server.Resources() {
		kinds = append(kinds, resource.Kind)
	}
	if rule.Kind == "" || slices.Contains(kinds, rule.Kind) || c.operatorsKnow(rule.Kind) {
		return nil
	}
	return fmt.Errorf("rule %q: the cluster has no kind %q%s", rule.Name, rule.Kind,
		cmp.Or(nearest.Hint(rule.Kind, kinds), "; is its CRD listed under install?"))
}

// operatorsKnow reports whether a kind is in an operator's scheme, so that the operator
// may install its CRD.
func (c *checker) operatorsKnow(kind string) bool {
	return c.subject != nil && slices.ContainsFunc(c.subject.Operators, func(o process.Spec) bool {
		if o.Scheme == nil {
			return false
		}
		for gvk := range o.Scheme.AllKnownTypes() {
			if gvk.Kind == kind && o.Scheme.Recognizes(gvk.GroupVersion().WithKind(kind+"List")) {
				return true
			}
		}
		return false
	})
}

func (c *checker) operator(step scenarios.Step) {
	if c.subject == nil || step.Operator.Name == "" {
		return
	}
	if spec, err := findSpec(c.subject, step.Operator); err != nil {
		c.report(step.Pos, err)
	} else if step.Verb == scenarios.Upgrade {
		c.known[step.Operator.Name] = true
		next := c.subject.program(spec)
		for _, o := range definitionsFirst(next.Install) {
			c.report(o.Pos, store(context.Background(), context.Background(), c.server, o, c.server.Install))
		}
		c.deployment(next)
	} else if !c.known[step.Operator.Name] {
		c.report(step.Pos, errors.New("operator "+step.Operator.Name+" does not run in this scenario"))
	}
}
