//go:build linux || darwin

package programs

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconsim/reconsim/internal/operator/program"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim"
)

func eachWayToStart(t *testing.T, test func(*testing.T)) {
	for name, value := range map[string]string{"fork": "", "exec": "1"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(program.ExecVariable, value)
			test(t)
		})
	}
}

func TestAProgramLivesAsItsDeploymentSays(t *testing.T) {
	eachWayToStart(t, func(t *testing.T) {
		r := newRepository(t, "probe")
		t.Setenv("KUBECONFIG", r.path("go.mod"))
		r.reconsim(0, "run", r.path("look.yaml"))
	})
}

func TestAProgramHasOnlyTheRightsOfItsServiceAccount(t *testing.T) {
	r := newRepository(t, "probe")
	r.edit("look.yaml", "name: probe, namespace: ops}]", "name: another, namespace: ops}]")
	r.edit("look.yaml", "runs: 2", "runs: 1\nwithin: 1m")
	stdout, _ := r.reconsim(1, "run", r.path("look.yaml"), "--shrink=0", "-v")
	r.Expect(stdout).To(ContainSubstring(`User "system:serviceaccount:ops:probe" cannot patch`))
}

func TestAPodThatCannotStartGetsNoVerdict(t *testing.T) {
	r := newRepository(t, "probe")
	r.edit("look.yaml", "key: token", "key: tokn")
	r.Expect(r.lines(3, "run", r.path("look.yaml"))[0].Reason).To(ContainSubstring(`the variable TOKEN: the Secret ops/login has no key "tokn"`))

	r.edit("look.yaml", "deployment: ops/probe", "deployment: ops/other")
	_, stderr := r.reconsim(2, "run", r.path("look.yaml"))
	r.Expect(stderr).To(ContainSubstring("look.yaml:5: the Deployment ops/other is not installed"))
}

func TestAProgramCannotReachTheMachine(t *testing.T) {
	r, outside := newRepository(t, "probe"), t.TempDir()
	r.Expect(os.WriteFile(filepath.Join(outside, "private"), []byte("a credential"), 0o600)).To(Succeed())
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	server.Start()
	defer server.Close()

	r.reconsim(0, "run", r.scenario(`
programs: [{name: probe, main: ., args: [escape, %q, %q]}]
faults: none
runs: 1
steps:
  - assert: {apiVersion: v1, kind: ConfigMap, metadata: {name: report}, data: {read: missing, dialed: "false", fetched: "false", resolved: "false", ran: "false"}}
`, outside, server.Listener.Addr()))
	r.Expect(connections.Load()).To(BeZero())
	r.Expect(filepath.Glob(outside + "/*")).To(Equal([]string{filepath.Join(outside, "private")}))
}

func TestASeedGivesOneTraceInAnyProcess(t *testing.T) {
	r := newRepository(t, "probe")
	scenario := r.scenario(`
programs: [{name: probe, main: ., args: [race]}]
waive: [{property: no-missed-wakeup, reason: Each life tells another story.}, {property: same-outcome, reason: So does each run.}]
steps: [settle: {}]
`)
	digest := func(args ...string) string {
		return r.lines(0, append([]string{"run", scenario}, args...)...)[0].Digest
	}
	first := digest("--runs=12", "--workers=1")
	r.Expect(digest("--runs=12", "--workers=3")).To(Equal(first))
	r.Expect(digest("--runs=12", "--in-process")).To(Equal(first))
	t.Setenv(program.ExecVariable, "1")
	r.Expect(digest("--runs=12")).To(Equal(first))
	r.Expect(digest("--runs=12", "--seed=2")).NotTo(Equal(first))
}

func TestAStartThatIsSharedIsLikeAFreshOne(t *testing.T) {
	r := newRepository(t, "probe")
	const fields = `
programs: [{name: probe, main: ., args: [%s]}]
waive: [{property: no-missed-wakeup, reason: Each life draws anew.}, {property: same-outcome, reason: So does each run.}]
faults: none
steps: [wait: 1m]
`
	for _, args := range []string{"draw, open", "draw"} {
		digest := func(exec string) string {
			t.Setenv(program.ExecVariable, exec)
			return r.lines(0, "run", r.scenario(fields, args), "--runs=8", "--workers=1")[0].Digest
		}
		r.Expect(digest("1")).To(Equal(digest("")), args)
	}
	loaded, err := scenarios.Load(r.path("scenario.yaml"))
	r.Expect(err).NotTo(HaveOccurred())
	early, late := map[string]bool{}, map[string]bool{}
	for seed := range int64(4) {
		result, err := sim.Harness{}.Check(loaded[0], sim.Options{Seed: seed + 1, Runs: 1})
		r.Expect(err).NotTo(HaveOccurred())
		var report corev1.ConfigMap
		r.Expect(result.Reader(result.Trace().Outcome).Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "report"}, &report)).To(Succeed())
		words := strings.Fields(report.Data["drawn"])
		early[words[1]], late[words[3]] = true, true
	}
	r.Expect([]int{len(early), len(late)}).To(Equal([]int{2, 4}), "one of these seeds decides the start too")
}

func TestAGoroutineThatSpinsHoldsUpNoCollection(t *testing.T) {
	r := newRepository(t, "probe")
	r.lines(0, "run", "--runs=2", r.scenario(`
programs: [{name: probe, main: ., args: [spin]}]
faults: none
steps: [assert: {apiVersion: v1, kind: ConfigMap, metadata: {name: report}, data: {spun: "yes"}}]
`))
}

func TestAnExitIsReportedInTheProgramsOwnWords(t *testing.T) {
	eachWayToStart(t, func(t *testing.T) {
		r := newRepository(t, "probe")
		const fields = "programs: [{name: probe, main: ., args: [%s]}]\nwithin: 1m\nsteps: [settle: {}]\n"
		r.Expect(r.lines(1, "run", r.scenario(fields, "exit"))[0].Violations[0].Message).To(Equal("probe exited: exit status 1: no region is set"))
		r.Expect(r.lines(1, "run", r.scenario(fields, "panic"))[0].Violations[0].Message).To(
			Equal("probe (" + r.site("main.go", `panic("the shelf`) + ") panicked: the shelf is empty"))
	})
}
