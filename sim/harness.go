package sim

import (
	"context"
	"net/http"

	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
)

// Harness holds the code under test.
type Harness struct {
	Operators []Operator
	Remotes   []Remote
}

// Operator is one version of an operator.
type Operator struct {
	Name, Version string
	Scheme        *runtime.Scheme
	Options       func() ctrl.Options
	Setup         func(context.Context, ctrl.Manager) error
}

// Remote is a backend that operators reach over HTTP.
type Remote struct {
	Hosts []string
	New   func() http.Handler
}
