package inprocess

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/reconsim/reconsim/internal/oracle/objects"
)

// defaultResync is controller-runtime's.
const defaultResync = 10 * time.Hour

// resyncs is the periods with which a cache's informers may resync.
type resyncs struct {
	usual time.Duration
	// all also has those of single kinds and namespaces, the shortest first.
	all []time.Duration
}

func resyncsOf(o cache.Options) resyncs {
	usual := ptr.Deref(o.SyncPeriod, defaultResync)
	all := []time.Duration{usual}
	add := func(namespaces map[string]cache.Config) {
		for _, config := range namespaces {
			all = append(all, ptr.Deref(config.SyncPeriod, usual))
		}
	}
	add(o.DefaultNamespaces)
	for _, kind := range o.ByObject {
		all = append(all, ptr.Deref(kind.SyncPeriod, usual))
		add(kind.Namespaces)
	}
	slices.Sort(all)
	return resyncs{usual, all}
}

func mayBeJittered(jittered, period time.Duration) bool {
	return (jittered - period).Abs() <= period/10+1
}

// periodOf returns the period that an informer was given, before its jitter. Periods so
// close that the jitter could confuse them all count as the shortest.
func (r resyncs) periodOf(jittered time.Duration) time.Duration {
	at := slices.IndexFunc(r.all, func(period time.Duration) bool { return mayBeJittered(jittered, period) })
	if at < 0 {
		return r.usual
	}
	for at > 0 && r.all[at-1]+r.all[at-1]/10 >= r.all[at]-r.all[at]/10 {
		at--
	}
	return r.all[at]
}

// jitter takes the place of controller-runtime's, which is drawn by goroutines that race.
func jitter(period time.Duration, kind runtime.Object) time.Duration {
	return period + period/10/1024*time.Duration(objects.Hash(fmt.Sprintf("%T", kind))%1024)
}
