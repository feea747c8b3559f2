package apiserver

import (
	"context"
	"encoding/binary"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
	"github.com/reconsim/reconsim/internal/cluster/apiserver/store"
)

// Event is one entry of a watch.
type Event struct {
	Type watch.EventType
	// Object is shared and read-only. For an ERROR it is the Status.
	Object *unstructured.Unstructured
	// Revision is that of the write, or of the state that the watch opened with.
	Revision int64
	// Initial marks the opening state, including the bookmark that ends it.
	Initial bool
}

type queuedEvent struct {
	Event
	record *store.Record
	status *metav1.Status
}

// Watch is a passive queue that its caller drains, so that a scheduler can
// release one event at a time. It is safe for concurrent use.
type Watch struct {
	s      *Server
	t      *resource.Type
	chosen selection
	format format
	// after is the revision up to which the client has seen everything.
	after     int64
	bookmarks bool
	timeout   time.Duration

	mu          sync.Mutex
	queue       []queuedEvent
	ended       bool
	sentHeaders bool
	ready       func()
}

// OnReady has ready called whenever an event is queued or the watch ends, and
// at once if either has already happened. It must not block or call the server.
func (w *Watch) OnReady(ready func()) {
	w.mu.Lock()
	w.ready = ready
	pending := len(w.queue) > 0 || w.ended
	w.mu.Unlock()
	if pending {
		ready()
	}
}

// Peek returns the next event, if there is one.
func (w *Watch) Peek() (Event, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.queue) == 0 {
		return Event{}, false
	}
	return w.queue[0].Event, true
}

// Pop removes the next event and returns it encoded and framed, or nil if there is none.
func (w *Watch) Pop() []byte {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.queue) == 0 {
		return nil
	}
	event := w.queue[0]
	w.queue[0], w.queue = queuedEvent{}, w.queue[1:]
	if event.status != nil {
		return w.errorFrame(event.status)
	}
	object, err := w.format.encodeRecord(context.Background(), event.record, !w.sentHeaders)
	if err != nil {
		w.queue, w.ended = nil, true
		return w.errorFrame(statusOf(err))
	}
	w.sentHeaders = true
	return w.frame(event.Type, object)
}

// Ended reports whether the watch is closed and has no events left.
func (w *Watch) Ended() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.ended && len(w.queue) == 0
}

// Expire stops the watch and returns the framed 410 event that makes its client list again.
func (w *Watch) Expire() []byte {
	w.Stop()
	return w.errorFrame(statusOf(errWatchExpired))
}

var errWatchExpired = apierrors.NewResourceExpired("The resourceVersion for the provided watch is too old.")

// Stop ends the watch and drops its events.
func (w *Watch) Stop() {
	w.s.mu.Lock()
	table := w.s.table(w.t.Storage.GroupResource())
	table.watches = slices.DeleteFunc(table.watches, func(other *Watch) bool { return other == w })
	w.s.mu.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.queue, w.ended = nil, true
}

// change runs edit under the lock, and then tells the watch's owner.
func (w *Watch) change(edit func()) {
	w.mu.Lock()
	edit()
	ready := w.ready
	w.mu.Unlock()
	if ready != nil {
		ready()
	}
}

func (w *Watch) push(kind watch.EventType, record *store.Record, revision int64, initial bool) {
	event := Event{Type: kind, Object: record.Unstructured, Revision: revision, Initial: initial}
	w.change(func() { w.queue = append(w.queue, queuedEvent{Event: event, record: record}) })
}

func (w *Watch) end() { w.change(func() { w.ended = true }) }

// fail queues an ERROR event and ends the watch.
func (w *Watch) fail(err error) {
	status := statusOf(err)
	object := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": status.APIVersion, "kind": status.Kind, "status": status.Status,
		"code": int64(status.Code), "reason": string(status.Reason), "message": status.Message,
	}}
	w.change(func() {
		w.queue, w.ended = append(w.queue, queuedEvent{Event: Event{Type: watch.Error, Object: object}, status: status}), true
	})
}

func (w *Watch) errorFrame(status *metav1.Status) []byte {
	// A Status holds nothing that could fail to encode.
	object, _ := w.format.encode(status)
	return w.frame(watch.Error, object)
}

func (w *Watch) frame(kind watch.EventType, object []byte) []byte {
	if w.format.mediaType != runtime.ContentTypeProtobuf {
		return slices.Concat([]byte(`{"type":"`), []byte(kind), []byte(`","object":`), object, []byte("}\n"))
	}
	event := metav1.WatchEvent{Type: string(kind), Object: runtime.RawExtension{Raw: object}}
	framed := make([]byte, 4+event.Size())
	binary.BigEndian.PutUint32(framed, uint32(len(framed)-4))
	// The buffer has the size that the event asked for.
	_, _ = event.MarshalToSizedBuffer(framed[4:])
	return framed
}
