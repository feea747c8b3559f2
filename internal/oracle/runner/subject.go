package runner

import (
	"context"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/play/engine"
	"github.com/reconsim/reconsim/properties"
)

// Subject is the code under test and what is demanded of it.
type Subject struct {
	engine.Subject
	// Properties come on top of the built-in ones.
	Properties []properties.Property
	// Fallback is true for a subject that nobody has asked for. A scenario that has programs
	// of its own gets none of it.
	Fallback bool
}

// The fields of sim.Operator and sim.Remote, which this package cannot import.
type (
	operator = struct {
		Name, Version string
		Scheme        *runtime.Scheme
		Options       func() ctrl.Options
		Setup         func(context.Context, ctrl.Manager) error
		Main          string
	}
	remote = struct {
		Hosts []string
		New   func() http.Handler
	}
)

// NewSubject returns the subject that has a harness's operators and remotes.
func NewSubject[O ~operator, R ~remote](operators []O, remotes []R) *Subject {
	s := &Subject{}
	for _, o := range operators {
		s.Operators = append(s.Operators, process.Spec(o))
	}
	for _, r := range remotes {
		s.Remotes = append(s.Remotes, engine.Remote(r))
	}
	return s
}

// Scheme returns a scheme that knows the kinds of every operator.
func (s *Subject) Scheme() *runtime.Scheme {
	merged := runtime.NewScheme()
	schemes := []*runtime.Scheme{clientgoscheme.Scheme}
	for _, operator := range s.Operators {
		if operator.Scheme != nil && !slices.Contains(schemes, operator.Scheme) {
			schemes = append(schemes, operator.Scheme)
		}
	}
	for _, scheme := range schemes {
		for gvk := range scheme.AllKnownTypes() {
			if object, err := scheme.New(gvk); err == nil && !merged.Recognizes(gvk) {
				merged.AddKnownTypeWithName(gvk, object)
			}
		}
	}
	return merged
}
