// Package redact takes the values of Secrets out of what a run reports.
package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/reconsim/reconsim/internal/cluster/actions"
	"github.com/reconsim/reconsim/internal/output/secret"
	"github.com/reconsim/reconsim/scenarios"
	"github.com/reconsim/reconsim/sim/trace"
)

const (
	lastApplied    = "kubectl.kubernetes.io/last-applied-configuration"
	withheldSecret = "(a Secret, withheld)"
)

// Redactor knows the secret values of one run.
type Redactor struct {
	trace  *trace.Trace
	values secret.Set
	copies map[*unstructured.Unstructured]*unstructured.Unstructured
	// leaked has the numbers of the values that the trace holds outside Secrets, once clean is set.
	leaked map[int]bool
	clean  *trace.Trace
}

func isSecret(ref trace.Ref) bool { return ref.Group == "" && ref.Kind == "Secret" }

func decoded(encoded any) string {
	value, _ := base64.StdEncoding.DecodeString(fmt.Sprint(encoded)) // The server has checked it.
	return string(value)
}

// New returns the redactor for the Secrets of a run, and for those of its scenario, which
// may have others.
func New(scenario *scenarios.Scenario, t *trace.Trace) *Redactor {
	r := &Redactor{trace: t, copies: map[*unstructured.Unstructured]*unstructured.Unstructured{}, leaked: map[int]bool{}}
	public, things := sync.OnceValue(func() string { return names(scenario, t) }), sync.OnceValue(func() string { return remoteThings(t) })
	r.values.Public = func(text string) bool { return strings.Contains(public(), text) }
	added := map[string]bool{}
	add := func(value string) {
		if !added[value] {
			added[value] = true
			r.values.Add(value)
		}
	}
	for _, c := range t.Changes {
		if c.New == nil || !isSecret(trace.RefOf(c.New)) {
			continue
		}
		data, _ := c.New.Object["data"].(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(data)) {
			// An operator also puts into its Secrets what it has called a database or a user.
			if value := decoded(data[key]); t.Steps[c.Step].Role == trace.Operator && strings.Contains(things(), "/"+value+"\n") {
				r.values.Name(value)
			} else {
				add(value)
			}
		}
	}
	for _, value := range scenario.Secrets() {
		add(value)
	}
	return r
}

// names returns the names in a run, which a report cannot do without. A value that
// is part of one, such as a user named after its namespace, is no secret there.
func names(scenario *scenarios.Scenario, t *trace.Trace) string {
	var all strings.Builder
	for _, remote := range scenario.Remotes {
		fmt.Fprintln(&all, remote.Hosts)
	}
	for _, c := range t.Changes {
		if o := c.Object(); c.Old == nil || len(o.GetFinalizers()) > 0 {
			fmt.Fprintln(&all, o.GetAPIVersion(), trace.RefOf(o), o.GetFinalizers())
		}
		if o := c.Object(); c.Old == nil && o.GetKind() == "Service" {
			fmt.Fprintf(&all, "%s.%s.svc.cluster.local\n", o.GetName(), o.GetNamespace())
		}
	}
	return all.String()
}

func remoteThings(t *trace.Trace) string {
	var all strings.Builder
	for _, s := range t.Steps {
		for _, name := range s.Made {
			fmt.Fprintln(&all, name)
		}
	}
	return all.String()
}

// Text is for what an operator, a server or a user has written.
func (r *Redactor) Text(text string) string {
	return r.values.Replace(text, func(m secret.Match) string {
		r.leaked[m.Number] = true
		return secret.Placeholder(m.Number)
	})
}

// Message is for a text that has our own words too. A value that could be one of those is
// hidden only if it has got out of its Secret.
func (r *Redactor) Message(text string) string {
	return r.values.Replace(text, func(m secret.Match) string {
		if m.Word {
			if r.Trace(); !r.leaked[m.Number] {
				return text[m.From:m.To]
			}
		}
		return secret.Placeholder(m.Number)
	})
}

// Move returns one that matches the same move, with a wildcard in place of each value.
func (r *Redactor) Move(m scenarios.Move) scenarios.Move {
	if _, address, _ := strings.Cut(m.Action, " "); strings.Contains(address, "/") {
		m.Action = m.Action[:len(m.Action)-len(address)] + r.values.Replace(address, func(secret.Match) string { return "*" })
	}
	return m
}

// Departures returns copies whose moves are as Move returns them.
func (r *Redactor) Departures(departures []scenarios.Departure) []scenarios.Departure {
	clean := slices.Clone(departures)
	for i := range clean {
		d := &clean[i]
		d.At = r.Move(d.At)
		for _, move := range []**scenarios.Move{&d.Hold, &d.Until, &d.After} {
			if *move != nil {
				*move = new(r.Move(**move))
			}
		}
	}
	return clean
}

// Trace returns a copy of the trace without the values. It also turns protobuf bodies into
// JSON, in which it can find them.
func (r *Redactor) Trace() *trace.Trace {
	if r.clean != nil {
		return r.clean
	}
	t, clean := r.trace, *r.trace
	clean.Steps, clean.Changes, clean.Failures = slices.Clone(t.Steps), slices.Clone(t.Changes), slices.Clone(t.Failures)
	for i, step := range t.Steps {
		clean.Steps[i] = r.step(*step)
	}
	for i, c := range t.Changes {
		clean.Changes[i].Old, clean.Changes[i].New = r.object(c.Old), r.object(c.New)
	}
	r.clean = &clean
	for i, f := range t.Failures {
		clean.Failures[i].Message = r.Message(f.Message)
	}
	return r.clean
}

// Violations returns copies without the values.
func (r *Redactor) Violations(violations []trace.Violation) []trace.Violation {
	clean := slices.Clone(violations)
	for i, v := range clean {
		clean[i].Message, clean[i].Details = r.Message(v.Message), each(v.Details, r.Message)
		// A cause is a message less its names and numbers, which can leave pieces of a value.
		shown := clean[i].Message + strings.Join(clean[i].Details, " ")
		clean[i].Cause = piece.ReplaceAllStringFunc(r.Message(v.Cause), func(word string) string {
			if strings.Contains(shown, "(secret ") && !strings.Contains(shown, word) && r.values.HasPiece(word) {
				return "_"
			}
			return word
		})
	}
	return clean
}

var piece = regexp.MustCompile(`\pL{2,}`)

func each(texts []string, hide func(string) string) []string {
	clean := slices.Clone(texts)
	for i, text := range clean {
		clean[i] = hide(text)
	}
	return clean
}

func (r *Redactor) step(step trace.Step) *trace.Step {
	step.Error, step.Logs = r.Text(step.Error), each(step.Logs, r.Text)
	step.Made, step.Removed = each(step.Made, r.Text), each(step.Removed, r.Text)
	step.Written = slices.Clone(step.Written)
	for i, content := range step.Written {
		step.Written[i] = r.content(content)
	}
	if step.Kind == trace.Remote {
		step.Action = r.Text(step.Action)
	}
	if step.Call != nil {
		call := *step.Call
		call.URL = r.Text(call.URL)
		call.Request, call.Reply = r.body(step.Object, call.Request), r.body(step.Object, call.Reply)
		step.Call = &call
	}
	return &step
}

func (r *Redactor) body(about trace.Ref, body []byte) []byte {
	switch {
	case len(body) == 0:
		return nil
	case isSecret(about):
		return []byte(withheldSecret)
	case actions.IsProtobuf(body):
		body, _ = json.Marshal(actions.Decode(body, clientgoscheme.Scheme)) // What was decoded encodes.
	}
	return []byte(r.Text(string(body)))
}

// validLabel turns a placeholder into what a label can hold.
var validLabel = strings.NewReplacer("(", "", ")", "", " ", "-")

func (r *Redactor) object(o *unstructured.Unstructured) *unstructured.Unstructured {
	if o == nil || r.values.Empty() || o.GetKind() == "CustomResourceDefinition" {
		return o
	}
	if r.copies[o] != nil {
		return r.copies[o]
	}
	clean := o.DeepCopy()
	r.copies[o] = clean
	if isSecret(trace.RefOf(o)) {
		data, _ := clean.Object["data"].(map[string]any)
		for key, value := range data {
			// Still base64, so that the object stays a valid Secret.
			data[key] = base64.StdEncoding.EncodeToString([]byte(secret.Placeholder(r.values.Name(decoded(value)))))
		}
		unstructured.RemoveNestedField(clean.Object, "metadata", "annotations", lastApplied)
		return clean
	}
	for field, value := range clean.Object {
		if metadata, _ := value.(map[string]any); field == "metadata" {
			r.scrub(metadata["annotations"])
			labels, _ := metadata["labels"].(map[string]any)
			for key, label := range labels {
				labels[key] = validLabel.Replace(r.Text(fmt.Sprint(label)))
			}
		} else if field != "apiVersion" && field != "kind" {
			clean.Object[field] = r.scrub(value)
		}
	}
	return clean
}

func (r *Redactor) scrub(value any) any {
	switch v := value.(type) {
	case string:
		return r.Text(v)
	case map[string]any:
		for key, item := range v {
			v[key] = r.scrub(item)
		}
	case []any:
		for i, item := range v {
			v[i] = r.scrub(item)
		}
	}
	return value
}
