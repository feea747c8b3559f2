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
	needs := map[string][]string{
		"Secret shop/token":  {"Namespace shop"},
		"Widget shop/first":  {"Namespace shop", "Secret shop/token"},
		"Widget shop/second": {"Namespace shop", "Widget shop/first"},
	}
	rapid.Check(t, func(t *rapid.T) {
		live, orphaned, actions := map[string]bool{}, map[string]bool{}, 0
		for _, step := range generate.Steps(s).Draw(t, "steps") {
			name := step.Target.String()
			if step.Verb != scenarios.Settle {
				actions++
			}
			switch step.Verb {
			case scenarios.Apply:
				name = step.Objects[0].Target().String()
				if orphaned[name] || slices.ContainsFunc(needs[name], func(need string) bool { return !live[need] }) {
					t.Fatalf("%s with %v live and %v orphaned", step, live, orphaned)
				}
				live[name] = true
			case scenarios.Patch:
				if !live[name] || !step.Optional {
					t.Fatalf("%s with %v live, optional: %t", step, live, step.Optional)
				}
			case scenarios.Delete:
				delete(live, name)
				orphaned[name] = step.Propagation == metav1.DeletePropagationOrphan
				if name == "Namespace shop" {
					clear(live)
				}
			default:
			}
		}
		for name := range live {
			if slices.ContainsFunc(needs[name], func(need string) bool { return !live[need] }) {
				t.Fatalf("%s is left with only %v", name, live)
			}
		}
		if created := len(needs) + 1; actions < created || actions > created+s.Explore.MaxSteps {
			t.Fatalf("%d steps", actions)
		}
	})
}

func TestSeedsRepeatAndReachEveryEvent(t *testing.T) {
	s := load(t)
	var all strings.Builder
	for seed := range int64(300) {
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
	} {
		if !strings.Contains(all.String(), want) {
			t.Errorf("no lifecycle has %q", want)
		}
	}
}

func TestTheDefaultNamespaceIsLeftAlone(t *testing.T) {
	s := load(t)
	s.Explore.Namespace = ""
	for seed := range int64(200) {
		if steps := fmt.Sprint(generate.ForSeed(s, seed)); strings.Contains(steps, "Namespace") {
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
		for field, value := range after["spec"].(map[string]any) {
			if !reflect.DeepEqual(value, before.Spec[field]) {
				changed[field] = true
			}
		}
	}
	want := []string{"alerts", "colour", "description", "interval", "replicas", "tags", "verbose", "weight"}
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
