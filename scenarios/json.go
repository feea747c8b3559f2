package scenarios

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// objectJSON is an Object between processes. The methods that Object would
// inherit from Unstructured lose the position.
type objectJSON struct {
	Object map[string]any
	Pos    Position
}

// MarshalJSON encodes the object together with its position.
func (o Object) MarshalJSON() ([]byte, error) {
	encoded := objectJSON{Pos: o.Pos}
	if o.Unstructured != nil {
		encoded.Object = o.Object
	}
	return json.Marshal(encoded)
}

// UnmarshalJSON reverses MarshalJSON. Whole numbers stay int64.
func (o *Object) UnmarshalJSON(data []byte) error {
	var decoded objectJSON
	if err := utiljson.Unmarshal(data, &decoded); err != nil {
		return err
	}
	*o = Object{Pos: decoded.Pos}
	if decoded.Object != nil {
		o.Unstructured = &unstructured.Unstructured{Object: decoded.Object}
	}
	return nil
}
