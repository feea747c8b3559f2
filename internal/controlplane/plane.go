// Package controlplane plays the controllers that run beside a real API server.
package controlplane

import (
	"context"
	"time"

	"github.com/reconsim/reconsim/internal/apiserver"
)

// Move is one thing that a controller wants to do.
type Move struct {
	Actor  string
	Action string
	Delay  time.Duration
	Retry  bool
	Do     func(ctx context.Context) error
}

// Options connects a Plane to whatever runs its moves.
type Options struct {
	Schedule func(Move)
	Delay    func() time.Duration
}

// Outcome is what becomes of a workload.
type Outcome int

// The outcomes.
const (
	Ready Outcome = iota
	Hold
	Fail
)

// Plane is the control plane of one server.
type Plane struct{}

// New attaches a control plane to s.
func New(s *apiserver.Server, opts Options) *Plane { return &Plane{} }

// SetOutcome decides what becomes of the matching workloads.
func (p *Plane) SetOutcome(kind, namespace, name string, o Outcome) {}
