package inprocess

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/sim/trace"
)

// orderCache wraps whatever cache and informers the operator asks for.
func (p *life) orderCache(o *ctrl.Options) {
	newCache, newInformer := o.NewCache, o.Cache.NewInformer
	if newCache == nil {
		newCache = cache.New
	}
	if newInformer == nil {
		newInformer = toolscache.NewSharedIndexInformer
	}
	periods := resyncsOf(o.Cache)
	p.Resyncs(periods.usual)
	o.NewCache = func(config *rest.Config, options cache.Options) (cache.Cache, error) {
		inner, err := newCache(config, options)
		return &orderedCache{Cache: stoppableCache{inner, p.stopping}, process: p, scheme: options.Scheme}, err
	}
	o.Cache.NewInformer = func(lw toolscache.ListerWatcher, kind runtime.Object, jittered time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
		if jittered > 0 {
			period := periods.periodOf(jittered)
			p.Resyncs(period)
			jittered = jitter(period, kind)
		}
		return &informer{SharedIndexInformer: newInformer(parsingOnce(lw, kind), kind, jittered, indexers), process: p}
	}
}

type informer struct {
	toolscache.SharedIndexInformer
	process *life
}

// RunWithContext makes the informer a task of its own. It would otherwise belong
// to whichever reconcile first read its kind.
func (i *informer) RunWithContext(ctx context.Context) {
	(&process.Task{Process: i.process.Process, Actor: i.process.Actor, Informer: true}).Enter()
	i.SharedIndexInformer.RunWithContext(ctx)
}

// AddEventHandlerWithOptions lets the handler take in the informer's contents
// before it returns. The controller polls the handler next, and whether its first
// poll succeeds would be a race.
func (i *informer) AddEventHandlerWithOptions(handler toolscache.ResourceEventHandler, options toolscache.HandlerOptions) (toolscache.ResourceEventHandlerRegistration, error) {
	registration, err := i.SharedIndexInformer.AddEventHandlerWithOptions(handler, options)
	if i.process.Task().Step == nil || !i.process.Serial {
		time.Sleep(time.Nanosecond)
	}
	return registration, err
}

// orderedCache lists in an order that the seed picks, where the real cache lists
// in map order, and notes what each task reads.
type orderedCache struct {
	cache.Cache
	process *life
	scheme  *runtime.Scheme
}

// GetInformer remembers why a kind cannot be watched. The manager only logs that,
// and later exits with a timeout that does not say.
func (c *orderedCache) GetInformer(ctx context.Context, obj client.Object, opts ...cache.InformerGetOption) (cache.Informer, error) {
	informer, err := c.Cache.GetInformer(ctx, obj, opts...)
	if ctx.Err() == nil {
		p, kind := c.process, c.ref(obj, client.ObjectKey{}).Kind
		p.mu.Lock()
		defer p.mu.Unlock()
		if delete(p.unwatchable, kind); err != nil {
			p.unwatchable[kind] = err.Error()
		}
	}
	return informer, err
}

func (c *orderedCache) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	err := c.Cache.Get(ctx, key, obj, opts...)
	if step := c.process.Task().Step; step != nil {
		if err == nil {
			c.note(step, obj)
		} else if apierrors.IsNotFound(err) && c.process.Recorder.Detail {
			c.process.Recorder.Read(step, c.ref(obj, key), "")
		}
	}
	return err
}

func (c *orderedCache) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	// A limit would pick its objects in map order, so apply it afterwards.
	options := (&client.ListOptions{}).ApplyOptions(opts)
	limit := int(options.Limit)
	options.Limit = 0
	if err := c.Cache.List(ctx, list, options); err != nil {
		return err
	}
	items, err := meta.ExtractList(list)
	if err != nil {
		return err
	}
	if len(items) > 1 {
		items = c.shuffle(items, limit)
		if err := meta.SetList(list, items); err != nil {
			return err
		}
	}
	if step := c.process.Task().Step; step != nil {
		for _, item := range items {
			c.note(step, item.(client.Object))
		}
	}
	return nil
}

func (c *orderedCache) shuffle(items []runtime.Object, limit int) []runtime.Object {
	salt := objects.Mix(uint64(c.process.Seed), uint64(c.process.Recorder.Latest().Index))
	type ranked struct {
		rank uint64
		item runtime.Object
	}
	order := make([]ranked, len(items))
	for i, item := range items {
		o := item.(metav1.Object)
		order[i] = ranked{objects.Mix(objects.Mix(salt, objects.Hash(o.GetNamespace())), objects.Hash(o.GetName())), item}
	}
	slices.SortFunc(order, func(a, b ranked) int { return cmp.Compare(a.rank, b.rank) })
	for i, r := range order {
		items[i] = r.item
	}
	if limit > 0 {
		return items[:min(limit, len(items))]
	}
	return items
}

func (c *orderedCache) note(step *trace.Step, obj client.Object) {
	recorder := c.process.Recorder
	recorder.Saw(step, obj.GetUID(), obj.GetFinalizers())
	if recorder.Detail {
		recorder.Read(step, c.ref(obj, client.ObjectKeyFromObject(obj)), obj.GetResourceVersion())
	}
}

func (c *orderedCache) ref(obj client.Object, key client.ObjectKey) trace.Ref {
	gvk, err := apiutil.GVKForObject(obj, c.scheme)
	if err != nil {
		gvk.Kind = reflect.TypeOf(obj).Elem().Name()
	}
	return trace.Ref{Group: gvk.Group, Kind: gvk.Kind, Namespace: key.Namespace, Name: key.Name}
}
