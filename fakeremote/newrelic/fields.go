package newrelic

import (
	"encoding/json"
	"maps"
)

// fields is a JSON object as it was sent, with what the fake does not interpret.
type fields map[string]any

// with returns the fields after a write that names some. An object in it is merged.
func (f fields) with(sent fields) fields {
	all := fields{}
	maps.Copy(all, f)
	for name, value := range sent {
		old, wasObject := f[name].(map[string]any)
		if inner, isObject := value.(map[string]any); wasObject && isObject {
			value = map[string]any(fields(old).with(inner))
		}
		all[name] = value
	}
	return all
}

// over adds, at any depth, the fields that e lacks.
func (e envelope) over(sent fields) envelope {
	var plain map[string]any
	data, _ := json.Marshal(e) // It has only plain values.
	_ = json.Unmarshal(data, &plain)
	fill(plain, map[string]any(sent))
	return plain
}

func fill(own, sent any) {
	switch own := own.(type) {
	case map[string]any:
		others, _ := sent.(map[string]any)
		for name, value := range others {
			if _, has := own[name]; has {
				fill(own[name], value)
			} else {
				own[name] = value
			}
		}
	case []any:
		others, _ := sent.([]any)
		for i := range min(len(own), len(others)) {
			fill(own[i], others[i])
		}
	}
}
