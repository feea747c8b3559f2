//go:build linux || darwin

package programs

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mattn/go-shellwords"
	. "github.com/onsi/gomega"

	"github.com/reconsim/reconsim/internal/output/ci"
	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/internal/search/suite"
)

// inSuites makes a copy of the suites of testdata the working directory.
func inSuites(t *testing.T) repository {
	r := newRepository(t, "suites")
	t.Chdir(r.dir)
	return r
}

// test runs `reconsim test --json` on one package.
func (r repository) test(status int, args ...string) (result suite.Result) {
	stdout, _ := r.reconsim(status, append([]string{"test", "--json"}, args...)...)
	r.ExpectWithOffset(1, json.Unmarshal([]byte(stdout), &result)).To(Succeed(), stdout)
	return result
}

func TestPlantedFlakesAreFoundAndSoundSpecsPass(t *testing.T) {
	r := inSuites(t)
	result := r.test(1, "./flaky", "--runs", "30", "--report", "report", "--junit", "junit.xml")
	r.Expect([]int{result.Runs, result.Specs}).To(Equal([]int{30, 8}))
	flake := func(name, comment, need string) OmegaMatcher {
		return And(HaveField("Spec", "A flaky spec "+name), HaveField("Flaky", true), HaveField("Alone", true), HaveField("Report", BeAnExistingFile()),
			HaveField("Needs", And(ContainElement(MatchRegexp(need)), Or(HaveLen(1), HaveLen(2), HaveLen(3)))),
			WithTransform(func(f *suite.Failure) string { return fmt.Sprintf("%s:%d", f.File, f.Line) }, Equal("flaky/"+r.site("flaky/flaky_test.go", comment))))
	}
	r.Expect(result.Failures).To(ConsistOf(
		flake("reads a lagging cache", "// The cache may", `^the cache saw the create of Widget default/lagging \d+ms late, after the test read it$`),
		flake("deletes before the finalizer is on", "// It may have gone", `default/hasty \d+ms late|default/hasty came \d+ms late`),
		flake("updates without retrying a conflict", "// The status may", `^the test's update of Widget default/contested came \d+ms late, after the controller widget updated it$`),
	))
	r.Expect(r.read("report/index.html")).To(ContainSubstring(filepath.Base(result.Failures[0].Report)))

	var junit struct {
		Cases []ci.Case `xml:"testsuite>testcase"`
	}
	r.Expect(xml.Unmarshal([]byte(r.read("junit.xml")), &junit)).To(Succeed())
	r.Expect(junit.Cases).To(And(HaveLen(9), HaveEach(HaveField("File", "flaky/flaky_test.go")), ContainElements(
		And(HaveField("Name", "A sound spec retries a conflict"), HaveField("Time", BeNumerically(">=", 60)), HaveField("Failure", BeNil())),
		And(HaveField("Name", "A sound spec is not written yet"), HaveField("Skipped", Not(BeNil()))),
		And(HaveField("Name", "A flaky spec reads a lagging cache"), HaveField("Failure.Type", "flaky")),
	)))

	first := result.Failures[0]
	words, err := shellwords.Parse(first.Repeat)
	r.Expect(err).NotTo(HaveOccurred())
	again := r.test(1, words[2:]...)
	r.Expect(again.Specs).To(Equal(1))
	r.Expect(again.Failures).To(ConsistOf(And(HaveField("Spec", first.Spec), HaveField("Message", first.Message))))
}

func TestPlainTestsRunAsOnEnvtest(t *testing.T) {
	r := inSuites(t)
	t.Setenv("KUBECONFIG", r.write("kubeconfig", ""))
	t.Setenv("TROUBLE", "command")
	stdout, _ := r.reconsim(0, "test", "./plain", "./unit", "--runs", "4", "--shard", "1/2", "--", "-coverpkg", "./widget", "-coverprofile=cover.out")
	r.Expect(stdout).To(MatchRegexp(`^SKIP  example.com/suites/unit  its tests do not use envtest
PASS  example.com/suites/plain  7 specs, 2 runs; coverage: [1-9]\d*\.\d% of statements
  left to go test: TestTrouble uses no environment, and needs the command helm
$`))
	r.Expect(r.read("cover.out")).To(And(HavePrefix("mode: set\nexample.com/suites/widget/widget.go:"), ContainSubstring(" 1\n"), ContainSubstring(" 0\n")))
	r.Expect(r.read("plain/testdata/greeting.txt")).To(Equal("hello\n"))
	r.Expect(os.ReadDir(r.path("plain/testdata"))).To(HaveLen(1))
	r.Expect(r.path("unit/unit_test.go")).To(BeAnExistingFile())
}

func TestASuiteThatGoesWrongSaysHow(t *testing.T) {
	r := inSuites(t)
	result := r.test(1, "./plain", "--runs", "2", "--controllers", "--env", "TROUBLE=fails")
	r.Expect(result.Failures).To(ConsistOf(
		And(HaveField("Spec", "TestNothingCollects"), HaveField("Failed", 2), HaveField("Flaky", false), HaveField("Message", ContainSubstring("not found"))),
		And(HaveField("Spec", "TestTrouble/inner_one"), HaveField("Message", "<(secret 1)> is wrong"),
			HaveField("Repeat", "reconsim test ./plain --seed 0 --runs 1 --controllers --env TROUBLE=fails -- '-test.run=^TestTrouble$/^inner_one$'")),
	))
	for trouble, message := range map[string]string{"panics": "panic: in a goroutine", "exits": "exited with status 7", "hangs": "it hangs"} {
		result = r.test(1, "./plain", "--seed", "5", "--runs", "1", "--env", "TROUBLE="+trouble, "--", "-run", "Trouble")
		r.Expect(result.Failures).To(ConsistOf(And(HaveField("Spec", "TestTrouble"), HaveField("Seed", int64(5)), HaveField("Message", ContainSubstring(message)))))
	}
	result = r.test(3, "./plain", "--runs", "1", "--env", "TROUBLE=gap", "--", "-run", "Trouble")
	r.Expect(result.Verdict).To(Equal(search.Inconclusive))
	r.Expect(result.Failures).To(ConsistOf(HaveField("Gap", "the API call get services/proxy")))
}

func TestToTestNothingIsNoPass(t *testing.T) {
	r := inSuites(t)
	r.Expect(r.test(3, "./unit").Reasons).To(ConsistOf("its tests do not use envtest"))
	for args, want := range map[string]string{
		"./absent": "absent", "--faults crash": "not a fault that can strike a test suite", "-- -race": "not supported", "--seed -1": "negative",
		"./plain --json -- -colour": "flag provided but not defined: -colour",
	} {
		_, stderr := r.reconsim(2, append([]string{"test"}, strings.Fields(args)...)...)
		r.Expect(stderr).To(ContainSubstring(want))
	}
}
