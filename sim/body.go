package sim

import (
	"context"
	"fmt"
	goruntime "runtime"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconsim/reconsim/internal/operator/callsite"
	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/scenarios"
)

// Cluster is what a test body has in one run: a client, as under envtest, and a
// way to fail. Give it to gomega.NewWithT, whose Eventually and Consistently then
// wait on the virtual clock. The body must not fail through the test's own T.
type Cluster struct {
	client.Client
	ctx     context.Context
	session engine.Session
}

// Context returns a context that ends with the run.
func (c *Cluster) Context() context.Context { return c.ctx }

// Config returns a configuration for further clients of the run's API server.
func (c *Cluster) Config() *rest.Config { return rest.CopyConfig(c.session.Config) }

// Settle pauses faults and waits until nothing changes any more.
func (c *Cluster) Settle() { c.session.Settle() }

// Errorf breaks the assert property, and lets the body go on.
func (c *Cluster) Errorf(format string, args ...any) {
	message := strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " ")
	c.session.Fail(callsite.Innermost(callsite.Capture().Frames()) + ": " + message)
}

// Fatalf breaks the assert property, and ends the body. The run goes on to teardown.
func (c *Cluster) Fatalf(format string, args ...any) {
	c.Errorf(format, args...)
	goruntime.Goexit()
}

// Helper does nothing. Assertion libraries ask for it.
func (*Cluster) Helper() {}

func bodyOf(body func(*Cluster), scheme *runtime.Scheme) func(context.Context, engine.Session) {
	return func(ctx context.Context, session engine.Session) {
		c, err := client.New(session.Config, client.Options{Scheme: scheme})
		if err != nil {
			session.Fail("making the body's client: " + err.Error())
			return
		}
		body(&Cluster{Client: c, ctx: ctx, session: session})
	}
}

// Test runs a body that is written as for envtest under many seeds. The scenario
// file says what is installed, which faults strike and how many seeds to run, and
// its steps, if any, come before the body. It all happens in this process.
func (h Harness) Test(t *testing.T, scenario string, body func(*Cluster)) {
	t.Helper()
	if role := roleOf(t); role != "" {
		if role == seekingReplay {
			answerSeeker(t, scenario)
		}
		return // This process serves another call.
	}
	s, err := readSettings()
	if err != nil {
		t.Fatal(err)
	}
	s.shrink = s.shrinkBudget(t.Deadline())
	all := mustLoad(t, scenario)
	if s.replay != nil {
		demandPlayer(t, s.replay, all...)
		all = slices.DeleteFunc(all, func(loaded *scenarios.Scenario) bool { return !isOfOne(s.replay, loaded) })
	}
	for _, loaded := range all {
		result, err := h.check(t.Context(), loaded, Options{Body: body}, s)
		if err != nil {
			t.Fatal(err)
		}
		report(t, result.found)
	}
}

func mustLoad(t testing.TB, pattern string) []*scenarios.Scenario {
	t.Helper()
	all, err := scenarios.Load(pattern)
	if err != nil {
		t.Fatal(err)
	}
	return all
}
