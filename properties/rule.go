package properties

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/ext"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

// ruleCostLimit stops an expression that would take seconds.
const ruleCostLimit = 10_000_000

var ruleEnvironment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.Variable("self", cel.DynType), cel.Variable("objects", cel.ListType(cel.DynType)), cel.Variable("inventory", cel.ListType(cel.StringType)),
		cel.Variable("resources", cel.ListType(cel.DynType)),
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), ext.Strings(), ext.Lists(), ext.Sets(),
	)
})

// FromRule compiles a scenario's rule. The expression sees `objects`, everything
// in the cluster; `inventory` and `resources`, what the remotes hold; and, if the rule has a kind,
// each object of that kind as `self`.
func FromRule(r scenarios.Rule) (Property, error) {
	compiled := rule{Rule: r, source: cmp.Or(r.Always, r.Eventually)}
	if err := compiled.compile(); err != nil {
		return Property{}, &scenarios.Error{Pos: r.Pos, Cause: fmt.Sprintf("rule %q: %v", r.Name, err)}
	}
	if r.Always != "" {
		return Property{Name: r.Name, Check: compiled.always}, nil
	}
	return Property{Name: r.Name, Check: compiled.eventually}, nil
}

type rule struct {
	scenarios.Rule
	source  string
	program cel.Program
	// global is true if the expression looks beyond self.
	global bool
	// readsFields is true if it looks into what the remotes hold.
	readsFields bool
}

func (c *rule) compile() error {
	env, err := ruleEnvironment()
	if err != nil {
		return err
	}
	ast, issues := env.Compile(c.source)
	if issues.Err() != nil {
		return issues.Err()
	}
	if result := ast.OutputType(); result != cel.BoolType && result != cel.DynType {
		return fmt.Errorf("the expression gives %s, not bool", result)
	}
	for _, reference := range ast.NativeRep().ReferenceMap() {
		if reference.Name == "self" && c.Kind == "" {
			return fmt.Errorf("%q needs a kind", reference.Name)
		}
		c.readsFields = c.readsFields || reference.Name == "resources"
		c.global = c.global || c.readsFields || reference.Name == "objects" || reference.Name == "inventory"
	}
	c.program, err = env.Program(ast, cel.CostLimit(ruleCostLimit))
	return err
}

func (c *rule) always(r *Run) []trace.Violation {
	t := r.Trace
	changed := map[int][]*unstructured.Unstructured{}
	culprit := map[int]int{}
	for _, change := range t.Changes {
		if culprit[change.At] = change.Step; change.New != nil {
			changed[change.At] = append(changed[change.At], change.New)
		}
	}
	for _, s := range t.Steps {
		step, wrote := culprit[s.Index]
		if !wrote {
			if step = s.Index; !c.global || len(s.Made)+len(s.Removed)+len(s.Written) == 0 {
				continue
			}
		}
		if object, problem := c.judge(t, s.Index, changed[s.Index]); problem != "" {
			v := broken(t, step, problem)
			v.Object = object
			return []trace.Violation{v}
		}
	}
	return nil
}

func (c *rule) eventually(r *Run) []trace.Violation {
	t := r.Trace
	if t.Outcome == 0 {
		return nil
	}
	object, problem := c.judge(t, t.Outcome, t.Objects(t.Outcome))
	if problem == "" {
		return nil
	}
	v := unmet(t, problem)
	v.Object = object
	return []trace.Violation{v}
}

// judge evaluates the rule after a step. One that looks only at self is evaluated
// only for the given candidates.
func (c *rule) judge(t *trace.Trace, step int, candidates []*unstructured.Unstructured) (trace.Ref, string) {
	variables := map[string]any{}
	if c.global {
		candidates = slices.DeleteFunc(t.Objects(step), objects.IsFitting)
		contents := make([]any, len(candidates))
		for i, o := range candidates {
			contents[i] = o.Object
		}
		variables["objects"], variables["inventory"] = contents, slices.Sorted(maps.Keys(t.Inventory(step)))
	}
	if c.readsFields {
		variables["resources"] = resourcesAt(t, step)
	}
	if c.Kind == "" {
		return trace.Ref{}, c.evaluate(variables, "")
	}
	for _, o := range candidates {
		if o.GetKind() != c.Kind || objects.IsFitting(o) {
			continue
		}
		variables["self"] = o.Object
		if problem := c.evaluate(variables, " for "+trace.RefOf(o).String()); problem != "" {
			return trace.RefOf(o), problem
		}
	}
	return trace.Ref{}, ""
}

func resourcesAt(t *trace.Trace, step int) (all []any) {
	contents := t.Contents(step)
	for _, full := range slices.Sorted(maps.Keys(contents)) {
		host, name, _ := strings.Cut(full, ": ")
		all = append(all, map[string]any{"host": host, "name": name, "fields": contents[full]})
	}
	return all
}

func (c *rule) evaluate(variables map[string]any, subject string) string {
	result, _, err := c.program.Eval(variables)
	switch {
	case err != nil:
		return fmt.Sprintf("`%s` cannot be evaluated%s: %v", c.source, subject, err)
	case result.Value() != true:
		return fmt.Sprintf("`%s` is false%s", c.source, subject)
	default:
		return ""
	}
}
