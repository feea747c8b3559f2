package engine

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"sync"

	"github.com/reconsim/reconsim/internal/operator/network"
	"github.com/reconsim/reconsim/internal/play/servers"
	"github.com/reconsim/reconsim/scenarios"
)

// realServer is the handler of a remote that is a real server.
type realServer struct {
	*stage
	declared scenarios.Remote
	session  *servers.Session

	mu    sync.Mutex
	holds []string
	// varies is true once it has answered otherwise than in an earlier run.
	varies bool
}

func (s *stage) borrow(declared scenarios.Remote) (*realServer, error) {
	session, err := s.subject.Servers.Begin(declared.Server, s.bubble.Alive)
	if err != nil {
		return nil, &scenarios.Error{Pos: declared.Pos, Cause: fmt.Sprintf("cannot use the server of %s: %v", declared.Hosts[0], err)}
	}
	return &realServer{stage: s, declared: declared, session: session}, nil
}

// returnServers has each real server reset, and lists those whose answers have varied.
func (r *remotes) returnServers() (varying []string) {
	for _, backend := range r.backends {
		if s, isReal := backend.handler.(*realServer); isReal {
			if err := s.session.End(); err != nil {
				r.noVerdict.CompareAndSwap(nil, new(fmt.Sprintf("cannot reset the server of %s: %v", backend.host, err)))
			}
			if s.varies {
				varying = append(varying, backend.host)
			}
		}
	}
	return varying
}

func (s *realServer) streams() bool { return s.declared.Server.Protocol != scenarios.HTTP }

func (s *realServer) Inventory() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.holds
}

// broke ends the run, since the operator is not to blame.
func (s *realServer) broke(err error) error {
	s.giveUp(fmt.Sprintf("the server of %s: %v", s.declared.Hosts[0], err))
	return network.ErrReset
}

func (s *realServer) connect() (peer, error) {
	number, err := s.session.Open()
	if err != nil {
		return nil, s.broke(err)
	}
	return realPeer{s, number}, nil
}

// ServeHTTP passes a request on, over a connection of its own.
func (s *realServer) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	resp, err := s.pass(req)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer func() { _ = resp.Body.Close() }()
	maps.Copy(w.Header(), resp.Header)
	w.WriteHeader(resp.StatusCode)
	_, _ = io.Copy(w, resp.Body) // Both are in memory.
}

func (s *realServer) pass(req *http.Request) (*http.Response, error) {
	if s.streams() {
		return nil, s.broke(fmt.Errorf("it speaks %s, but was sent an HTTP request", s.declared.Server.Protocol))
	}
	var sent bytes.Buffer
	if err := req.Write(&sent); err != nil {
		return nil, err
	}
	conn, err := s.connect()
	if err != nil {
		return nil, err
	}
	answer, err := conn.send(sent.Bytes())
	if err != nil {
		return nil, err
	}
	return http.ReadResponse(bufio.NewReader(bytes.NewReader(answer.Data)), req)
}

type realPeer struct {
	*realServer
	number int
}

func (p realPeer) send(data []byte) (servers.Answer, error) {
	if len(data) == 0 {
		return servers.Answer{}, nil // In each of the protocols, the client speaks first.
	}
	answer, err := p.session.Send(p.number, data)
	if err != nil {
		return answer, p.broke(err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.varies = p.varies || answer.Varies; answer.Changed {
		p.holds = answer.Holds
	}
	return answer, nil
}

func (p realPeer) name(sent []byte) string { return servers.Name(p.declared.Server.Protocol, sent) }

func (p realPeer) close() { p.session.Close(p.number) }
