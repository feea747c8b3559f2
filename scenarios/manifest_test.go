package scenarios

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

func installed(t *testing.T, install string) ([]Object, error) {
	t.Helper()
	all, err := Parse("s.yaml", []byte(head+"steps: []\ninstall: "+install+"\n"))
	if err != nil {
		return nil, err
	}
	return all[0].Install, nil
}

func wantInstalled(t *testing.T, install, want string) {
	t.Helper()
	objects, err := installed(t, install)
	var got []string
	for _, o := range objects {
		got = append(got, o.Target().String())
	}
	if err != nil || strings.Join(got, ", ") != want {
		t.Errorf("install: %s gave %v, %v; want %s", install, got, err, want)
	}
}

func TestScalarsMeanWhatTheyMeanToKubectl(t *testing.T) {
	manifest := widget + `spec:
  values: [yes, "yes", Off, n, ~, null, 0644, 0o17, 0x1f, 089, 1_000, 1e3, 1.0, 1.5, -0, +1, .5, 1:30, 9223372036854775807,
    18446744073709551615, 2024-01-02, 2024-01-02T03:04:05Z, !!str 1, !!float 1, !!binary aGk=, 1.2.3, "", =]
  keys: {on: 1, 8080: 2, "off": 3, 1.5: 4}
  base: &base {a: 1, b: 2}
  merged: {<<: *base, b: 3}
`
	inFolder(t, map[string]string{"w.yaml": manifest})
	var want map[string]any
	if err := utilyaml.Unmarshal([]byte(manifest), &want); err != nil {
		t.Fatal(err)
	}
	got, err := installed(t, "w.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got[0].Object); diff != "" {
		t.Error(diff)
	}
}

func TestUntidyFilesReadLikeCleanOnes(t *testing.T) {
	clean := widget + "spec:\n  text: |\n    one/two\n    😀\n"
	const asJSON = `{"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "a"}, "spec": {"text": "one/two\n😀\n"}}`
	files := map[string]string{
		"clean":     clean,
		"crlf":      strings.ReplaceAll(clean, "\n", "\r\n"),
		"bom":       "\ufeff" + clean,
		"documents": "---\n# nothing\n---\n" + clean + "---\n...\n",
		"json":      asJSON,
		"tabs":      strings.ReplaceAll(asJSON, ", ", ",\n\t"),
		"escapes":   strings.NewReplacer("/", `\/`, "😀", `\ud83d\ude00`).Replace(asJSON),
		"stream":    `{"apiVersion": "v1", "kind": "List", "items": []}` + "\n" + asJSON,
		"array":     "[" + asJSON + "]",
		"list":      "apiVersion: v1\nkind: List\nmetadata: {resourceVersion: ''}\nitems:\n- " + asJSON,
		"typed":     "apiVersion: example.com/v1\nkind: WidgetList\nitems:\n- {" + asJSON[strings.Index(asJSON, `"metadata"`):],
	}
	inFolder(t, files)
	want, _ := installed(t, "clean")
	for name := range files {
		got, err := installed(t, name)
		if diff := cmp.Diff(want, got, ignorePositions); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestScenariosShareTheirManifests(t *testing.T) {
	inFolder(t, map[string]string{
		"config/w.yaml": widget,
		"a.yaml":        named("a") + "install: [config]",
		"sub/b.yaml":    named("b") + "install: [../config/w.yaml]",
	})
	all := mustLoad(t, "a.yaml", "sub")
	if all[0].Install[0].Unstructured != all[1].Install[0].Unstructured {
		t.Error("the manifest was read twice")
	}
}

func TestFolders(t *testing.T) {
	object := func(version, kind string) string {
		return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: a}, spec: {path: 'https://example.com'}}\n", version, kind)
	}
	inFolder(t, map[string]string{
		"plain/z.yml":                  object("v1", "Service"),
		"plain/README.md":              "{",
		"plain/scenario.yaml":          named("s"),
		"plain/a/w.yaml":               widget,
		"plain/crd/kustomization.yaml": "resources: [used.yaml]",
		"plain/crd/used.yaml":          object("v1", "Pod"),
		"plain/crd/patch.yaml":         "- op: remove",
		"default/kustomization.yaml":   "namePrefix: my-\nnamespace: system\nresources: [../plain/crd, cert.yaml]",
		"default/cert.yaml":            object("cert-manager.io/v1", "Certificate"),
		"broken/kustomization.yaml":    "resources: [missing.yaml]",
		"crd.yaml": `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: c},
			spec: {group: cert-manager.io, names: {kind: Certificate}, versions: [{name: v1}]}}`,
	})
	wantInstalled(t, "plain", "Widget a, Pod a, Service a")
	wantInstalled(t, "plain/*.yml", "Service a")
	wantInstalled(t, "default", "Pod system/my-a")
	wantInstalled(t, "[default/kustomization.yaml, crd.yaml]", "Pod system/my-a, Certificate system/my-a, CustomResourceDefinition c")
	_, err := installed(t, "broken")
	wantError(t, err, "s.yaml:5: kustomize cannot build broken")
}

func TestKustomizeFetchesNothing(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("fetched %s", r.URL) }))
	defer server.Close()
	plugin := "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: p}\npath: " + server.URL + "/p.yaml\n"
	inFolder(t, map[string]string{
		"resource/kustomization.yaml": "resources: [" + server.URL + "/a.yaml]",
		"base/kustomization.yaml":     "resources: [../resource]",
		"patch/kustomization.yaml":    "patches: [{path: " + server.URL + "/p.yaml}]",
		"files/kustomization.yaml":    "configMapGenerator: [{name: a, files: [key=" + server.URL + "/f]}]",
		"plugin/kustomization.yaml":   "transformers: [plugin]",
		"plugin/plugin":               plugin,
		"inline/kustomization.yaml":   fmt.Sprintf("transformers: [%q]", plugin),
	})
	for _, folder := range []string{"resource", "base", "patch", "files", "plugin", "inline"} {
		_, err := installed(t, folder)
		wantError(t, err, "is remote, and only local files are read")
	}
}

func TestModulePaths(t *testing.T) {
	t.Setenv("GOWORK", "off")
	inFolder(t, map[string]string{
		"go.mod":                "module example.com/user\ngo 1.21\nrequire example.com/widgets v0.0.0\nreplace example.com/widgets => ./dep\n",
		"dep/go.mod":            "module example.com/widgets\ngo 1.21\n",
		"dep/config/crd/w.yaml": widget,
	})
	wantInstalled(t, "[module:example.com/widgets/config/crd]", "Widget a")
	wantInstalled(t, "[module: example.com/widgets/config/]", "Widget a")
	_, err := installed(t, "[module:example.com/gadgets/config]")
	wantError(t, err, "s.yaml:5: module:example.com/gadgets/config: no downloaded module provides it")
}

func TestUntidyFilesThatWouldBeMisread(t *testing.T) {
	files := map[string]string{
		"fence":      "```yaml\n" + widget + "```\n",
		"colon":      strings.Replace(widget, "kind: ", "kind:\u00a0", 1),
		"indent":     widget + "spec:\n\u00a0\u00a0size: 1\n",
		"list":       "apiVersion: v1\nkind: LIST\nitems: []\n",
		"time":       widget + "  deletionTimestamp: 2024-01-02 03:04:05Z\n",
		"generation": widget + "  generation: '2'\n",
		"finalizers": widget + "  finalizers: example.com/a\n",
		"latin1":     widget + "spec: caf\xe9\n",
	}
	inFolder(t, files)
	for name, want := range map[string]string{
		"fence":      "fence:1: not valid YAML: remove the Markdown fence",
		"colon":      "colon:2: not valid YAML: there is a no-break space",
		"indent":     "indent:6: there is a no-break space",
		"list":       `list:1: a list of items needs kind: List, not "LIST"`,
		"time":       "time:5: metadata.deletionTimestamp must be a time such as",
		"generation": "generation:5: metadata.generation must be a whole number",
		"finalizers": "finalizers:5: metadata.finalizers must be a list",
		"latin1":     "save the file as UTF-8",
	} {
		_, err := installed(t, name)
		wantError(t, err, want)
	}
}
