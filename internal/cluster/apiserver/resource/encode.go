package resource

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
)

// JSON encodes an object.
func JSON(obj Object) ([]byte, error) {
	if definition, ok := obj.(*crd); ok {
		return crdJSON(definition)
	} else if _, ok := obj.(*Custom); !ok {
		return json.Marshal(obj)
	}
	whole, err := ToMap(obj)
	if err != nil {
		return nil, err
	}
	return AppendJSON(make([]byte, 0, 1024), whole)
}

// Encoding reads the kind from the object, so it needs no scheme.
var protobufEncoder = protobuf.NewSerializer(nil, nil)

// Protobuf encodes a built-in Go type in the Kubernetes envelope.
func Protobuf(obj runtime.Object) ([]byte, error) {
	var out bytes.Buffer
	err := protobufEncoder.Encode(obj, &out)
	return out.Bytes(), err
}

// AppendJSON appends what json.Marshal returns for a decoded JSON value. It
// walks maps and lists itself, since reflection there is most of the cost.
func AppendJSON(out []byte, value any) ([]byte, error) {
	switch value := value.(type) {
	case map[string]any:
		if value != nil {
			return appendMap(out, value)
		}
	case []any:
		if value != nil {
			return appendList(out, value)
		}
	case string:
		if isPlain(value) {
			return append(append(append(out, '"'), value...), '"'), nil
		}
	case int64:
		return strconv.AppendInt(out, value, 10), nil
	case bool:
		return strconv.AppendBool(out, value), nil
	}
	encoded, err := json.Marshal(value)
	return append(out, encoded...), err
}

func appendMap(out []byte, value map[string]any) (_ []byte, err error) {
	keys := make([]string, 0, 16)
	for key := range value {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	out = append(out, '{')
	for i, key := range keys {
		if i > 0 {
			out = append(out, ',')
		}
		if isPlain(key) {
			out = append(append(append(out, '"'), key...), '"')
		} else if out, err = AppendJSON(out, key); err != nil {
			return nil, err
		}
		out = append(out, ':')
		if known := encodedFieldSet(key, value[key]); known != nil {
			out = append(out, known...)
		} else if out, err = AppendJSON(out, value[key]); err != nil {
			return nil, err
		}
	}
	return append(out, '}'), nil
}

func appendList(out []byte, value []any) (_ []byte, err error) {
	out = append(out, '[')
	for i, item := range value {
		if i > 0 {
			out = append(out, ',')
		}
		if out, err = AppendJSON(out, item); err != nil {
			return nil, err
		}
	}
	return append(out, ']'), nil
}

// isPlain reports whether json.Marshal would escape nothing in text.
func isPlain(text string) bool {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&' {
			return false
		}
	}
	return true
}
