package scenarios

import (
	"strings"
	"testing"
)

const thingsAPI = "openapi: 3.0.0\npaths:\n  /things: {get: {}, post: {}}\n  /things/{id}: {get: {}, delete: {}}\n"

func TestMistakesAboutADocumentHaveTheirPlace(t *testing.T) {
	const remote = "openapi: api.yaml\n    "
	for _, c := range []struct{ fields, document, want string }{
		{remote, "openapi: 3.0.0\npaths:\n\t/a: {}", "api.yaml:3: not valid YAML"},
		{remote, "{\"openapi\": \"3.0.0\",\n\"paths\": {\"/a\": {\"$ref\": \"http://example.com/a\"}}}", "api.yaml:2: $ref \"http://example.com/a\" leads outside"},
		{remote, thingsAPI + "x: " + strings.Repeat("[", 300) + strings.Repeat("]", 300), "api.yaml:5: nested deeper than the limit"},
		{remote, thingsAPI + strings.Repeat("#", maxFileBytes), "s.yaml:7: cannot read api.yaml: the file is larger than the limit of 32 MiB"},
		{"openapi: apis.yaml", thingsAPI, `s.yaml:7: cannot read apis.yaml: no such file or directory; did you mean "api.yaml"`},
		{"openapi: https://example.com/api.yaml", thingsAPI, "s.yaml:7: openapi is a file, and nothing is fetched"},
		{remote + "collections: [{path: /thing}]", thingsAPI, "s.yaml:8: the document has no path /thing; did you mean /things?"},
		{remote + "collections: [{path: /things, uniq: name}]", thingsAPI, `s.yaml:8: unknown field "uniq"`},
		{remote + "collections: [{path: /things, pageSize: 2}]", thingsAPI, "s.yaml:8: the document has no paging"},
		{remote + "holds: {/other/1: {}}", thingsAPI, "s.yaml:8: the document has no resource at /other/1"},
		{remote + "operations: [{call: /things}]", thingsAPI, "s.yaml:8: call must be a method and a path"},
		{remote + "auth: {value: a}", thingsAPI, "s.yaml:6: auth needs a header"},
		{"operations: [{call: POST /a, deletes: true}]", "", `s.yaml:7: "deletes" and "sets" need "openapi"`},
	} {
		inFolder(t, map[string]string{"s.yaml": head + "steps: []\nremotes:\n  - hosts: [api.test]\n    " + c.fields, "api.yaml": c.document})
		if _, err := Load("s.yaml"); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.fields, err, c.want)
		}
	}
}

func TestADocumentReadsAlikeAsPeopleSaveIt(t *testing.T) {
	scenario := head + "steps: []\nremotes: [{hosts: [api.test, service/shop/*], openapi: api.yaml}]"
	var models []string
	for _, document := range []string{thingsAPI, "\ufeff---\r\n" + strings.ReplaceAll(thingsAPI, "\n", "\r\n") + "---\r\n"} {
		inFolder(t, map[string]string{"s.yaml": scenario, "api.yaml": document})
		models = append(models, string(mustLoad(t, "s.yaml")[0].Remotes[0].Model))
	}
	if models[0] != models[1] || !strings.Contains(models[0], "things") {
		t.Errorf("the models are %q", models)
	}
}
