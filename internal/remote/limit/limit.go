// Package limit holds the two limits that fake APIs share: requests in a period
// and items on a page.
package limit

import (
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// Window counts requests in periods, each begun by the first request after the
// last one ended.
type Window struct {
	Requests int
	Per      time.Duration

	used int
	end  time.Time
}

// Allow counts a request and writes the rate limit headers of its reply.
func (w *Window) Allow(header http.Header) bool {
	now := time.Now()
	if !now.Before(w.end) {
		w.used, w.end = 0, now.Add(w.Per)
	}
	w.used++
	header.Set("X-RateLimit-Limit", strconv.Itoa(w.Requests))
	header.Set("X-RateLimit-Remaining", strconv.Itoa(max(0, w.Requests-w.used)))
	header.Set("X-RateLimit-Reset", strconv.FormatInt(w.end.Unix(), 10))
	if w.used > w.Requests {
		header.Set("Retry-After", strconv.Itoa(int(math.Ceil(w.end.Sub(now).Seconds()))))
	}
	return w.used <= w.Requests
}

// Page returns the items on the page that u's parameter "page" asks for, and
// links the next page in header. A size of zero means one page.
func Page[T any](items []T, size int, u *url.URL, header http.Header) ([]T, error) {
	query, page := u.Query(), 1
	if query.Has("page") {
		var err error
		if page, err = strconv.Atoi(query.Get("page")); err != nil || page < 1 {
			return nil, fmt.Errorf("page is %q; it must be a number from 1", query.Get("page"))
		}
	}
	if size <= 0 || size > len(items) {
		size = len(items)
	}
	start := min(page-1, len(items)) * size
	if start >= len(items) {
		return []T{}, nil
	}
	end := min(start+size, len(items))
	if end < len(items) {
		// Clients follow the link as it is, so it is absolute and repeats the filters.
		next := *u
		query.Set("page", strconv.Itoa(page+1))
		next.RawQuery = query.Encode()
		header.Set("Link", fmt.Sprintf(`<%s>; rel="next"`, &next))
	}
	return items[start:end], nil
}
