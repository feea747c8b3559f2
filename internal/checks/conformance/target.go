package conformance

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
)

// Target is a server to play against.
type Target struct {
	URL       string
	Transport http.RoundTripper
	// Hooks are the webhooks that the server can call.
	Hooks *Hooks
}

type request struct {
	method, path, contentType string
	headers                   map[string]string
	body                      any
}

// open sends r and returns the reply unread.
func (t Target) open(ctx context.Context, r request) (*http.Response, error) {
	for tries := 0; ; tries++ {
		body := io.Reader(http.NoBody)
		if r.body != nil {
			body = strings.NewReader(encode(r.body))
		}
		req, err := http.NewRequestWithContext(ctx, cmp.Or(r.method, http.MethodGet), t.URL+r.path, body)
		if err != nil {
			return nil, err
		}
		req.Header.Set("Accept", "application/json")
		req.Header.Set("User-Agent", "replay")
		if r.body != nil {
			req.Header.Set("Content-Type", cmp.Or(r.contentType, "application/json"))
		}
		for name, value := range r.headers {
			req.Header.Set(name, value)
		}
		reply, err := t.Transport.RoundTrip(req)
		// A real watch cache that is still starting answers 429. To an eviction, that is the answer.
		if err != nil || reply.StatusCode != http.StatusTooManyRequests || strings.Contains(r.path, "/eviction") || tries == 20 {
			return reply, err
		}
		_ = reply.Body.Close()
		time.Sleep(500 * time.Millisecond)
	}
}

// send returns the code, body and warnings of the reply to r.
func (t Target) send(ctx context.Context, r request) (object, error) {
	reply, err := t.open(ctx, r) //nolint:bodyclose // Whoever reads the reply closes it.
	if err != nil {
		return nil, err
	}
	return readReply(reply)
}

func readReply(reply *http.Response) (object, error) {
	defer func() { _ = reply.Body.Close() }()
	data, err := io.ReadAll(reply.Body)
	out := object{"code": reply.StatusCode, "body": decode(data)}
	for _, warning := range reply.Header.Values("Warning") {
		out["warnings"] = append(digList(out, "warnings"), warning)
	}
	return out, err
}

// A stream gathers the events of a watch, until its request's context ends.
type stream struct {
	mu     sync.Mutex
	events []any
	ended  bool
}

func follow(body io.ReadCloser) *stream {
	s := &stream{}
	go func() {
		defer func() { _ = body.Close() }()
		for lines := bufio.NewReader(body); ; {
			line, err := lines.ReadBytes('\n')
			event := decode(line)
			s.mu.Lock()
			s.ended = err != nil
			// Periodic bookmarks depend on the clock; only annotated ones count.
			if err == nil && (dig(event, "type") != "BOOKMARK" || dig(event, "object.metadata.annotations") != nil) {
				s.events = append(s.events, event)
			}
			s.mu.Unlock()
			if err != nil {
				return
			}
		}
	}()
	return s
}

func (s *stream) state() (queued int, ended bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.events), s.ended
}

// await returns once n events are queued, the watch has ended, or patience is up.
func (s *stream) await(n int, patience time.Duration) {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if queued, ended := s.state(); queued >= n || ended {
			return
		}
	}
}

func (s *stream) take() []any {
	s.mu.Lock()
	defer s.mu.Unlock()
	events := s.events
	s.events = nil
	return events
}
