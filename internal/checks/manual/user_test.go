//go:build manual

package manual

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const (
	module      = "github.com/reconsim/reconsim"
	kubebuilder = "sigs.k8s.io/kubebuilder/v4@v4.16.0"
	controller  = "internal/controller/guestbook_controller.go"
)

// user is a shell outside the checkout, whose git finds this repository under its
// public name.
type user struct {
	home, project string
	env           []string
}

func newUser(t *testing.T) *user {
	home := t.TempDir()
	u := &user{home: home, project: filepath.Join(home, "guestbook")}
	checkout, err := filepath.Abs("../../..")
	if err != nil {
		t.Fatal(err)
	}
	path := []string{filepath.Join(home, "bin"), os.Getenv("PATH"), os.Getenv("KUBEBUILDER_ASSETS")}
	u.env = append(os.Environ(), "CHECKOUT="+checkout, "GOBIN="+path[0], "PATH="+strings.Join(path, ":"), "GOWORK=off",
		"KUBECONFIG="+filepath.Join(home, "no-cluster"), "GONOPROXY="+module, "GONOSUMDB="+module+","+os.Getenv("GONOSUMDB"),
		"GIT_CONFIG_COUNT=2", "GIT_CONFIG_KEY_0=url.file://"+filepath.Join(home, "reconsim")+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module,
		"GIT_CONFIG_KEY_1=protocol.file.allow", "GIT_CONFIG_VALUE_1=always")
	u.run(t, home, `git clone -q "$CHECKOUT" reconsim; git -C reconsim checkout -q -B main`)
	return u
}

// run runs a script that must succeed, and ends whatever it leaves running.
func (u *user) run(t *testing.T, dir, script string) string {
	t.Helper()
	log, err := os.CreateTemp(u.home, "log")
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "bash", "-e", "-c", script)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, append(u.env, "LOG="+log.Name()), log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	failure := cmd.Run()
	if cmd.Process != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) // Mostly nothing is left.
	}
	_ = log.Close() // It is read next.
	output, err := os.ReadFile(log.Name())
	if failure != nil || err != nil {
		t.Fatalf("%v %v\n%s\n%s", failure, err, script, output)
	}
	return string(output)
}

const finalizerLogic = `var book webappv1.Guestbook
	if err := r.Get(ctx, req.NamespacedName, &book); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if book.DeletionTimestamp.IsZero() && controllerutil.AddFinalizer(&book, "webapp.example.com/cleanup") {
		return ctrl.Result{}, r.Update(ctx, &book)
	}
	if !book.DeletionTimestamp.IsZero() && controllerutil.RemoveFinalizer(&book, "webapp.example.com/cleanup") {
		return ctrl.Result{}, client.IgnoreNotFound(r.Update(ctx, &book))
	}`

// scaffold makes a project with one API, one webhook and a finalizer, and releases it
// under the tag that the manual upgrades from.
func (u *user) scaffold(t *testing.T) {
	u.run(t, u.home, `go install `+kubebuilder+`
		mkdir guestbook; cd guestbook
		kubebuilder init --domain example.com --repo example.com/guestbook
		kubebuilder create api --group webapp --version v1 --kind Guestbook --resource --controller
		kubebuilder create webhook --group webapp --version v1 --kind Guestbook --defaulting --programmatic-validation`)
	u.edit(t, "// TODO(user): your logic here", finalizerLogic)
	u.edit(t, "import (", "import (\n\t\"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil\"")
	u.run(t, u.project, `make manifests; git init -q; git add -A
		git -c user.name=user -c user.email=user@example.com commit -q -m Release; git tag v1.4.0`)
}

const harnessTest = `package sim

import (
	"context"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"

	webappv1 "example.com/guestbook/api/v1"
	"example.com/guestbook/internal/controller"
	"` + module + `/sim"
)

func TestLifecycle(t *testing.T) {
	scheme := runtime.NewScheme()
	if err := webappv1.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	setup := func(_ context.Context, mgr ctrl.Manager) error {
		return (&controller.GuestbookReconciler{Client: mgr.GetClient(), Scheme: scheme}).SetupWithManager(mgr)
	}
	sim.Harness{Operators: []sim.Operator{{Name: "guestbook", Scheme: scheme, Setup: setup}}}.Run(t, "testdata/*.yaml")
}
`

const harnessScenario = `apiVersion: reconsim/v1
kind: Scenario
metadata: {name: lifecycle}
install: [../../../config/crd]
explore:
  samples: [{apiVersion: webapp.example.com/v1, kind: Guestbook, metadata: {name: a}, spec: {}}]
`

// useHarness replaces what init wrote with a Go harness, which a debugger can enter.
func (u *user) useHarness(t *testing.T) {
	for name, text := range map[string]string{"sim_test.go": harnessTest, "testdata/lifecycle.yaml": harnessScenario} {
		if err := os.WriteFile(filepath.Join(u.project, "test", "sim", name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	u.run(t, u.project, "go mod tidy")
}

func (u *user) edit(t *testing.T, old, replacement string) {
	t.Helper()
	path := filepath.Join(u.project, controller)
	text, err := os.ReadFile(path)
	if err != nil || !strings.Contains(string(text), old) {
		t.Fatalf("%s lacks %q (%v)", path, old, err)
	}
	if err := os.WriteFile(path, []byte(strings.Replace(string(text), old, replacement, 1)), 0o600); err != nil {
		t.Fatal(err)
	}
}
