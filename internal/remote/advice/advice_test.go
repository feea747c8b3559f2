package advice

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/internal/play/lack"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

func TestTheDraftListsEachCallOnceAndLoads(t *testing.T) {
	g := NewWithT(t)
	service := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Service", "metadata": map[string]any{"namespace": "shop", "name": "db"}}}
	run := &trace.Trace{Changes: []trace.Change{{New: service}}}
	for _, url := range []string{
		"https://api.test/v1/things/17?key=secret", "https://api.test/v1/things/18", "https://api.test/a,b:%20%7Bc%7D", "http://db.shop.svc:8080/health",
		"https://api.newrelic.com/graphql", "https://api.eu.newrelic.com/graphql", "https://served.test/",
	} {
		run.Steps = append(run.Steps, &trace.Step{Kind: trace.Remote, Role: trace.Operator, Call: &trace.Call{Verb: "GET", URL: url}})
	}
	var needs Needs
	g.Expect(needs.String()).To(BeEmpty())
	var lacks []lack.Lack
	for _, host := range []string{"api.test", "db.shop.svc:8080", "api.newrelic.com", "api.eu.newrelic.com"} {
		lacks = append(lacks, lack.Lack{Kind: lack.Host, Name: host})
	}
	needs.Add(run, lacks)
	text := needs.String()
	g.Expect(text).To(And(ContainSubstring("    GET /v1/things/*\n  db.shop.svc:8080\n    GET /health\n"), Not(ContainSubstring("secret")), Not(ContainSubstring("served"))))
	loaded, err := scenarios.Parse("s.yaml", []byte("apiVersion: reconsim/v1\nkind: Scenario\nmetadata: {name: s}\nsteps: []"+text[strings.Index(text, "\nremotes:"):]))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(loaded[0].Remotes).To(HaveExactElements(HaveField("Fake", "newrelic"), HaveField("Hosts", ConsistOf("api.test")), HaveField("Hosts", ConsistOf("service/shop/db"))))
}

func TestGapsBecomeCorrections(t *testing.T) {
	var needs Needs
	needs.Add(nil, []lack.Lack{{Kind: lack.Operation, Name: "GET api.test/v1/ping (it is not in the document)"}, {Kind: lack.Resource, Name: `api.test/zones/ID with the name "a.test"`}})
	NewWithT(t).Expect(needs.String()).To(And(
		ContainSubstring("operations:\n      - {call: GET /v1/ping, status: 200, body: {}} # it is not in the document\n"),
		ContainSubstring("holds:\n      /zones/ID: {name: \"a.test\"}\n"),
	))
}
