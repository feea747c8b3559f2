package fakeremote_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jarcoal/httpmock"
	"sigs.k8s.io/yaml"

	"github.com/reconsim/reconsim/fakeremote"
)

func declare(t *testing.T, declaration string) (api fakeremote.API) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(declaration), &api); err != nil {
		t.Fatal(err)
	}
	return api
}

// exchange is "METHOD PATH [BODY]", and the status and part of the reply (headers
// included) that it must get after a wait.
type exchange struct {
	wait    time.Duration
	request string
	status  int
	reply   string
}

func play(t *testing.T, handler http.Handler, exchanges []exchange) {
	t.Helper()
	for _, e := range exchanges {
		time.Sleep(e.wait)
		parts := append(strings.SplitN(e.request, " ", 3), "")
		req := httptest.NewRequest(parts[0], parts[1], strings.NewReader(parts[2]))
		req.Header.Set("Token", "right")
		recorder := httptest.NewRecorder()
		handler.ServeHTTP(recorder, req)
		var reply strings.Builder
		if err := recorder.Result().Write(&reply); err != nil {
			t.Fatal(err)
		}
		if recorder.Code != e.status || !strings.Contains(reply.String(), e.reply) {
			t.Fatalf("%s: want %d with %s, got\n%s", e.request, e.status, e.reply, &reply)
		}
	}
}

var backendCases = []struct {
	name, api string
	exchanges []exchange
	inventory []string
}{
	{"server IDs", `collections: [{name: a, path: /v1/a}]`, []exchange{
		{0, `POST /v1/a {"id":"mine","n":12345678901234567890}`, 201, `{"id":"1","n":12345678901234567890}`},
		{0, `POST /v1/a {"n":2}`, 201, `"id":"2"`},
		{0, `PUT /v1/a/1 {"o":{"x":1}}`, 200, `{"id":"1","o":{"x":1}}`},
		{0, `PATCH /v1/a/1 {"o":{"y":2},"id":null}`, 200, `{"id":"1","o":{"x":1,"y":2}}`},
		{0, `PUT /v1/a/3 {}`, 404, ""},
		{0, `DELETE /v1/a/2`, 204, ""},
		{0, `DELETE /v1/a/2`, 404, ""},
		{0, `GET /v1/a/2`, 404, ""},
		{0, `POST /v1/a [1]`, 400, "JSON object"},
		{0, `POST /v1/a null`, 400, "JSON object"},
		{0, `DELETE /v1/a`, 405, ""},
		{0, `GET /v1/b`, 404, "no collection"},
	}, []string{"/v1/a/1"}},
	{"client IDs", `collections: [{name: a, path: /a, ids: client, idField: key}]`, []exchange{
		{0, `PUT /a/x%2Fy`, 201, `{"key":"x/y"}`},
		{0, `PUT /a/x%2Fy {}`, 200, ""},
		{0, `POST /a {"key":"x/y"}`, 409, ""},
		{0, `POST /a {}`, 400, "key is required"},
		{0, `POST /a {"key":7}`, 201, `{"key":7}`},
		{0, `DELETE /a/7`, 204, ""},
		{0, `PUT /a/7 {}`, 201, ""},
	}, []string{"/a/7", "/a/x%2Fy"}},
	{"unique field", `collections: [{name: a, path: /a, unique: name, numericIDs: true}]`, []exchange{
		{0, `POST /a {"name":"x"}`, 201, `"id":1`},
		{0, `PUT /a/1 {"name":"x"}`, 200, ""},
		{0, `POST /a {"name":"x"}`, 409, "/a/1 already has name"},
	}, []string{"/a/1"}},
	{"filters and pages", `collections: [{name: a, path: /a, pageSize: 1, listField: data}]`, []exchange{
		{0, `POST /a {"t":1}`, 201, ""},
		{0, `POST /a {"t":2}`, 201, ""},
		{0, `POST /a {"t":1}`, 201, ""},
		{0, `GET https://h.test/a?t=1`, 200, `<https://h.test/a?page=2&t=1>; rel="next"`},
		{0, `GET /a?t=1&page=2`, 200, `{"data":[{"id":"3","t":1}]}`},
		{0, `GET /a?page=9223372036854775807`, 200, `{"data":[]}`},
		{0, `GET /a?page=0`, 400, ""},
	}, []string{"/a/1", "/a/2", "/a/3"}},
	{"parents", `collections:
- {name: orgs, path: /orgs, ids: client}
- {name: apps, path: "/orgs/{parent}/apps", ids: client, parent: orgs, cascade: true}
- {name: keys, path: "/orgs/{org}/apps/{parent}/keys", parent: apps}
- {name: notes, path: "/notes/on/{parent}", parent: orgs, cascade: true}`, []exchange{
		{0, `PUT /orgs/a/apps/x {}`, 404, ""},
		{0, `PUT /orgs/a {}`, 201, ""},
		{0, `PUT /orgs/b {}`, 201, ""},
		{0, `PUT /orgs/a/apps/x {}`, 201, ""},
		{0, `POST /orgs/b/apps/x/keys {}`, 404, ""},
		{0, `POST /orgs/a/apps/x/keys {}`, 201, `"id":"2"`},
		{0, `POST /notes/on/a {}`, 201, ""},
		{0, `GET /orgs/b/apps`, 200, `[]`},
		{0, `DELETE /orgs/a`, 409, "/orgs/a/apps/x still has keys"},
		{0, `DELETE /orgs/a/apps/x/keys/2`, 204, ""},
		{0, `DELETE /orgs/a`, 204, ""},
		{0, `GET /orgs/a/apps`, 404, ""},
	}, []string{"/orgs/b"}},
	{"read lag", `collections: [{name: a, path: /a, readLag: 2s}]`, []exchange{
		{0, `POST /a {"v":1}`, 201, ""},
		{time.Second, `GET /a/1`, 404, ""},
		{0, `PUT /a/1 {"v":2}`, 200, ""},
		{time.Second, `GET /a`, 200, `"v":1`},
		{0, `DELETE /a/1`, 204, ""},
		{time.Second, `GET /a/1`, 200, `"v":2`},
	}, nil},
	{"rate limit", `{collections: [{name: a, path: /a}], rateLimit: {requests: 1, per: 10s}, auth: {header: Token}}`, []exchange{
		{0, `GET /a`, 200, ""},
		{3 * time.Second, `POST /a {}`, 429, "Retry-After: 7"},
		{7 * time.Second, `GET /a`, 200, ""},
	}, nil},
	{"wrong token", `{collections: [{name: a, path: /a}], auth: {header: Token, value: other}}`, []exchange{{0, `POST /a {}`, 401, "Token"}}, nil},
	{"no token", `{collections: [{name: a, path: /a}], auth: {header: Key}}`, []exchange{{0, `POST /a {}`, 401, "Key"}}, nil},
}

func TestBackend(t *testing.T) {
	for _, c := range backendCases {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				backend, err := fakeremote.New(declare(t, c.api))
				if err != nil {
					t.Fatal(err)
				}
				play(t, backend, c.exchanges)
				if got := backend.Inventory(); !slices.Equal(got, c.inventory) {
					t.Errorf("the inventory is %q, want %q", got, c.inventory)
				}
			})
		})
	}
}

func TestNewRefusesMistakes(t *testing.T) {
	for declaration, want := range map[string]string{
		`{}`: "no collections",
		`{collections: [{name: a, path: /a}], auth: {}}`:                 "needs a header",
		`{collections: [{name: a, path: /a}], rateLimit: {requests: 1}}`: "above zero",
		`collections: [{path: /a}]`:                                      "collection 1 has no name",
		`collections: [{name: a, path: a}]`:                              "must look like",
		`collections: [{name: a, path: /a/}]`:                            "must look like",
		`collections: [{name: a, path: "/a{x}"}]`:                        "whole segment",
		`collections: [{name: a, path: /a, ids: both}]`:                  "server or client",
		`collections: [{name: a, path: /a, cascade: true}]`:              "needs a parent",
		`collections: [{name: a, path: /a, pageSize: -1}]`:               "negative",
		`collections: [{name: a, path: "/{parent}/a"}]`:                  "no parent is named",
		`collections: [{name: a, path: "/{parent}/a", parent: b}]`:       `"b" is not declared`,
		`collections: [{name: a, path: "/{parent}/a", parent: a}]`:       "cycle",
		`collections: [{name: a, path: /a}, {name: a, path: /b}]`:        "used twice",
		`collections: [{name: a, path: /a}, {name: b, path: /a}]`:        "also the path",
	} {
		if _, err := fakeremote.New(declare(t, declaration)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: the error is %v, want one with %q", declaration, err, want)
		}
	}
}

func TestFromTransport(t *testing.T) {
	transport := httpmock.NewMockTransport()
	transport.RegisterResponder("GET", "http://example.com/a", httpmock.NewStringResponder(202, "plain").HeaderSet(http.Header{"Etag": {"e"}}))
	transport.RegisterResponder("GET", "https://example.com/a", httpmock.NewStringResponder(200, "secure"))
	transport.RegisterResponder("GET", "/broken", httpmock.NewErrorResponder(errors.New("out of order")))
	play(t, fakeremote.FromTransport(transport), []exchange{
		{0, "GET /a", 202, "Etag: e"},
		{0, "GET /a", 202, "plain"},
		{0, "GET https://example.com/a", 200, "secure"},
		{0, "GET /broken", 502, "out of order"},
		{0, "GET /other", 502, "no responder"},
	})
}
