package scenarios

import (
	"encoding/json"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/reconsim/reconsim/internal/remote/openapi"
)

var openAPIFields = []string{"hosts", "openapi", "basePath", "collections", "holds", "operations", "ignoreParameters", "auth", "rateLimit"}

// openAPI reads a document and its corrections. The draft is nil after an error in the document.
func (r *reader) openAPI(c record) *openapi.Draft {
	name, basePath := c.required("openapi"), c.optional("basePath")
	if name == "" {
		return nil
	}
	if strings.Contains(name, "://") {
		r.fail(c.get("openapi"), "openapi is a file, and nothing is fetched; save the document beside the scenario")
		return nil
	}
	root, file := r.soleDocument(r.file.dir().join(name), r.pos(c.get("openapi")))
	if root == nil {
		return nil
	}
	draft, problem := openapi.Infer(root, basePath)
	if problem != nil {
		r.add(Position{file.file.path, problem.Line}, "%s", problem.Cause)
		return nil
	}
	for _, n := range items(c.get("collections")) {
		var fix openapi.Correction
		r.apply(n, "a collection of a document", "path", &fix, func() error { return draft.Correct(fix) })
	}
	if holds := c.get("holds"); holds != nil && holds.Kind != yaml.MappingNode {
		r.fail(holds, "holds must be a mapping from paths to fields, such as {/v1/accounts/main: {name: main}}, not %s", describe(holds))
	}
	for path, fields := range pairs(c.get("holds")) {
		if err := draft.Hold(path.Value, r.json(fields)); err != nil {
			r.fail(path, "%v", err)
		}
	}
	for _, n := range items(c.get("ignoreParameters")) {
		draft.Ignore(r.text(n, "a parameter's name"))
	}
	return draft
}

// apply fills a struct, and uses it if it has no mistake.
func (r *reader) apply(n *yaml.Node, what, required string, out any, use func() error) {
	before := r.count
	if r.structure(n, what, reflect.ValueOf(out).Elem()).need(required); r.count > before {
		return
	}
	if err := use(); err != nil {
		r.fail(n, "%v", err)
	}
}

// model adds a remote's operations to a draft, which may be nil. It returns nil if there is nothing to say.
func (r *reader) model(c record, draft *openapi.Draft) json.RawMessage {
	if draft == nil && (c.get("operations") == nil || c.get("openapi") != nil) {
		return nil
	}
	if draft == nil {
		draft = &openapi.Draft{}
	}
	for _, n := range items(c.get("operations")) {
		var operation openapi.Operation
		r.apply(n, "an operation", "call", &operation, func() error { return draft.Explain(operation) })
	}
	return draft.Model()
}
