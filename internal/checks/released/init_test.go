package released

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/reconsim/reconsim/internal/checks/fixture"
	"github.com/reconsim/reconsim/sim"
)

// TestWhatInitWrote has the shape of the test that the released `reconsim init` writes.
func TestWhatInitWrote(t *testing.T) {
	t.Setenv("WIDGET_IMAGE", `widget:"1"`)
	h := sim.Harness{
		Operators: []sim.Operator{{
			Name:    "shop",
			Scheme:  fixture.Scheme,
			Setup:   simSetup,
			Options: simOptions,
		}},
	}
	h.Run(t, "testdata/init/*.yaml")
}

// simSetup fails unless the test's variable and the options have reached it.
func simSetup(ctx context.Context, mgr ctrl.Manager) error {
	image, workers := os.Getenv("WIDGET_IMAGE"), mgr.GetControllerOptions().MaxConcurrentReconciles
	if image != `widget:"1"` || workers != 2 {
		return fmt.Errorf("the image is %q, with %d workers", image, workers)
	}
	return (&fixture.Reconciler{}).Setup(ctx, mgr)
}

func simOptions() ctrl.Options {
	options := ctrl.Options{Cache: cache.Options{SyncPeriod: new(time.Hour)}}
	options.Controller.MaxConcurrentReconciles = 2
	return options
}
