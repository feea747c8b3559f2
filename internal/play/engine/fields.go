package engine

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
	"github.com/reconsim/reconsim/scenarios"
)

// fieldCheck finds misspelt fields in what the user applies or patches. The server would drop
// them, and the run would test something else than the scenario says.
type fieldCheck []*checkedObject

type checkedObject struct {
	scenarios.Object
	judged bool
	// unknown has what no definition of its kind so far has accepted.
	unknown []string
}

func fieldsOf(scenario *scenarios.Scenario) (all fieldCheck) {
	add := func(objects []scenarios.Object) {
		for _, o := range objects {
			all = append(all, &checkedObject{Object: o})
		}
	}
	eachStep(scenario.Steps, func(step scenarios.Step) {
		if step.Verb == scenarios.Apply && writes(step) {
			add(step.Objects)
		}
		if step.Verb == scenarios.Patch && step.Refused == "" && !step.Optional && step.Subresource != "scale" {
			add(patched(step))
		}
	})
	if scenario.Explore != nil {
		add(scenario.Explore.Samples)
	}
	return all
}

// patched returns objects that have the fields which a patch step sets.
func patched(step scenarios.Step) (all []scenarios.Object) {
	add := func(value any) {
		if fields, ok := withoutDirectives(value).(map[string]any); ok {
			o := &unstructured.Unstructured{Object: fields}
			o.SetAPIVersion(step.Target.APIVersion)
			o.SetKind(step.Target.Kind)
			o.SetName(step.Target.Name)
			all = append(all, scenarios.Object{Unstructured: o, Pos: step.Pos})
		}
	}
	var patch any
	_ = utiljson.Unmarshal(step.Patch, &patch) // The server says what is wrong with one that is no JSON.
	add(patch)
	operations, _ := patch.([]any)
	for _, item := range operations {
		operation, _ := item.(map[string]any)
		path, _ := operation["path"].(string)
		if operation["op"] != "add" && operation["op"] != "replace" {
			continue
		}
		value := operation["value"]
		for _, part := range slices.Backward(strings.Split(path, "/")[1:]) {
			if _, err := strconv.Atoi(part); err == nil || part == "-" {
				value = []any{value}
			} else {
				value = map[string]any{strings.NewReplacer("~1", "/", "~0", "~").Replace(part): value}
			}
		}
		add(value)
	}
	return all
}

// withoutDirectives takes out the keys, such as $patch, that steer a strategic merge.
func withoutDirectives(value any) any {
	switch v := value.(type) {
	case map[string]any:
		maps.DeleteFunc(v, func(key string, _ any) bool { return strings.HasPrefix(key, "$") })
		for _, item := range v {
			withoutDirectives(item)
		}
	case []any:
		for _, item := range v {
			withoutDirectives(item)
		}
	}
	return value
}

// holdAgainst is called for each state of the CRDs, since an upgrade adds and drops fields.
func (all fieldCheck) holdAgainst(server *apiserver.Server) {
	for _, o := range all {
		if o.judged && len(o.unknown) == 0 {
			continue
		}
		switch unknown, judged := server.UnknownFields(o.Unstructured); {
		case judged && o.judged:
			o.unknown = slices.DeleteFunc(o.unknown, func(field string) bool { return !slices.Contains(unknown, field) })
		case judged:
			o.judged, o.unknown = true, unknown
		}
	}
}

func (all fieldCheck) problems() (problems []error) {
	for _, o := range all {
		if len(o.unknown) > 0 {
			problems = append(problems, &scenarios.Error{Pos: o.Pos, Cause: fmt.Sprintf("%s %q: %s", o.GetKind(), o.GetName(), strings.Join(o.unknown, ", "))})
		}
	}
	return problems
}
