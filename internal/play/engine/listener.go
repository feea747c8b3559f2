package engine

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/reconsim/reconsim/internal/operator/network"
	"github.com/reconsim/reconsim/internal/play/servers"
)

// listening is a fake that takes connections, as a gRPC server does.
type listening interface{ Serve(net.Listener) error }

// listener is what a fake written in Go accepts connections from. It closes with the run.
type listener struct {
	ctx    context.Context
	close  context.CancelFunc
	dialed chan net.Conn
}

// listen starts a fake. One that has no Serve of its own speaks HTTP.
func listen(run context.Context, handler http.Handler) *listener {
	l := &listener{dialed: make(chan net.Conn)}
	l.ctx, l.close = context.WithCancel(run)
	server, listens := handler.(listening)
	if !listens {
		server = &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0)} //nolint:gosec // It has no real clients.
	}
	go func() {
		defer l.close()
		_ = server.Serve(l) // Connections are refused from then on.
	}()
	return l
}

func (l *listener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }

func (l *listener) Close() error {
	l.close()
	return nil
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.dialed:
		return conn, nil
	case <-l.ctx.Done():
		return nil, net.ErrClosed
	}
}

// fakePeer is a connection to such a fake.
type fakePeer struct {
	conn net.Conn

	mu sync.Mutex
	// unsent is not empty while a goroutine writes it. answer is not nil during a send.
	unsent [][]byte
	answer *servers.Answer
}

func (l *listener) connect(later func(servers.Answer)) (peer, error) {
	near, far := net.Pipe()
	select {
	case l.dialed <- far:
	case <-l.ctx.Done():
		return nil, network.ErrRefused
	}
	p := &fakePeer{conn: near, answer: &servers.Answer{}}
	go func() {
		for buffer, closed := make([]byte, 32<<10), false; !closed; {
			n, err := near.Read(buffer)
			closed = err != nil
			p.mu.Lock()
			asked := p.answer != nil
			if asked {
				p.answer.Data, p.answer.Closed = append(p.answer.Data, buffer[:n]...), closed
			}
			if p.mu.Unlock(); !asked {
				later(servers.Answer{Data: slices.Clone(buffer[:n]), Closed: closed})
			}
		}
	}()
	return p, nil
}

func (p *fakePeer) send(data []byte) (servers.Answer, error) {
	p.mu.Lock()
	if len(data) > 0 {
		if p.answer, p.unsent = &(servers.Answer{}), append(p.unsent, data); len(p.unsent) == 1 {
			go p.write(data)
		}
	}
	p.mu.Unlock()
	time.Sleep(time.Nanosecond) // The clock moves once the fake has done all that it can.
	p.mu.Lock()
	defer p.mu.Unlock()
	var answer servers.Answer
	if p.answer != nil {
		answer, p.answer = *p.answer, nil
	}
	return answer, nil
}

// write goes on with what was sent meanwhile, so that no send waits for the fake to read.
func (p *fakePeer) write(data []byte) {
	for data != nil {
		_, _ = p.conn.Write(data) // If the fake has hung up, the reader says so.
		p.mu.Lock()
		if p.unsent, data = p.unsent[1:], nil; len(p.unsent) > 0 {
			data = p.unsent[0]
		}
		p.mu.Unlock()
	}
}

func (*fakePeer) name([]byte) string { return "" }

func (p *fakePeer) close() { _ = p.conn.Close() } // A pipe always closes.
