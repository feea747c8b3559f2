package hunt_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/reconsim/reconsim/internal/search/hunt"
)

const quickly = " --runs 30 --workers 1 --shrink 0"

func TestABaselineLetsOnlyKnownFindingsPass(t *testing.T) {
	p := newProject(t)
	p.env = append(p.env, "GITHUB_ACTIONS=true")
	_, stderr := p.run(2, "hunt bug/bug.yaml --baseline known.yaml")
	p.Expect(stderr).To(ContainSubstring("known.yaml does not exist"))

	stdout, stderr := p.run(0, "hunt bug/bug.yaml --baseline known.yaml --update-baseline --json --sarif out.sarif --junit out.xml"+quickly)
	p.Expect(p.result(stdout)).To(And(HaveField("AsExpected", true), HaveField("Findings", HaveEach(HaveField("Known", true)))))
	p.Expect(stderr + p.read("out.xml")).NotTo(Or(ContainSubstring("::error"), ContainSubstring("<failure")))
	p.Expect(p.read("out.sarif")).To(And(ContainSubstring(`"baselineState": "unchanged"`), ContainSubstring(`"uri": "bug/bug.yaml"`)))
	p.write("0.json", stdout)
	p.run(1, "merge 0.json")
	text, _ := p.run(0, "merge 0.json --baseline known.yaml")
	p.Expect(text).To(And(HavePrefix("KNOWN "), ContainSubstring("In the baseline: ")))

	// A known finding does not make up for runs that were never made.
	p.write("cut.json", strings.Replace(stdout, `"reference":true`, `"reference":true,"interrupted":true`, 1))
	p.run(3, "merge cut.json --baseline known.yaml")

	p.write("known.yaml", strings.Replace(p.read("known.yaml"), "property: no-leaks", "property: settles", 1))
	_, stderr = p.run(1, "merge 0.json --baseline known.yaml --sarif out.sarif")
	p.Expect(stderr).To(And(MatchRegexp(`known.yaml:\d+: this settles finding was not seen`), ContainSubstring("::error")))
	p.Expect(p.read("out.sarif")).To(ContainSubstring(`"baselineState": "new"`))
}

func TestALaterHuntKeepsWhatAFolderHas(t *testing.T) {
	p := newProject(t)
	p.Expect(os.Mkdir(filepath.Join(p.dir, "out"), 0o700)).To(Succeed())
	p.write("out/index.html", "mine")
	stdout, _ := p.run(1, "hunt bug/bug.yaml --json --report out"+quickly)
	found := p.result(stdout).Findings[0]
	p.Expect(found.Site).To(MatchRegexp(`^\w+\.go:\d+$`))
	p.Expect(p.read(found.Markdown)).To(And(HavePrefix("# no-leaks: "), ContainSubstring("```yaml\n   apiVersion: "),
		ContainSubstring("2. Delete what these steps have made."), ContainSubstring("reconsim replay "+found.Replay)))
	p.Expect(p.read("out/index-1.html")).To(Equal("mine"))

	page := filepath.Base(found.Report)
	p.run(0, "hunt finalizer-rename/fixed --runs 1 --workers 1 --report out")
	p.Expect(p.read("out/index.html")).To(And(ContainSubstring(page), ContainSubstring(">FAIL<"), ContainSubstring("finalizer-rename/fixed")))

	p.write("bug/bug.yaml", strings.ReplaceAll(p.read("bug/bug.yaml"), "@bug", "@fixed"))
	p.run(0, "hunt bug/bug.yaml --runs 2 --shard 0/2 --workers 1 --report out")
	p.Expect(p.read("out/index.html")).To(And(ContainSubstring(page), ContainSubstring("Found earlier"), Not(ContainSubstring(">FAIL<"))))

	p.Expect([]error{os.Remove(filepath.Join(p.dir, found.Report)), os.Remove(filepath.Join(p.dir, found.Replay))}).To(HaveEach(Succeed()))
	p.run(0, "hunt finalizer-rename/fixed --runs 1 --workers 1 --report out")
	p.Expect(p.read("out/index.html")).NotTo(ContainSubstring(filepath.Base(found.Replay)))
}

func TestAFileThatCannotBeWrittenIsNotCalledSaved(t *testing.T) {
	p := newProject(t)
	p.write("testdata", "a file")
	for _, line := range []string{"hunt bug/bug.yaml", "run bug/bug.yaml --report testdata"} {
		stdout, stderr := p.run(2, line+quickly)
		p.Expect(stdout).To(ContainSubstring("no-leaks"))
		p.Expect(stderr).To(ContainSubstring("cannot write the replay file"))
		p.Expect(stdout + stderr).NotTo(MatchRegexp(`Saved:|saved as|Report:`))
	}
}

func TestAReportHasNoSecretAndItsCommandsHaveTheirFlags(t *testing.T) {
	p := newProject(t)
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {password: hunter2-%s}}"
	p.write("bug/bug.yaml", strings.Replace(p.read("bug/bug.yaml"), "\nsteps:\n",
		"\ngiven:\n  - "+strings.ReplaceAll(secret, "%s", "given")+"\nsteps:\n  - apply: "+strings.ReplaceAll(secret, "%s", "applied")+"\n", 1))
	stdout, _ := p.run(1, "run bug/bug.yaml --json --report out"+quickly)
	replay := p.result(stdout).Replay
	p.write(replay, strings.Replace(p.read(replay), "(redacted)", "hunter2-typed", 1))
	_, operator, _ := strings.Cut(p.read(replay), "operators: [")
	operator, _, _ = strings.Cut(operator, "]")
	stdout, _ = p.run(1, "replay "+replay+" --json --strict --report again --operator "+operator)
	page := p.result(stdout).Report
	p.Expect(p.read(strings.TrimSuffix(page, "html") + "md")).To(And(ContainSubstring("name: given"), ContainSubstring("name: applied"), ContainSubstring("password: (redacted")))
	p.Expect(p.read(page)).To(And(
		Not(ContainSubstring("hunter2")), ContainSubstring(replay+" --strict --operator "+operator), ContainSubstring(`"--kubeconfig kubeconfig --operator `+operator+`"`),
	))
}

func TestAGuidedFindingIsRepeatedFromItsFile(t *testing.T) {
	findings := []*hunt.Finding{
		{Sighting: hunt.Sighting{Guided: true, Files: hunt.Files{Replay: "-a b.yaml"}}},
		{Sighting: hunt.Sighting{Guided: true}},
		{Sighting: hunt.Sighting{Repeat: "by its seed", Files: hunt.Files{Replay: "c.yaml"}}},
	}
	hunt.Folder{Flags: []string{"--pkg", "./sim"}}.RepeatGuided([]*hunt.Result{{Findings: findings}})
	NewWithT(t).Expect(findings).To(HaveExactElements(
		HaveField("Repeat", "reconsim replay './-a b.yaml' --pkg ./sim"), HaveField("Repeat", ""), HaveField("Repeat", "by its seed"),
	))
}
