package newrelic

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/reconsim/reconsim/internal/remote/limit"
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

func page[T interface{ rest() envelope }](s *Server, r request, name string, all []T) (envelope, *apiError) {
	all, err := limit.Page(all, s.PageSize, r.URL, r.replyHeader)
	if err != nil {
		return nil, invalid("%v", err)
	}
	items := make([]envelope, len(all))
	for i, item := range all {
		items[i] = item.rest()
	}
	return envelope{name: items}, nil
}

func policyReply(p *policy, err *apiError) (envelope, *apiError) {
	if err != nil {
		return nil, err
	}
	return envelope{"policy": p.rest()}, nil
}

func containsFold(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}

func (s *Server) listPolicies(r request) (envelope, *apiError) {
	name := r.URL.Query().Get("filter[name]")
	return page(s, r, "policies", slices.DeleteFunc(slices.Clone(s.policies), func(p *policy) bool { return !containsFold(p.Name, name) }))
}

func (s *Server) postPolicy(r request) (envelope, *apiError) {
	var in json.RawMessage
	if err := r.unwrap("policy", &in); err != nil {
		return nil, err
	}
	return policyReply(s.createPolicy(in))
}

func (s *Server) putPolicy(r request) (envelope, *apiError) {
	var in json.RawMessage
	if err := r.unwrap("policy", &in); err != nil {
		return nil, err
	}
	return policyReply(s.updatePolicy(r.pathID(), in))
}

func (s *Server) removePolicy(r request) (envelope, *apiError) {
	return policyReply(s.deletePolicy(r.pathID()))
}

func (s *Server) listChannels(r request) (envelope, *apiError) {
	return page(s, r, "channels", s.channels)
}

func (s *Server) postChannel(r request) (envelope, *apiError) {
	c := &channel{}
	if err := cmp.Or(r.unwrap("channel", c), r.unwrap("channel", &c.sent), checkName(c.Name)); err != nil {
		return nil, err
	}
	if c.Type == "" {
		return nil, invalid("A channel needs a type")
	}
	c.ID, c.Links.PolicyIDs = s.newID(), []int{}
	s.channels = append(s.channels, c)
	s.touch(c)
	return envelope{"channels": []envelope{c.rest()}}, nil
}

func (s *Server) removeChannel(r request) (envelope, *apiError) {
	c, err := s.channel(r.pathID())
	if err != nil {
		return nil, err
	}
	s.channels = without(s.channels, c)
	s.touch(c)
	return envelope{"channel": c.rest()}, nil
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
		s.touch(c)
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
	if err != nil || !s.unlink(c, policyID) {
		return nil, errNotFound
	}
	return envelope{"channel": c.rest()}, nil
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
	var items []*condition
	for _, c := range s.conditions {
		if c.kind == e.kind && c.policyID == p.ID {
			items = append(items, c)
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
	err = s.updateCondition(c, (*condition).setREST, data)
	return envelope{e.name: c.rest()}, err
}

func (e restConditions) remove(s *Server, r request) (envelope, *apiError) {
	c, err := s.condition(r.pathID())
	if err != nil || c.kind != e.kind {
		return nil, errNotFound
	}
	s.deleteCondition(c)
	return envelope{e.name: c.rest()}, nil
}
