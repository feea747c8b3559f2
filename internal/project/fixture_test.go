package project

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/reconsim/reconsim/scenarios"
)

func TestMain(m *testing.M) {
	_ = os.Unsetenv("GOWORK") // A repository of these tests is in no workspace but its own.
	os.Exit(m.Run())
}

// files is a repository: the content of each path. None of it is ever compiled.
type files map[string]string

const (
	goMod       = "module example.com/shop\n"
	managerMain = `package main
import ctrl "sigs.k8s.io/controller-runtime"
type Widget struct{}
func main() { ctrl.NewManager(nil, ctrl.Options{}) }
`
	plainMain = "package main\nfunc main() {}\n"

	deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: manager}
spec:
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      serviceAccountName: manager
      containers:
      - {name: kube-rbac-proxy, image: proxy}
      - name: manager
        image: example.com/shop:1
`
	rbac = `apiVersion: v1
kind: ServiceAccount
metadata: {name: manager}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: manager}
rules: [{apiGroups: [example.com], resources: [widgets], verbs: ["*"]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: manager}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: manager}
subjects: [{kind: ServiceAccount, name: manager, namespace: shop-system}]
`
	sized = `{type: object, required: [size], properties: {size: {type: integer, minimum: 2}}}`
	open  = `{type: object, x-kubernetes-preserve-unknown-fields: true}`
)

func crd(kind, spec string) string {
	plural := strings.ToLower(kind) + "s"
	return `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ` + plural + `.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: ` + kind + `, plural: ` + plural + `}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: ` + spec + `}}}}
`
}

func widget(name, spec string) string {
	return "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: " + name + "}\nspec: " + spec + "\n"
}

// bare has an operator and its CRD, and nothing to deploy it.
func bare(spec string) files {
	return files{"go.mod": goMod, "cmd/main.go": managerMain, "crds/widget.yaml": crd("Widget", spec)}
}

func kubebuilder() files {
	return files{
		"go.mod": goMod, "cmd/main.go": managerMain,
		"config/default/kustomization.yaml": "namespace: shop-system\nnamePrefix: shop-\nresources: [../crd, ../rbac, ../manager]\n",
		"config/crd/kustomization.yaml":     "resources: [bases/widget.yaml]\n",
		"config/crd/bases/widget.yaml":      crd("Widget", sized),
		"config/rbac/kustomization.yaml":    "resources: [rbac.yaml]\n",
		"config/rbac/rbac.yaml":             strings.Replace(rbac, "{name: manager}", "{name: manager, namespace: shop-system}", 1),
		"config/manager/kustomization.yaml": "resources: [manager.yaml]\n",
		"config/manager/manager.yaml":       strings.Replace(deployment, "{name: manager}", "{name: manager, namespace: shop-system}", 1),
		"config/samples/widget.yaml":        widget("a", "{size: 3}"),
	}
}

// with returns a changed repository. Empty content removes a file.
func (f files) with(changes files) files {
	changed := maps.Clone(f)
	maps.Copy(changed, changes)
	maps.DeleteFunc(changed, func(_, content string) bool { return content == "" })
	return changed
}

func (f files) write(t *testing.T) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	f.writeTo(t, dir)
	return dir
}

func (f files) writeTo(t *testing.T, dir string) {
	t.Helper()
	for name, content := range f {
		NewWithT(t).Expect(create(filepath.Join(dir, name), content)).To(Succeed())
	}
}

func (f files) read(t *testing.T, options Options) *Project {
	t.Helper()
	options.Dir = f.write(t)
	p, err := Read(t.Context(), options)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return p
}

func (f files) refusal(t *testing.T, options Options) error {
	t.Helper()
	options.Dir = f.write(t)
	_, err := Read(t.Context(), options)
	return err
}

func load(t *testing.T, p *Project) []*scenarios.Scenario {
	t.Helper()
	all, err := p.Scenarios(t.TempDir())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return all
}

func names(objects []scenarios.Object) []string {
	var all []string
	for _, o := range objects {
		all = append(all, o.Target().String())
	}
	return all
}

func named(t *testing.T, objects []scenarios.Object, name string) scenarios.Object {
	t.Helper()
	for _, o := range objects {
		if o.Target().String() == name {
			return o
		}
	}
	t.Fatalf("no %s among %v", name, names(objects))
	return scenarios.Object{}
}

// contents returns what a folder holds, without git's own files.
func contents(t *testing.T, dir string) files {
	t.Helper()
	all := files{}
	NewWithT(t).Expect(filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if entry.Name() == ".git" {
			return filepath.SkipDir
		}
		if data, err := os.ReadFile(path); err == nil {
			all[relative(dir, path)] = string(data)
		}
		return err
	})).To(Succeed())
	return all
}

func run(t *testing.T, dir string, command ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), string(out))
}
