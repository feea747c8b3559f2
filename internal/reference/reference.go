// Package reference gives the simulator the reference operators and the remotes
// that they call.
package reference

import (
	"context"
	"net/http"

	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/reconsim/reconsim/fakeremote/newrelic"
	"github.com/reconsim/reconsim/reconcilers"
	"github.com/reconsim/reconsim/reconcilers/finalizerrename"
	"github.com/reconsim/reconsim/reconcilers/webhookdenial"
	"github.com/reconsim/reconsim/sim"
)

type variants = []reconcilers.Variant

const bug, fixed = reconcilers.Bug, reconcilers.Fixed

// operators lists each operator with its variants, which become its versions.
var operators = []struct {
	name        string
	addToScheme func(*runtime.Scheme)
	setup       func(ctrl.Manager, reconcilers.Variant) error
	variants    variants
}{
	{"newrelic", webhookdenial.AddToScheme, webhookdenial.Setup, variants{bug, fixed, webhookdenial.WrongFixWait}},
	{"namespace-config", finalizerrename.AddToScheme, finalizerrename.Setup,
		variants{finalizerrename.V0, bug, fixed, finalizerrename.WrongFixQuiet, finalizerrename.WrongFixSwap}},
}

// Harness returns every version of every reference operator, and the remotes
// that are written in Go.
func Harness() sim.Harness {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	h := sim.Harness{Remotes: []sim.Remote{{Hosts: newrelic.Hosts(), New: func() http.Handler { return newrelic.New() }}}}
	for _, operator := range operators {
		operator.addToScheme(scheme)
		for _, variant := range operator.variants {
			h.Operators = append(h.Operators, sim.Operator{
				Name:    operator.name,
				Version: string(variant),
				Scheme:  scheme,
				Setup:   func(_ context.Context, mgr ctrl.Manager) error { return operator.setup(mgr, variant) },
			})
		}
	}
	return h
}
