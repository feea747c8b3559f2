package newrelic

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// variables holds the arguments of every operation. Decoding ignores case, which
// covers both accountID and accountId.
type variables struct {
	AccountID         int
	ID, PolicyID      string
	Cursor            string
	Policy, Condition json.RawMessage
	SearchCriteria    struct {
		IDs                                        []string
		Name, NameLike, PolicyID, Query, QueryLike string
	}
}

// operationField finds the field that an operation calls, since most operations
// have no name. For a NRQL mutation it also captures the type and the verb.
var operationField = regexp.MustCompile(`[{:]\s*(policy|policiesSearch|nrqlCondition|nrqlConditionsSearch|` +
	`alertsPolicy(?:Create|Update|Delete)|alertsConditionDelete|alertsNrqlCondition(Static|Baseline|Outlier)(Create|Update))\s*[({]`)

var anyField = regexp.MustCompile(`\{\s*(?:\w+\s*:\s*)?(\w+)`)

// calledField returns the first field of a query that is more than the way to one.
func calledField(query string) string {
	for _, match := range anyField.FindAllStringSubmatch(query, -1) {
		if !slices.Contains([]string{"actor", "account", "alerts"}, match[1]) {
			return match[1]
		}
	}
	return "that the query names"
}

// serveNerdGraph reports failures in the body of a 200, as GraphQL does.
func (s *Server) serveNerdGraph(r request, handle handler) (int, envelope) {
	if !s.authorized(r.Header.Get("Api-Key")) {
		return http.StatusUnauthorized, envelope{"errors": []envelope{
			{"message": "Invalid API key", "extensions": envelope{"error_code": "BAD_API_KEY"}},
		}}
	}
	data, err := handle(s, r)
	if err == nil {
		return http.StatusOK, envelope{"data": data}
	}
	if err.status == http.StatusNotImplemented {
		return err.status, envelope{"why": err.message}
	}
	extensions := envelope{"errorClass": "BAD_USER_INPUT", "code": "BAD_USER_INPUT"}
	return http.StatusOK, envelope{"data": nil, "errors": []envelope{{
		"message": err.message, "extensions": extensions,
		// Clients before v2 look for the cause here.
		"downstreamResponse": []envelope{{"message": err.message, "extensions": extensions}},
	}}}
}

func (s *Server) nerdGraph(r request) (envelope, *apiError) {
	var body struct {
		Query     string
		Variables variables
	}
	err := decode(r.body, &body)
	match := operationField.FindStringSubmatch(body.Query)
	if match == nil && body.Query != "" { // Its variables may be of other types than ours.
		return nil, &apiError{http.StatusNotImplemented, "the New Relic fake has no field " + calledField(body.Query)}
	}
	if err != nil {
		return nil, err
	}
	if match == nil {
		return nil, invalid("The operation has no query")
	}
	if body.Variables.AccountID == 0 {
		return nil, invalid("The variable accountId is required")
	}
	field := match[1]
	if strings.HasPrefix(field, "alerts") {
		result, err := s.mutate(field, strings.ToLower(match[2]), match[3], body.Variables)
		return envelope{field: result}, err
	}
	result, err := s.query(field, body.Variables)
	return envelope{"actor": envelope{"account": envelope{"alerts": envelope{field: result}}}}, err
}

func (s *Server) query(field string, v variables) (envelope, *apiError) {
	want := v.SearchCriteria
	var found []envelope
	switch field {
	case "policy":
		return v.policyResult(s.policy(parseID(v.PolicyID)))
	case "nrqlCondition":
		c, err := s.condition(parseID(v.ID))
		if err != nil || c.kind != nrql {
			return nil, errNotFound
		}
		return c.graph(v.AccountID), nil
	case "policiesSearch":
		for _, p := range s.policies {
			if matches(p.Name, want.Name, want.NameLike) && (len(want.IDs) == 0 || slices.Contains(want.IDs, strconv.Itoa(p.ID))) {
				found = append(found, p.graph(v.AccountID))
			}
		}
		return s.searchResult("policies", found, v.Cursor)
	default:
		for _, c := range s.conditions {
			if c.kind == nrql && matches(c.name, want.Name, want.NameLike) && matches(c.query, want.Query, want.QueryLike) &&
				matches(strconv.Itoa(c.policyID), want.PolicyID, "") {
				found = append(found, c.graph(v.AccountID))
			}
		}
		return s.searchResult("nrqlConditions", found, v.Cursor)
	}
}

func matches(text, exact, like string) bool {
	return (exact == "" || text == exact) && containsFold(text, like)
}

// searchResult returns one page. A cursor is the number of items before it.
func (s *Server) searchResult(name string, found []envelope, cursor string) (envelope, *apiError) {
	start := parseID(cursor)
	if cursor != "" && start < 1 {
		return nil, invalid("The cursor %q is not valid", cursor)
	}
	items := found[min(start, len(found)):]
	// The last page must have a null cursor: on an empty one the client asks again.
	result := envelope{"totalCount": len(found), "nextCursor": nil}
	if s.PageSize > 0 && len(items) > s.PageSize {
		items, result["nextCursor"] = items[:s.PageSize], strconv.Itoa(start+s.PageSize)
	}
	result[name] = append([]envelope{}, items...)
	return result, nil
}

func (s *Server) mutate(field, conditionType, verb string, v variables) (envelope, *apiError) {
	switch {
	case field == "alertsPolicyCreate":
		return v.policyResult(s.createPolicy(v.Policy))
	case field == "alertsPolicyUpdate":
		return v.policyResult(s.updatePolicy(parseID(v.PolicyID), v.Policy))
	case field == "alertsPolicyDelete":
		return v.policyResult(s.deletePolicy(parseID(v.PolicyID)))
	case field == "alertsConditionDelete":
		c, err := s.condition(parseID(v.ID))
		s.deleteCondition(c)
		return envelope{"id": v.ID}, err
	case verb == "Create":
		c := &condition{kind: nrql, policyID: parseID(v.PolicyID), typ: conditionType}
		if _, err := s.policy(c.policyID); err != nil {
			return nil, invalid("Policy with ID %s not found", v.PolicyID)
		}
		if err := c.setGraph(v.Condition); err != nil {
			return nil, err
		}
		err := s.addCondition(c)
		return c.graph(v.AccountID), err
	default:
		c, err := s.condition(parseID(v.ID))
		if err != nil || c.kind != nrql || c.typ != conditionType {
			return nil, errNotFound
		}
		err = s.updateCondition(c, (*condition).setGraph, v.Condition)
		return c.graph(v.AccountID), err
	}
}

func (v variables) policyResult(p *policy, err *apiError) (envelope, *apiError) {
	if err != nil {
		return nil, err
	}
	return p.graph(v.AccountID), nil
}

func (p *policy) graph(accountID int) envelope {
	return envelope{
		"id": strconv.Itoa(p.ID), "name": p.Name, "incidentPreference": p.IncidentPreference, "accountId": accountID,
		"entityGuid": entityGUID(accountID, "POLICY", p.ID),
	}.over(p.others)
}

func entityGUID(accountID int, kind string, id int) string {
	return base64.RawStdEncoding.EncodeToString(fmt.Appendf(nil, "%d|AIOPS|%s|%d", accountID, kind, id))
}
