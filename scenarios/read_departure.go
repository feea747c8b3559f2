package scenarios

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

var (
	departureForms = []string{"fault", "hold", "early", "lag"}
	// departureOptions are the fields that may accompany each form.
	departureOptions = map[string][]string{"fault": {"as", "at", "for"}, "hold": {"until", "for"}, "early": {"after"}}
	departureFields  = slices.Concat(departureForms, []string{"as", "at", "for", "until", "after"})
	moveFields       = []string{"actor", "action", "nth"}
)

func (r *reader) departure(n *yaml.Node) Departure {
	c := r.record(n, "a departure", departureFields)
	d := Departure{Pos: r.pos(n)}
	form := c.either(departureForms...)
	if form == "" {
		return d
	}
	for key := range pairs(n) {
		if key.Value != form && slices.Contains(departureFields, key.Value) && !slices.Contains(departureOptions[form], key.Value) {
			r.fail(key, "%q does not go with %q", key.Value, form)
		}
	}
	d.Fault = oneOf(r, c.get("fault"), "fault", AllFaults())
	switch as, manners := c.get("as"), d.Fault.Manners(); {
	case as == nil && len(manners) > 0:
		d.As = manners[0]
	case len(manners) > 0:
		d.As = oneOf(r, as, "manner of "+string(d.Fault), manners)
	case as != nil && d.Fault != "":
		r.fail(as, `%s has only one manner, so it takes no "as"`, d.Fault)
	}
	if at := r.move(c.get("at"), "at"); at != nil {
		d.At = *at
	}
	d.Hold, d.Until = r.move(c.get("hold"), "hold"), r.move(c.get("until"), "until")
	d.Early, d.After = r.move(c.get("early"), "early"), r.move(c.get("after"), "after")
	d.For, d.Lag = r.period(c.get("for"), "for"), r.period(c.get("lag"), "lag")
	return d
}

func (r *reader) move(n *yaml.Node, what string) *Move {
	if n == nil {
		return nil
	}
	c := r.record(n, what, moveFields)
	return &Move{c.optional("actor"), c.optional("action"), r.positive(c.get("nth"), "nth", 0)}
}
