package hunt

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/reconsim/reconsim/internal/oracle/runner"
	"github.com/reconsim/reconsim/scenarios"
)

func shardLine(t *testing.T, options Options, outcome func(runner.Job) runner.Outcome) string {
	t.Helper()
	return jsonOf(t, newRig(options, outcome).run(t))
}

// merge writes the texts to 0.json, 1.json and so on, and merges those.
func merge(t *testing.T, texts ...string) ([]*Result, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	var paths []string
	for i, text := range texts {
		paths = append(paths, fmt.Sprintf("%d.json", i))
		NewWithT(t).Expect(os.WriteFile(paths[i], []byte(text), 0o600)).To(Succeed())
	}
	return Merge(paths)
}

func TestMergedShardsEqualOneHunt(t *testing.T) {
	g := NewWithT(t)
	outcome := func(job runner.Job) runner.Outcome {
		if job.Seed%25 == 9 {
			return runner.Outcome{NoVerdict: "it hangs"}
		}
		return twoBugs(job)
	}
	whole := newRig(Options{Runs: 100, Shrink: time.Minute}, outcome).run(t)[0]
	for _, count := range []int{1, 3, 7} {
		var lines []string
		for index := count - 1; index >= 0; index-- {
			lines = append(lines, shardLine(t, Options{Runs: 100, Shrink: time.Minute, Shard: Shard{index, count}}, outcome))
		}
		merged, err := merge(t, lines...)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(merged[0].Seeds).To(HaveLen(count))
		merged[0].Seeds, merged[0].Shard, merged[0].Plan.Shards = whole.Seeds, Whole, 1
		g.Expect(jsonOf(t, merged)).To(Equal(jsonOf(t, []*Result{whole})))
	}
}

func TestAMergeCanBeMergedAgain(t *testing.T) {
	g := NewWithT(t)
	var lines []string
	for index := range 3 {
		lines = append(lines, shardLine(t, Options{Runs: 30, Shard: Shard{index, 3}}, twoBugs))
	}
	again := func(texts ...string) string {
		results, err := merge(t, texts...)
		g.Expect(err).NotTo(HaveOccurred())
		return jsonOf(t, results)
	}
	all := again(lines...)
	g.Expect(again(again(lines[2], lines[0]), lines[1])).To(Equal(all))
	g.Expect(again(all)).To(Equal(all))
}

func TestAMissingShardIsNoPass(t *testing.T) {
	g := NewWithT(t)
	results, err := merge(t, shardLine(t, Options{Runs: 30, Shard: Shard{1, 3}}, passing), "")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(results[0].Trouble()).To(Equal(NoVerdict))
	g.Expect(results[0].Reason).To(Equal("no result from shard 0/3, 2/3"))

	results, err = merge(t, shardLine(t, Options{Runs: 30, Shard: Shard{1, 3}}, twoBugs))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(textOf(results)).To(And(HavePrefix("FAIL"), ContainSubstring("no result from shard 0/3, 2/3")))
}

func TestAShardThatRanNothingIsNoPass(t *testing.T) {
	late := newRig(Options{Seed: 1, Runs: 30, Shard: Shard{1, 2}}, passing)
	idle := newScenarioState(Task{Scenario: late.scenarios[0]}, &late.options, 0).finish(false)
	NewWithT(t).Expect(merge(t, shardLine(t, Options{Runs: 30, Shard: Shard{0, 2}}, passing), jsonOf(t, []*Result{idle}))).To(ConsistOf(And(
		HaveField("Trouble()", NoVerdict), HaveField("Reason", "the time of shard 1/2 ran out before its first seed"))))
}

func TestAnEmptyFileBesideAWholeHuntIsNoPass(t *testing.T) {
	_, err := merge(t, shardLine(t, Options{Runs: 3}, passing), "\n")
	NewWithT(t).Expect(err).To(MatchError(HavePrefix("1.json holds no results")))
}

func TestAFileThatLostItsLastLineIsNoPass(t *testing.T) {
	two := newRig(Options{Runs: 3}, passing)
	two.scenarios = append(two.scenarios, &scenarios.Scenario{Name: "b"})
	first, _, _ := strings.Cut(jsonOf(t, two.run(t)), "\n")
	_, err := merge(t, first)
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("the hunt had 2 scenarios, and the files have results for only 1")))
}

func TestMergeReadsWhatPowerShellWrites(t *testing.T) {
	g, line := NewWithT(t), shardLine(t, Options{Runs: 10}, twoBugs)
	plain, err := merge(t, line)
	g.Expect(err).NotTo(HaveOccurred())
	for _, e := range []encoding.Encoding{
		unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		encoded, err := e.NewEncoder().String(strings.ReplaceAll(line, "\n", "\r\n"))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(merge(t, encoded)).To(Equal(plain))
	}
}

func TestOneShardIsEnoughToMeetAnExpectation(t *testing.T) {
	g := NewWithT(t)
	var lines []string
	for index, want := range []Trouble{None, Unexpected} {
		rig := newRig(Options{Runs: 10, Shard: Shard{index, 2}}, twoBugs)
		rig.scenarios[0].Expect = &scenarios.Expectation{Violation: "terminates"}
		results := rig.run(t)
		g.Expect(results[0].Trouble()).To(Equal(want))
		lines = append(lines, jsonOf(t, results))
	}
	g.Expect(merge(t, lines...)).To(ConsistOf(HaveField("Trouble()", None)))
	g.Expect(merge(t, lines[0])).To(ConsistOf(HaveField("Trouble()", NoVerdict)))
}

func TestHarnessesThatShareAScenarioStayApart(t *testing.T) {
	rig := newRig(Options{Runs: 10}, passing)
	rig.scenarios = append(rig.scenarios, &scenarios.Scenario{Name: "a"})
	NewWithT(t).Expect(merge(t, jsonOf(t, rig.run(t)))).To(HaveLen(2))
}

func TestMergeRefusesBadInput(t *testing.T) {
	line := func(options Options) string { return shardLine(t, options, twoBugs) }
	first, second := line(Options{Runs: 20, Shard: Shard{0, 2}}), line(Options{Runs: 20, Shard: Shard{1, 2}})
	edit := func(pattern, with string) string { return regexp.MustCompile(pattern).ReplaceAllString(second, with) }
	other := `"a" is from another hunt than the one at 0.json:1: `
	for _, test := range []struct{ text, want string }{
		{first, `shard 0/2 of "a" is already at 0.json:1`},
		{line(Options{Runs: 20, Shard: Shard{1, 3}}), other + "the number of shards is 3 here and 2 there"},
		{line(Options{Runs: 20, Seed: 5, Shard: Shard{1, 2}}), other + "--seed is 5 here and 1 there"},
		{line(Options{For: time.Second, Shard: Shard{1, 2}}), other + "it has no --runs here and --runs 20 there"},
		{edit(`"content":"`, `"content":"0`), other + "the scenario, or a file that it names, differs"},
		{second[:len(second)/2], "unexpected end of JSON input"},
		{"PASS  a  20 runs\n", "not a result of `reconsim hunt --json`: invalid character 'P'"},
		{`{"scenario":"a","verdict":"pass","runs":3}`, "it needs scenario, plan and seeds"},
		{"[1]", "the line cannot be a JSON array"},
		{edit(`"runs":10`, `"runs":"ten"`), "runs cannot be a JSON string"},
		{edit(`"runs":10`, `"runs":-1`), "a count is negative"},
		{edit(`"runs":10`, `"runs":1`), "its findings count 5 runs, but it has only 1"},
		{edit(`"findings":\[`, `"findings":[null,`), "each finding needs a property"},
		{edit(`"verdict":"fail"`, `"verdict":"pass"`), `the verdict "pass" does not follow`},
		{edit(`"digest":"`, `"digest":"x`), "is not a hexadecimal number"},
		{edit(`"shards":2`, `"shards":1000000000`), "must be from 1 to"},
		{edit(`"shard":1,`, `"shard":2,`), "a shard that a hunt of 2 does not have"},
		{edit(`"sketch":"....`, `"sketch":"`), "its sketch is damaged"},
		{edit(`,"sketch":"[^"]*"`, ""), "it has no sketch"},
	} {
		_, err := merge(t, first, "\n"+test.text)
		if err == nil || !strings.HasPrefix(err.Error(), "1.json:2: ") || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q at 1.json:2", err, test.want)
		}
	}
	if _, err := merge(t, "", "\n"); err == nil || !strings.Contains(err.Error(), "hold no results") {
		t.Errorf("empty files: %v", err)
	}
}
