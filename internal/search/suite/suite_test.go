package suite

import (
	"math/rand/v2"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/reconsim/reconsim/internal/operator/build/wire"
	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/internal/play/lack"
	"github.com/reconsim/reconsim/internal/play/specs"
	"github.com/reconsim/reconsim/internal/search"
)

func TestFlagsAreThoseOfGoTest(t *testing.T) {
	g := NewWithT(t)
	var f Flags
	g.Expect(f.ParseFlags(strings.Fields("-v -run A -test.timeout=1s --ginkgo.focus b -tags e2e -coverprofile c.out -own value -args -run"))).To(Succeed())
	g.Expect(f).To(Equal(Flags{
		Args: strings.Fields("-test.v -test.run=A -test.timeout=1s -ginkgo.focus=b -own value -run"), Tags: "e2e", CoverProfile: "c.out", Verbose: true,
	}))
	g.Expect(f.ParseFlags([]string{"-run"})).To(MatchError("-run needs a value"))
}

// run is one in which the named specs ran. Those with a "!" failed, and those with a "?" failed for a gap.
func run(seed int, names string) runner.Outcome {
	outcome := runner.Outcome{Digest: uint64(seed), Suite: &engine.SuiteRun{Servers: 1}}
	for name := range strings.FieldsSeq(names) {
		spec := &specs.Spec{Spec: wire.Spec{Kind: wire.GinkgoSpec, Name: name[:1], Failed: len(name) > 1, Message: "::error::no"}}
		if strings.HasSuffix(name, "?") {
			spec.Lacks = []lack.Lack{{Kind: lack.Command, Name: "helm"}}
		}
		outcome.Suite.Specs = append(outcome.Suite.Specs, spec)
	}
	return outcome
}

func resultOf(order []int, runs ...string) *Result {
	tally := newTally(&Result{Verdict: search.Inconclusive})
	for _, seed := range order {
		tally.add(int64(seed), run(seed, runs[seed]))
	}
	tally.close(false, false)
	return tally.result
}

func TestFailuresAreToldApartInAnyOrderOfRuns(t *testing.T) {
	g, runs := NewWithT(t), []string{"a! b c d e? f", "a! b! c! d! e? f", "a! b c d! e? f", "a! b c d e? f"}
	r := resultOf([]int{0, 1, 2, 3}, runs...)
	failure := func(spec, label string, failed int, seed int64, after string) OmegaMatcher {
		return And(HaveField("Spec", spec), WithTransform((*Failure).label, Equal(label)), HaveField("Failed", failed), HaveField("Seed", seed), HaveField("After", after))
	}
	g.Expect(r.Verdict).To(Equal(search.Fail))
	g.Expect(r.Failures).To(HaveExactElements(
		failure("a", alwaysFails, 4, 0, ""), failure("d", flakes, 2, 2, ""), failure("b", flakes, 1, 1, ""),
		failure("c", flakes, 1, 1, "b"), failure("e", unjudged, 4, 0, ""),
	))
	for seed := range uint64(10) {
		g.Expect(resultOf(rand.New(rand.NewPCG(seed, 0)).Perm(len(runs)), runs...)).To(Equal(r))
	}
	var text strings.Builder
	WriteText(&text, r)
	g.Expect(text.String()).To(And(ContainSubstring("6 specs, 4 runs: 1 always failed, 3 flaked, 1 not judged"), Not(MatchRegexp(`(?m)^\s*::`))))
}

func TestAGapIsNeitherAPassNorAFailure(t *testing.T) {
	g := NewWithT(t)
	g.Expect(resultOf([]int{0}, "a b?").Verdict).To(Equal(search.Inconclusive))
	g.Expect(resultOf([]int{0}, "").Skipped).To(Equal("no test ran"))
	g.Expect(resultOf([]int{0}, "a b").Verdict).To(Equal(search.Pass))
}
