package process

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/cache"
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
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.stopping, cancel)()
	return c.Cache.WaitForCacheSync(ctx) || c.stopping.Err() != nil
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
