package scenarios

import (
	"reflect"

	"github.com/reconsim/reconsim/internal/remote/openapi"
)

var openAPIDescriptions = map[string]string{
	"defaults":  "With openapi: fields that the server gives a new resource.",
	"owner":     "With openapi: a field with the ID of a resource whose deletion takes this one along.",
	"putMerges": "With openapi: PUT keeps the fields that it does not name.",
	"inventory": "With openapi: false keeps these resources from counting as leaks or duplicates.",
	"call":      "A method and a path, in which * is any segment.",
	"status":    "The reply's status. Default: 200.",
	"headers":   "The reply's headers.",
	"body":      "The reply's body: JSON, or text.",
	"deletes":   "With openapi: the call deletes the resource that its path lies under.",
	"sets":      "With openapi: the call sets these fields of the resource that its path lies under.",
}

// addOpenAPI adds to a remote the fields that go with a document.
func addOpenAPI(remote shape) {
	collection, operation := *remote.Properties["collections"].AnyOf[0].Items, shapeOf(reflect.TypeFor[openapi.Operation]())
	for name, field := range shapeOf(reflect.TypeFor[openapi.Correction]()).Properties {
		if description, isNew := openAPIDescriptions[name]; isNew {
			collection.Properties[name] = field.doc(description)
		}
	}
	for name, field := range operation.Properties {
		operation.Properties[name] = field.doc(openAPIDescriptions[name])
	}
	remote.Properties["openapi"] = textShape.doc("An OpenAPI document, from which the collections are inferred.")
	remote.Properties["basePath"] = textShape.doc("What comes before the document's paths, in place of its own server's path.")
	remote.Properties["holds"] = typed("object").doc("The resources that exist from the start: the fields of each, by its path.")
	remote.Properties["ignoreParameters"] = several(textShape).doc("Query parameters that change nothing in a list.")
	remote.Properties["operations"] = several(operation).doc("What single calls do, or answer.")
}
