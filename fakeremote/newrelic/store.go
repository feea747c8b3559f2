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
	// changed is for Server.Changed.
	changed []string
}

// policy has the JSON form of REST.
type policy struct {
	ID                 int    `json:"id"`
	Name               string `json:"name"`
	IncidentPreference string `json:"incident_preference"`
	CreatedAt          int64  `json:"created_at"`
	UpdatedAt          int64  `json:"updated_at"`
	others             fields
}

type channel struct {
	ID    int    `json:"id"`
	Name  string `json:"name"`
	Type  string `json:"type"`
	Links struct {
		PolicyIDs []int `json:"policy_ids"`
	} `json:"links"`
	sent fields
}

func (p *policy) rest() envelope {
	return envelope{"id": p.ID, "name": p.Name, "incident_preference": p.IncidentPreference, "created_at": p.CreatedAt, "updated_at": p.UpdatedAt}.over(p.others)
}

func (c *channel) rest() envelope {
	return envelope{"id": c.ID, "name": c.Name, "type": c.Type, "links": c.Links}.over(c.sent)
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

// set changes the fields that are not empty, as either protocol spells them.
func (p *policy) set(data json.RawMessage) *apiError {
	var in struct {
		Name, IncidentPreference string
		RESTPreference           string `json:"incident_preference"`
	}
	var others fields
	if err := cmp.Or(decode(data, &in), decode(data, &others)); err != nil {
		return err
	}
	for _, known := range []string{"id", "name", "incidentPreference", "incident_preference", "created_at", "updated_at"} {
		delete(others, known)
	}
	name, preference := cmp.Or(in.Name, p.Name), cmp.Or(in.IncidentPreference, in.RESTPreference, p.IncidentPreference)
	if err := checkName(name); err != nil {
		return err
	}
	if !slices.Contains([]string{"PER_POLICY", "PER_CONDITION", "PER_CONDITION_AND_TARGET"}, preference) {
		return invalid("Incident preference %s is not valid", preference)
	}
	p.Name, p.IncidentPreference, p.UpdatedAt = name, preference, time.Now().UnixMilli()
	p.others = p.others.with(others)
	return nil
}

func (s *store) createPolicy(data json.RawMessage) (*policy, *apiError) {
	if len(s.policies) >= maxPolicies {
		return nil, invalid("An account has at most %d policies", maxPolicies)
	}
	p := &policy{IncidentPreference: "PER_POLICY", CreatedAt: time.Now().UnixMilli()}
	if err := p.set(data); err != nil {
		return nil, err
	}
	p.ID = s.newID()
	s.policies = append(s.policies, p)
	s.touch(p)
	return p, nil
}

func (s *store) updatePolicy(id int, data json.RawMessage) (*policy, *apiError) {
	p, err := s.policy(id)
	if err != nil {
		return nil, err
	}
	s.touch(p)
	return p, p.set(data)
}

// deletePolicy takes the policy's conditions with it. Its channels stay.
func (s *store) deletePolicy(id int) (*policy, *apiError) {
	p, err := s.policy(id)
	if err != nil {
		return nil, err
	}
	s.policies = without(s.policies, p)
	s.touch(p)
	for _, c := range slices.Clone(s.conditions) {
		if c.policyID == id {
			s.deleteCondition(c)
		}
	}
	for _, c := range s.channels {
		s.unlink(c, id)
	}
	return p, nil
}

// deleteCondition accepts nil.
func (s *store) deleteCondition(c *condition) {
	if c != nil {
		s.conditions = without(s.conditions, c)
		s.touch(c)
	}
}

// unlink reports whether the channel had the policy.
func (s *store) unlink(c *channel, policyID int) bool {
	linked := slices.Contains(c.Links.PolicyIDs, policyID)
	if linked {
		c.Links.PolicyIDs = without(c.Links.PolicyIDs, policyID)
		s.touch(c)
	}
	return linked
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
	s.touch(c)
	return nil
}

func without[T comparable](items []T, item T) []T {
	return slices.DeleteFunc(items, func(other T) bool { return other == item })
}
