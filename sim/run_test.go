package sim_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim"
)

var (
	madeAtStartup = make(chan struct{})
	keptFromARun  chan struct{}
)

// unruly has a version of the operator for each way to take a process down.
func unruly() sim.Harness {
	var h sim.Harness
	add := func(version string, r fixture.Reconciler) {
		h.Operators = append(h.Operators, sim.Operator{Name: "widgets", Version: version, Scheme: fixture.Scheme, Setup: r.Setup})
	}
	does := func(version string, deed func()) {
		add(version, fixture.Reconciler{Live: func(context.Context, client.Client, *fixture.Widget) (ctrl.Result, error) {
			deed()
			return ctrl.Result{}, nil
		}})
	}
	does("prints", func() { _, _ = os.Stdout.WriteString("half a line") })
	does("panics", func() { go func() { panic("boom") }() })
	does("exits", func() { os.Exit(7) })
	does("fatal", func() { log.Fatal("no licence") })
	does("leaks", func() { go func() { select {} }() })
	does("outside", func() { <-madeAtStartup })
	does("spins", func() {
		for { //nolint:staticcheck // It is meant to.
		}
	})
	does("keeps", func() {
		if keptFromARun == nil {
			keptFromARun = make(chan struct{}, 1000)
		}
		keptFromARun <- struct{}{}
	})
	does("deadlocks", func() {
		var mu sync.Mutex
		mu.Lock()
		mu.Lock() //nolint:staticcheck // It is meant to.
	})
	careless := func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
		result, err := thing(http.MethodDelete)(ctx, c, w)
		if os.Getenv("MENDED") == "" {
			err = nil
		}
		return result, err
	}
	add("panics-on-error", fixture.Reconciler{Live: func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
		result, err := thing(http.MethodPut)(ctx, c, w)
		if err != nil && strings.Contains(err.Error(), "status 5") {
			go panic(err)
		}
		return result, err
	}, Cleanup: thing(http.MethodDelete)})
	add("exits-if-cut-off", fixture.Reconciler{Live: func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
		if _, err := thing(http.MethodGet)(ctx, c, w); err != nil {
			os.Exit(1)
		}
		return ctrl.Result{}, nil
	}})
	add("dials", fixture.Reconciler{Live: func(context.Context, client.Client, *fixture.Widget) (ctrl.Result, error) {
		conn, err := net.Dial("tcp", os.Getenv("ADDRESS"))
		if err == nil {
			err = conn.Close()
		}
		return ctrl.Result{}, err
	}})
	// It remembers what it has sent for as long as the process lives, and tries until a PUT is answered.
	sent := map[string]bool{}
	add("remembers", fixture.Reconciler{Live: func(ctx context.Context, c client.Client, w *fixture.Widget) (result ctrl.Result, err error) {
		if !sent[w.Name] {
			result, err = thing(http.MethodPut)(ctx, c, w)
			sent[w.Name] = err == nil
		}
		return result, err
	}, Cleanup: thing(http.MethodDelete)})
	// It tells the value of the Secret "login" in the way that the widget's name says.
	add("tells", fixture.Reconciler{Live: func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
		var login corev1.Secret
		if err := c.Get(ctx, client.ObjectKey{Namespace: w.Namespace, Name: "login"}, &login); err != nil {
			return ctrl.Result{}, err
		}
		value := string(login.Data["password"])
		switch w.Name {
		case "fatal":
			log.Fatalf("bad password %s", value)
		case "panic":
			go panic("bad password " + value)
		case "path":
			_ = call(http.DefaultClient, http.MethodPut, "https://api.test/things/"+url.PathEscape(value))
		case "label":
			child := configMap("child")
			child.Labels = map[string]string{"password": string(login.Data["pin"])}
			_ = c.Create(ctx, child)
		}
		ctrl.LoggerFrom(ctx).Info("logging in", "secret", login, "as", url.UserPassword("app", value).String())
		return ctrl.Result{}, fmt.Errorf("cannot log in with %q", value)
	}})
	add("two-bugs", fixture.Reconciler{Live: func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
		if _, err := thing(http.MethodPut)(ctx, c, w); err != nil && strings.Contains(err.Error(), "status 5") {
			panic("no handling of errors")
		} else if err != nil {
			return ctrl.Result{}, err
		}
		return ctrl.Result{}, nil
	}, Cleanup: careless})
	add("map-order", fixture.Reconciler{Live: func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
		for first := range map[int]bool{1: true, 2: true, 3: true, 4: true, 5: true, 6: true, 7: true, 8: true} {
			if first <= 2 {
				panic("an unlucky order")
			}
			break
		}
		return thing(http.MethodGet)(ctx, c, w)
	}})
	add("careless", fixture.Reconciler{Live: thing(http.MethodPut), Cleanup: careless})
	h.Operators = append(h.Operators, sim.Operator{Name: "widgets", Version: "locks", Scheme: fixture.Scheme, Setup: func(_ context.Context, mgr ctrl.Manager) error {
		var mu sync.Mutex
		live := func(ctx context.Context, c client.Client, w *fixture.Widget) (ctrl.Result, error) {
			mu.Lock()
			defer mu.Unlock()
			return reportSize(ctx, c, w)
		}
		return ctrl.NewControllerManagedBy(mgr).For(&fixture.Widget{}).WithOptions(controller.Options{MaxConcurrentReconciles: 3}).
			Complete(&fixture.Reconciler{Client: mgr.GetClient(), Live: live})
	}})
	return h
}

// TestUsersTest stands for a user's test. The others run it as a process of its own.
func TestUsersTest(t *testing.T) {
	if os.Getenv("AS_USER") == "" {
		t.Skip("run by the tests below")
	}
	t.Run("in a (sub)test", func(t *testing.T) { unruly().Run(t, "*.yaml") })
}

// project is a folder with one scenario.
type project struct {
	*WithT
	dir string
}

func newProject(t *testing.T, version, rest string) project {
	p := project{NewWithT(t), t.TempDir()}
	p.Expect(os.WriteFile(filepath.Join(p.dir, "s.yaml"), []byte(fixture.Text("s", "operators: [widgets@"+version+"]\n"+rest)), 0o600)).To(Succeed())
	return p
}

// run runs the user's tests that match a pattern.
func (p project) run(pattern string, env ...string) (output string, passed bool) {
	self, err := os.Executable()
	p.Expect(err).NotTo(HaveOccurred())
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, self, "-test.run="+pattern, "-test.v")
	cmd.Dir, cmd.Env = p.dir, append(append(os.Environ(), "AS_USER=1", "RECONSIM_WORKERS=1"), env...)
	printed, err := cmd.CombinedOutput()
	return string(printed), err == nil
}

func (p project) goTest(env ...string) (line search.Line, output string, passed bool) {
	results := filepath.Join(p.dir, "results.json")
	output, passed = p.run("^TestUsersTest$", append(env, "RECONSIM_JSON="+results)...)
	written, err := os.ReadFile(results)
	p.Expect(err).NotTo(HaveOccurred(), output)
	lines := strings.Split(strings.TrimSpace(string(written)), "\n")
	p.Expect(json.Unmarshal([]byte(lines[len(lines)-1]), &line)).To(Succeed())
	return line, output, passed
}

func TestAnUnrulyOperatorGetsAVerdictOrADiagnosis(t *testing.T) {
	for version, want := range map[string]struct {
		verdict search.Verdict
		says    string
	}{
		"prints":    {search.Pass, `10 runs`},
		"leaks":     {search.Pass, `did not end with its context; it waits at run_test.go:\d+`},
		"locks":     {search.Pass, `one reconcile at a time: a mutex is held across a call that blocks, most likely at suite_test.go:\d+, while the goroutine at run_test.go:\d+`},
		"panics":    {search.Fail, `stays-up: the operator's goroutine at run_test.go:\d+ panicked: boom(?s:.*)user: apply Widget`},
		"exits":     {search.Fail, `stays-up: .*exit status 7`},
		"fatal":     {search.Fail, `it last printed: no licence`},
		"spins":     {search.Inconclusive, `run_test.go:\d+ has computed for 5s`},
		"outside":   {search.Inconclusive, `a limit of the simulator: the goroutine at run_test.go:\d+ waits on a channel`},
		"keeps":     {search.Inconclusive, `a limit of the simulator: the code at run_test.go:\d+ uses a channel`},
		"deadlocks": {search.Inconclusive, `run_test.go:\d+ waits for a mutex`},
	} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, version, "runs: 10\n"+threeWidgets)
			line, output, passed := p.goTest()
			p.Expect(line.Verdict).To(Equal(want.verdict), output)
			p.Expect(passed).To(Equal(want.verdict == search.Pass), output)
			p.Expect(output).To(MatchRegexp(want.says))
			if !passed {
				p.Expect(output).To(ContainSubstring("RECONSIM_SEED=1 RECONSIM_RUNS=1"))
			}
		})
	}
}

func TestAWorkerConnectsToNoAddress(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can refuse a dial that has a context of its own")
	}
	t.Parallel()
	p := newProject(t, "dials", noFaults+oneWidget)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	p.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = listener.Close() }()
	line, output, _ := p.goTest("ADDRESS=" + listener.Addr().String())
	p.Expect(line.Verdict).To(Equal(search.Inconclusive), output)
	p.Expect(output).To(ContainSubstring("the simulation lacks: the address " + listener.Addr().String()))
}

func TestAnEarlierScenariosCacheBlamesNobody(t *testing.T) {
	t.Parallel()
	p := newProject(t, "remembers", cloud+noFaults+"runs: 1\nrules: [{name: sent, eventually: 'size(inventory) == 1'}]\n"+oneWidget)
	p.Expect(os.WriteFile(filepath.Join(p.dir, "a.yaml"), []byte(fixture.Text("a", "operators: [widgets@remembers]\n"+cloud+noFaults+"runs: 1\n"+oneWidget)), 0o600)).To(Succeed())
	line, output, _ := p.goTest()
	p.Expect(line).To(And(HaveField("Scenario", "s"), HaveField("Verdict", search.Inconclusive)), output)
	p.Expect(output).To(ContainSubstring("keeps state from one run to the next"))
}

func TestNoFileOrStreamHoldsASecret(t *testing.T) {
	for _, way := range []string{"fatal", "panic", "path", "label"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "tells", cloud+`runs: 1
within: 2m
given: [{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: 'Heron4 &"<Marmot>/+', pin: Heron4Marmot}}]
steps:`+fixture.Apply(way, "1")+"\n  - assert: {apiVersion: v1, kind: Secret, metadata: {name: login}, data: {pin: SGVyb241TWFybW90}}")
			_, output, passed := p.goTest("RECONSIM_REPORT=report", "RECONSIM_SHRINK=1s")
			p.Expect(passed).To(BeFalse())
			p.Expect(output).To(ContainSubstring("(secret "))
			p.Expect(filepath.WalkDir(p.dir, func(path string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() && entry.Name() != "s.yaml" {
					content, _ := os.ReadFile(path)
					output += string(content)
				}
				return err
			})).To(Succeed())
			p.Expect(regexp.MustCompile(`.{0,80}(Heron|Marmot|SGVyb24).{0,40}`).FindAllString(output, 3)).To(BeEmpty())
		})
	}
}

func TestGoTestGoesOnAfterAFailure(t *testing.T) {
	t.Parallel()
	p := newProject(t, "two-bugs", cloud+"faults: [remote-error]\n"+oneWidget)
	line, output, _ := p.goTest()
	p.Expect(line.Others).To(HaveLen(1), output)
	p.Expect([]string{line.Violations[0].Property, line.Others[0].Property}).To(ConsistOf("stays-up", "no-leaks"))
	p.Expect(output).To(And(ContainSubstring("Another cause in"), ContainSubstring("The usual fix: add the finalizer")))
	p.Expect(filepath.Glob(filepath.Join(p.dir, "testdata", "reconsim", "*"))).To(HaveLen(2))
}

func TestAFileOfAnOperatorThatIsNotDeterministicIsPlayedAgain(t *testing.T) {
	t.Parallel()
	p := newProject(t, "map-order", cloud+noFaults+"runs: 1\n"+oneWidget)
	p.Expect(os.WriteFile(filepath.Join(p.dir, "saved.yml"), []byte(`apiVersion: reconsim/v1
kind: Replay
scenario: {name: s, path: s.yaml}
violation: {property: stays-up}
seed: 1
flaky: true
`+oneWidget+"\nend: true\n"), 0o600)).To(Succeed())
	output, passed := p.run("^TestUsersTest$", "RECONSIM_REPLAY=saved.yml")
	p.Expect(passed).To(BeFalse(), output)
	p.Expect(output).To(And(ContainSubstring("the failure repeats"), ContainSubstring("the order of a map")))
}

func TestACrashedProcessCannotExit(t *testing.T) {
	t.Parallel()
	p := newProject(t, "exits-if-cut-off", cloud+"faults: [crash]\nruns: 30\n"+oneWidget+"\nscript: [{fault: crash, as: before, at: {action: GET api.test/things/a}}]")
	_, output, passed := p.goTest()
	p.Expect(passed).To(BeTrue(), output)
	p.Expect(output).NotTo(ContainSubstring("applied in no run"))
}

func TestAFailureThatKillsItsWorkerIsShrunk(t *testing.T) {
	t.Parallel()
	p := newProject(t, "panics-on-error", cloud+threeWidgets)
	found, output, _ := p.goTest("RECONSIM_SHRINK=1h")
	file, err := scenarios.LoadReplay(filepath.Join(p.dir, found.Replay))
	p.Expect(err).NotTo(HaveOccurred(), output)
	p.Expect(file.Shrunk).To(BeTrue(), output)
	p.Expect(file.Departures).To(ConsistOf(HaveField("Fault", scenarios.RemoteError)))

	_, output, passed := p.goTest("RECONSIM_RUNS=1")
	p.Expect(passed).To(BeFalse())
	p.Expect(output).To(ContainSubstring("the failure repeats"))
}

func TestAFailureIsSavedAndPlayedFirstUntilItIsMended(t *testing.T) {
	t.Parallel()
	p := newProject(t, "careless", cloud+oneWidget)
	found, output, passed := p.goTest()
	p.Expect(passed).To(BeFalse())
	p.Expect(output).To(ContainSubstring(`go test -run '^TestUsersTest$/^in_a_\(sub\)test$/^s$'`))
	p.Expect(filepath.Glob(filepath.Join(p.dir, "testdata", "reconsim", "*"))).To(ConsistOf(filepath.Join(p.dir, found.Replay)))

	two, _, _ := p.goTest("RECONSIM_WORKERS=2", "RECONSIM_SEED=1")
	alone, _, _ := p.goTest("RECONSIM_IN_PROCESS=1", "RECONSIM_SEED=1")
	p.Expect([]string{two.Digest, alone.Digest}).To(HaveEach(found.Digest))

	p.Expect(*found.Seed).To(BeNumerically(">", 1), "the next check needs seed 1 to pass")
	line, output, passed := p.goTest("RECONSIM_RUNS=1")
	p.Expect(passed).To(BeFalse())
	p.Expect(line.Verdict).To(Equal(search.Fail))
	p.Expect(output).To(ContainSubstring("the failure repeats"))

	_, output, passed = p.goTest("MENDED=1", "RECONSIM_RUNS=5")
	p.Expect(passed).To(BeTrue(), output)
	p.Expect(output).To(ContainSubstring("every departure still applies, and no-leaks now holds"))
}

func FuzzWidgets(f *testing.F) {
	path := filepath.Join(f.TempDir(), "s.yaml")
	text := fixture.Text("s", "explore: {samples: [{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {size: 1}}]}")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		f.Fatal(err)
	}
	widgets(reportSize, nil).Fuzz(f, path)
}
