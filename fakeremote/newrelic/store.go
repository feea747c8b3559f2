package newrelic

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"
	"unicode/utf8"
)

// The documented limits of an account.
const (
	maxNameLength          = 128
	maxPolicies            = 10000
	maxConditions          = 4000
	maxConditionsPerPolicy = 500
)

// store keeps each kind of resource in order of creation.
type store struct {
	lastID     int
	policies   []*policy
	conditions []*condition
	channels   []*channel
}

// policy has the JSON form of REST.
type policy struct {
	ID                 int    `json:"id"`
	Name               string `json:"name"`
	IncidentPreference string `json:"incident_preference"`
	CreatedAt          int64  `json:"created_at"`
	UpdatedAt          int64  `json:"updated_at"`
}

type channel struct {
	ID            int             `json:"id"`
	Name          string          `json:"name"`
	Type          string          `json:"type"`
	Configuration json.RawMessage `json:"configuration,omitempty"`
	Links         struct {
		PolicyIDs []int `json:"policy_ids"`
	} `json:"links"`
}

func (s *store) newID() int {
	s.lastID++
	return s.lastID
}

func checkName(name string) *apiError {
	if length := utf8.RuneCountInString(name); length < 1 || length > maxNameLength {
		return invalid("Name must have 1 to %d characters", maxNameLength)
	}
	return nil
}

func find[T any](items []*T, match func(*T) bool) (*T, *apiError) {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i], nil
	}
	return nil, errNotFound
}

func (s *store) policy(id int) (*policy, *apiError) {
	return find(s.policies, func(p *policy) bool { return p.ID == id })
}

func (s *store) channel(id int) (*channel, *apiError) {
	return find(s.channels, func(c *channel) bool { return c.ID == id })
}

func (s *store) condition(id int) (*condition, *apiError) {
	return find(s.conditions, func(c *condition) bool { return c.id == id })
}

// set changes the fields that are not empty.
func (p *policy) set(name, preference string) *apiError {
	name, preference = cmp.Or(name, p.Name), cmp.Or(preference, p.IncidentPreference)
	if err := checkName(name); err != nil {
		return err
	}
	if !slices.Contains([]string{"PER_POLICY", "PER_CONDITION", "PER_CONDITION_AND_TARGET"}, preference) {
		return invalid("Incident preference %s is not valid", preference)
	}
	p.Name, p.IncidentPreference, p.UpdatedAt = name, preference, time.Now().UnixMilli()
	return nil
}

func (s *store) createPolicy(name, preference string) (*policy, *apiError) {
	if len(s.policies) >= maxPolicies {
		return nil, invalid("An account has at most %d policies", maxPolicies)
	}
	p := &policy{IncidentPreference: "PER_POLICY", CreatedAt: time.Now().UnixMilli()}
	if err := p.set(name, preference); err != nil {
		return nil, err
	}
	p.ID = s.newID()
	s.policies = append(s.policies, p)
	return p, nil
}

func (s *store) updatePolicy(id int, name, preference string) (*policy, *apiError) {
	p, err := s.policy(id)
	if err != nil {
		return nil, err
	}
	return p, p.set(name, preference)
}

// deletePolicy takes the policy's conditions with it. Its channels stay.
func (s *store) deletePolicy(id int) (*policy, *apiError) {
	p, err := s.policy(id)
	s.policies = without(s.policies, p)
	s.conditions = slices.DeleteFunc(s.conditions, func(c *condition) bool { return c.policyID == id })
	for _, c := range s.channels {
		c.Links.PolicyIDs = without(c.Links.PolicyIDs, id)
	}
	return p, err
}

func (s *store) addCondition(c *condition) *apiError {
	if _, err := s.policy(c.policyID); err != nil {
		return err
	}
	if err := c.validate(); err != nil {
		return err
	}
	siblings := 0
	for _, other := range s.conditions {
		if other.policyID == c.policyID {
			siblings++
		}
	}
	if siblings >= maxConditionsPerPolicy || len(s.conditions) >= maxConditions {
		return invalid("A policy has at most %d conditions, and an account %d", maxConditionsPerPolicy, maxConditions)
	}
	c.id = s.newID()
	s.conditions = append(s.conditions, c)
	return nil
}

func without[T comparable](items []T, item T) []T {
	return slices.DeleteFunc(items, func(other T) bool { return other == item })
}
