package newrelic_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/newrelic/newrelic-client-go/v2/pkg/alerts"
	"github.com/newrelic/newrelic-client-go/v2/pkg/region"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconsim/reconsim/fakeremote/newrelic"
	"github.com/reconsim/reconsim/internal/remote/unmodelled"
)

var _ = Describe("the fake", func() {
	var server *newrelic.Server
	BeforeEach(func() { server = newrelic.New() })
	send := func(method, path, body string) *httptest.ResponseRecorder {
		w, r := httptest.NewRecorder(), httptest.NewRequest(method, "https://api.newrelic.com"+path, strings.NewReader(body))
		r.Header.Set("Api-Key", "key")
		server.ServeHTTP(w, r)
		return w
	}

	It("keeps every field of a NRQL condition, and gives it a GUID", func() {
		client := officialClient(server, "key")
		policy := must(client.CreatePolicyMutation(account, alerts.AlertsPolicyInput{Name: "p", IncidentPreference: "PER_POLICY"}))
		in := nrqlInput("c")
		in.Nrql.DataAccountId, in.Nrql.EvaluationOffset, in.Terms[0].DisableEventCreation = new(8), new(3), new(true)
		in.OutlierConfiguration = &alerts.NrqlOutlierConfigurationInput{DBSCAN: alerts.NrqlOutlierDbScanConfigurationInput{Epsilon: 2, MinimumPoints: 3}}
		got := must(client.GetNrqlConditionQuery(account, must(client.CreateNrqlConditionOutlierMutation(account, policy.ID, in)).ID))
		Expect(got.Nrql).To(And(HaveField("DataAccountId", HaveValue(Equal(8))), HaveField("EvaluationOffset", HaveValue(Equal(3)))))
		Expect(got.Terms[0].DisableEventCreation).To(HaveValue(BeTrue()))
		Expect(got.OutlierConfiguration).To(And(HaveField("Epsilon", BeEquivalentTo(2)), HaveField("MinimumPoints", BeEquivalentTo(3))))
		Expect(got.EntityGUID).NotTo(BeEmpty())
	})

	It("keeps fields that it does not know, and tells what has changed", func() {
		send(http.MethodPost, "/v2/alerts_policies.json", `{"policy": {"name": "p", "new": 1}}`)
		send(http.MethodPost, "/v2/alerts_conditions/policies/1001.json", `{"condition": {"name": "c", "terms": [{"threshold": "1", "new": 2}]}}`)
		send(http.MethodPost, "/v2/alerts_channels.json", `{"channel": {"name": "c", "type": "email", "new": 3}}`)
		for name, field := range map[string]string{"policy/1001": `"new":1`, "apm-condition/1002": `"new":2`, "channel/1003": `"new":3`} {
			Expect(json.Marshal(server.Content(name))).To(ContainSubstring(field))
		}
		Expect(server.Changed()).To(ConsistOf(server.Inventory()))
		Expect(send(http.MethodDelete, "/v2/alerts_policies/1001.json", "").Body.String()).To(ContainSubstring(`"new":1`))
		Expect(server.Changed()).To(ConsistOf("policy/1001", "apm-condition/1002"))
		Expect(server.Content("policy/1001")).To(BeNil())
	})

	It("names a call that it does not model", func() {
		Expect(unmodelled.Read(send(http.MethodGet, "/v2/alerts_synthetics_conditions.json", "").Header())).To(HavePrefix("/v2/alerts_synthetics_conditions.json ("))
		muting := send(http.MethodPost, "/graphql", `{"query": "{ actor { account(id: 1) { alerts { mutingRules { id } } } } }"}`)
		Expect(muting.Code).To(Equal(http.StatusNotImplemented))
		Expect(unmodelled.Read(muting.Header())).To(Equal("/graphql (the New Relic fake has no field mutingRules)"))
	})

	It("has the hosts of the official client's regions", func() {
		for _, name := range []region.Name{region.US, region.EU, region.JP, region.GOV} {
			Expect(newrelic.Hosts()).To(ContainElement(strings.Split(must(region.Get(name)).NerdGraphURL(), "/")[2]))
		}
	})
})
