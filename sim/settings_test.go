package sim_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/sim"
)

// TestUsersBody stands for a user's test with a body, which fails if BODY is "fails".
func TestUsersBody(t *testing.T) {
	if os.Getenv("BODY") == "" {
		t.Skip("run by the tests below")
	}
	unruly().Test(t, "body/b.yaml", func(c *sim.Cluster) {
		NewWithT(c).Expect(os.Getenv("BODY")).NotTo(Equal("fails"))
	})
}

func (p project) withBody(version, rest string) project {
	p.Expect(os.Mkdir(filepath.Join(p.dir, "body"), 0o700)).To(Succeed())
	p.Expect(os.WriteFile(filepath.Join(p.dir, "body", "b.yaml"), []byte(fixture.Text("b", "operators: [widgets@"+version+"]\n"+rest)), 0o600)).To(Succeed())
	return p
}

func TestAStrayVariableFailsTheTest(t *testing.T) {
	t.Parallel()
	p := newProject(t, "prints", "runs: 1\n"+oneWidget).withBody("prints", "runs: 1\n"+oneWidget)
	for variable, hint := range map[string]string{"RECONSIM_WORKER=2": "RECONSIM_WORKERS?", "RECONSIM_SEDE=2": "RECONSIM_SEED?"} {
		for _, test := range []string{"^TestUsersTest$", "^TestUsersBody$"} {
			output, passed := p.run(test, variable, "BODY=passes")
			p.Expect(passed).To(BeFalse(), output)
			p.Expect(output).To(ContainSubstring("did you mean " + hint))
		}
	}
}

func TestAReplayFileThatNoTestPlaysFailsTheTest(t *testing.T) {
	t.Parallel()
	p := newProject(t, "careless", cloud+oneWidget).withBody("prints", oneWidget)
	found, _, _ := p.goTest()
	env := []string{"RECONSIM_REPLAY=" + found.Replay, "MENDED=1", "BODY=fails"}

	output, passed := p.run("^TestUsers", env...)
	p.Expect(passed).To(BeTrue(), output)
	p.Expect(output).To(ContainSubstring("no-leaks now holds"))

	output, passed = p.run("^TestUsersBody$", env...)
	p.Expect(passed).To(BeFalse(), output)
	p.Expect(output).To(ContainSubstring(`none of the tests that are run in this package has its scenario, "s"`))

	output, passed = p.run("^TestUsersTest$/./^other$", env...)
	p.Expect(passed).To(BeFalse(), output)
	p.Expect(output).To(ContainSubstring(`leaves out its scenario, "s"`))
}

func TestAFailureOfABodyIsSavedOnlyIfTheFileShowsIt(t *testing.T) {
	t.Parallel()
	p := newProject(t, "prints", oneWidget).withBody("careless", cloud+oneWidget)
	files := func(dir string) ([]string, error) { return filepath.Glob(filepath.Join(p.dir, dir, "*")) }

	output, passed := p.run("^TestUsersBody$", "BODY=fails", "RECONSIM_REPORT=body-bug")
	p.Expect(passed).To(BeFalse(), output)
	p.Expect(files("body-bug")).To(ConsistOf(HaveSuffix(".html"), HaveSuffix(".md")))

	output, passed = p.run("^TestUsersBody$", "BODY=passes", "RECONSIM_REPORT=operator-bug")
	p.Expect(passed).To(BeFalse(), output)
	saved, _ := files("operator-bug") // The pattern is well formed.
	p.Expect(saved).To(HaveExactElements(HaveSuffix(".html"), HaveSuffix(".md"), HaveSuffix(".yaml")))

	output, passed = p.run("^TestUsersBody$", "BODY=fails", "MENDED=1", "RECONSIM_REPLAY="+saved[2])
	p.Expect(passed).To(BeFalse(), "the file is played with the body\n%s", output)
}
