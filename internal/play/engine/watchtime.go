package engine

import (
	"net/url"
	"strconv"
	"time"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
)

// An informer asks for bookmarks, and for a timeout that it draws from this range.
const shortestInformerWatch, longestInformerWatch = 5 * time.Minute, 10 * time.Minute

// watchTerms says when a watch gets a bookmark, and when it times out.
//
// An informer's watch is treated apart. The goroutines that draw its timeout race, so it
// always lasts the longest. It also gets no periodic bookmark, and outlasts its timeout
// until it has an event to deliver. No handler can tell, and quiet time then costs nothing.
type watchTerms struct {
	ends, nextBookmark time.Time
	informer           bool
	// over is true once the watch has timed out. What is queued is still delivered.
	over bool
}

func termsOf(query url.Values) watchTerms {
	now := time.Now()
	// The server has accepted the watch, so a value that cannot be read is absent.
	seconds, _ := strconv.ParseInt(query.Get("timeoutSeconds"), 10, 64)
	bookmarks, _ := strconv.ParseBool(query.Get("allowWatchBookmarks"))
	switch timeout := apiserver.WatchTimeout(seconds); {
	case !bookmarks:
		return watchTerms{ends: now.Add(timeout)}
	case shortestInformerWatch <= timeout && timeout < longestInformerWatch:
		return watchTerms{ends: now.Add(longestInformerWatch), informer: true}
	default:
		return watchTerms{ends: now.Add(timeout), nextBookmark: now.Add(apiserver.BookmarkInterval)}
	}
}

// advance reports whether a bookmark is due, which it also is as the watch times out.
func (t *watchTerms) advance(hasEvent bool) (bookmark bool) {
	switch now := time.Now(); {
	case t.over || t.informer && !hasEvent:
		return false
	case !now.Before(t.ends):
		t.over = true
	case t.nextBookmark.IsZero() || now.Before(t.nextBookmark):
		return false
	default:
		t.nextBookmark = now.Add(apiserver.BookmarkInterval)
	}
	return true
}

// next returns when the passing of time alone calls for advance, if it ever does.
func (t *watchTerms) next() (_ time.Time, ok bool) {
	if !t.nextBookmark.IsZero() && t.nextBookmark.Before(t.ends) {
		return t.nextBookmark, !t.over
	}
	return t.ends, !t.over && !t.informer
}
