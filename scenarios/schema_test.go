package scenarios

import (
	"encoding/json"
	"io/fs"
	"maps"
	"slices"
	"testing"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
)

func checkAgainstSchema(t *testing.T, file string) error {
	t.Helper()
	var schema spec.Schema
	if err := json.Unmarshal(Schema(), &schema); err != nil {
		t.Fatal(err)
	}
	var doc map[string]any
	if err := utilyaml.Unmarshal([]byte(file), &doc); err != nil {
		t.Fatal(err)
	}
	return validate.AgainstSchema(&schema, doc, strfmt.Default)
}

func TestSchemaAcceptsScenarios(t *testing.T) {
	files := map[string]string{"everything": mustRead(t, "testdata/everything.yaml")}
	for _, file := range catalogFiles() {
		data, _ := fs.ReadFile(file.fsys, file.path)
		files[file.path] = string(data)
	}
	for name, file := range files {
		if err := checkAgainstSchema(t, file); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestSchemaRefusesMistakes(t *testing.T) {
	for _, body := range []string{"stepz: []", "steps: [{aply: a}]", "steps: [{wait: 10}]", "faults: [crahs]", "runs: 0", "waive: [{property: assert}]"} {
		if checkAgainstSchema(t, head+body) == nil {
			t.Errorf("the schema accepts %q", body)
		}
	}
}

func TestSchemaHasTheFieldsOfTheLoader(t *testing.T) {
	described := map[string][]string{}
	var visit func(path string, s shape)
	visit = func(path string, s shape) {
		if len(s.Properties) > 0 {
			described[path] = slices.Sorted(maps.Keys(s.Properties))
		}
		for name, property := range s.Properties {
			if property.Description == "" {
				t.Errorf("%s.%s has no description", path, name)
			}
			visit(path+"."+name, property)
		}
		for _, option := range s.AnyOf {
			visit(path, option)
		}
		if s.Items != nil {
			visit(path, *s.Items)
		}
	}
	visit("", scenarioShape())
	for path, fields := range map[string][]string{
		"": scenarioFields, ".metadata": metadataFields, ".operators": operatorFields, ".programs": programFields, ".install": helmFields, ".explore": exploreFields,
		".statuses": statusFields, ".rules": ruleFields, ".waive": waiverFields, ".expect": expectFields, ".script": departureFields, ".script.at": moveFields,
		".steps": slices.Concat(names(verbs), stepModifiers), ".steps.patch": patchFields, ".steps.patch.json": operationFields,
		".steps.delete": deleteFields, ".steps.absent": targetFields, ".steps.workload": workloadFields,
		".steps.consistently": consistentlyFields, ".steps.remote": requestFields, ".steps.alongside": alongsideFields,
	} {
		if want := slices.Sorted(slices.Values(fields)); !slices.Equal(described[path], want) {
			t.Errorf("at %q the schema has %v, and the loader %v", path, described[path], want)
		}
	}
}
