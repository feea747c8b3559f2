package released

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/sim"
)

// TestUsersTest stands for a user's test. Its operator leaves a file that is named
// after the process in which it runs, and with STUCK set never lets a widget go.
func TestUsersTest(t *testing.T) {
	if os.Getenv("AS_USER") == "" {
		t.Skip("run by TestVariables")
	}
	reconciler := fixture.Reconciler{Cleanup: func(context.Context, client.Client, *fixture.Widget) (ctrl.Result, error) {
		if os.Getenv("STUCK") != "" {
			return ctrl.Result{}, errors.New("the key is lost")
		}
		return ctrl.Result{}, nil
	}}
	setup := func(ctx context.Context, mgr ctrl.Manager) error {
		return errors.Join(os.WriteFile(fmt.Sprint(os.Getpid(), ".pid"), nil, 0o600), reconciler.Setup(ctx, mgr))
	}
	sim.Harness{Operators: []sim.Operator{{Name: "widgets", Scheme: fixture.Scheme, Setup: setup}}}.Run(t, "s.yaml")
}

// outcome is what came of a user's test.
type outcome struct {
	passed bool
	output string
	// inProcess is true if the operator ran in the test's process, and workers counts the others.
	inProcess bool
	workers   int
}

// goTest runs TestUsersTest in the working directory.
func goTest(t *testing.T, variables ...string) outcome {
	t.Helper()
	self, err := os.Executable()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	cmd := exec.CommandContext(t.Context(), self, "-test.run=^TestUsersTest$", "-test.v")
	cmd.Env = slices.Concat(os.Environ(), []string{"AS_USER=1"}, variables)
	printed, err := cmd.CombinedOutput()
	o := outcome{passed: err == nil, output: string(printed)}
	for _, name := range glob("*.pid") {
		if name == strconv.Itoa(cmd.Process.Pid)+".pid" {
			o.inProcess = true
		} else {
			o.workers++
		}
		NewWithT(t).Expect(os.Remove(name)).To(Succeed())
	}
	return o
}

func glob(pattern string) []string {
	names, _ := filepath.Glob(pattern) // The patterns are well formed.
	return names
}

func TestVariables(t *testing.T) {
	g := NewWithT(t)
	t.Chdir(filepath.Dir(write(t, "s.yaml", fixture.Text("s", "runs: 5\nsteps:"+fixture.Apply("a", "1")))))

	o := goTest(t, "RECONSIM_RUNS=3", "RECONSIM_WORKERS=1", "RECONSIM_SERIAL=1", "RECONSIM_JSON=out.json")
	g.Expect(o.passed).To(BeTrue(), o.output)
	g.Expect(o.workers).To(Equal(1))
	g.Expect(o.inProcess).To(BeFalse())
	g.Expect(decode(t, read(t, "out.json")).Runs).To(Equal(3))
	g.Expect(fields(t, read(t, "out.json"))).To(ContainElements(strings.Fields(always + "serial:string")))

	o = goTest(t, "STUCK=1", "RECONSIM_SEED=7", "RECONSIM_IN_PROCESS=1", "RECONSIM_SHRINK=0", "RECONSIM_REPORT=report")
	g.Expect(o.passed).To(BeFalse(), o.output)
	g.Expect(o.inProcess).To(BeTrue())
	g.Expect(glob("report/*")).To(ContainElements(HaveSuffix(".html"), HaveSuffix(".yaml")))
	saved := glob("report/*.yaml")[0]
	g.Expect(read(t, saved)).To(And(ContainSubstring("seed: 7\n"), ContainSubstring("It was not shrunk")))
	g.Expect(os.RemoveAll("testdata")).To(Succeed())

	o = goTest(t, "STUCK=1", "RECONSIM_REPLAY="+saved, "RECONSIM_BREAK=2")
	g.Expect(o.passed).To(BeFalse())
	g.Expect(o.output).To(ContainSubstring(saved + ": the failure repeats"))
	g.Expect(o.inProcess).To(BeTrue(), "a debugger stops only in its own process")
}
