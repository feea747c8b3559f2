package trace

import (
	"encoding/json"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Content is what a resource of a remote holds.
type Content struct {
	// Name is "host: name".
	Name string `json:"name"`
	// Fields is a JSON object.
	Fields json.RawMessage `json:"fields"`
}

// Decode returns the fields in the types of an unstructured object.
func (c Content) Decode() (fields map[string]any) {
	_ = utiljson.Unmarshal(c.Fields, &fields) // What is not an object has no fields.
	return fields
}

// Contents returns the fields of each resource in Inventory. They are nil where a remote
// gives only names.
func (t *Trace) Contents(step int) map[string]map[string]any {
	latest := map[string]Content{}
	for _, s := range t.Steps[:step+1] {
		for _, name := range s.Removed {
			delete(latest, name)
		}
		for _, content := range s.Written {
			latest[content.Name] = content
		}
	}
	contents := map[string]map[string]any{}
	for name := range t.Inventory(step) {
		contents[name] = latest[name].Decode()
	}
	return contents
}

// RemoteOf returns the first host of the remote that holds "host: name".
func (t *Trace) RemoteOf(name string) string {
	host, _, _ := strings.Cut(name, ": ")
	for _, hosts := range t.Remotes {
		if slices.Contains(hosts, host) {
			return hosts[0]
		}
	}
	return host
}
