package widgets

import (
	"context"
	"net/http"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/reconsim/reconsim/fakeremote"
	"github.com/reconsim/reconsim/sim"
)

var scheme = runtime.NewScheme()

func init() { AddToScheme(scheme) }

func newWidgetAPI() http.Handler {
	api, err := fakeremote.New(fakeremote.API{Collections: []fakeremote.Collection{{Name: "widgets", Path: "/widgets", IDs: "client"}}})
	if err != nil {
		panic(err)
	}
	return api
}

var harness = sim.Harness{
	Operators: []sim.Operator{{
		Name:   "widgets",
		Scheme: scheme,
		Setup: func(ctx context.Context, mgr ctrl.Manager) error {
			return (&WidgetReconciler{Client: mgr.GetClient()}).SetupWithManager(mgr)
		},
	}},
	Remotes: []sim.Remote{{Hosts: []string{"api.widgets.test"}, New: newWidgetAPI}},
}

func TestLifecycle(t *testing.T) {
	harness.Run(t, "testdata/*.yaml") // one subtest for each scenario
}
