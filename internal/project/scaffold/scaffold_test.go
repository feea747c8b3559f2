package scaffold

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reconsim/reconsim/scenarios"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

// shop returns a copy of the fixture project. Its Go files end in .txt, which
// keeps it from being a module of its own, left out of ours.
func shop(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	err := os.CopyFS(dir, os.DirFS("testdata/shop"))
	for _, name := range []string{"go.mod", "cmd/main.go"} {
		err = errors.Join(err, os.Rename(filepath.Join(dir, name+".txt"), filepath.Join(dir, name)))
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func read(t *testing.T, elements ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(elements...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func mustInit(t *testing.T, dir string) Report {
	t.Helper()
	report, err := Init(dir)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestInit(t *testing.T) {
	dir := shop(t)
	report := mustInit(t, dir)
	got := strings.Join([]string{report.String(), read(t, dir, testFile), read(t, dir, scenarioFile)}, "\n=====\n")
	if *update {
		write(t, "testdata/shop.golden", got)
	}
	if diff := cmp.Diff(read(t, "testdata/shop.golden"), got); diff != "" {
		t.Error(diff)
	}
	all, err := scenarios.Load(filepath.Join(dir, scenarioFile))
	if err != nil || len(all[0].Explore.Samples) != 3 {
		t.Errorf("the scenario does not load with its three samples: %v", err)
	}
}

func TestInitOverwritesNothing(t *testing.T) {
	dir := shop(t)
	mustInit(t, dir)
	write(t, filepath.Join(dir, testFile), "mine")
	if err := os.Remove(filepath.Join(dir, scenarioFile)); err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(dir, "go.mod"), read(t, dir, "go.mod")+"require "+ownModule+" v0.1.0\n")
	report := mustInit(t, dir)
	report.Notes = nil
	want := Report{Written: []string{scenarioFile}, Kept: []string{testFile}, Next: []string{"go test ./test/sim"}}
	if diff := cmp.Diff(want, report); diff != "" || read(t, dir, testFile) != "mine" {
		t.Errorf("the test file is %q\n%s", read(t, dir, testFile), diff)
	}
}

func replace(t *testing.T, path, old, replacement string) {
	t.Helper()
	write(t, path, strings.ReplaceAll(read(t, path), old, replacement))
}

func TestSamplesStayInTheNamespaceThatTheOperatorIsToldOf(t *testing.T) {
	dir := shop(t)
	replace(t, filepath.Join(dir, managerFolder, "manager.yaml"), "metadata.name", "metadata.namespace")
	mustInit(t, dir)
	if test, scenario := read(t, dir, testFile), read(t, dir, scenarioFile); !strings.Contains(test, `"POD_NAME", "default"`) || strings.Contains(scenario, "namespace:") {
		t.Errorf("%s\n%s", test, scenario)
	}
}

func TestInitSaysWhatAnUpgradeDoesToWebhooks(t *testing.T) {
	dir := shop(t)
	replace(t, filepath.Join(dir, "go.mod"), "v0.23.3", "v0.21.0")
	if report := mustInit(t, dir).String(); !strings.Contains(report, "controller-runtime v0.21.0") || !strings.Contains(report, "WithCustomValidator") {
		t.Error(report)
	}
}

func TestInitRefusesWhatItCannotRead(t *testing.T) {
	for missing, want := range map[string]string{
		"go.mod":           "run init in the root of a kubebuilder",
		"cmd":              "has no cmd/main.go or main.go",
		"config/crd/bases": "run `make manifests` first",
		"config":           "has no CRD in config/crd and no object in config/samples",
	} {
		dir := shop(t)
		if err := os.RemoveAll(filepath.Join(dir, missing)); err != nil {
			t.Fatal(err)
		}
		if _, err := Init(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("without %s: %v", missing, err)
		}
		if _, err := os.Stat(filepath.Join(dir, "test")); err == nil {
			t.Errorf("without %s, files were written", missing)
		}
	}
}

func TestShapesOfMain(t *testing.T) {
	const head = `package main
import (
	"flag"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"example.com/shop/api"
	"example.com/shop/controller"
)
`
	const manager = "mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{})\nif err != nil { panic(err) }\n"
	for name, c := range map[string]struct {
		main         string
		want, absent []string
	}{
		"a local scheme and options in a variable": {
			main: `func main() {
				s := runtime.NewScheme()
				if err := api.AddToScheme(s); err != nil { panic(err) }
				options := ctrl.Options{Scheme: s}
				options.Cache.SyncPeriod = nil
				mgr, _ := ctrl.NewManager(ctrl.GetConfigOrDie(), options)
				controller.Add(mgr, s)
			}`,
			want: []string{"Scheme: simScheme()", "api.AddToScheme(s)", "controller.Add(mgr, mgr.GetScheme())", "cmd/main.go:14: this change to the manager's cache"},
		},
		"a helper and a type": {
			main: `type settings struct{ size int }
			func (s settings) half() int { return s.size / 2 }
			func add(m ctrl.Manager, s settings) { controller.Add(m, s.half()) }
			func unused() {}
			func main() {
				var s settings
				flag.IntVar(&s.size, "size", 4, "")
				` + manager + `add(mgr, s) }`,
			want:   []string{"type settings", "func (s settings) half", "func add(", "s.size = 4", "--size at its default, 4"},
			absent: []string{"unused", `"flag"`},
		},
		"the certificate watchers of older scaffolds": {
			main:   "func main() {\nvar metricsCertWatcher api.Watcher\n" + manager + "controller.Add(mgr)\nif metricsCertWatcher != nil { mgr.Add(metricsCertWatcher) }\n}",
			want:   []string{"controller.Add(mgr)"},
			absent: []string{"Watcher"},
		},
		"a way to a real cluster": {
			main:   "func main() {\n" + manager + "config, _ := rest.InClusterConfig()\ncontroller.AddRemote(mgr, config)\ncontroller.Add(mgr)\n}",
			want:   []string{"controller.Add(mgr)", "cmd/main.go:14: this statement was left out, because InClusterConfig"},
			absent: []string{"AddRemote", "client-go/rest"},
		},
		"a parameter": {
			main: "func run(size int) {\n" + manager + "controller.Add(mgr, size)\n}",
			want: []string{"it needs size, which is set elsewhere", "return errors.New("},
		},
		"no manager": {
			main: "func main() { controller.Run() }",
			want: []string{"No controller's setup was found", "return errors.New("},
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := shop(t)
			write(t, filepath.Join(dir, "cmd/main.go"), head+c.main)
			got := mustInit(t, dir).String() + read(t, dir, testFile)
			for _, want := range c.want {
				if !strings.Contains(got, want) {
					t.Errorf("%q is missing from:\n%s", want, got)
				}
			}
			for _, absent := range c.absent {
				if strings.Contains(got, absent) {
					t.Errorf("%q is in:\n%s", absent, got)
				}
			}
		})
	}
}
