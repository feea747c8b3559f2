package link

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconsim/reconsim/internal/cluster/controlplane"
	"github.com/reconsim/reconsim/internal/play/engine"
)

// Link is a connection to a bridge. It is good for one run.
type Link struct {
	mirror
	clock clock
	hooks engine.Hooks

	// wire is held from a call until its turn has been taken in. It is never held
	// at a gate.
	wire    sync.Mutex
	conn    net.Conn
	encoder *json.Encoder
	decoder *json.Decoder
	watches map[int]*queue
}

// Dial connects to the bridge that listens on a Unix socket.
func Dial(socket string) (*Link, error) {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return nil, err
	}
	return &Link{conn: conn, encoder: json.NewEncoder(conn), decoder: json.NewDecoder(conn), watches: map[int]*queue{}}, nil
}

// Close hangs up.
func (l *Link) Close() { _ = l.conn.Close() } // Nothing is buffered.

// Cluster is an engine.Plan's Cluster.
func (l *Link) Cluster(hooks engine.Hooks) engine.Cluster {
	l.hooks = hooks
	// The first turn says what the server has and serves.
	_, _ = l.do(context.Background(), Call{}) // A broken link fails the next call too.
	return l
}

// Install stores a manifest without asking any webhook.
func (l *Link) Install(ctx context.Context, o *unstructured.Unstructured) error {
	_, err := l.do(ctx, Call{Install: o})
	return err
}

// Restore stores an object as a dump shows it.
func (l *Link) Restore(ctx context.Context, o *unstructured.Unstructured) error {
	_, err := l.do(ctx, Call{Restore: o})
	return err
}

// CatchUp waits until the real controllers have said what they want to do.
func (l *Link) CatchUp() {
	_, _ = l.do(context.Background(), Call{}) // The bridge reports a broken link.
}

// SetOutcome does nothing, since no workload runs on a control plane without nodes.
func (*Link) SetOutcome(_, _, _ string, _ controlplane.Outcome) {}

// do makes a call and answers the admission reviews that it causes. Each of those
// waits at its gate while the run goes on.
func (l *Link) do(ctx context.Context, call Call) (*Reply, error) {
	for {
		turn, err := l.exchange(ctx, call)
		switch {
		case err != nil:
			return nil, err
		case turn.Error != "":
			return nil, errors.New(turn.Error)
		case turn.Review == nil:
			return turn.Reply, nil
		}
		call = Call{Answer: l.answer(ctx, turn.Review)}
	}
}

func (l *Link) exchange(ctx context.Context, call Call) (Turn, error) {
	l.wire.Lock()
	defer l.wire.Unlock()
	for id, q := range l.watches {
		if q.closed() {
			call.Stopped = append(call.Stopped, id)
			delete(l.watches, id)
		}
	}
	for {
		var turn Turn
		if err := l.encoder.Encode(call); err != nil {
			return turn, err
		}
		if err := l.decoder.Decode(&turn); err != nil {
			return turn, err
		}
		if turn.Review == nil || !turn.Review.Conversion {
			return turn, l.takeIn(ctx, call, turn)
		}
		call.Answer, call.Stopped = l.answer(context.Background(), turn.Review), nil
	}
}

// takeIn tells the run what has happened. The caller holds the wire.
func (l *Link) takeIn(ctx context.Context, call Call, turn Turn) error {
	if len(turn.Resources) > 0 {
		l.serve(turn.Resources)
	}
	for _, c := range turn.Changes {
		if c.Object != nil {
			l.clock.note(c.Object, c.Origin == Housekeeping || call.Restore != nil)
			l.clock.translate(c.Object.Object)
		}
		switch change := l.apply(c); c.Origin {
		case Caused:
			l.hooks.Observe(ctx, change)
		case Spontaneous:
			l.hooks.Observe(context.Background(), change)
		case Housekeeping:
		}
	}
	if turn.Reply != nil && turn.Reply.Watch != 0 {
		l.watches[turn.Reply.Watch] = &queue{info: call.Request.Info}
	}
	for _, e := range turn.Events {
		if q := l.watches[e.Watch]; q != nil {
			if err := q.push(l.clock.translateJSON(e.Frame), e.Initial); err != nil {
				return err
			}
		}
	}
	for _, m := range turn.Moves {
		l.hooks.Schedule(controlplane.Move{Actor: m.Actor, Action: m.Action, Delay: m.Delay, Retry: m.Retry, Do: func(ctx context.Context) error {
			_, err := l.do(ctx, Call{Release: m.ID})
			return err
		}})
	}
	return nil
}

// answer takes a review to the operator. Its timeout runs on the virtual clock.
func (l *Link) answer(ctx context.Context, review *Review) *Answer {
	limited, cancel := context.WithTimeout(ctx, review.Timeout)
	defer cancel()
	reply := l.post(limited, review)
	return &Answer{Review: review.ID, Reply: reply, Abandon: ctx.Err() != nil}
}

// post returns nil for any failure, which the server then meets as a broken connection.
func (l *Link) post(ctx context.Context, review *Review) *Reply {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, review.URL, bytes.NewReader(l.clock.translateJSON(review.Body)))
	if err != nil {
		return nil
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := l.hooks.Webhooks.RoundTrip(req)
	if err != nil {
		return nil
	}
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil
	}
	return &Reply{Code: resp.StatusCode, Header: resp.Header, Body: body}
}
