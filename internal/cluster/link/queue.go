package link

import (
	"encoding/json"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
)

const expired = `{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","status":"Failure","code":410,"reason":"Expired",` +
	`"message":"The resourceVersion for the provided watch is too old."}}` + "\n"

// queue holds the events of a real watch until the scheduler delivers them. It is
// an engine.Watch.
type queue struct {
	info apiserver.Info

	mu             sync.Mutex
	events         []queued
	ended, stopped bool
	ready          func()
}

type queued struct {
	apiserver.Event
	frame []byte
}

// push adds an event, or with an empty frame ends the watch.
func (q *queue) push(frame []byte, initial bool) error {
	var line struct {
		Type   watch.EventType
		Object *unstructured.Unstructured
	}
	if len(frame) > 0 {
		if err := json.Unmarshal(frame, &line); err != nil {
			return err
		}
	}
	q.mu.Lock()
	if q.ended = q.ended || len(frame) == 0; !q.ended {
		// A watch of metadata alone does not name the kind.
		line.Object.SetGroupVersionKind(q.info.Resource.GroupVersion().WithKind(q.info.Kind))
		revision, _ := strconv.ParseInt(line.Object.GetResourceVersion(), 10, 64) // An error event has none.
		event := apiserver.Event{Type: line.Type, Object: line.Object, Revision: revision, Initial: initial}
		q.events = append(q.events, queued{event, append(frame, '\n')})
	}
	ready := q.ready
	q.mu.Unlock()
	if ready != nil {
		ready()
	}
	return nil
}

func (q *queue) OnReady(ready func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.ready = ready
}

func (q *queue) Peek() (apiserver.Event, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.events) == 0 {
		return apiserver.Event{}, false
	}
	return q.events[0].Event, true
}

func (q *queue) Pop() []byte {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.events) == 0 {
		return nil
	}
	frame := q.events[0].frame
	q.events = q.events[1:]
	return frame
}

func (q *queue) Ended() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.ended && len(q.events) == 0
}

func (q *queue) Expire() []byte {
	q.Stop()
	return []byte(expired)
}

func (q *queue) Stop() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.events, q.ended, q.stopped = nil, true, true
}

func (q *queue) closed() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.stopped
}
