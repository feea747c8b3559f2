package generate_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"pgregory.net/rapid"

	_ "github.com/reconsim/reconsim/internal/checks/seeded"
	"github.com/reconsim/reconsim/properties/generate"
	"github.com/reconsim/reconsim/scenarios"
)

func load(tb testing.TB) *scenarios.Scenario {
	tb.Helper()
	all, err := scenarios.Load("testdata/shop.yaml")
	if err != nil {
		tb.Fatal(err)
	}
	return all[0]
}

func TestLifecyclesLeaveNothingDangling(t *testing.T) {
	s := load(t)
	// Each kind and name needs these in its own namespace.
	needs := map[string]string{"Widget first": "Secret token", "Widget first-twin": "Secret token", "Widget second": "Widget first", "Widget second-twin": "Widget first"}
	rapid.Check(t, func(t *rapid.T) {
		live, orphaned, actions := map[scenarios.Target]bool{}, map[scenarios.Target]bool{}, 0
		has := func(namespace, what string) bool {
			return slices.ContainsFunc(slices.Collect(maps.Keys(live)), func(o scenarios.Target) bool { return o.Namespace == namespace && o.Kind+" "+o.Name == what })
		}
		dangles := func(o scenarios.Target) bool {
			need := needs[o.Kind+" "+o.Name]
			return (o.Namespace != "" && !has("", "Namespace "+o.Namespace)) || (need != "" && !has(o.Namespace, need))
		}
		for _, step := range generate.Steps(s).Draw(t, "steps") {
			if step.Verb != scenarios.Settle {
				actions++
			}
			switch target := step.Target; step.Verb {
			case scenarios.Apply:
				if target = step.Objects[0].Target(); orphaned[target] || (dangles(target) && !step.Optional) {
					t.Fatalf("%s with %v live and %v orphaned", step, live, orphaned)
				}
				live[target] = true
			case scenarios.Patch:
				if !live[target] || !step.Optional {
					t.Fatalf("%s with %v live, optional: %t", step, live, step.Optional)
				}
			case scenarios.Delete:
				orphaned[target] = step.Propagation == metav1.DeletePropagationOrphan
				maps.DeleteFunc(live, func(o scenarios.Target, _ bool) bool {
					return o == target || (target.Kind == "Namespace" && o.Namespace == target.Name) || (target.Kind == "CustomResourceDefinition" && o.Kind == "Widget")
				})
			default:
			}
		}
		for o := range live {
			if dangles(o) {
				t.Fatalf("%s is left with only %v", o, live)
			}
		}
		// A copy elsewhere takes as many steps again, and those that end one of two rivals.
		if created := 4; actions < created || actions > 2*created+2+s.Explore.MaxSteps {
			t.Fatalf("%d steps", actions)
		}
	})
}

func TestSeedsRepeatAndReachEveryEvent(t *testing.T) {
	s := load(t)
	var all strings.Builder
	for seed := range int64(600) {
		steps := generate.ForSeed(s, seed)
		if !reflect.DeepEqual(steps, generate.ForSeed(s, seed)) {
			t.Fatalf("seed %d gave two lifecycles", seed)
		}
		fmt.Fprintln(&all, steps)
	}
	for _, want := range []string{
		"patch Widget shop/first", "(Foreground)", "(Orphan)", "delete Namespace shop", "restart widgets",
		"upgrade widgets@v2 settle", "upgrade widgets@v3", "delete Secret shop/token delete Widget",
		"delete Widget shop/second apply Widget shop/second", "apply Secret shop/token]",
		"apply Widget shop/first-twin", "apply Secret elsewhere/token", "apply Widget shop/second apply Secret shop/token",
		"patch Secret shop/token", "patch Namespace shop", "tamper (delete)", "tamper (edit)",
	} {
		if !strings.Contains(all.String(), want) {
			t.Errorf("no lifecycle has %q", want)
		}
	}
}

func TestACRDComesBackAfterItsDeletion(t *testing.T) {
	s, deletions := load(t), 0
	s.Explore.Upgrades = nil
	for seed := range int64(300) {
		steps := slices.DeleteFunc(generate.ForSeed(s, seed), func(step scenarios.Step) bool { return step.Verb == scenarios.Settle })
		for i, step := range steps {
			if step.Target.Kind != "CustomResourceDefinition" {
				continue
			}
			if deletions++; !step.Unusual || steps[i+1].Verb != scenarios.Install {
				t.Fatalf("seed %d: %v", seed, steps)
			}
		}
	}
	if deletions == 0 {
		t.Error("no lifecycle deletes the CRD")
	}
}

func TestTheReferenceLifecycleIsUsual(t *testing.T) {
	if steps := generate.ForSeed(load(t), 0); len(steps) == 0 || slices.ContainsFunc(steps, func(step scenarios.Step) bool { return step.Unusual }) {
		t.Errorf("seed 0 has %v", steps)
	}
}

func TestEditsGoBothWays(t *testing.T) {
	s := load(t)
	edits, bold := generate.Edit(s, s.Explore.Samples[0]), map[string]bool{}
	for seed := range 3000 {
		step := edits.Example(seed)
		bold[string(step.Patch)] = bold[string(step.Patch)] || step.Unusual
	}
	for patch, unusual := range map[string]bool{
		`{"spec":{"image":"shop:1.10"}}`: false, `{"spec":{"tags":{"team":null}}}`: false, `{"spec":{"tags":{"edited":"once"}}}`: false,
		`{"spec":{"tags":{"edited":null}}}`: false, `{"spec":{"description":null}}`: false, `{"metadata":{"labels":{"example.com/edited":"once"}}}`: false,
		`{"spec":{"workers":0}}`: true, `{"spec":{"workers":6}}`: true, `{"spec":{"interval":null}}`: true, `{"metadata":{"labels":{"tier":null}}}`: true,
	} {
		if got, made := bold[patch]; !made || got != unusual {
			t.Errorf("%s: made %t, unusual %t", patch, made, got)
		}
	}
}

func TestTheDefaultNamespaceIsLeftAlone(t *testing.T) {
	s := load(t)
	s.Explore.Namespace = ""
	for seed := range int64(200) {
		if steps := fmt.Sprint(generate.ForSeed(s, seed)); strings.Contains(steps, "Namespace default") {
			t.Fatalf("seed %d: %s", seed, steps)
		}
	}
	s.Explore = nil
	if steps := generate.ForSeed(s, 1); steps != nil {
		t.Errorf("without explore: %v", steps)
	}
}

func TestEditsKeepToTheSchemaAndToSafeFields(t *testing.T) {
	s := load(t)
	sample := s.Explore.Samples[0]
	versions, _, _ := unstructured.NestedSlice(s.Install[0].Object, "spec", "versions")
	var version struct {
		Schema struct{ OpenAPIV3Schema spec.Schema }
	}
	convert(t, versions[0], &version)
	original, _ := json.Marshal(sample.Object)
	var before struct{ Spec map[string]any }
	convert(t, sample.Object, &before)

	changed := map[string]bool{}
	edits := generate.Edit(s, sample)
	for seed := range 1000 {
		patch := edits.Example(seed).Patch
		patched, err := jsonpatch.MergePatch(original, patch)
		if err != nil {
			t.Fatal(err)
		}
		var after map[string]any
		convert(t, json.RawMessage(patched), &after)
		if err := validate.AgainstSchema(&version.Schema.OpenAPIV3Schema, after, strfmt.Default); err != nil {
			t.Fatalf("%s: %v", patch, err)
		}
		spec := after["spec"].(map[string]any)
		for _, field := range slices.AppendSeq(slices.Collect(maps.Keys(spec)), maps.Keys(before.Spec)) {
			if !reflect.DeepEqual(spec[field], before.Spec[field]) {
				changed[field] = true
			}
		}
	}
	want := []string{"alerts", "colour", "dashboard", "description", "image", "interval", "note", "replicas", "tags", "verbose", "weight", "workers"}
	if got := slices.Sorted(maps.Keys(changed)); !slices.Equal(got, want) {
		t.Errorf("edited %v, want %v", got, want)
	}
}

func convert(t *testing.T, from, to any) {
	t.Helper()
	data, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(data, to)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func BenchmarkForSeed(b *testing.B) {
	s := load(b)
	for seed := int64(0); b.Loop(); seed++ {
		generate.ForSeed(s, seed)
	}
}
