package conformance

import (
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
)

// eachCase runs f as a subtest for every recorded case.
func eachCase(t *testing.T, f func(t *testing.T, file string, c *Case)) {
	files, err := filepath.Glob("testdata/cases/*.json")
	if err != nil || len(files) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".json"), func(t *testing.T) {
			c, err := Load(file)
			if err != nil {
				t.Fatal(err)
			}
			f(t, file, c)
		})
	}
}

func TestCases(t *testing.T) {
	eachCase(t, func(t *testing.T, _ string, c *Case) {
		synctest.Test(t, func(t *testing.T) {
			if err := Play(t.Context(), simulated(t), c); err != nil {
				t.Error(err)
			}
		})
	})
}

func TestPlayNoticesDisagreement(t *testing.T) {
	namespace := "/api/v1/namespaces/default"
	for want, step := range map[string]Step{
		"want 404":         {Do: "request", Path: namespace, Only: []string{"code"}, Expect: object{"code": 404}},
		`got "Namespace"`:  {Do: "request", Path: namespace, Expect: object{"code": 200}},
		"nothing recorded": {Do: "request", Path: namespace},
		"never settled":    {Do: "wait", Path: namespace, Until: object{"code": 404}},
		"no value for":     {Do: "request", Path: "/api/${absent}"},
		"unknown step":     {Do: "dance"},
	} {
		synctest.Test(t, func(t *testing.T) {
			err := Play(t.Context(), simulated(t), &Case{Steps: []Step{step}})
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want an error with %q", err, want)
			}
		})
	}
}
