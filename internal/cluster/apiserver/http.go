package apiserver

import (
	"context"
	"maps"
	"math"
	"net/http"
	"slices"
	"time"
)

// BookmarkInterval is how often a watch that asks for bookmarks gets one.
const BookmarkInterval = time.Minute

// WatchTimeout is how long a watch lasts that asks for so many seconds. If it
// asks for none, a real server draws between half an hour and an hour.
func WatchTimeout(seconds int64) time.Duration {
	if seconds <= 0 {
		return 30 * time.Minute
	}
	return time.Duration(min(seconds, math.MaxInt32)) * time.Second
}

// ServeHTTP is Handle for a real connection. It streams a watch until that
// ends or times out, or the client leaves.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	response := s.Handle(r)
	maps.Copy(w.Header(), response.Header)
	w.WriteHeader(response.Code)
	if response.Watch != nil {
		response.Watch.stream(r.Context(), w)
		return
	}
	// A failed write means that the client has left.
	_, _ = w.Write(response.Body)
}

func (w *Watch) stream(ctx context.Context, out http.ResponseWriter) {
	defer w.Stop()
	ctx, cancel := context.WithTimeout(ctx, w.timeout)
	defer cancel()
	ready := make(chan struct{}, 1)
	w.OnReady(func() {
		select {
		case ready <- struct{}{}:
		default:
		}
	})
	bookmarks := time.NewTicker(BookmarkInterval)
	defer bookmarks.Stop()
	for w.drain(out) && !w.Ended() {
		select {
		case <-ready:
		case <-bookmarks.C:
			w.Bookmark()
		case <-ctx.Done():
			// The client resumes from this version, so that it need not list again.
			w.Bookmark()
			w.drain(out)
			return
		}
	}
}

// Bookmark queues a bookmark at the current revision, if the client asked for them.
func (w *Watch) Bookmark() {
	w.s.mu.Lock()
	defer w.s.mu.Unlock()
	if w.bookmarks && slices.Contains(w.s.table(w.t.Storage.GroupResource()).watches, w) {
		w.bookmark(w.s.revision, nil)
	}
}

// drain writes the queued events, and reports whether the client is still there.
func (w *Watch) drain(out http.ResponseWriter) bool {
	for frame := w.Pop(); frame != nil; frame = w.Pop() {
		if _, err := out.Write(frame); err != nil {
			return false
		}
	}
	return http.NewResponseController(out).Flush() == nil
}
