package operatorpolicy

import (
	"context"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/reconsim/reconsim/reconcilers"
)

// query is a list that a policy depends on.
type query struct {
	policy         ctrl.Request
	resource       schema.GroupVersionResource
	namespace      string
	labels, fields string
}

// watcher keeps a raw watch open for each query that a policy's last reconcile
// made, and enqueues the policy on every event.
type watcher struct {
	dynamic dynamic.Interface
	variant reconcilers.Variant
	// ctx and queue are the controller's, and are set before the first reconcile.
	ctx   context.Context
	queue workqueue.TypedRateLimitingInterface[ctrl.Request]

	mu   sync.Mutex
	open []*openWatch
}

type openWatch struct {
	query
	stop context.CancelFunc
}

// Start implements source.Source.
func (w *watcher) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
	w.ctx, w.queue = ctx, queue
	return nil
}

// String keeps the controller's log from printing the watcher's insides.
func (w *watcher) String() string { return "dependency watcher" }

// batch is the queries of one reconcile.
type batch struct {
	*watcher
	policy ctrl.Request
	// before is what was open when the batch began.
	before []*openWatch
	used   []query
}

func (w *watcher) begin(policy ctrl.Request) *batch {
	w.mu.Lock()
	defer w.mu.Unlock()
	return &batch{watcher: w, policy: policy, before: slices.Clone(w.open)}
}

// end closes the policy's watches that the batch did not ask for again.
func (b *batch) end() {
	for _, open := range b.before {
		if open.policy == b.policy && !slices.Contains(b.used, open.query) {
			b.close(open)
		}
	}
}

// list answers a query and sees to it that any later change wakes the policy.
func (b *batch) list(ctx context.Context, q query) ([]unstructured.Unstructured, error) {
	q.policy = b.policy
	asked := q
	if q.resource == crds {
		q.namespace = "" // they are cluster-scoped
	}
	if b.variant == reconcilers.Fixed {
		b.used = append(b.used, q)
	} else {
		// The bug: the query is recorded with its namespace and the watch without. A batch
		// that finds the watch open takes it for unused, so only every second one has it.
		b.used = append(b.used, asked)
	}
	resource := b.dynamic.Resource(q.resource).Namespace(q.namespace)
	options := metav1.ListOptions{LabelSelector: q.labels, FieldSelector: q.fields}
	list, err := resource.List(ctx, options)
	if err != nil {
		return nil, err
	}
	// A watch that has ended since the batch began has asked for another reconcile.
	if slices.ContainsFunc(b.before, func(open *openWatch) bool { return open.query == q }) {
		return list.Items, nil
	}
	options.ResourceVersion = list.GetResourceVersion()
	return list.Items, b.watch(q, resource, options)
}

func (w *watcher) watch(q query, resource dynamic.ResourceInterface, options metav1.ListOptions) error {
	ctx, stop := context.WithCancel(w.ctx)
	events, err := resource.Watch(ctx, options)
	if err != nil {
		stop()
		return err
	}
	open := &openWatch{q, stop}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.open = append(w.open, open)
	go func() {
		defer events.Stop()
		for event := range events.ResultChan() {
			if event.Type == watch.Error {
				break
			}
			w.queue.Add(q.policy)
		}
		if ctx.Err() == nil {
			// The watch broke. The next reconcile lists afresh and opens another.
			w.close(open)
			w.queue.Add(q.policy)
		}
	}()
	return nil
}

func (w *watcher) close(open *openWatch) {
	open.stop()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.open = slices.DeleteFunc(w.open, func(other *openWatch) bool { return other == open })
}
