package program

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"

	"github.com/reconsim/reconsim/internal/operator/build/wire"
	"github.com/reconsim/reconsim/internal/operator/callsite"
	"github.com/reconsim/reconsim/internal/operator/network"
	"github.com/reconsim/reconsim/internal/operator/process"
)

// send makes a request for a task, and waits until that is at its gate.
func (l *life) send(from *process.Task, sent *wire.Request, stack *callsite.Stack) {
	ctx, cancel := context.WithCancel(l.Life())
	l.mu.Lock()
	l.calls[sent.ID] = cancel
	l.mu.Unlock()
	from.Stack = stack
	go func() {
		defer l.abandonQuietly(sent.ID)
		req, err := http.NewRequestWithContext(ctx, sent.Method, sent.URL, bytes.NewReader(sent.Body))
		if err == nil {
			req.Header = sent.Header.Fields()
			err = l.relay(from, sent.ID, req)
		}
		last := wire.Reply{ID: sent.ID, Last: true}
		if errors.Is(err, network.ErrRefused) {
			last.Failure = wire.Refused
		} else if err != nil {
			last.Failure = wire.Reset
		}
		l.reply(from, last)
	}()
	l.cfg.Idle()
}

func (l *life) relay(from *process.Task, id uint32, req *http.Request) error {
	resp, err := l.Send(from, req)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	l.reply(from, wire.Reply{ID: id, Code: resp.StatusCode, Header: wire.HeaderOf(resp.Header)})
	_, err = io.Copy(body{l, from, id}, resp.Body)
	return err
}

type body struct {
	life *life
	from *process.Task
	id   uint32
}

func (b body) Write(p []byte) (int, error) {
	b.life.reply(b.from, wire.Reply{ID: b.id, Body: slices.Clone(p)})
	return len(p), nil
}

// reply adds to what the next turn has for a call.
func (l *life) reply(to *process.Task, more wire.Reply) {
	l.post(func(turn *wire.Turn) {
		if l.calls[more.ID] == nil {
			return
		}
		if to.Step != nil {
			l.speaker = to.Step
		}
		at := slices.IndexFunc(turn.Replies, func(r wire.Reply) bool { return r.ID == more.ID })
		if at < 0 {
			turn.Replies = append(turn.Replies, more)
			return
		}
		r := &turn.Replies[at]
		r.Body, r.Last, r.Failure = append(r.Body, more.Body...), more.Last, more.Failure
	})
}

// abandon ends a call whose caller has gone, and waits until it has left its gate.
func (l *life) abandon(id uint32) {
	l.abandonQuietly(id)
	l.cfg.Idle()
}

func (l *life) abandonQuietly(id uint32) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if cancel := l.calls[id]; cancel != nil {
		cancel()
		delete(l.calls, id)
	}
}
