package servers

import (
	"encoding/gob"
	"errors"
	"net"
	"sync"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/scenarios"
)

// Access is how the runs of one job reach real servers.
type Access struct {
	// Socket is the broker's.
	Socket string
	// Tape, if not nil, records their answers, or gives those that it has in their place.
	Tape *Tape
}

// Session is one run's use of one server. Its calls wait for the operating system, so that
// the run's clock stands still. It is safe for concurrent use.
type Session struct {
	alive func()
	tape  *Tape
	track int

	mu        sync.Mutex
	conn      net.Conn
	requests  *gob.Encoder
	responses *gob.Decoder
	opened    int
}

// Begin returns a session with a server that is as it was before any run. alive is called
// now and then while the server works.
func (a Access) Begin(spec *scenarios.Server, alive func()) (*Session, error) {
	s := &Session{alive: alive, tape: a.Tape, track: a.Tape.begin()}
	if a.Tape.playing() {
		return s, nil
	}
	var err error
	if s.conn, err = net.DialUnix("unix", nil, &net.UnixAddr{Name: a.Socket}); err != nil {
		return nil, err
	}
	s.requests, s.responses = gob.NewEncoder(s.conn), gob.NewDecoder(s.conn)
	if _, err = s.ask(request{Server: spec}); err != nil {
		return nil, errors.Join(err, s.conn.Close())
	}
	return s, nil
}

func (s *Session) ask(req request) (Answer, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn == nil {
		return Answer{}, nil
	}
	err := s.requests.Encode(req)
	for err == nil {
		var resp response
		switch err = s.responses.Decode(&resp); {
		case err != nil || resp.Working:
			s.alive()
		case resp.Err != "":
			err = errors.New(resp.Err)
		default:
			return resp.Answer, nil
		}
	}
	return Answer{}, err
}

// Open makes a connection, and returns its number.
func (s *Session) Open() (int, error) {
	s.mu.Lock()
	s.opened++
	number := s.opened
	s.mu.Unlock()
	_, err := s.ask(request{Conn: number, Open: true})
	return number, err
}

// Send writes to a connection, and returns all that the server has to say to that.
func (s *Session) Send(conn int, data []byte) (Answer, error) {
	sent := objects.Mix(uint64(conn), objects.Hash(data)) //nolint:gosec // It counts from 1.
	if s.tape.playing() {
		return s.tape.play(s.track, sent)
	}
	answer, err := s.ask(request{Conn: conn, Data: data})
	s.tape.record(s.track, sent, answer)
	return answer, err
}

// Close ends a connection.
func (s *Session) Close(conn int) {
	_, _ = s.ask(request{Conn: conn, Close: true}) // If the broker has gone, the next call says so.
}

// End has the server reset.
func (s *Session) End() error {
	_, err := s.ask(request{End: true})
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn != nil {
		err, s.conn = errors.Join(err, s.conn.Close()), nil
	}
	return err
}
