package servers

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim"
)

// keeper is an operator that keeps a thing for each widget in a backend. A careless one takes
// no notice if it cannot remove it.
type keeper struct {
	add, remove func(ctx context.Context, name string) error
	careless    bool
}

func (k keeper) harness(remotes ...sim.Remote) sim.Harness {
	r := &fixture.Reconciler{
		Live: func(ctx context.Context, _ client.Client, w *fixture.Widget) (ctrl.Result, error) {
			return ctrl.Result{}, k.add(ctx, w.Name)
		},
		Cleanup: func(ctx context.Context, _ client.Client, w *fixture.Widget) (ctrl.Result, error) {
			if err := k.remove(ctx, w.Name); !k.careless {
				return ctrl.Result{}, err
			}
			return ctrl.Result{}, nil
		},
	}
	return sim.Harness{Operators: []sim.Operator{{Name: "widgets", Scheme: fixture.Scheme, Setup: r.Setup}}, Remotes: remotes}
}

var twoWidgets = "\nsteps:" + fixture.Apply("a", "1") + fixture.Apply("b", "1")

func load(t *testing.T, text string) *scenarios.Scenario {
	t.Helper()
	path := filepath.Join(t.TempDir(), "s.yaml")
	NewWithT(t).Expect(os.WriteFile(path, []byte(fixture.Text("s", text)), 0o600)).To(Succeed())
	loaded, err := scenarios.Load(path)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return loaded[0]
}

func poolOf(t *testing.T, h sim.Harness) *search.Pool {
	t.Helper()
	pool, err := search.InProcess(runner.NewSubject(h.Operators, h.Remotes))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(pool.Close)
	return pool
}

// findsTheLeak demands that the careless operator leaks what it names, that the careful one
// passes with each seed repeating, and that the saved failure plays with no server.
func findsTheLeak(t *testing.T, k keeper, remotes, leaked string, fakes ...sim.Remote) {
	t.Helper()
	g, s, ctx := NewWithT(t), load(t, remotes+"\nfaults: [connection-error, remote-error, crash]"+twoWidgets), t.Context()
	careful := poolOf(t, k.harness(fakes...))
	passed, err := careful.Search(ctx, s, search.Options{Runs: 12})
	g.Expect(passed, err).To(HaveField("Verdict", search.Pass), "%+v", passed.Outcome)
	g.Expect(careful.Search(ctx, s, search.Options{Runs: 12})).To(HaveField("Digest", passed.Digest))

	k.careless = true
	careless := poolOf(t, k.harness(fakes...))
	failed, err := careless.Search(ctx, s, search.Options{Runs: 200})
	g.Expect(failed, err).To(HaveField("Verdict", search.Fail), "%+v", failed.Outcome)
	careless.Investigate(ctx, failed, search.ShrinkBudget)
	g.Expect(failed.Finding.Violation).To(And(HaveField("Property", "no-leaks"), HaveField("Message", MatchRegexp(leaked))))
	if !s.HasServers() {
		return
	}

	path := filepath.Join(t.TempDir(), "saved.yaml")
	g.Expect(failed.Finding.Replay.Write(path)).To(Succeed())
	replay := func(pool *search.Pool, server scenarios.Server) *search.Replayed {
		file, err := scenarios.LoadReplay(path)
		g.Expect(err).NotTo(HaveOccurred())
		file.Scenario.Remotes[0].Server = &server
		return pool.Replay(ctx, file)
	}
	gone := scenarios.Server{Protocol: s.Remotes[0].Server.Protocol, Command: "exit 1"}
	g.Expect(replay(careless, gone).Repeats).To(BeTrue())
	// The mended operator tries again, which the recording has no answer to.
	g.Expect(replay(careful, *s.Remotes[0].Server).Verdict).To(Equal(search.Pass))
	g.Expect(replay(careful, gone).Verdict).To(Equal(search.Inconclusive))
}
