package inprocess

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/reconsim/reconsim/internal/operator/network"
)

// supported tries, once for the process, each of controller-runtime's insides that this package
// leans on. One that is still there and no longer used would leave runs ungated, and passing.
var supported = sync.OnceValue(func() error {
	if err := errors.Join(tryController(controller.New), tryCache(cache.New)); err != nil {
		return fmt.Errorf("%w (%w)", errUnsupported, err)
	}
	return nil
})

const canaryName = "reconsim-canary"

// canary is a manager that takes one controller, and takes hold of it as adopt does.
type canary struct {
	ctrlmanager.Manager
	added                  ctrlmanager.Runnable
	queued, logged, called atomic.Bool
}

func (*canary) GetControllerOptions() config.Controller {
	return config.Controller{Logger: logr.Discard()}
}

func (c *canary) Add(runnable ctrlmanager.Runnable) error {
	v, is := controllerIn(runnable)
	if !is {
		return errors.New("a controller is of another type")
	}
	factory, hasQueue := field[queueFactory](v, "NewQueue")
	do, hasDo := field[reconcile.Reconciler](v, "Do")
	logger, hasLogger := field[func(*reconcile.Request) logr.Logger](v, "LogConstructor")
	_, hasWarmup := field[*bool](v, "EnableWarmup")
	if !hasQueue || !hasDo || !hasLogger || !hasWarmup {
		return errors.New("a controller has other fields")
	}
	newQueue, inner := *factory, *do
	*factory = func(name string, l limiter) workQueue { return spiedQueue{newQueue(name, l), &c.queued} }
	*logger = func(req *reconcile.Request) logr.Logger {
		c.logged.CompareAndSwap(false, req != nil)
		return logr.Discard()
	}
	*do = reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		c.called.Store(true)
		return inner.Reconcile(ctx, req)
	})
	c.added = runnable
	return nil
}

type spiedQueue struct {
	workQueue
	asked *atomic.Bool
}

func (q spiedQueue) Get() (reconcile.Request, bool) {
	q.asked.Store(true)
	return q.workQueue.Get()
}

// tryController has a controller reconcile one key.
func tryController(build func(string, ctrlmanager.Manager, controller.Options) (controller.Controller, error)) error {
	// The deadline is only for a controller that never gets to the key.
	ctx, done := context.WithTimeout(context.Background(), time.Minute)
	defer done()
	names, c := sets.New[string](), &canary{}
	defer checkNamesAgainst(checkNamesAgainst(names))
	built, err := build(canaryName, c, controller.Options{Reconciler: reconcile.Func(func(context.Context, reconcile.Request) (reconcile.Result, error) {
		done()
		return reconcile.Result{}, nil
	})})
	if err != nil {
		return err
	}
	if c.added == nil {
		return errors.New("a controller is not added to its manager")
	}
	err = built.Watch(source.Func(func(_ context.Context, q workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		q.Add(reconcile.Request{})
		return nil
	}))
	switch err = errors.Join(err, c.added.Start(ctx)); {
	case err != nil:
		return err
	case !c.queued.Load():
		return errors.New("a controller does not use its NewQueue")
	case !c.called.Load():
		return errors.New("a controller does not use its Do")
	case !c.logged.Load():
		return errors.New("a controller does not use its LogConstructor")
	case !names.Has(canaryName):
		return errors.New("the names of controllers are kept elsewhere")
	}
	return nil
}

// tryCache has a cache make one informer, which it never starts.
func tryCache(build cache.NewCacheFunc) error {
	const period = time.Hour
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("ConfigMap"), meta.RESTScopeNamespace)
	var resync time.Duration
	c, err := build(&rest.Config{Host: "http://" + network.APIHost}, cache.Options{
		Mapper: mapper, SyncPeriod: new(period),
		NewInformer: func(lw toolscache.ListerWatcher, kind runtime.Object, jittered time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
			resync = jittered
			return toolscache.NewSharedIndexInformer(lw, kind, jittered, indexers)
		},
	})
	if err == nil {
		_, err = c.GetInformer(context.Background(), &corev1.ConfigMap{})
	}
	if err == nil && !mayBeJittered(resync, period) {
		return errors.New("a cache does not give its NewInformer a period within a tenth of its SyncPeriod")
	}
	return err
}
