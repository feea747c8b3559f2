package openapi

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"go.yaml.in/yaml/v3"

	"github.com/reconsim/reconsim/internal/play/faults"
	"github.com/reconsim/reconsim/internal/remote/unmodelled"
)

func nodeOf(t testing.TB, text string) *yaml.Node {
	t.Helper()
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(text), &doc); err != nil {
		t.Fatal(err)
	}
	var flatten func(*yaml.Node)
	flatten = func(n *yaml.Node) {
		for i, child := range n.Content {
			if flatten(child); child.Alias != nil {
				n.Content[i] = child.Alias
			}
		}
	}
	flatten(&doc)
	return doc.Content[0]
}

type client struct {
	*WithT
	*Backend
	ctx context.Context
}

// serve passes the model through JSON, as a run gets it.
func serve(t *testing.T, name string, corrections ...func(*Draft) error) client {
	t.Helper()
	g := NewWithT(t)
	text, err := os.ReadFile("testdata/" + name + ".yaml")
	g.Expect(err).NotTo(HaveOccurred())
	draft, mistake := Infer(nodeOf(t, string(text)), "")
	g.Expect(mistake).To(BeNil())
	for _, correct := range corrections {
		g.Expect(correct(draft)).To(Succeed())
	}
	model, err := Parse(draft.Model())
	g.Expect(err).NotTo(HaveOccurred())
	return client{g, New(model), context.Background()}
}

// do sends "METHOD path body".
func (c client) do(request string) *httptest.ResponseRecorder {
	parts := append(strings.SplitN(request, " ", 3), "")
	w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(c.ctx, parts[0], "https://api.test"+parts[1], strings.NewReader(parts[2]))
	if strings.Contains(parts[2], "grant_type=") {
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	if !c.model.Reply(w, r) {
		c.ServeHTTP(w, r)
	}
	return w
}

// plays takes lines of "request -> status reply". A reply that is left out is not compared.
func (c client) plays(script string) {
	for line := range strings.Lines(strings.TrimSpace(script)) {
		request, want, _ := strings.Cut(strings.TrimSpace(line), " -> ")
		status, body, _ := strings.Cut(want, " ")
		w := c.do(request)
		c.Expect(fmt.Sprint(w.Code)).To(Equal(status), "%s: %s", request, w.Body)
		if w.Code == http.StatusNotImplemented {
			c.Expect(unmodelled.Read(w.Header())).To(ContainSubstring(body), request)
		} else if body != "" {
			c.Expect(w.Body.String()).To(MatchJSON(body), request)
		}
	}
}

func corrected(fix Correction) func(*Draft) error {
	return func(d *Draft) error { return d.Correct(fix) }
}

func holdingOne(path string) func(*Draft) error {
	return func(d *Draft) error { return d.Hold(path, nil) }
}

func explained(o Operation) func(*Draft) error { return func(d *Draft) error { return d.Explain(o) } }

const twoUsers = `
	POST /admin/realms {"realm":"r"} -> 201
	POST /admin/realms/r/users {"username":"ann","password":"x"} -> 201
	POST /admin/realms/r/users {"username":"bob"} -> 201`

func TestBareResources(t *testing.T) {
	c := serve(t, "plain")
	c.plays(`POST /admin/realms/r/users {"username":"ann"} -> 404` + twoUsers + `
		POST /admin/realms {"realm":"r"} -> 409
		POST /admin/realms/r/users {"username":"ann"} -> 409
		GET /admin/realms/r -> 200 {"id":"700001","realm":"r"}
		GET /admin/realms/r/users/700002 -> 200 {"id":"700002","username":"ann","enabled":true}
		GET /admin/realms/r/users?username=bob&exact=true -> 200 [{"id":"700003","username":"bob","enabled":true}]
		GET /admin/realms/r/users?search=AN -> 200 [{"id":"700002","username":"ann","enabled":true}]
		GET /admin/realms/r/users?first=1&max=5 -> 200 [{"id":"700003","username":"bob","enabled":true}]
		GET /admin/realms/r/users?first=9 -> 200 []
		GET /admin/realms/r/users?max=many -> 400
		PATCH /admin/realms/r/users/700002 {"enabled":false,"id":"1"} -> 200 {"id":"700002","username":"ann","enabled":false}
		PATCH /admin/realms/r/users/700002 [{"op":"replace","path":"/username","value":"bob"}] -> 409
		PUT /admin/realms/r/users/700002 {"username":"amy"} -> 204
		GET /admin/realms/r/users/700002 -> 200 {"id":"700002","username":"amy","enabled":true}
		PUT /admin/realms/r/users/9 {} -> 404
		POST /admin/realms/r/users {"broken -> 400
		GET /admin/realms/r/theme -> 200 {"colour":"blue"}
		PUT /admin/realms/r/theme {"colour":"red"} -> 200
		GET /admin/realms/r/theme -> 200 {"colour":"red"}`)
	c.Expect(c.do(`POST /admin/realms/r/users {"username":"cy"}`).Header().Get("Location")).To(Equal("https://api.test/admin/realms/r/users/700005"))
	c.Expect(c.Inventory()).To(HaveLen(4))
	c.plays(`DELETE /admin/realms/r -> 204
		DELETE /admin/realms/r -> 404`)
	c.Expect(c.Inventory()).To(BeEmpty())
	c.plays(`POST /admin/realms {"realm":"r"} -> 201
		GET /admin/realms/r/users -> 200 []
		GET /admin/realms/r/theme -> 200 {"colour":"blue"}`)
}

func TestLinksShowWhatTheyLeadToAndGoWithIt(t *testing.T) {
	const bob = `[{"id":"700003","username":"bob","enabled":true}]`
	serve(t, "plain").plays(twoUsers + `
		PUT /admin/realms/r/users/700002/friends/700003 -> 204
		PUT /admin/realms/r/users/700002/friends/700003 -> 204
		GET /admin/realms/r/users/700002/friends -> 200 ` + bob + `
		POST /admin/realms/r/users/700002/helpers [{"id":"700003"},{"id":"700002"}] -> 204
		DELETE /admin/realms/r/users/700002/helpers [{"id":"700002"}] -> 204
		GET /admin/realms/r/users/700002/helpers -> 200 ` + bob + `
		DELETE /admin/realms/r/users/700003 -> 204
		GET /admin/realms/r/users/700002/friends -> 200 []
		GET /admin/realms/r/users/700002/helpers -> 200 []`)
}

func TestWhatIsNotModelledIsNamed(t *testing.T) {
	serve(t, "plain").plays(twoUsers + `
		POST /admin/realms/r/users/700002/disable -> 501 /admin/realms/*/users/*/disable (the document does not show
		GET /admin/realms/r/users/count -> 501 /admin/realms/*/users/count
		GET /admin/realms/r/users?lastSeen=today -> 501 lastSeen
		GET /things/123456 -> 501 /things/* (it is not in the document)
		GET /auth/admin/realms/r -> 501 unless basePath is /auth
		POST /admin/realms {} -> 501 its body has no realm`)
}

func TestCorrections(t *testing.T) {
	const users = "/admin/realms/*/users"
	serve(t, "plain",
		corrected(Correction{Path: users, Unique: new(""), Cascade: new(false), PutMerges: true, Defaults: json.RawMessage(`{"team":"a"}`)}),
		explained(Operation{Call: "POST " + users + "/*/disable", Sets: json.RawMessage(`{"enabled":false}`)}),
		explained(Operation{Call: "GET " + users + "/count", Body: json.RawMessage(`7`)}),
		func(d *Draft) error { d.Ignore("lastSeen"); return nil },
	).plays(twoUsers + `
		POST /admin/realms/r/users {"username":"ann"} -> 201
		DELETE /admin/realms/r -> 409
		POST /admin/realms/r/users/700002/disable -> 204
		POST /admin/realms/r/users/9/disable -> 404
		PUT /admin/realms/r/users/700002 {"age":1} -> 204
		GET /admin/realms/r/users?lastSeen=today&enabled=false -> 200 [{"id":"700002","username":"ann","enabled":false,"team":"a","age":1}]
		GET /admin/realms/r/users/count -> 200 7`)
}

func TestJSONAPI(t *testing.T) {
	project := func(id, name string) string {
		return `{"id":"` + id + `","type":"projects","attributes":{"name":"` + name + `"},"relationships":{"organization":{"data":{"type":"organizations","id":"acme"}}}}`
	}
	c := serve(t, "jsonapi", holdingOne("/organizations/*"), explained(Operation{Call: "POST /projects/*/actions/archive", Deletes: true}))
	c.plays(`
		POST /organizations/acme/projects {"data":{"attributes":{"name":"a"}}} -> 201 {"data":` + project("700002", "a") + `}
		POST /organizations/acme/projects {"data":{"attributes":{"name":"a"}}} -> 201
		PATCH /projects/700003 {"data":{"attributes":{"name":"b"}}} -> 200 {"data":` + project("700003", "b") + `}
		GET /organizations/acme/projects?page[size]=1 -> 200 {"data":[` + project("700002", "a") + `],"meta":{"pagination":{"next-page":2,"total-count":2}}}
		GET /organizations/acme/projects?filter[names]=b,c&filter[organization][id]=acme -> 200 {"data":[` + project("700003", "b") + `],"meta":{"pagination":{"next-page":null,"total-count":1}}}
		GET /organizations/other/projects -> 200 {"data":[],"meta":{"pagination":{"next-page":null,"total-count":0}}}
		POST /projects/700002/actions/archive -> 204
		GET /projects/700002 -> 404 {"errors":[{"status":"404","detail":"/projects/700002 is not found"}]}`)
	c.Expect(c.Inventory()).To(Equal([]string{"/projects/700003"}))
	c.Expect(c.do("GET /projects/700003").Header().Get("Content-Type")).To(Equal("application/vnd.api+json"))
}

func TestWhatAClientExpectsToExistIsWanted(t *testing.T) {
	c := serve(t, "jsonapi")
	for range insistent {
		c.Expect(c.Wanted()).To(BeEmpty())
		c.plays(`POST /organizations/acme/projects {} -> 404
			GET /projects/1 -> 404`)
	}
	c.Expect(c.Wanted()).To(Equal([]string{"/organizations/acme"}))
}

func TestSwagger(t *testing.T) {
	server := func(id int) string { return fmt.Sprintf(`{"id":%d,"state":"running"}`, id) }
	c := serve(t, "swagger", holdingOne("/v2/servers/5"))
	c.plays(`
		POST /v2/servers {} -> 202 {"success":true,"server":` + server(700002) + `}
		POST /v2/servers {} -> 202
		GET /v2/servers -> 200 {"success":true,"servers":[` + server(5) + `,` + server(700002) + `],"next_cursor":"700002"}
		DELETE /v2/servers/700002 -> 204
		GET /v2/servers?cursor=700002 -> 200 {"success":true,"servers":[` + server(700003) + `],"next_cursor":null}
		GET /v2/servers?cursor=nonsense -> 400
		GET /v2/servers/5/labels/a -> 404
		PUT /v2/servers/5/labels/a {"value":"1"} -> 200 {"key":"a","value":"1"}
		PUT /v2/servers/5/labels/a {"value":"2"} -> 200
		GET /v2/servers/5/labels/a -> 200 {"key":"a","value":"2"}`)
	for _, request := range []string{"POST /login/oauth", "POST /realms/main/token grant_type=password"} {
		c.Expect(c.do(request).Body.String()).To(And(ContainSubstring(`"access_token":"ey`), ContainSubstring(`"expires_in":3600`)))
	}
}

func TestFaultsHideWritesAndShortenPages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := serve(t, "swagger")
		c.ctx = faults.WithView(c.ctx, faults.View{Hidden: time.Second, PageSize: 1})
		c.plays(`POST /v2/servers {} -> 202
			POST /v2/servers {} -> 202
			GET /v2/servers/700001 -> 404`)
		time.Sleep(time.Second)
		c.plays(`GET /v2/servers?limit=50 -> 200 {"success":true,"servers":[{"id":700001,"state":"running"}],"next_cursor":"700001"}`)
		c.Expect(c.model.Pages(httptest.NewRequest(http.MethodGet, "/v2/servers", nil))).To(BeTrue())

		// Where a reply cannot say that more follows, a short page would be a lie.
		plain := serve(t, "plain")
		plain.ctx = faults.WithView(plain.ctx, faults.View{PageSize: 1})
		plain.plays(twoUsers)
		plain.Expect(plain.do("GET /admin/realms/r/users").Body.String()).To(ContainSubstring("bob"))
		plain.Expect(plain.model.Pages(httptest.NewRequest(http.MethodGet, "/admin/realms/r/users", nil))).To(BeFalse())
	})
}

func TestMistakesHaveALine(t *testing.T) {
	const head = "openapi: 3.0.0\npaths:\n  /a:\n    get:\n      responses:\n"
	const schema = head + "        200:\n          content: {application/json: {schema: "
	var names, fields string
	for i := range 300 {
		names, fields = names+fmt.Sprintf("f%d, ", i), fields+fmt.Sprintf("f%d: {$ref: '#/s'}, ", i)
	}
	bomb := schema + "{$ref: '#/s'}}}\n    put: {}\ns: {required: [" + names + "], properties: {" + fields + "}}"
	for text, want := range map[string]string{
		"kind: Pod":                 "1: this is not an OpenAPI document",
		"info: {}\nopenapi: 4.0.0":  `2: OpenAPI "4.0.0" is not supported`,
		"openapi: 3.0.0\npaths: []": `2: the document has no "paths"`,
		schema + "{$ref: 'https://example.com/a.yaml#/b'}}}":          "7: $ref \"https://example.com/a.yaml#/b\" leads outside the document, and nothing is fetched",
		schema + "{$ref: '../b.yaml'}}}":                              "7: $ref \"../b.yaml\" leads outside",
		schema + "{$ref: '#/nothing'}}}":                              "7: $ref \"#/nothing\" leads nowhere",
		schema + "{properties: [a]}}}":                                "7: the response is malformed",
		head + "        200: {$ref: '#/paths/~1a/get/responses/200'}": "6: $ref \"#/paths/~1a/get/responses/200\" leads in a circle",
		head + "        200: fine":                                    "6: a response must be a mapping",
		bomb:                                                          "8: the schemas expand to more than the limit",
	} {
		_, mistake := Infer(nodeOf(t, text), "")
		if mistake == nil || !strings.HasPrefix(fmt.Sprintf("%d: %s", mistake.Line, mistake.Cause), want) {
			t.Errorf("%.200s\ngot %v, want %s", text, mistake, want)
		}
	}
}

func TestWithNoSchemaTheParameterNamesTheKey(t *testing.T) {
	serve(t, "short").plays(`
		POST /zones {"zone":"a"} -> 200
		GET /zones/a -> 200 {"zone":"a"}
		POST /zones/a/records {} -> 200 {"id":"700002"}
		POST /zones {"name":"b"} -> 501 its body has no zone`)
}
