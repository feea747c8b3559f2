package redact

import (
	"encoding/json"

	"github.com/reconsim/reconsim/sim/trace"
)

// content hides secrets in what a remote holds. One that is not in quotes takes the JSON with it.
func (r *Redactor) content(c trace.Content) trace.Content {
	clean := trace.Content{Name: r.Text(c.Name), Fields: r.body(trace.Ref{}, c.Fields)}
	if !json.Valid(clean.Fields) {
		clean.Fields = json.RawMessage(`{}`)
	}
	return clean
}
