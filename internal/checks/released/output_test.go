package released

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// fields lists what a line of JSON holds, as "path:type". A list adds nothing to a path.
func fields(t *testing.T, line string) []string {
	t.Helper()
	var found []string
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for name, field := range value {
				walk(strings.TrimPrefix(path+"."+name, "."), field)
			}
		case []any:
			found = append(found, path+":list")
			for _, item := range value {
				walk(path, item)
			}
		case float64:
			found = append(found, path+":number")
		default:
			found = append(found, fmt.Sprintf("%s:%T", path, value))
		}
	}
	var whole any
	NewWithT(t).Expect(json.Unmarshal([]byte(line), &whole)).To(Succeed(), line)
	walk("", whole)
	return found
}

// The fields of every line, and those that some lines add.
const (
	always   = "scenario:string verdict:string asExpected:bool runs:number steps:number digest:string violations:list "
	failed   = "violations.property:string violations.message:string seed:number "
	reported = "replay:string report:string "
	waived   = "waived:list waived.property:string waived.reason:string waived.message:string waived.runs:number "
	hunted   = `findings:list states:number reference:bool file:string line:number
		seeds:list seeds.shard:number seeds.first:number seeds.last:number seeds.step:number
		plan.shards:number plan.seed:number plan.runs:number plan.content:string `
	found = `findings.property:string findings.cause:string findings.expected:bool findings.count:number findings.rate:number
		findings.seed:number findings.message:string findings.repeat:string
		findings.violations:list findings.violations.property:string findings.violations.message:string `
	saved    = "findings.replay:string findings.report:string findings.shrunk:bool "
	unjudged = "unjudged:number reasons:list reasons.reason:string reasons.count:number reasons.seed:number "
)

func TestExitStatusesAndJSONFields(t *testing.T) {
	const header = "apiVersion: reconsim/v1\nkind: Scenario\nmetadata: {name: s}\noperators: [monitors@fixed]\n"
	stuck, shard := release+"/finalizer-rename-bug-terminates-982fda.yaml", release+"/shard-0.json"
	edited := func(path, old, replacement string) string {
		return write(t, filepath.Base(path), strings.ReplaceAll(read(t, path), old, replacement))
	}
	// The operator's CRD is not installed.
	failing := write(t, "failing.yaml", header+"steps: [{settle: {}}]")
	// No reference operator gives these fields.
	troubled := edited(shard, `"findings":[`, `"unjudged":1,"reasons":[{"reason":"it hangs","count":1,"seed":1}],"ungrouped":1,"interrupted":true,"findings":[`)
	files := strings.NewReplacer(
		"OUT", t.TempDir(), "FAILING", failing, "STUCK", stuck, "SHARD", shard, "TROUBLED", troubled,
		"WAIVING", write(t, "waiving.yaml", header+"steps: [{settle: {}}]\nwaive: [{property: stays-up, reason: it has no CRD}]"),
		"MISSPELT", write(t, "misspelt.yaml", header+"stpes: []"),
		"UNPLAYABLE", edited(release+"/late-id-bug-no-duplicates-2e87c6.yaml", "kind: Queue", "kind: Stack"),
		"UNEXPECTED", write(t, "unexpected.json", expect(t, 1, "hunt", failing, "--runs=1", "--shrink=0", "--json", "--report", t.TempDir())),
		"HALF", write(t, "half.json", expect(t, 0, "hunt", "missing-verb/fixed", "--runs=2", "--shard=0/2", "--json")),
	)
	for _, c := range []struct {
		line            string
		status          int
		verdict, fields string
	}{
		{"run missing-verb/fixed --runs 1 --serial", 0, "pass", always + "serial:string"},
		{"run WAIVING --runs 1", 0, "pass", always + waived},
		{"run finalizer-rename/bug --shrink 0 --report OUT", 0, "fail", always + failed + reported},
		{"run FAILING", 1, "fail", always + failed},
		{"run MISSPELT", 2, "", ""},

		{"hunt missing-verb/fixed --runs 2 --shard 0/2", 0, "pass", always + hunted + "shard:string sketch:string"},
		{"hunt finalizer-rename/bug --runs 1 --shrink 1h --report OUT", 0, "fail", always + failed + reported + hunted + found + saved + "plan.expect:string"},
		{"hunt FAILING --runs 1 --shrink 0 --report OUT", 1, "fail", always + failed + hunted + found},
		{"hunt MISSPELT", 2, "", ""},
		{"hunt missing-verb/fixed --for 1ns", 3, "inconclusive", always + "reason:string"},

		{"merge TROUBLED " + release + "/shard-1.json", 3, "fail", always + failed + hunted + found + unjudged + "ungrouped:number interrupted:bool"},
		{"merge SHARD " + release + "/shard-1.json", 0, "fail", always + failed + hunted + found},
		{"merge UNEXPECTED", 1, "fail", always + failed + hunted + found},
		{"merge SHARD SHARD", 2, "", ""},
		{"merge HALF", 3, "inconclusive", always + hunted + "reason:string missing:list missing:number"},

		{"replay STUCK --operator namespace-config@fixed", 0, "pass", always + "replay:string"},
		{"replay STUCK --report OUT", 1, "fail", always + failed + reported},
		{"replay MISSPELT", 2, "", ""},
		{"replay UNPLAYABLE", 3, "inconclusive", always + "reason:string"},
	} {
		t.Run(c.line, func(t *testing.T) {
			args := append(strings.Fields(c.line), "--json")
			for i := range args {
				args[i] = files.Replace(args[i])
			}
			g, stdout := NewWithT(t), expect(t, c.status, args...)
			if c.verdict == "" {
				g.Expect(stdout).To(BeEmpty())
				return
			}
			first, _, _ := strings.Cut(stdout, "\n")
			g.Expect(decode(t, first).Verdict).To(Equal(c.verdict))
			g.Expect(fields(t, first)).To(ContainElements(strings.Fields(c.fields)))
		})
	}
}
