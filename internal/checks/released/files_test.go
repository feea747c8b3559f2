package released

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/reconsim/reconsim/scenarios"
)

// result has the fields of a JSON line that these tests read. It is no type of the
// product's, which would follow a renamed field.
type result struct {
	Verdict, Digest string
	Runs, Steps     int
	Violations      []struct{ Property string }
	Findings        []struct {
		Property string
		Count    int
	}
}

func decode(t *testing.T, line string) (r result) {
	t.Helper()
	NewWithT(t).Expect(json.Unmarshal([]byte(line), &r)).To(Succeed(), line)
	return r
}

var shrunkName = regexp.MustCompile(`-bug-(.+)-[0-9a-f]{6}\.yaml$`)

func TestShrunkFilesStillFail(t *testing.T) {
	paths, err := filepath.Glob(release + "/*-bug-*.yaml")
	NewWithT(t).Expect(paths, err).To(HaveLen(17))
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			replayed := decode(t, expect(t, 1, "replay", path, "--json", "--workers=1"))
			NewWithT(t).Expect(replayed.Violations).To(ContainElement(HaveField("Property", shrunkName.FindStringSubmatch(path)[1])))
		})
	}
}

// Only its seed says what such a file does, and a later scheduler may draw otherwise.
func TestAnUnshrunkFileFailsOrSaysThatItNoLongerFits(t *testing.T) {
	g, path := NewWithT(t), release+"/late-id-unshrunk.yaml"
	file, err := scenarios.LoadReplay(path)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(*file).To(And(
		HaveField("Seed", int64(3)), HaveField("Shrunk", false), HaveField("Violation.Violation", "no-duplicates"),
		HaveField("Scenario.Operators", ConsistOf(HaveField("String()", "queues@bug"))),
		HaveField("Scenario.Steps", HaveExactElements(HaveField("Objects", HaveLen(3)), HaveField("Verb", scenarios.Settle))),
	))
	status, stdout, stderr := reconsim("replay", path, "--quiet", "--workers=1")
	if status == 1 {
		g.Expect(stdout).To(ContainSubstring("no-duplicates"))
	} else {
		g.Expect(stdout).To(MatchRegexp(`no longer (fit|appl)`), stderr)
	}
}

func TestShardsStillMerge(t *testing.T) {
	bug, fixed, _ := strings.Cut(expect(t, 0, "merge", release+"/shard-1.json", release+"/shard-0.json", "--json"), "\n")
	NewWithT(t).Expect(decode(t, fixed)).To(And(HaveField("Verdict", "pass"), HaveField("Runs", 40)))
	NewWithT(t).Expect(decode(t, bug)).To(And(
		HaveField("Verdict", "fail"), HaveField("Runs", 40), HaveField("Steps", 2035+2027), HaveField("Digest", "182a07f9db52dbbc"),
		HaveField("Findings", ContainElement(HaveField("Property", "no-duplicates"))),
	))
}
