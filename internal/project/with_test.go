package project

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestWithAddsToEveryScenario(t *testing.T) {
	const with = "remotes: [{fake: newrelic}]\nenv: {REGION: eu}\nsamples:\n- {apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {a: b}}\n"
	const own = "- {apiVersion: example.com/v1, kind: Widget, metadata: {name: mine}, spec: {size: 3}}\n"
	for text, want := range map[string][]string{with: {"Secret key", "Widget a"}, with + own: {"Secret key", "Widget mine"}} {
		g := NewWithT(t)
		s := load(t, bare(sized).with(files{"samples/a.yaml": widget("a", "{size: 3}"), "with.yaml": text}).read(t, Options{With: "with.yaml"}))[0]
		g.Expect(names(s.Explore.Samples)).To(Equal(want))
		g.Expect(s.Remotes).To(HaveLen(1))
		g.Expect(s.Programs[0].Env).To(HaveKeyWithValue("REGION", "eu"))
	}
	err := bare(sized).with(files{"with.yaml": "\nremote: []"}).refusal(t, Options{With: "with.yaml"})
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring(`with.yaml:2: unknown field "remote"`)))
}
