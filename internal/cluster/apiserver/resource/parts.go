package resource

import (
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconsim/reconsim/internal/cluster/memo"
)

// Most writes leave an object's spec or its status as it was, and the Pods of a workload have the
// same spec. So each is converted once, and shared by all the states that have it.

type partKey struct {
	of      reflect.Type
	encoded string
}

type part struct {
	// typed is what its encoding decodes to.
	typed     Message
	converted map[string]any
}

var parts = memo.New[partKey, part](1024)

// inParts returns the content of an object that has a spec and a status, and nothing else.
func inParts(obj Object) (content map[string]any, ok bool) {
	const spec, status = 2, 3
	value := reflect.ValueOf(obj).Elem()
	if t := value.Type(); t.NumField() != status+1 || t.Field(spec).Name != "Spec" || t.Field(status).Name != "Status" {
		return nil, false
	}
	content = make(map[string]any, 2)
	if content["spec"], ok = convertPart(value.Field(spec)); ok {
		content["status"], ok = convertPart(value.Field(status))
	}
	return content, ok
}

func convertPart(field reflect.Value) (_ map[string]any, ok bool) {
	message, ok := field.Addr().Interface().(Message)
	if !ok {
		return nil, false
	}
	encoded, err := message.Marshal()
	if err != nil {
		return nil, false
	}
	known, err := parts.Do(partKey{field.Type(), string(encoded)}, func() (p part, err error) {
		p.typed = reflect.New(field.Type()).Interface().(Message)
		if err = p.typed.Unmarshal(encoded); err == nil {
			p.converted, err = runtime.DefaultUnstructuredConverter.ToUnstructured(p.typed)
		}
		return p, err
	})
	// The encoding does not tell an empty list from none, and JSON may.
	if err == nil && !reflect.DeepEqual(known.typed, message) {
		known.converted, err = runtime.DefaultUnstructuredConverter.ToUnstructured(message)
	}
	return known.converted, err == nil
}
