package webhookdenial

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/reconsim/reconsim/reconcilers/internal/kit"
)

// alerts is a client of the New Relic alerts API. As in the original operator,
// policies go through NerdGraph and APM conditions through REST.
type alerts struct {
	rest      kit.REST
	accountID int
}

type remotePolicy struct {
	ID                 string `json:"id,omitempty"`
	Name               string `json:"name"`
	IncidentPreference string `json:"incidentPreference"`
}

type remoteCondition struct {
	ID int64 `json:"id,omitempty"`
	Condition
}

type variables struct {
	AccountID      int               `json:"accountID"`
	PolicyID       string            `json:"policyID,omitempty"`
	Policy         remotePolicy      `json:"policy,omitzero"`
	SearchCriteria map[string]string `json:"searchCriteria,omitempty"`
}

type graphData struct {
	Created remotePolicy `json:"alertsPolicyCreate"`
	Actor   struct {
		Account struct {
			Alerts struct {
				PoliciesSearch struct{ Policies []remotePolicy }
			}
		}
	}
}

func (a alerts) nerdGraph(ctx context.Context, query string, vars variables) (graphData, error) {
	vars.AccountID = a.accountID
	var reply struct {
		Data   graphData
		Errors []struct {
			Message    string
			Extensions struct{ ErrorClass string }
		}
	}
	err := a.rest.Do(ctx, http.MethodPost, "/graphql", map[string]any{"query": query, "variables": vars}, &reply)
	if err != nil || len(reply.Errors) == 0 {
		return reply.Data, err
	}
	first := reply.Errors[0]
	if first.Message == "Not Found" && first.Extensions.ErrorClass == "BAD_USER_INPUT" {
		return reply.Data, kit.ErrNotFound
	}
	return reply.Data, errors.New(first.Message)
}

func (a alerts) queryPolicy(ctx context.Context, id string) error {
	_, err := a.nerdGraph(ctx, `query($accountID: Int!, $policyID: ID!) {
		actor { account(id: $accountID) { alerts { policy(id: $policyID) { id } } } } }`, variables{PolicyID: id})
	return err
}

// findPolicy returns a policy with no ID if none has that name.
func (a alerts) findPolicy(ctx context.Context, name string) (remotePolicy, error) {
	data, err := a.nerdGraph(ctx, `query($accountID: Int!, $searchCriteria: AlertsPoliciesSearchCriteriaInput) {
		actor { account(id: $accountID) { alerts { policiesSearch(searchCriteria: $searchCriteria) {
		policies { id name incidentPreference } } } } } }`, variables{SearchCriteria: map[string]string{"name": name}})
	if found := data.Actor.Account.Alerts.PoliciesSearch.Policies; len(found) > 0 {
		return found[0], err
	}
	return remotePolicy{}, err
}

func (a alerts) createPolicy(ctx context.Context, policy remotePolicy) (string, error) {
	data, err := a.nerdGraph(ctx, `mutation($accountID: Int!, $policy: AlertsPolicyInput!) {
		alertsPolicyCreate(accountId: $accountID, policy: $policy) { id } }`, variables{Policy: policy})
	return data.Created.ID, err
}

func (a alerts) updatePolicy(ctx context.Context, id string, policy remotePolicy) error {
	_, err := a.nerdGraph(ctx, `mutation($accountID: Int!, $policyID: ID!, $policy: AlertsPolicyUpdateInput!) {
		alertsPolicyUpdate(accountId: $accountID, id: $policyID, policy: $policy) { id } }`, variables{PolicyID: id, Policy: policy})
	return err
}

func (a alerts) deletePolicy(ctx context.Context, id string) error {
	_, err := a.nerdGraph(ctx, `mutation($accountID: Int!, $policyID: ID!) {
		alertsPolicyDelete(accountId: $accountID, id: $policyID) { id } }`, variables{PolicyID: id})
	return kit.IgnoreNotFound(err)
}

// findCondition returns a condition with no ID if the policy has none of that
// name, and kit.ErrNotFound if the policy is gone.
func (a alerts) findCondition(ctx context.Context, policyID, name string) (remoteCondition, error) {
	for page := 1; ; page++ {
		var reply struct{ Conditions []remoteCondition }
		path := fmt.Sprintf("/v2/alerts_conditions.json?policy_id=%s&page=%d", policyID, page)
		if err := a.rest.Do(ctx, http.MethodGet, path, nil, &reply); err != nil || len(reply.Conditions) == 0 {
			return remoteCondition{}, err
		}
		for _, condition := range reply.Conditions {
			if condition.Name == name {
				return condition, nil
			}
		}
	}
}

// saveCondition updates a condition that has an ID and creates one that has none.
func (a alerts) saveCondition(ctx context.Context, policyID string, condition remoteCondition) (int64, error) {
	method, path := http.MethodPut, fmt.Sprintf("/v2/alerts_conditions/%d.json", condition.ID)
	if condition.ID == 0 {
		method, path = http.MethodPost, "/v2/alerts_conditions/policies/"+policyID+".json"
	}
	envelope := struct {
		Condition remoteCondition `json:"condition"`
	}{condition}
	err := a.rest.Do(ctx, method, path, envelope, &envelope)
	return envelope.Condition.ID, err
}

func (a alerts) deleteCondition(ctx context.Context, id int64) error {
	return a.rest.Do(ctx, http.MethodDelete, fmt.Sprintf("/v2/alerts_conditions/%d.json", id), nil, nil)
}
