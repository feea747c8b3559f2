package bridge

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	watchapi "k8s.io/apimachinery/pkg/watch"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
	"github.com/reconsim/reconsim/internal/cluster/link"
)

// watch is one of the run's watches on the real server. The bridge passes on
// whatever the server sends; it matches changes only to know how long to wait.
type watch struct {
	resource        schema.GroupResource
	namespace, name string
	labels          labels.Selector
	fields          fields.Selector
	cancel          context.CancelFunc
	// owed counts the events that are on their way, and opening those among them
	// that show the state from which the watch starts.
	owed, opening int
	// marked is true until the bookmark that ends the opening state has come.
	marked bool
}

func newWatch(info apiserver.Info, uri string, s *store) (*watch, error) {
	target, err := url.Parse(uri)
	if err != nil {
		return nil, err
	}
	query := target.Query()
	w := &watch{resource: info.Resource.GroupResource(), namespace: info.Namespace, name: info.Name}
	if w.resource.Group == "events.k8s.io" {
		w.resource.Group = ""
	}
	if w.labels, err = labels.Parse(query.Get("labelSelector")); err != nil {
		return nil, err
	}
	if w.fields, err = fields.ParseSelector(query.Get("fieldSelector")); err != nil {
		return nil, err
	}
	after, _ := strconv.ParseInt(query.Get("resourceVersion"), 10, 64) // Without one, the watch starts now.
	switch initial := query.Get("sendInitialEvents"); {
	case initial == "true" && query.Get("allowWatchBookmarks") == "true":
		w.marked = true
	case initial == "true", initial == "" && after == 0:
		for _, o := range s.objects {
			if w.matches(o) {
				w.owed, w.opening = w.owed+1, w.opening+1
			}
		}
	case after > 0:
		for _, c := range s.log {
			if c.revision > after && w.sees(c) {
				w.owed++
			}
		}
	}
	return w, nil
}

func (w *watch) sees(c change) bool { return w.matches(c.before) || w.matches(c.after) }

func (w *watch) matches(o *stored) bool {
	if o == nil || o.resource != w.resource || (w.namespace != "" && w.namespace != o.GetNamespace()) || (w.name != "" && w.name != o.GetName()) {
		return false
	}
	values := fields.Set{}
	for _, requirement := range w.fields.Requirements() {
		if value, found, _ := unstructured.NestedFieldNoCopy(o.Object, strings.Split(requirement.Field, ".")...); found {
			values[requirement.Field] = fmt.Sprint(value)
		}
	}
	return w.labels.Matches(labels.Set(o.GetLabels())) && w.fields.Matches(values)
}

func (b *Bridge) openWatch(op *operation) {
	w, err := newWatch(op.request.Info, op.request.URI, &b.store)
	if err != nil {
		b.fail(fmt.Errorf("following the watch %s: %w", op.request.URI, err))
		return
	}
	w.cancel, b.watches[op.id], op.reply.Watch = op.cancel, w, op.id
	go b.follow(op.id, op.stream)
}

func (b *Bridge) follow(id int, stream io.ReadCloser) {
	defer func() { _ = stream.Close() }()
	for decoder := json.NewDecoder(stream); ; {
		var frame json.RawMessage
		var event struct{ Type watchapi.EventType }
		if decoder.Decode(&frame) != nil || json.Unmarshal(frame, &event) != nil {
			break
		}
		b.post(func() { b.takeEvent(id, event.Type, frame) })
	}
	b.post(func() {
		b.turn.Events = append(b.turn.Events, link.Event{Watch: id})
		b.endWatch(id)
	})
}

func (b *Bridge) takeEvent(id int, kind watchapi.EventType, frame []byte) {
	w := b.watches[id]
	if w == nil {
		return
	}
	event := link.Event{Watch: id, Frame: frame, Initial: w.marked || w.opening > 0}
	switch {
	case kind == watchapi.Bookmark && !w.marked:
		return // These come by the wall clock.
	case kind == watchapi.Bookmark:
		w.marked = false
	case !w.marked:
		w.owed, w.opening = w.owed-1, max(w.opening-1, 0)
	}
	b.turn.Events = append(b.turn.Events, event)
}

func (b *Bridge) endWatch(id int) {
	if w := b.watches[id]; w != nil {
		w.cancel()
		delete(b.watches, id)
	}
}

// awaitEvents waits until each watch has had the events of the changes so far.
func (b *Bridge) awaitEvents() {
	b.demand("send the events of a watch", func() bool {
		for _, w := range b.watches {
			if w.marked || w.owed > 0 {
				return false
			}
		}
		return true
	})
	for _, w := range b.watches {
		w.owed = 0
	}
}
