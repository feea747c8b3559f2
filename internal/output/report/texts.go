package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// maxText bounds one body or object, so that a few large ones cannot swamp a page.
const maxText = 64 << 10

// textID is a position in timeline.Texts. The zero value is the empty text.
type textID int

type texts struct {
	all     []string
	ids     map[string]textID
	bodies  map[string]textID
	objects map[*unstructured.Unstructured]textID
}

func newTexts() texts {
	return texts{
		all: []string{""}, ids: map[string]textID{"": 0},
		bodies: map[string]textID{}, objects: map[*unstructured.Unstructured]textID{},
	}
}

func (t *texts) add(text string) textID {
	if len(text) > maxText {
		text = fmt.Sprintf("%s\n(and %d more bytes)", strings.ToValidUTF8(text[:maxText], ""), len(text)-maxText)
	}
	id, known := t.ids[text]
	if !known {
		id = textID(len(t.all))
		t.all, t.ids[text] = append(t.all, text), id
	}
	return id
}

// value adds a JSON value. nil is the empty text.
func (t *texts) value(v any) textID {
	if v == nil {
		return 0
	}
	encoded, _ := json.Marshal(v) // It was decoded from JSON.
	return t.add(string(encoded))
}

func (t *texts) object(o *unstructured.Unstructured) textID {
	if o == nil {
		return 0
	}
	if _, known := t.objects[o]; !known {
		t.objects[o] = t.value(withoutManagedFields(o.Object))
	}
	return t.objects[o]
}

func (t *texts) body(body []byte) textID {
	id, known := t.bodies[string(body)]
	if known {
		return id
	}
	var decoded map[string]any
	if bytes.Contains(body, []byte(`"managedFields"`)) && utiljson.Unmarshal(body, &decoded) == nil {
		id = t.value(withoutManagedFields(decoded))
	} else {
		id = t.add(string(body))
	}
	t.bodies[string(body)] = id
	return id
}

// withoutManagedFields leaves out what kubectl also hides, from an object or from
// those in a list or a review. It copies whatever it changes.
func withoutManagedFields(object map[string]any) map[string]any {
	clean := maps.Clone(object)
	for key, value := range object {
		switch v := value.(type) {
		case map[string]any:
			switch key {
			case "metadata":
				v = maps.Clone(v)
				delete(v, "managedFields")
				clean[key] = v
			case "request", "object", "oldObject":
				clean[key] = withoutManagedFields(v)
			}
		case []any:
			if key == "items" {
				items := make([]any, len(v))
				for i, item := range v {
					if items[i] = item; isObject(item) {
						items[i] = withoutManagedFields(item.(map[string]any))
					}
				}
				clean[key] = items
			}
		}
	}
	return clean
}

func isObject(value any) bool {
	_, ok := value.(map[string]any)
	return ok
}
