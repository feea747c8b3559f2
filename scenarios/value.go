package scenarios

import (
	"encoding/json"
	"fmt"
	"strconv"

	"go.yaml.in/yaml/v3"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// booleans are the words that YAML 1.1, which kubectl speaks, reads as true and
// false.
var booleans = map[string]bool{
	"true": true, "True": true, "TRUE": true, "false": false, "False": false, "FALSE": false,
	"yes": true, "Yes": true, "YES": true, "no": false, "No": false, "NO": false,
	"on": true, "On": true, "ON": true, "off": false, "Off": false, "OFF": false,
	"y": true, "Y": true, "n": false, "N": false,
}

// value returns what kubectl would send for a node, in the types of an
// unstructured object.
func (r *reader) value(n *yaml.Node) any {
	switch n.Kind {
	case yaml.MappingNode:
		fields := make(map[string]any, len(n.Content)/2)
		for key, value := range pairs(n) {
			name := r.key(key)
			if _, repeated := fields[name]; repeated {
				r.fail(key, "duplicate key: %s is read as %q; put it in quotes", key.Value, name)
			}
			fields[name] = r.value(value)
		}
		return fields
	case yaml.SequenceNode:
		list := make([]any, len(n.Content))
		for i, item := range n.Content {
			list[i] = r.value(item)
		}
		return list
	default:
		return r.scalar(n)
	}
}

func (r *reader) key(n *yaml.Node) string {
	switch key := r.scalar(n).(type) {
	case string:
		return key
	case nil:
		r.fail(n, "a key must not be null; put it in quotes")
		return n.Value
	default:
		return fmt.Sprint(key)
	}
}

func (r *reader) scalar(n *yaml.Node) any {
	if value, ok := booleans[n.Value]; ok && n.Style == 0 {
		return value
	}
	switch n.Tag {
	case "!!null":
		return nil
	case "!!int", "!!float", "!!bool", "!!binary":
		return r.typed(n)
	default:
		return n.Value
	}
}

// typed leaves all but plain integers to kubectl's own decoder, which knows
// about 0644, 1e3 and 1_000.
func (r *reader) typed(n *yaml.Node) any {
	if i, err := strconv.ParseInt(n.Value, 0, 64); err == nil && n.Tag == "!!int" {
		return i
	}
	var value any
	if err := utilyaml.Unmarshal([]byte(n.Tag+" "+strconv.Quote(n.Value)), &value); err != nil {
		r.fail(n, "this value has no JSON form; put it in quotes if it is text")
	}
	return value
}

func (r *reader) json(n *yaml.Node) json.RawMessage {
	data, err := json.Marshal(r.value(n))
	if err != nil {
		r.fail(n, "%v", err)
	}
	return data
}
