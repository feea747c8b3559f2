package scenarios

import (
	"os"
	"os/exec"
	"testing"
)

func chartFiles() map[string]string {
	object := func(apiVersion, kind, metadata string) string {
		return "---\napiVersion: " + apiVersion + "\nkind: " + kind + "\nmetadata: " + metadata + "\n"
	}
	return map[string]string{
		"chart/Chart.yaml": `{apiVersion: v2, name: shop, version: 1.0.0, dependencies: [
  {name: database, version: 1.0.0, repository: "https://charts.example.test"}, {name: names, version: 1.0.0, repository: "file://../names"}]}`,
		"names/Chart.yaml":          "{apiVersion: v2, name: names, version: 1.0.0, type: library}",
		"names/templates/_name.tpl": `{{ define "name" }}{{ .Release.Name }}-{{ required "give a suffix" .Values.suffix }}{{ end }}`,
		"chart/values.yaml":         "suffix: a",
		"chart/crds/crd.yaml":       object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "{name: widgets.example.com}"),
		"chart/templates/all.yaml": object("v1", "ConfigMap", `{name: {{ include "name" . }}, labels: {a: b, a: b}}`) +
			object("monitoring.coreos.com/v1", "ServiceMonitor", "{name: metrics}") +
			object("v1", "Pod", "{name: test, annotations: {helm.sh/hook: test}}") +
			object("batch/v1", "Job", "{name: job, annotations: {helm.sh/hook: pre-install}}") +
			object("v1", "ServiceAccount", "{name: job, annotations: {helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded}}") +
			object("v1", "Secret", "{name: kept, namespace: other, annotations: {helm.sh/hook: pre-install}}"),
	}
}

func TestCharts(t *testing.T) {
	if _, err := exec.LookPath("helm"); err != nil {
		t.Skip("helm is not on the PATH")
	}
	inFolder(t, chartFiles())
	wantInstalled(t, "chart", "CustomResourceDefinition widgets.example.com, ConfigMap default/shop-a, Secret other/kept")
	wantInstalled(t, "{helm: chart, namespace: ns, release: r, values: {suffix: b}, only: ConfigMap}", "ConfigMap ns/r-b")
	_, err := installed(t, "{helm: chart, values: {suffix: ''}}")
	wantError(t, err, "give a suffix")
	if entries, _ := os.ReadDir("chart"); len(entries) != 4 {
		t.Errorf("the chart now holds %v", entries)
	}
}

func TestMistakesInSources(t *testing.T) {
	files := chartFiles()
	files["w.yaml"] = widget
	inFolder(t, files)
	t.Setenv("PATH", t.TempDir())
	for install, want := range map[string]string{
		"chart":                           "chart is a Helm chart, and helm is not on the PATH; install helm, or name rendered manifests here or with --manifests",
		"{helm: .}":                       ". is not a chart",
		"{helm: chart, values: [a]}":      "values must be a mapping",
		"{path: w.yaml, release: a}":      `unknown field "release"`,
		"{path: w.yaml, namespace: A_}":   `"A_" is not a valid name`,
		"{path: w.yaml, without: Widget}": `"only" and "without" leave no object`,
	} {
		_, err := installed(t, install)
		wantError(t, err, "s.yaml:5: "+want)
	}
}

func TestAPathWithOptions(t *testing.T) {
	inFolder(t, map[string]string{"all.yaml": widget + `---
{apiVersion: example.com/v1, kind: Widget, metadata: {name: b, namespace: own}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: c}}
`})
	wantInstalled(t, "[{path: all.yaml, namespace: ns}, {path: all.yaml, only: Widget/a}]", "Widget ns/a, Widget own/b, Namespace c, Widget a")
	wantInstalled(t, "{path: all.yaml, without: [Namespace, Widget/a]}", "Widget own/b")
}
