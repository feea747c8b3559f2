package cli

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/reconsim/reconsim/internal/search"
)

// warned returns a scenario whose operator exits after its CRD was deleted.
func warned(t *testing.T) string {
	config, err := filepath.Abs("../../scenarios/catalog/swallowed-error/config")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return write(t, "s.yaml", header+"install: ['"+config+"']\nfaults: none\nwithin: 10m\nruns: 2\nsteps:\n  - wait: 1m\n  - settle: {}\n"+
		"  - delete: {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, name: monitors.example.com}\n  - settle: {}\n  - restart: monitors\n")
}

func TestAWarningFailsOnlyAStrictRunOrReplay(t *testing.T) {
	g, scenario := NewWithT(t), warned(t)
	line := decode(t, reconsim(t, asExpected, "run", scenario, "--workers=1", "--json", "--report", t.TempDir(), "--shrink=1h"))
	g.Expect(line).To(And(HaveField("Verdict", search.Pass), HaveField("Runs", 2), HaveField("Violations", BeEmpty())))
	g.Expect(line.Warnings).To(ConsistOf(And(HaveField("Property", "stays-up"), HaveField("Report", BeARegularFile()))))
	saved := line.Warnings[0].Replay
	g.Expect(os.ReadFile(saved)).To(And(ContainSubstring("CustomResourceDefinition"), Not(ContainSubstring("wait:"))), "it is shrunk")

	g.Expect(reconsim(t, asExpected, "replay", "-q", saved)).To(ContainSubstring("stays-up breaks again, but that is a warning"))
	g.Expect(reconsim(t, unexpected, "replay", "-q", saved, "--strict")).To(ContainSubstring("the failure repeats"))

	line = decode(t, reconsim(t, unexpected, "run", scenario, "--workers=1", "--json", "--strict"))
	g.Expect(line).To(And(HaveField("Verdict", search.Fail), HaveField("Runs", 1), HaveField("Violations", HaveLen(1)), HaveField("Warnings", HaveLen(1))))
	g.Expect(reconsim(t, asExpected, "run", "missing-verb/fixed", "--runs=1", "--json", "--strict")).To(ContainSubstring(`"warnings":[]`))

	t.Setenv("RECONSIM_STRICT", "1")
	reconsim(t, unexpected, "replay", "-q", saved)
}

func TestAWarningFailsOnlyAStrictHuntOrMerge(t *testing.T) {
	g, scenario := NewWithT(t), warned(t)
	t.Chdir(t.TempDir())
	var shards []string
	for _, shard := range []string{"0/2", "1/2"} {
		file, err := os.CreateTemp(".", "*.json")
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(Main([]string{"hunt", scenario, "--runs=4", "--workers=1", "--json", "--shard", shard}, file, t.Output())).To(BeZero())
		g.Expect(file.Close()).To(Succeed())
		shards = append(shards, file.Name())
	}
	g.Expect("testdata").NotTo(BeADirectory(), "a warning is no regression")
	g.Expect(reconsim(t, asExpected, "merge", shards[0], shards[1])).To(And(HavePrefix("PASS"), ContainSubstring("Warning: 4 of 4 runs")))
	strict := reconsim(t, unexpected, "merge", shards[0], shards[1], "--strict", "--json", "--junit=hunt.xml")
	g.Expect(decode(t, strict).Warnings).To(ConsistOf(HaveField("Count", 4)))
	reconsim(t, unexpected, "merge", write(t, "merged.json", strict))

	g.Expect(reconsim(t, asExpected, "hunt", scenario, "--runs=1", "--workers=1", "--report=out")).To(ContainSubstring("Saved:   out"))
	g.Expect(os.ReadFile("out/index.html")).To(ContainSubstring("stays-up (warning)"))
	g.Expect(reconsim(t, unexpected, "hunt", scenario, "--runs=1", "--workers=1", "--strict", "--shrink=0")).To(
		And(ContainSubstring("1 finding\n"), ContainSubstring("--runs 1 --strict")))
}
