package newrelic

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/fakeremote/internal/limit"
)

// route is an endpoint. Its path is a regular expression for what lies between
// "/v2/" and ".json".
type route struct {
	method, path string
	handle       handler
}

func restRoutes() []route {
	routes := []route{
		{http.MethodGet, `alerts_policies`, (*Server).listPolicies},
		{http.MethodPost, `alerts_policies`, (*Server).postPolicy},
		{http.MethodPut, `alerts_policies/(\d+)`, (*Server).putPolicy},
		{http.MethodDelete, `alerts_policies/(\d+)`, (*Server).removePolicy},
		{http.MethodGet, `alerts_channels`, (*Server).listChannels},
		{http.MethodPost, `alerts_channels`, (*Server).postChannel},
		{http.MethodDelete, `alerts_channels/(\d+)`, (*Server).removeChannel},
		{http.MethodPut, `alerts_policy_channels`, (*Server).linkChannels},
		{http.MethodDelete, `alerts_policy_channels`, (*Server).unlinkChannel},
	}
	for _, c := range []restConditions{{apm, "condition", ""}, {nrql, "nrql_condition", "static"}} {
		path := "alerts_" + c.name + "s"
		routes = append(routes,
			route{http.MethodGet, path, c.list},
			route{http.MethodPost, path + `/policies/(\d+)`, c.post},
			route{http.MethodPut, path + `/(\d+)`, c.put},
			route{http.MethodDelete, path + `/(\d+)`, c.remove},
		)
	}
	return routes
}

func (s *Server) serveREST(r request, handle handler) (int, envelope) {
	if !s.authorized(cmp.Or(r.Header.Get("Api-Key"), r.Header.Get("X-Api-Key"))) {
		return restError(&apiError{http.StatusUnauthorized, "The API key provided is invalid"})
	}
	if !s.restRate.Allow(r.replyHeader) {
		return restError(&apiError{http.StatusTooManyRequests, "Rate limit exceeded"})
	}
	body, err := handle(s, r)
	switch {
	case err != nil:
		return restError(err)
	case r.Method == http.MethodPost:
		return http.StatusCreated, body
	default:
		return http.StatusOK, body
	}
}

func restError(err *apiError) (int, envelope) {
	return err.status, envelope{"error": envelope{"title": err.message}}
}

func page[T any](s *Server, r request, name string, items []T) (envelope, *apiError) {
	items, err := limit.Page(items, s.PageSize, r.URL, r.replyHeader)
	if err != nil {
		return nil, invalid("%v", err)
	}
	return envelope{name: items}, nil
}

func containsFold(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}

func (s *Server) listPolicies(r request) (envelope, *apiError) {
	name := r.URL.Query().Get("filter[name]")
	return page(s, r, "policies", slices.DeleteFunc(slices.Clone(s.policies), func(p *policy) bool { return !containsFold(p.Name, name) }))
}

func (s *Server) postPolicy(r request) (envelope, *apiError) {
	var in policy
	if err := r.unwrap("policy", &in); err != nil {
		return nil, err
	}
	p, err := s.createPolicy(in.Name, in.IncidentPreference)
	return envelope{"policy": p}, err
}

func (s *Server) putPolicy(r request) (envelope, *apiError) {
	var in policy
	if err := r.unwrap("policy", &in); err != nil {
		return nil, err
	}
	p, err := s.updatePolicy(r.pathID(), in.Name, in.IncidentPreference)
	return envelope{"policy": p}, err
}

func (s *Server) removePolicy(r request) (envelope, *apiError) {
	p, err := s.deletePolicy(r.pathID())
	return envelope{"policy": p}, err
}

func (s *Server) listChannels(r request) (envelope, *apiError) {
	return page(s, r, "channels", s.channels)
}

func (s *Server) postChannel(r request) (envelope, *apiError) {
	c := &channel{}
	if err := cmp.Or(r.unwrap("channel", c), checkName(c.Name)); err != nil {
		return nil, err
	}
	if c.Type == "" {
		return nil, invalid("A channel needs a type")
	}
	c.ID, c.Links.PolicyIDs = s.newID(), []int{}
	s.channels = append(s.channels, c)
	return envelope{"channels": []*channel{c}}, nil
}

func (s *Server) removeChannel(r request) (envelope, *apiError) {
	c, err := s.channel(r.pathID())
	s.channels = without(s.channels, c)
	return envelope{"channel": c}, err
}

// linkChannels adds to the policy's channels.
func (s *Server) linkChannels(r request) (envelope, *apiError) {
	p, err := s.policy(r.queryID("policy_id"))
	if err != nil {
		return nil, err
	}
	var added []*channel
	for id := range strings.SplitSeq(r.URL.Query().Get("channel_ids"), ",") {
		c, err := s.channel(parseID(id))
		if err != nil {
			return nil, err
		}
		added = append(added, c)
	}
	for _, c := range added {
		c.Links.PolicyIDs = append(without(c.Links.PolicyIDs, p.ID), p.ID)
	}
	var linked []int
	for _, c := range s.channels {
		if slices.Contains(c.Links.PolicyIDs, p.ID) {
			linked = append(linked, c.ID)
		}
	}
	return envelope{"policy": envelope{"id": p.ID, "channel_ids": linked}}, nil
}

func (s *Server) unlinkChannel(r request) (envelope, *apiError) {
	policyID := r.queryID("policy_id")
	c, err := s.channel(r.queryID("channel_id"))
	if err != nil || !slices.Contains(c.Links.PolicyIDs, policyID) {
		return nil, errNotFound
	}
	c.Links.PolicyIDs = without(c.Links.PolicyIDs, policyID)
	return envelope{"channel": c}, nil
}

// restConditions serves one kind of condition. Its name is that of the envelope.
type restConditions struct {
	kind              conditionKind
	name, defaultType string
}

func (e restConditions) list(s *Server, r request) (envelope, *apiError) {
	p, err := s.policy(r.queryID("policy_id"))
	if err != nil {
		return nil, err
	}
	var items []envelope
	for _, c := range s.conditions {
		if c.kind == e.kind && c.policyID == p.ID {
			items = append(items, c.rest())
		}
	}
	return page(s, r, e.name+"s", items)
}

func (e restConditions) post(s *Server, r request) (envelope, *apiError) {
	var data json.RawMessage
	c := &condition{kind: e.kind, policyID: r.pathID(), typ: e.defaultType}
	if err := cmp.Or(r.unwrap(e.name, &data), c.setREST(data)); err != nil {
		return nil, err
	}
	err := s.addCondition(c)
	return envelope{e.name: c.rest()}, err
}

func (e restConditions) put(s *Server, r request) (envelope, *apiError) {
	c, err := s.condition(r.pathID())
	if err != nil || c.kind != e.kind {
		return nil, errNotFound
	}
	var data json.RawMessage
	if err := r.unwrap(e.name, &data); err != nil {
		return nil, err
	}
	err = c.update((*condition).setREST, data)
	return envelope{e.name: c.rest()}, err
}

func (e restConditions) remove(s *Server, r request) (envelope, *apiError) {
	c, err := s.condition(r.pathID())
	if err != nil || c.kind != e.kind {
		return nil, errNotFound
	}
	s.conditions = without(s.conditions, c)
	return envelope{e.name: c.rest()}, nil
}
