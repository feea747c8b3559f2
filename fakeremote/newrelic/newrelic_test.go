package newrelic_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/newrelic/newrelic-client-go/v2/pkg/alerts"
	"github.com/newrelic/newrelic-client-go/v2/pkg/config"
	nrerrors "github.com/newrelic/newrelic-client-go/v2/pkg/errors"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconsim/reconsim/fakeremote/newrelic"
)

const account = 7

func TestNewRelic(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "New Relic alerts API")
}

type inMemory struct{ http.Handler }

func (m inMemory) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	m.ServeHTTP(recorder, r)
	resp := recorder.Result()
	resp.Request = r
	return resp, nil
}

func officialClient(server *newrelic.Server, key string) *alerts.Alerts {
	cfg := config.New()
	cfg.PersonalAPIKey, cfg.HTTPTransport = key, inMemory{server}
	client := alerts.New(cfg)
	return &client
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func failure[T any](_ T, err error) error { return err }

func isNotFound(err error) bool {
	var notFound *nrerrors.NotFound
	return errors.As(err, &notFound)
}

func nrqlInput(name string) alerts.NrqlConditionCreateInput {
	return alerts.NrqlConditionCreateInput{NrqlConditionCreateBase: alerts.NrqlConditionCreateBase{
		Name: name, Enabled: true, Description: "too many",
		Nrql: alerts.NrqlConditionCreateQuery{Query: "SELECT count(*) FROM Log"},
		Terms: []alerts.NrqlConditionTerm{{
			Operator: "ABOVE", Priority: "CRITICAL", Threshold: new(2.5), ThresholdDuration: 300, ThresholdOccurrences: "AT_LEAST_ONCE",
		}},
	}}
}

var _ = Describe("through the official client", func() {
	var (
		server   *newrelic.Server
		client   *alerts.Alerts
		policy   *alerts.Policy
		policyID string
	)
	term := alerts.ConditionTerm{Duration: 5, Operator: "above", Priority: "critical", Threshold: 2.5, TimeFunction: "any"}

	BeforeEach(func() {
		server = newrelic.New()
		server.APIKey, server.PageSize = "key", 2
		client = officialClient(server, "key")
		policy = must(client.CreatePolicy(alerts.Policy{Name: "shop"}))
		policyID = strconv.Itoa(policy.ID)
	})

	It("shows REST and NerdGraph the same policies", func() {
		Expect(must(client.QueryPolicy(account, policyID))).To(And(HaveField("Name", "shop"), HaveField("AccountID", account)))
		must(client.UpdatePolicyMutation(account, policyID, alerts.AlertsPolicyUpdateInput{IncidentPreference: "PER_CONDITION"}))
		Expect(must(client.GetPolicy(policy.ID))).To(And(HaveField("Name", "shop"), HaveField("IncidentPreference", BeEquivalentTo("PER_CONDITION"))))

		other := must(client.CreatePolicyMutation(account, alerts.AlertsPolicyInput{Name: "blog", IncidentPreference: "PER_POLICY"}))
		must(client.UpdatePolicy(alerts.Policy{ID: must(strconv.Atoi(other.ID)), Name: "news"}))
		Expect(must(client.QueryPolicy(account, other.ID)).Name).To(Equal("news"))
		must(client.DeletePolicyMutation(account, other.ID))
		Expect(server.Inventory()).To(Equal([]string{"policy/1001"}))
	})

	It("keeps filters across pages", func() {
		for i := range 5 {
			must(client.CreatePolicy(alerts.Policy{Name: fmt.Sprint("blog ", i)}))
			must(client.CreateNrqlConditionStaticMutation(account, policyID, nrqlInput(fmt.Sprint("logs ", i))))
		}
		Expect(must(client.ListPolicies(&alerts.ListPoliciesParams{Name: "blog"}))).To(HaveLen(5))
		Expect(must(client.ListNrqlConditions(policy.ID))).To(HaveLen(5))
		Expect(must(client.QueryPolicySearch(account, alerts.AlertsPoliciesSearchCriteriaInput{NameLike: "BLOG"}))).To(HaveLen(5))
		Expect(must(client.QueryPolicySearch(account, alerts.AlertsPoliciesSearchCriteriaInput{Name: "blog"}))).To(BeEmpty())
		Expect(must(client.QueryPolicySearch(account, alerts.AlertsPoliciesSearchCriteriaInput{IDs: []string{policyID}}))).To(HaveLen(1))
		Expect(must(client.SearchNrqlConditionsQuery(account, alerts.NrqlConditionsSearchCriteria{PolicyID: policyID}))).To(HaveLen(5))
		Expect(must(client.SearchNrqlConditionsQuery(account, alerts.NrqlConditionsSearchCriteria{Name: "logs 3"}))).To(HaveLen(1))
	})

	It("stores an APM condition whole", func() {
		want := alerts.Condition{Name: "apdex", Type: "apm_app_metric", Metric: "apdex", Entities: []string{"9"}, Terms: []alerts.ConditionTerm{term}}
		want.ID = must(client.CreateCondition(policy.ID, want)).ID
		Expect(must(client.GetCondition(policy.ID, want.ID))).To(Equal(&want))
		want.Metric = "error_percentage"
		Expect(must(client.UpdateCondition(want))).To(Equal(&want))
		Expect(failure(client.DeleteNrqlCondition(want.ID))).To(Satisfy(isNotFound))
		must(client.DeleteCondition(want.ID))
		Expect(failure(client.DeleteCondition(want.ID))).To(MatchError("resource not found"))
	})

	It("translates a NRQL condition between the protocols", func() {
		created := must(client.CreateNrqlConditionStaticMutation(account, policyID, nrqlInput("logs")))
		rest := must(client.GetNrqlCondition(policy.ID, must(strconv.Atoi(created.ID))))
		Expect(rest.Terms).To(Equal([]alerts.ConditionTerm{term}))

		rest.Nrql.Query = "SELECT 1"
		must(client.UpdateNrqlCondition(*rest))
		update := alerts.NrqlConditionUpdateInput{}
		update.Name = "renamed"
		must(client.UpdateNrqlConditionStaticMutation(account, created.ID, update))
		Expect(must(client.GetNrqlConditionQuery(account, created.ID))).To(And(
			HaveField("Name", "renamed"), HaveField("Nrql.Query", "SELECT 1"), HaveField("Description", "too many"),
			HaveField("Terms", created.Terms), HaveField("PolicyID", policyID)))

		Expect(client.DeleteNrqlConditionMutation(account, created.ID)).To(Equal(created.ID))
		Expect(failure(client.GetNrqlConditionQuery(account, created.ID))).To(Satisfy(isNotFound))
	})

	It("takes the type of a NRQL condition from its mutation", func() {
		input := nrqlInput("logs")
		input.BaselineDirection = &alerts.NrqlBaselineDirections.UpperOnly
		Expect(must(client.CreateNrqlConditionBaselineMutation(account, policyID, input))).To(And(
			HaveField("Type", BeEquivalentTo("BASELINE")), HaveField("BaselineDirection", input.BaselineDirection)))
		Expect(must(client.CreateNrqlConditionOutlierMutation(account, policyID, nrqlInput("odd"))).Type).To(BeEquivalentTo("OUTLIER"))
	})

	It("links and unlinks channels", func() {
		mail := must(client.CreateChannel(alerts.Channel{Name: "mail", Type: "email", Configuration: alerts.ChannelConfiguration{Recipients: "a@example.com"}}))
		Expect(must(client.UpdatePolicyChannels(policy.ID, []int{mail.ID})).ChannelIDs).To(ConsistOf(mail.ID))
		Expect(must(client.GetChannel(mail.ID))).To(And(HaveField("Links.PolicyIDs", ConsistOf(policy.ID)), HaveField("Configuration.Recipients", "a@example.com")))
		Expect(must(client.DeletePolicyChannel(policy.ID, mail.ID)).Links.PolicyIDs).To(BeEmpty())
		must(client.DeleteChannel(mail.ID))
		Expect(must(client.ListChannels())).To(BeEmpty())
	})

	It("deletes a policy's conditions with it, and keeps its channels", func() {
		must(client.CreateCondition(policy.ID, alerts.Condition{Name: "apdex"}))
		must(client.CreateNrqlCondition(policy.ID, alerts.NrqlCondition{Name: "logs", Nrql: alerts.NrqlQuery{Query: "SELECT 1"}}))
		mail := must(client.CreateChannel(alerts.Channel{Name: "mail", Type: "email"}))
		must(client.UpdatePolicyChannels(policy.ID, []int{mail.ID}))
		Expect(server.Inventory()).To(Equal([]string{"apm-condition/1002", "channel/1004", "nrql-condition/1003", "policy/1001"}))
		must(client.DeletePolicy(policy.ID))
		Expect(server.Inventory()).To(Equal([]string{"channel/1004"}))
		Expect(must(client.GetChannel(mail.ID)).Links.PolicyIDs).To(BeEmpty())
	})

	It("words a missing policy as each call does", func() {
		Expect(failure(client.QueryPolicy(account, "9"))).To(And(Satisfy(isNotFound), MatchError("Not Found")))
		Expect(failure(client.GetPolicy(9))).To(MatchError("no alert policy found for id 9"))
		Expect(failure(client.DeletePolicy(9))).To(And(Satisfy(isNotFound), MatchError("resource not found")))
		Expect(failure(client.DeletePolicyMutation(account, "9"))).To(And(Not(Satisfy(isNotFound)), MatchError("Not Found")))
		Expect(failure(client.CreateNrqlConditionStaticMutation(account, "9", nrqlInput("logs")))).To(MatchError(ContainSubstring("Policy with ID 9 not found")))
	})

	It("refuses what breaks a limit, and stores none of it", func() {
		Expect(failure(client.CreatePolicy(alerts.Policy{Name: strings.Repeat("n", 129)}))).To(MatchError("422 response returned: Name must have 1 to 128 characters"))
		Expect(failure(client.CreateCondition(policy.ID, alerts.Condition{Name: "twice", Terms: []alerts.ConditionTerm{term, term}}))).To(MatchError(ContainSubstring("one critical")))
		Expect(server.Inventory()).To(HaveLen(1))
		for range 500 {
			must(client.CreateCondition(policy.ID, alerts.Condition{Name: "apdex"}))
		}
		Expect(failure(client.CreateCondition(policy.ID, alerts.Condition{Name: "apdex"}))).To(MatchError(ContainSubstring("at most 500")))
	})

	It("refuses a wrong key", func() {
		client = officialClient(server, "wrong")
		Expect(failure(client.ListPolicies(nil))).To(BeAssignableToTypeOf(&nrerrors.UnauthorizedError{}))
		Expect(failure(client.QueryPolicy(account, policyID))).To(BeAssignableToTypeOf(&nrerrors.UnauthorizedError{}))
	})
})

func TestClientWaitsOutTheRateLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, start := officialClient(newrelic.New(), "key"), time.Now()
		for i := range 1001 {
			if i == 1000 {
				time.Sleep(50 * time.Second)
			}
			if _, err := client.ListChannels(); err != nil {
				t.Fatalf("call %d: %v", i, err)
			}
		}
		if waited := time.Since(start); waited != time.Minute {
			t.Errorf("the call past the limit ended after %v of virtual time, want 1m", waited)
		}
		time.Sleep(time.Minute) // the client keeps a goroutine until its request would time out
	})
}

func BenchmarkNewAndOneRequest(b *testing.B) {
	req := httptest.NewRequest(http.MethodGet, "https://api.newrelic.com/v2/alerts_policies.json", nil)
	req.Header.Set("Api-Key", "key")
	for b.Loop() {
		newrelic.New().ServeHTTP(httptest.NewRecorder(), req)
	}
}
