// Package redact takes the values of Secrets out of what a run reports.
package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/reconsim/reconsim/internal/cluster/actions"
	"github.com/reconsim/reconsim/sim/trace"
)

const (
	// shortest is the length from which a value is also looked for outside Secrets.
	// Anything shorter turns up by chance in ordinary words.
	shortest       = 5
	lastApplied    = "kubectl.kubernetes.io/last-applied-configuration"
	withheldSecret = "(a Secret, withheld)"
)

// secrets gives each value a placeholder, so that a diff still shows a change.
type secrets struct {
	placeholders map[string]string // by the encoded value
	replacer     *strings.Replacer
	copies       map[*unstructured.Unstructured]*unstructured.Unstructured
}

func isSecret(ref trace.Ref) bool { return ref.Group == "" && ref.Kind == "Secret" }

func collect(t *trace.Trace) *secrets {
	s := &secrets{placeholders: map[string]string{}, copies: map[*unstructured.Unstructured]*unstructured.Unstructured{}}
	spellings := map[string]string{}
	public := sync.OnceValue(func() string { return names(t) })
	for _, c := range t.Changes {
		if c.New == nil || !isSecret(trace.RefOf(c.New)) {
			continue
		}
		data, _, _ := unstructured.NestedStringMap(c.New.Object, "data")
		for _, key := range slices.Sorted(maps.Keys(data)) {
			encoded := data[key]
			if s.placeholders[encoded] != "" {
				continue
			}
			s.placeholders[encoded] = fmt.Sprintf("(secret %d)", len(s.placeholders)+1)
			value, _ := base64.StdEncoding.DecodeString(encoded) // The server has checked it.
			plain := strings.TrimSpace(string(value))
			escaped, _ := json.Marshal(plain) // A string always encodes.
			for _, spelling := range []string{encoded, plain, string(escaped[1 : len(escaped)-1]), url.QueryEscape(plain)} {
				if len(plain) >= shortest && !strings.Contains(public(), spelling) {
					spellings[spelling] = s.placeholders[encoded]
				}
			}
		}
	}
	var pairs []string
	for _, spelling := range slices.SortedFunc(maps.Keys(spellings), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
		pairs = append(pairs, spelling, spellings[spelling])
	}
	s.replacer = strings.NewReplacer(pairs...)
	return s
}

// names returns the names in a run, which a report cannot do without. A value that
// is part of one, such as a user named after its namespace, is no secret there.
func names(t *trace.Trace) string {
	var all strings.Builder
	for _, c := range t.Changes {
		o := c.Object()
		fmt.Fprintln(&all, o.GetAPIVersion(), trace.RefOf(o), o.GetFinalizers())
	}
	return all.String()
}

// Violations returns a run's violations without the values of its Secrets.
func Violations(t *trace.Trace, violations []trace.Violation) []trace.Violation {
	return collect(t).violations(violations)
}

// Trace returns copies of a trace and its violations without the values of
// Secrets. It also turns protobuf bodies into JSON, in which it can find them.
func Trace(t *trace.Trace, violations []trace.Violation) (*trace.Trace, []trace.Violation) {
	s := collect(t)
	clean := *t
	clean.Steps, clean.Changes, clean.Failures = slices.Clone(t.Steps), slices.Clone(t.Changes), slices.Clone(t.Failures)
	for i, step := range t.Steps {
		clean.Steps[i] = s.step(*step)
	}
	for i, c := range t.Changes {
		clean.Changes[i].Old, clean.Changes[i].New = s.object(c.Old), s.object(c.New)
	}
	for i, f := range t.Failures {
		clean.Failures[i].Message = s.replacer.Replace(f.Message)
	}
	return &clean, s.violations(violations)
}

func (s *secrets) violations(violations []trace.Violation) []trace.Violation {
	clean := slices.Clone(violations)
	for i, v := range clean {
		clean[i].Message, clean[i].Cause, clean[i].Details = s.replacer.Replace(v.Message), s.replacer.Replace(v.Cause), s.texts(v.Details)
	}
	return clean
}

func (s *secrets) texts(texts []string) []string {
	clean := slices.Clone(texts)
	for i, text := range clean {
		clean[i] = s.replacer.Replace(text)
	}
	return clean
}

func (s *secrets) step(step trace.Step) *trace.Step {
	step.Error, step.Logs = s.replacer.Replace(step.Error), s.texts(step.Logs)
	step.Made, step.Removed = s.texts(step.Made), s.texts(step.Removed)
	step.Written = slices.Clone(step.Written)
	for i, content := range step.Written {
		step.Written[i] = s.content(content)
	}
	if step.Kind == trace.Remote {
		step.Action = s.replacer.Replace(step.Action)
	}
	if step.Call != nil {
		call := *step.Call
		call.URL = s.replacer.Replace(call.URL)
		call.Request, call.Reply = s.body(step.Object, call.Request), s.body(step.Object, call.Reply)
		step.Call = &call
	}
	return &step
}

func (s *secrets) body(about trace.Ref, body []byte) []byte {
	switch {
	case len(body) == 0:
		return nil
	case isSecret(about):
		return []byte(withheldSecret)
	case actions.IsProtobuf(body):
		body, _ = json.Marshal(actions.Decode(body, clientgoscheme.Scheme)) // What was decoded encodes.
	}
	return []byte(s.replacer.Replace(string(body)))
}

func (s *secrets) object(o *unstructured.Unstructured) *unstructured.Unstructured {
	if o == nil || len(s.placeholders) == 0 || o.GetKind() == "CustomResourceDefinition" {
		return o
	}
	if s.copies[o] != nil {
		return s.copies[o]
	}
	clean := o.DeepCopy()
	s.copies[o] = clean
	if isSecret(trace.RefOf(o)) {
		data, _ := clean.Object["data"].(map[string]any)
		for key, value := range data {
			// Still base64, so that the object stays a valid Secret.
			data[key] = base64.StdEncoding.EncodeToString([]byte(s.placeholders[fmt.Sprint(value)]))
		}
		unstructured.RemoveNestedField(clean.Object, "metadata", "annotations", lastApplied)
		return clean
	}
	for field, value := range clean.Object {
		if metadata, _ := value.(map[string]any); field == "metadata" {
			s.scrub(metadata["annotations"])
		} else if field != "apiVersion" && field != "kind" {
			clean.Object[field] = s.scrub(value)
		}
	}
	return clean
}

func (s *secrets) scrub(value any) any {
	switch v := value.(type) {
	case string:
		return s.replacer.Replace(v)
	case map[string]any:
		for key, item := range v {
			v[key] = s.scrub(item)
		}
	case []any:
		for i, item := range v {
			v[i] = s.scrub(item)
		}
	}
	return value
}
