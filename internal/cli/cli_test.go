package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/reconsim/reconsim/internal/search"
	"github.com/reconsim/reconsim/internal/search/worker"
)

func TestMain(m *testing.M) {
	if os.Getenv(worker.Variable) != "" {
		os.Exit(Main(nil, os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

// reconsim runs the command and demands an exit status.
func reconsim(t *testing.T, want status, args ...string) string {
	t.Helper()
	var out strings.Builder
	if got := Main(args, &out, &out); got != int(want) {
		t.Fatalf("%v: exit status %d, want %d\n%s", args, got, want, &out)
	}
	return out.String()
}

func decode(t *testing.T, text string) (line search.Line) {
	t.Helper()
	NewWithT(t).Expect(json.Unmarshal([]byte(text), &line)).To(Succeed(), text)
	return line
}

func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	NewWithT(t).Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return path
}

func TestRunExplainsAStuckFinalizerOnOneScreen(t *testing.T) {
	g := NewWithT(t)
	out := reconsim(t, asExpected, "run", "webhook-denial/bug")
	g.Expect(out).To(And(
		ContainSubstring(`finalizer "alertsapmconditions.finalizers.nr.k8s.newrelic.com" holds it`),
		MatchRegexp(`\(condition\.go:\d+\) tried to remove it and was refused`),
		ContainSubstring(`admission webhook "valertsapmcondition.kb.io" denied the request: resource not found`),
		MatchRegexp(`\[\d+ times in `),
		MatchRegexp(`Repeat:  reconsim run webhook-denial/bug --seed \d+ --runs 1\n`),
	))
	g.Expect(strings.Count(out, "\n")).To(BeNumerically("<=", 40))
	g.Expect(reconsim(t, asExpected, "run", "finalizer-rename/bug")).To(And(
		ContainSubstring(`finalizer "namespace-config-operator" holds it`), ContainSubstring("no new finalizers can be added")))
}

const header = "apiVersion: reconsim/v1\nkind: Scenario\nmetadata: {name: s}\noperators: [monitors@fixed]\n"

func TestExitStatus(t *testing.T) {
	config, err := filepath.Abs("../../scenarios/catalog/swallowed-error/config")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	installed := header + "install: ['" + config + "']\n"
	for name, c := range map[string]struct {
		command, scenario string
		want              status
		says              string
	}{
		"a pass":                  {"run", installed + "runs: 2\nsteps: [{settle: {}}]", asExpected, "PASS"},
		"a violation":             {"run", header + "steps: [{settle: {}}]", unexpected, "stays-up"},
		"a bug that is not there": {"run", installed + "runs: 2\nsteps: [{settle: {}}]\nexpect: {violation: terminates}", unexpected, "but 2 runs passed"},
		"another bug":             {"run", header + "steps: [{settle: {}}]\nexpect: {violation: terminates}", unexpected, "this is not it"},
		"an unknown field":        {"run", header + "stpes: []", badInput, `it's a file.yaml:5: .*did you mean "steps"`},
		"an unknown operator":     {"run", header + "steps: [{restart: monitor}]", badInput, `file.yaml:5: unknown operator`},
		"a missing file":          {"run", header + "steps: [{apply: gone.yaml}]", badInput, `file.yaml:5: .*gone.yaml`},
		"an invalid object": {"validate", installed + "steps: [{apply: {apiVersion: example.com/v1, kind: Monitor, metadata: {name: a}, spec: {size: big}}}]",
			badInput, `file.yaml:6: .*spec.size`},
	} {
		t.Run(name, func(t *testing.T) {
			out := reconsim(t, c.want, c.command, "--workers=1", write(t, "it's a file.yaml", c.scenario))
			NewWithT(t).Expect(out).To(MatchRegexp(c.says))
			if name == "a violation" {
				NewWithT(t).Expect(out).To(ContainSubstring(`it'\''s a file.yaml' --seed 1`))
			}
		})
	}
	reconsim(t, badInput, "run", "webhook-denial", "--runs", "0")
	reconsim(t, badInput, "serve", "--addr", "0.0.0.0:0")
	reconsim(t, badInput, "frobnicate")
}

func TestAStrayVariableIsBadInput(t *testing.T) {
	t.Setenv("RECONSIM_WORKER", "2")
	NewWithT(t).Expect(reconsim(t, badInput, "run", "missing-verb/fixed")).To(ContainSubstring("did you mean RECONSIM_WORKERS?"))
}

func TestReplay(t *testing.T) {
	g := NewWithT(t)
	line := decode(t, reconsim(t, asExpected, "run", "late-id/bug", "--json", "--report", t.TempDir()))
	g.Expect(line).To(And(HaveField("Verdict", search.Fail), HaveField("AsExpected", true), HaveField("Report", BeARegularFile())))
	g.Expect(reconsim(t, unexpected, "replay", line.Replay)).To(And(ContainSubstring("-- teardown"), ContainSubstring("the failure repeats")))
	g.Expect(reconsim(t, asExpected, "replay", "-q", line.Replay, "--operator", "queues@fixed")).To(ContainSubstring("no-duplicates"))

	saved, err := os.ReadFile(line.Replay)
	g.Expect(err).NotTo(HaveOccurred())
	edited := func(old, replacement string) string {
		g.Expect(string(saved)).To(ContainSubstring(old))
		return write(t, "edited.yaml", strings.ReplaceAll(string(saved), old, replacement))
	}
	g.Expect(reconsim(t, unexpected, "replay", "-q", edited("POST", "PUT"))).To(And(ContainSubstring("no longer applies"), ContainSubstring("near it does not")))
	g.Expect(reconsim(t, noVerdict, "replay", edited("kind: Queue", "kind: Stack"))).To(ContainSubstring("cannot be played"))
	g.Expect(reconsim(t, badInput, "replay", edited("reconsim/v1", "reconsim/v2"))).To(MatchRegexp(`edited.yaml:\d+: `))
	reconsim(t, badInput, "replay", write(t, "cut.yaml", string(saved[:len(saved)/2])))
}

func TestListAndVersion(t *testing.T) {
	g := NewWithT(t)
	g.Expect(reconsim(t, asExpected, "list")).To(MatchRegexp(`webhook-denial/bug +terminates`))
	g.Expect(reconsim(t, asExpected, "validate")).To(ContainSubstring("ok  webhook-denial/fixed"))
	g.Expect(reconsim(t, asExpected, "version")).To(HavePrefix("reconsim "))
}

func TestPkgDrivesAUsersTestPackage(t *testing.T) {
	t.Chdir("../../examples/widgets")
	out := reconsim(t, asExpected, "run", "--pkg", ".", "--test", "TestLifecycle", "--runs", "3")
	NewWithT(t).Expect(out).To(And(ContainSubstring("PASS  edit  3 runs"), ContainSubstring("PASS  explore  3 runs")))
}
