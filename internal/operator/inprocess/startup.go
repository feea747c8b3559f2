package inprocess

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"
)

// stoppableCache counts as synced once its process is told to stop. A manager
// whose context ends while it waits for its caches goes on waiting in a busy loop,
// which would stop the virtual clock, and the caches of a dead process never sync.
type stoppableCache struct {
	cache.Cache
	stopping context.Context
}

func (c stoppableCache) WaitForCacheSync(ctx context.Context) bool {
	ctx, release := c.untilStopping(ctx)
	defer release()
	return c.Cache.WaitForCacheSync(ctx) || c.stopping.Err() != nil
}

// Get, like List, stops waiting for an informer to sync when the process stops,
// whatever context it is given. Its caller may hold a lock.
func (c stoppableCache) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	ctx, release := c.untilStopping(ctx)
	defer release()
	return c.Cache.Get(ctx, key, obj, opts...)
}

func (c stoppableCache) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	ctx, release := c.untilStopping(ctx)
	defer release()
	return c.Cache.List(ctx, list, opts...)
}

func (c stoppableCache) untilStopping(ctx context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancel(ctx)
	unhook := context.AfterFunc(c.stopping, cancel)
	return ctx, func() {
		unhook()
		cancel()
	}
}

// cacheOwner is what a manager waits for at its start, such as a second cluster.
type cacheOwner interface {
	ctrlmanager.Runnable
	GetCache() cache.Cache
}

type stoppableOwner struct {
	cacheOwner
	stopping context.Context
}

func (o stoppableOwner) GetCache() cache.Cache {
	return stoppableCache{o.cacheOwner.GetCache(), o.stopping}
}
