package inprocess

import (
	"context"
	"reflect"

	"k8s.io/utils/ptr"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"
)

// warmable is a controller as its manager sees it.
type warmable interface {
	ctrlmanager.Runnable
	ctrlmanager.LeaderElectionRunnable
	Warmup(context.Context) error
}

// warming starts a controller once its warm-up is over. The controller would wait for that
// on a mutex, which stops the virtual clock.
type warming struct {
	warmable
	over chan struct{}
}

func warmsUp(controller reflect.Value) bool {
	enabled, known := field[*bool](controller, "EnableWarmup")
	return known && ptr.Deref(*enabled, false)
}

func afterWarmup(runnable ctrlmanager.Runnable, controller reflect.Value) ctrlmanager.Runnable {
	if inner, can := runnable.(warmable); can && warmsUp(controller) {
		return warming{inner, make(chan struct{})}
	}
	return runnable
}

func (w warming) Warmup(ctx context.Context) error {
	defer close(w.over)
	return w.warmable.Warmup(ctx)
}

func (w warming) Start(ctx context.Context) error {
	select {
	case <-w.over:
		return w.warmable.Start(ctx)
	case <-ctx.Done():
		return nil
	}
}
