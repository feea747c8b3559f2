package openapi

import (
	"net/http"
	"slices"
)

// issuesTokens reports whether a site is where a client logs in.
func (s *site) issuesTokens() bool {
	post := s.endpoints[http.MethodPost]
	if post == nil || s.Path.isItem() || s.has(http.MethodGet) {
		return false
	}
	_, reply := unwrap(post.reply, "", nil)
	return reply.named("accesstoken") != "" && among(s.Path.last(), "token accesstoken login auth authenticate refresh") ||
		reply.named("token jwt") != "" && among(s.Path.last(), "login signin auth authenticate")
}

// verbOf says what a method does at a site.
func (dr *Draft) verbOf(s *site, method string) verb {
	if method == http.MethodPost && s.issuesTokens() {
		return issueToken
	}
	if len(s.In) == 0 {
		return ""
	}
	switch form := dr.model.Collections[s.In[0]].Form; {
	case s.Key != "" || form == single || form == settings:
		if method == http.MethodPost && s.Own != none && dr.makers[s.Own] == s {
			return put
		}
		return map[string]verb{http.MethodGet: get, http.MethodPut: put, http.MethodPatch: patch, http.MethodPost: patch, http.MethodDelete: remove}[method]
	case method == http.MethodGet && s.isList:
		return list
	case form == links && dr.makers[s.In[0]] == s && (s.takesList(method) || method == http.MethodDelete):
		return map[string]verb{http.MethodPost: link, http.MethodPut: relink, http.MethodPatch: relink, http.MethodDelete: unlink}[method]
	case method == http.MethodPost && s.Own != none && s.creates():
		return create
	default:
		return ""
	}
}

func (dr *Draft) addOperations(s *site) {
	s.Operations = map[string]*operation{}
	for _, method := range methods {
		if s.has(method) {
			s.Operations[method] = dr.operationOf(s, method, dr.verbOf(s, method))
		}
	}
}

func (dr *Draft) operationOf(s *site, method string, does verb) *operation {
	e, noun := s.endpoints[method], s.Path.noun()
	op := &operation{Does: does, Status: e.status}
	if does == "" {
		return op
	}
	op.MediaType, op.Failure = e.mediaType, failureOf(e.failure)
	// Where a call has no schema, its body is taken to be like that of a read.
	like := s
	if item := dr.itemOf(s); does == create && item != nil {
		like = item
	}
	switch does {
	case list:
		path, _, _ := unwrapList(e.reply, noun, true)
		op.Reply = envelopeOf(e.reply, path)
		op.Paging = pagingOf(e, op.Reply)
	case link, unlink, relink:
		op.Sent, _, _ = unwrapList(e.request, "", false)
		if path, _, ok := unwrapList(e.reply, noun, false); ok {
			op.Reply = envelopeOf(e.reply, path)
		}
	case issueToken:
		op.Reply = tokenEnvelope(e.reply)
	default:
		if op.Sent = like.wrapped; e.request != nil {
			op.Sent, _ = unwrap(e.request, noun, like.resource)
		}
		path, _ := unwrap(e.reply, noun, like.resource)
		switch {
		case e.status == http.StatusNoContent:
		case e.reply == nil && does != remove:
			op.Reply = &envelope{At: like.wrapped}
		case e.reply != nil && len(path) == 0 && !isResource(e.reply) && does != get:
			op.Reply = &envelope{Blank: success(e.reply, "")}
		case e.reply != nil:
			op.Reply = envelopeOf(e.reply, path)
		}
		if s.Own != none && (does == put || does == patch) {
			isOnlyWay := dr.makers[s.Own] == s && (does == put || s.Key == "")
			op.Creates = isOnlyWay || does == put && slices.Contains(e.statuses, http.StatusCreated)
		}
	}
	return op
}
