package newrelic

import (
	"fmt"
	"slices"
	"strings"
)

// resource is a policy, a condition or a channel.
type resource interface {
	inventoryName() string
	content() envelope
}

func (p *policy) inventoryName() string    { return fmt.Sprintf("policy/%d", p.ID) }
func (c *condition) inventoryName() string { return fmt.Sprintf("%s-condition/%d", c.kind, c.id) }
func (c *channel) inventoryName() string   { return fmt.Sprintf("channel/%d", c.ID) }

func (p *policy) content() envelope {
	return envelope{"id": p.ID, "name": p.Name, "incidentPreference": p.IncidentPreference}.over(p.others)
}

func (c *condition) content() envelope {
	if c.kind == apm {
		return c.rest().over(fields{"policyId": c.policyID})
	}
	content := c.graph(0)
	delete(content, "entityGuid") // It depends on who asks.
	return content
}

func (c *channel) content() envelope { return c.rest() }

func (s *store) touch(r resource) { s.changed = append(s.changed, r.inventoryName()) }

// Inventory returns a sorted name, such as "policy/1001", for each resource.
func (s *Server) Inventory() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	names := slices.Concat(namesOf(s.policies), namesOf(s.conditions), namesOf(s.channels))
	slices.Sort(names)
	return names
}

func namesOf[T resource](all []T) (names []string) {
	for _, r := range all {
		names = append(names, r.inventoryName())
	}
	return names
}

// Content returns the fields of a resource in the inventory, or nil. Policies and NRQL
// conditions have NerdGraph's names for them, and the others those of REST.
func (s *Server) Content(name string) any {
	s.mu.Lock()
	defer s.mu.Unlock()
	var r resource
	var err *apiError
	switch kind, id, _ := strings.Cut(name, "/"); kind {
	case "policy":
		r, err = s.policy(parseID(id))
	case "channel":
		r, err = s.channel(parseID(id))
	default:
		r, err = s.condition(parseID(id))
	}
	if err != nil || r.inventoryName() != name {
		return nil
	}
	return map[string]any(r.content())
}

// Changed returns the names of the resources that have been made, written or deleted since
// its last call. A run calls it for the backends that it uses.
func (s *Server) Changed() (names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	names, s.changed = s.changed, nil
	return names
}
