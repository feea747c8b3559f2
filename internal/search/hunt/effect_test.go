package hunt

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/reconsim/reconsim/internal/oracle/runner"
)

func TestOneFindingIsShownForEachCause(t *testing.T) {
	g := NewWithT(t)
	r := &Result{Seeds: []Span{{}}, Plan: Plan{Shards: 1}}
	add := func(property, cause string, count int, change func(*Finding)) {
		f := Finding{Property: property, Cause: cause, Count: count, Sighting: Sighting{Seed: 1, Message: "about " + cause}}
		if change(&f); f.Warning {
			r.addWarning(f)
		} else {
			r.addFinding(f)
		}
	}
	after := func(property, cause string, warning bool) func(*Finding) {
		return func(f *Finding) { f.After, f.Warning = Name{property, cause}, warning }
	}
	add("no-duplicates", "twins", 9, func(f *Finding) { f.Trigger = "op/a create.go:9" })
	add("no-leaks", "same call", 8, func(f *Finding) { f.Trigger = "op/a create.go:9" })
	add("no-duplicates", "twins"+runner.AfterUnusualFault, 7, after("", "", true))
	add("same-as-fresh", "an effect's effect", 6, after("no-leaks", "same call", true))
	add("settles", "egg", 5, after("terminates", "hen", false))
	add("terminates", "hen", 4, after("settles", "egg", false))
	add("repairs-drift", "once alone", 1, after("settles", "egg", true))
	add("repairs-drift", "once alone", 1, after("", "", true))
	add("stays-up", "after a warning", 1, after("repairs-drift", "once alone", false))
	r.conclude()

	var roots []string
	for _, f := range r.roots(append(r.Findings, r.Warnings...)) {
		roots = append(roots, f.Cause)
	}
	g.Expect(roots).To(Equal([]string{"twins", "egg", "after a warning", "once alone"}))
	var text strings.Builder
	g.Expect(WriteText(&text, []*Result{r})).To(Succeed())
	g.Expect(text.String()).To(And(ContainSubstring("3 findings, 1 warning"), MatchRegexp(`(?s)Finding 1:.*- no-leaks: about same call.*Finding 2:`)))
	r.ListRootCauses()
	g.Expect(r.Violations).To(HaveLen(3))
}
