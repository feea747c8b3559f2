package newrelic

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

type conditionKind string

const (
	apm  conditionKind = "apm"
	nrql conditionKind = "nrql"
)

// condition is an APM or NRQL condition. The fields that REST and NerdGraph spell
// differently are held once; each protocol's other fields are kept as they came.
type condition struct {
	id, policyID int
	kind         conditionKind

	name, typ, query, runbookURL string
	enabled                      bool
	timeLimitSeconds             int
	terms                        []graphTerm

	restFields, graphFields fields
}

type graphTerm struct {
	Operator             string  `json:"operator,omitempty"`
	Priority             string  `json:"priority,omitempty"`
	Threshold            float64 `json:"threshold"`
	ThresholdDuration    int     `json:"thresholdDuration,omitempty"` // seconds
	ThresholdOccurrences string  `json:"thresholdOccurrences,omitempty"`
}

type restTerm struct {
	Operator     string  `json:"operator,omitempty"`
	Priority     string  `json:"priority,omitempty"`
	Threshold    float64 `json:"threshold,string"`
	Duration     int     `json:"duration,string,omitempty"` // minutes
	TimeFunction string  `json:"time_function,omitempty"`
}

// The words of a term that differ by more than their case.
var (
	restWords  = []string{"any", "equal"}
	graphWords = []string{"AT_LEAST_ONCE", "EQUALS"}
)

func graphWord(word string) string {
	if i := slices.Index(restWords, word); i >= 0 {
		return graphWords[i]
	}
	return strings.ToUpper(word)
}

func restWord(word string) string {
	if i := slices.Index(graphWords, word); i >= 0 {
		return restWords[i]
	}
	return strings.ToLower(word)
}

type nrqlQuery struct {
	Query string `json:"query"`
}

func (c *condition) validate() *apiError {
	if c.kind == nrql && c.query == "" {
		return invalid("A NRQL condition needs a query")
	}
	var priorities []string
	for _, term := range c.terms {
		priority := cmp.Or(term.Priority, "CRITICAL")
		if priority != "CRITICAL" && priority != "WARNING" || slices.Contains(priorities, priority) {
			return invalid("A condition has at most one critical and one warning term")
		}
		priorities = append(priorities, priority)
	}
	return checkName(c.name)
}

// setREST replaces the condition's settings, as a REST write does.
func (c *condition) setREST(data []byte) *apiError {
	var in struct {
		Name, Type       string
		Enabled          bool
		Nrql             nrqlQuery
		RunbookURL       string `json:"runbook_url"`
		TimeLimitSeconds int    `json:"violation_time_limit_seconds"`
		Terms            []restTerm
	}
	c.restFields, c.graphFields = nil, maps.Clone(c.graphFields)
	if err := cmp.Or(decode(data, &in), decode(data, &c.restFields)); err != nil {
		return err
	}
	c.name, c.typ, c.enabled, c.runbookURL = in.Name, cmp.Or(in.Type, c.typ), in.Enabled, in.RunbookURL
	delete(c.graphFields, "terms")
	c.query, c.timeLimitSeconds, c.terms = in.Nrql.Query, in.TimeLimitSeconds, nil
	for _, t := range in.Terms {
		c.terms = append(c.terms, graphTerm{
			Operator: graphWord(t.Operator), Priority: graphWord(t.Priority), Threshold: t.Threshold,
			ThresholdDuration: t.Duration * 60, ThresholdOccurrences: graphWord(t.TimeFunction),
		})
	}
	return nil
}

// setGraph changes the settings that data names, as a NerdGraph mutation does.
func (c *condition) setGraph(data []byte) *apiError {
	in := struct {
		Name, RunbookURL          string
		Enabled                   bool
		Nrql                      nrqlQuery
		ViolationTimeLimitSeconds int
		Terms                     []graphTerm
	}{Name: c.name, RunbookURL: c.runbookURL, Enabled: c.enabled, ViolationTimeLimitSeconds: c.timeLimitSeconds}
	var sent fields
	if err := cmp.Or(decode(data, &in), decode(data, &sent)); err != nil {
		return err
	}
	c.graphFields = c.graphFields.with(sent)
	c.name, c.enabled, c.runbookURL = in.Name, in.Enabled, in.RunbookURL
	c.query, c.timeLimitSeconds = cmp.Or(in.Nrql.Query, c.query), in.ViolationTimeLimitSeconds
	if in.Terms != nil {
		c.terms, c.restFields = in.Terms, maps.Clone(c.restFields)
		delete(c.restFields, "terms")
	}
	return nil
}

// updateCondition applies set to a copy, so that a refused write changes nothing.
func (s *store) updateCondition(c *condition, set func(*condition, []byte) *apiError, data []byte) *apiError {
	changed := *c
	if err := cmp.Or(set(&changed, data), changed.validate()); err != nil {
		return err
	}
	*c = changed
	s.touch(c)
	return nil
}

func (c *condition) rest() envelope {
	terms := []restTerm{}
	for _, t := range c.terms {
		terms = append(terms, restTerm{
			Operator: restWord(t.Operator), Priority: restWord(t.Priority), Threshold: t.Threshold,
			Duration: t.ThresholdDuration / 60, TimeFunction: restWord(t.ThresholdOccurrences),
		})
	}
	out := envelope{"id": c.id, "name": c.name, "type": c.typ, "enabled": c.enabled, "runbook_url": c.runbookURL, "terms": terms}
	if c.kind == nrql {
		out["nrql"] = nrqlQuery{Query: c.query}
		out["violation_time_limit_seconds"] = c.timeLimitSeconds
	}
	return out.over(c.restFields)
}

func (c *condition) graph(accountID int) envelope {
	out := envelope{
		"id": strconv.Itoa(c.id), "policyId": strconv.Itoa(c.policyID), "name": c.name, "type": strings.ToUpper(c.typ),
		"enabled": c.enabled, "runbookUrl": c.runbookURL, "nrql": nrqlQuery{Query: c.query},
		"entityGuid":                entityGUID(accountID, "CONDITION", c.id),
		"violationTimeLimitSeconds": c.timeLimitSeconds, "terms": append([]graphTerm{}, c.terms...),
	}.over(c.graphFields)
	// What goes in under the name of its algorithm comes out beside it.
	outlier, _ := c.graphFields["outlierConfiguration"].(map[string]any)
	if settings, ok := outlier["dbscan"].(map[string]any); ok {
		out["outlierConfiguration"] = envelope{"algorithm": "DBSCAN"}.over(settings)
	}
	return out
}
