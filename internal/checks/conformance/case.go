// Package conformance checks the simulated API server and control plane against
// real Kubernetes. A Case is a series of requests with the replies that a real
// cluster gave; Play sends them to any server and reports the first disagreement.
// docs/conformance.md describes the format.
package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
)

// Case is one recorded conversation.
type Case struct {
	Name string `json:"name"`
	Area string `json:"area"`
	// Needs lists what the case requires beyond a bare API server.
	Needs []string `json:"needs"`
	Steps []Step   `json:"steps"`
}

// Step is one thing to do. Do says which of the other fields apply.
type Step struct {
	// Do is request, wait, hold, watch, collect, hook or calls.
	Do          string            `json:"do"`
	Method      string            `json:"method,omitempty"`
	Path        string            `json:"path,omitempty"`
	Headers     map[string]string `json:"headers,omitempty"`
	ContentType string            `json:"contentType,omitempty"`
	Body        any               `json:"body,omitempty"`
	// ID keeps the reply for later placeholders, or names the watch.
	ID string `json:"id,omitempty"`
	// Until maps dotted paths in the reply to the values that end a wait.
	Until   object  `json:"until,omitempty"`
	Timeout float64 `json:"timeout,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
	Watch   string  `json:"watch,omitempty"`
	Hook    string  `json:"hook,omitempty"`
	Answer  object  `json:"answer,omitempty"`
	// Managers adds a summary of managedFields to the reply.
	Managers bool `json:"managers,omitempty"`
	// Only limits the comparison to these keys of the normalised reply.
	Only   []string `json:"only,omitempty"`
	Expect object   `json:"expect,omitempty"`
}

// Load reads a case.
func Load(file string) (*Case, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	var c Case
	if err := decoder.Decode(&c); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return &c, nil
}

// Save writes a case.
func (c *Case) Save(file string) error {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	if err := encoder.Encode(c); err != nil {
		return err
	}
	return os.WriteFile(file, out.Bytes(), 0o644)
}
