package engine

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"

	"github.com/reconsim/reconsim/internal/operator/build/wire"
	"github.com/reconsim/reconsim/internal/operator/network"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/internal/play/faults"
	"github.com/reconsim/reconsim/internal/play/lack"
	"github.com/reconsim/reconsim/internal/play/scheduler"
	"github.com/reconsim/reconsim/internal/play/servers"
	"github.com/reconsim/reconsim/sim/trace"
)

// connections carries what operators say to remotes in other protocols than HTTP. A
// connection is a step, and so is each write to it, with all that the remote says in return.
type connections struct {
	*stage
	gates   *gates
	remotes *remotes

	mu        sync.Mutex
	open      []*connection // by number
	listeners map[*backend]*listener
}

// peer is a remote's end of a connection.
type peer interface {
	// send returns what the remote says at once. No bytes ask for its greeting.
	send([]byte) (servers.Answer, error)
	name(sent []byte) string
	close()
}

// connection is also the body from which its operator reads.
type connection struct {
	inbox
	backend *backend
	// host is the one after which what it makes is named.
	host string
	peer peer
	once sync.Once
}

func (c *connection) end(err error) {
	c.write(nil, err)
	c.once.Do(c.peer.close)
}

func (c *connection) Close() error {
	c.end(net.ErrClosed)
	return nil
}

func (c *connection) hear(a servers.Answer) {
	if c.write(a.Data, nil); a.Closed {
		c.end(io.EOF)
	}
}

func (cs *connections) resolve(address string) destination {
	return cs.remotes.resolve(&url.URL{Host: address})
}

// streams reports whether the remote at an address takes bytes, and not requests.
func (cs *connections) streams(address string) bool {
	at := cs.resolve(address)
	if at.remote == nil {
		return false
	}
	if server, isReal := at.kind.(*realServer); isReal {
		return server.streams()
	}
	_, listens := at.kind.(listening)
	return listens
}

func (cs *connections) request(req *http.Request, task *process.Task) (*http.Response, error) {
	address, _ := url.QueryUnescape(req.URL.Opaque) // wire.StreamURL has escaped it.
	g := gateFor(task, trace.Remote)
	g.step.Call = &trace.Call{Verb: req.Method, URL: "tcp://" + address}
	if req.Method == http.MethodConnect {
		return cs.connect(req, task, g, address)
	}
	return cs.send(req, g, address)
}

func (cs *connections) connect(req *http.Request, task *process.Task, g gate, address string) (*http.Response, error) {
	host, port, _ := net.SplitHostPort(address) // Then no remote has it.
	c, known, missing := &connection{}, cs.resolve(address).remote != nil, lack.Lack{Kind: lack.Host, Name: address}
	switch g.step.Action = "connect to " + address; {
	case network.IsAPIHost(host): // Nothing else dials the API server itself.
		missing, g.step.Action = lack.Lack{Kind: lack.PodStream}, "connect to a Pod"
	case port == "443" && !cs.streams(address): // A fake of an HTTP API has no certificate.
		known = false
	case known && task != nil:
		g.exposure = scheduler.Exposure{Site: faults.Stream, Weight: readWeight}
	}
	var greeting servers.Answer
	resp, err := cs.gates.exchange(req, g, func(*trace.Step, scheduler.Strike) (answer reply, err error) {
		at := cs.resolve(address)
		if !known || at.remote == nil {
			cs.lack(task, missing)
			return reply{}, network.ErrRefused
		}
		c.host = at.Name
		if c.backend, err = cs.remotes.backendAt(at, &url.URL{Host: address}); err != nil {
			return reply{}, err
		}
		if c.peer, err = cs.peerAt(c.backend, c.hear); err != nil {
			return reply{}, err
		}
		if greeting, err = c.peer.send(nil); err != nil {
			return reply{}, err
		}
		cs.mu.Lock()
		defer cs.mu.Unlock()
		cs.open = append(cs.open, c)
		return reply{code: http.StatusOK, header: http.Header{wire.StreamHeader: {strconv.Itoa(len(cs.open) - 1)}}, body: greeting.Data, stream: c}, nil
	})
	if err != nil {
		if c.peer != nil {
			c.end(err)
		}
		return nil, network.ErrRefused
	}
	c.hear(greeting)
	for _, ctx := range []context.Context{req.Context(), cs.life(g.process), cs.ctx} {
		context.AfterFunc(ctx, func() { c.end(network.ErrReset) })
	}
	return resp, nil
}

func (cs *connections) send(req *http.Request, g gate, address string) (*http.Response, error) {
	number, _ := strconv.Atoi(req.Header.Get(wire.StreamHeader)) // connect has written it.
	cs.mu.Lock()
	c := cs.open[number]
	cs.mu.Unlock()
	data, err := readBody(req)
	if err != nil || c.ended() {
		return nil, network.ErrReset
	}
	name := c.peer.name(data)
	g.step.Action, g.step.Call.Verb, g.step.Call.Request = "send "+cmp.Or(name, "bytes")+" to "+address, cmp.Or(name, wire.Send), data
	g.tie, g.exposure = objects.Mix(uint64(number), objects.Hash(data)), scheduler.Exposure{Site: faults.Stream, Weight: 1} //nolint:gosec // It is an index.
	if g.process == nil {
		g.exposure = scheduler.Exposure{}
	}
	var answer servers.Answer
	resp, err := cs.gates.exchange(req, g, func(step *trace.Step, _ scheduler.Strike) (_ reply, err error) {
		if at := cs.resolve(address); at.isInside && !at.Ready {
			return reply{}, network.ErrReset
		}
		answer, err = c.peer.send(data)
		cs.remotes.takeInventory(c.backend, c.host, step)
		return reply{code: http.StatusOK, body: answer.Data, problem: objects.Shorten(answer.Problem, 200)}, err
	})
	if err == nil {
		c.hear(answer)
		resp.Body = http.NoBody
		return resp, nil
	}
	if c.end(network.ErrReset); errors.Is(err, network.ErrReset) {
		// As on a real network, the write succeeds and the next read fails.
		return reply{code: http.StatusOK}.response(req), nil
	}
	return nil, err
}

// peerAt connects to a backend. later hears what it says of its own accord.
func (cs *connections) peerAt(backend *backend, later func(servers.Answer)) (peer, error) {
	if server, isReal := backend.handler.(*realServer); isReal && server.streams() {
		return server.connect()
	}
	cs.mu.Lock()
	if cs.listeners[backend] == nil {
		cs.listeners[backend] = listen(cs.ctx, backend.handler)
	}
	l := cs.listeners[backend]
	cs.mu.Unlock()
	return l.connect(later)
}
