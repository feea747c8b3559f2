package apiserver

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/endpoints/handlers/negotiation"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/utils/ptr"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/store"
)

func (q *request) watch() (*Response, error) {
	options, chosen, err := q.listOptions()
	if err != nil {
		return nil, err
	}
	if q.format.mediaType == runtime.ContentTypeYAML {
		return nil, negotiation.NewNotAcceptableError([]string{runtime.ContentTypeJSON + ";stream=watch", runtime.ContentTypeProtobuf + ";stream=watch"})
	}
	w := &Watch{
		s: q.s, t: q.t, chosen: chosen, format: q.format,
		bookmarks: options.AllowWatchBookmarks,
		timeout:   WatchTimeout(ptr.Deref(options.TimeoutSeconds, 0)),
	}
	if w.after, err = q.parseRevision(options.ResourceVersion); err != nil {
		return nil, err
	}
	// Opening needs the lock, and the conversion webhook must be called without it.
	for unconverted := w.open(options, behind(q.ctx)); len(unconverted) > 0; unconverted = w.open(options, behind(q.ctx)) {
		if _, err := q.s.views(q.ctx, q.t, unconverted); err != nil {
			return nil, err
		}
	}
	response := newResponse(http.StatusOK, q.format.mediaType, nil)
	if q.format.mediaType == runtime.ContentTypeProtobuf {
		response.Header.Set("Content-Type", runtime.ContentTypeProtobuf+";stream=watch")
	}
	response.Watch = w
	return response, nil
}

// open queues what the client has missed and subscribes the watch, unless it
// returns records that a webhook must convert first.
func (w *Watch) open(options *internalversion.ListOptions, behind int64) (unconverted []*store.Record) {
	s := w.s
	s.mu.Lock()
	defer s.mu.Unlock()
	table := s.table(w.t.Storage.GroupResource())
	initial := ptr.Deref(options.SendInitialEvents, !options.Watch && w.after == 0)
	var state, missed []store.Change
	opening := s.revision
	switch oldest := max(table.Oldest(), table.servedSince); {
	case s.catalog.Resource(w.t.GroupVersionResource) != w.t:
		w.end()
		return nil
	case initial && w.after > s.revision:
		w.fail(storage.NewTooLargeResourceVersionError(uint64(w.after), uint64(s.revision), 1))
		return nil
	case initial:
		opening = max(cmp.Or(behind, opening), oldest)
		for _, record := range table.ListAt(w.chosen.keys, opening) {
			state = append(state, store.Change{Revision: opening, New: record})
		}
		missed = table.Since(opening)
	case w.after != 0 && w.after < oldest:
		w.fail(apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", w.after, oldest)))
		return nil
	case w.after != 0:
		missed = table.Since(w.after)
	}
	if unconverted = w.unconverted(slices.Concat(state, missed)); len(unconverted) > 0 {
		return unconverted
	}
	for _, change := range state {
		if !w.deliver(change, true) {
			return nil
		}
	}
	if initial && w.bookmarks {
		w.bookmark(opening, map[string]string{metav1.InitialEventsAnnotationKey: "true"})
	}
	for _, change := range missed {
		if !w.deliver(change, false) {
			return nil
		}
	}
	table.watches = append(table.watches, w)
	return nil
}

func (w *Watch) unconverted(changes []store.Change) (records []*store.Record) {
	if !w.t.ConvertsRemotely {
		return nil
	}
	for _, change := range changes {
		for _, record := range []*store.Record{change.Old, change.New} {
			if record != nil && w.chosen.keys.Contains(record.Key) && record.View(w.t) == nil && !slices.Contains(records, record) {
				records = append(records, record)
			}
		}
	}
	return records
}

// bookmark tells the client, under the server's lock, that it has seen everything up to a revision.
func (w *Watch) bookmark(revision int64, annotations map[string]string) {
	obj := w.t.Rules.New()
	obj.SetResourceVersion(strconv.FormatInt(revision, 10))
	obj.SetAnnotations(annotations)
	// Nobody reads the empty content of a bookmark, so it is not converted.
	record, err := store.NewRecord(w.t, obj, map[string]any{})
	if err != nil {
		w.fail(err)
		return
	}
	w.push(watch.Bookmark, record, revision, annotations != nil)
}

// offer queues a change, under the server's lock, and reports whether the watch goes on.
func (w *Watch) offer(change store.Change) bool {
	return change.Revision <= w.after || w.deliver(change, false)
}

func (w *Watch) deliver(change store.Change, initial bool) bool {
	if !w.chosen.keys.Contains(cmp.Or(change.Old, change.New).Key) {
		return true
	}
	next, err := w.selected(change.New)
	// Without a filter, the old state matters only once the object has gone.
	old := change.Old
	if err == nil && (next == nil || w.chosen.filters()) {
		old, err = w.selected(change.Old)
	}
	switch {
	case err != nil:
		w.fail(err)
		return false
	case next != nil && old == nil:
		w.push(watch.Added, next, change.Revision, initial)
	case next != nil:
		w.push(watch.Modified, next, change.Revision, initial)
	case old != nil:
		w.push(watch.Deleted, old.At(change.Revision), change.Revision, initial)
	}
	return true
}

// selected returns a record in the watch's version, or nil if its selectors pass it over.
func (w *Watch) selected(record *store.Record) (*store.Record, error) {
	if record == nil {
		return nil, nil
	}
	view := record.View(w.t)
	if view == nil {
		if needsWebhook(w.t, record) {
			return nil, errWatchExpired
		}
		var err error
		if view, err = w.s.view(context.Background(), w.t, record); err != nil {
			return nil, err
		}
	}
	if !w.chosen.matches(view) {
		return nil, nil
	}
	return view, nil
}
