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
	"github.com/reconsim/reconsim/reconcilers/blindpatch"
	"github.com/reconsim/reconsim/reconcilers/cachedtwin"
	"github.com/reconsim/reconsim/reconcilers/deletedcredentials"
	"github.com/reconsim/reconsim/reconcilers/filteredfinalizer"
	"github.com/reconsim/reconsim/reconcilers/finalizerrename"
	"github.com/reconsim/reconsim/reconcilers/halfchange"
	"github.com/reconsim/reconsim/reconcilers/lateid"
	"github.com/reconsim/reconsim/reconcilers/missingcrd"
	"github.com/reconsim/reconsim/reconcilers/missingverb"
	"github.com/reconsim/reconsim/reconcilers/notbugs"
	"github.com/reconsim/reconsim/reconcilers/operatorpolicy"
	"github.com/reconsim/reconsim/reconcilers/policysync"
	"github.com/reconsim/reconsim/reconcilers/recreatedchildren"
	"github.com/reconsim/reconsim/reconcilers/statusclock"
	"github.com/reconsim/reconsim/reconcilers/swallowederror"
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
	{"operator-policy", operatorpolicy.AddToScheme, operatorpolicy.Setup,
		variants{bug, fixed, operatorpolicy.WrongFixByName, operatorpolicy.WrongFixIgnore}},
	{"grafana", missingcrd.AddToScheme, missingcrd.Setup, variants{missingcrd.V56, missingcrd.V57, missingcrd.WrongFixSkip}},
	{"policies", policysync.AddToScheme, policysync.Setup,
		variants{policysync.LateEvent, policysync.EventStorm, fixed, policysync.WrongFixRemember, policysync.WrongFixOmit}},
	{"databases", deletedcredentials.AddToScheme, deletedcredentials.Setup, variants{bug, fixed}},
	{"monitors", swallowederror.AddToScheme, swallowederror.Setup, variants{bug, fixed}},
	{"queues", lateid.AddToScheme, lateid.Setup, variants{bug, fixed}},
	{"tasks", cachedtwin.AddToScheme, cachedtwin.Setup, variants{bug, fixed}},
	{"buckets", filteredfinalizer.AddToScheme, filteredfinalizer.Setup, variants{bug, fixed}},
	{"probes", statusclock.AddToScheme, statusclock.Setup, variants{bug, fixed}},
	{"clusters", recreatedchildren.AddToScheme, recreatedchildren.Setup, variants{bug, fixed}},
	{"brokers", halfchange.AddToScheme, halfchange.Setup, variants{bug, fixed}},
	{"disks", blindpatch.AddToScheme, blindpatch.SetupDisks, variants{bug, fixed}},
	{"backups", blindpatch.AddToScheme, blindpatch.SetupBackups, variants{fixed}},
	{"reports", missingverb.AddToScheme, missingverb.Setup, variants{fixed}},
	{"machines", notbugs.AddToScheme, notbugs.Setup, variants{notbugs.Predicate, notbugs.Polling, notbugs.Halting}},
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
