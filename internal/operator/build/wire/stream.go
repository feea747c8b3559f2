package wire

import (
	"context"
	"io"
	"net"
	"net/url"
	"os"
	"strconv"
	"sync/atomic"
	"time"
)

// A connection that is not HTTP is a CONNECT to StreamURL. The response has the connection's
// number in StreamHeader, and its body is what the remote says. Each write is a Send to the
// same URL, with that header.
const (
	Send         = "SEND"
	StreamHeader = "Connection-Number"
)

// The answer to an exec has these headers, and a body with stdout and then stderr.
const (
	ExitHeader   = "Exit-Code"
	StdoutHeader = "Stdout-Length"
)

// StreamURL names the connections to an address.
func StreamURL(address string) string { return "tcp:" + url.QueryEscape(address) }

// LocalPort returns the port of an address of the machine itself, or 0.
func LocalPort(address string) int {
	host, service, _ := net.SplitHostPort(address) // Then there is no port.
	if ip := net.ParseIP(host); host != "" && host != "localhost" && !ip.IsLoopback() && !ip.IsUnspecified() {
		return 0
	}
	port, _ := strconv.Atoi(service) // As above.
	return port
}

// Address is that of a remote.
type Address string

// Network implements net.Addr.
func (Address) Network() string  { return "tcp" }
func (a Address) String() string { return string(a) }

// stream is an operator's end of a connection. It reads from a pipe, which has deadlines.
type stream struct {
	net.Conn
	address Address
	send    func(context.Context, []byte) error
	ctx     context.Context
	hangUp  func()
	// broken is set before the pipe ends. turn is held during a write.
	broken   error
	turn     chan struct{}
	deadline atomic.Pointer[time.Time]
}

// NewStream returns a connection that reads answers, and calls send on the stack of each writer.
func NewStream(address string, answers io.ReadCloser, send func(context.Context, []byte) error) net.Conn {
	near, far := net.Pipe()
	ctx, cancel := context.WithCancel(context.Background())
	s := &stream{Conn: near, address: Address(address), send: send, ctx: ctx, turn: make(chan struct{}, 1)}
	s.hangUp = func() {
		cancel()
		_ = answers.Close() // It only tells the simulator.
	}
	go func() {
		_, s.broken = io.Copy(far, answers)
		_ = far.Close() // A pipe always closes.
	}()
	return s
}

func (s *stream) RemoteAddr() net.Addr { return s.address }

func (s *stream) fail(op string, err error) error {
	if s.ctx.Err() != nil {
		err = net.ErrClosed
	}
	return &net.OpError{Op: op, Net: "tcp", Addr: s.address, Err: err}
}

func (s *stream) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	switch {
	case err == nil:
	case s.ctx.Err() != nil:
		err = s.fail("read", err)
	case err == io.EOF && s.broken != nil: //nolint:errorlint // A pipe does not wrap it.
		err = s.broken
	}
	return n, err
}

func (s *stream) Write(p []byte) (int, error) {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	ctx := s.ctx
	if deadline := s.deadline.Load(); deadline != nil && !deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, *deadline)
		defer cancel()
	}
	err := ctx.Err()
	if err == nil {
		err = s.send(ctx, append([]byte(nil), p...))
	}
	switch {
	case err == nil:
		return len(p), nil
	case ctx.Err() != nil:
		return 0, s.fail("write", os.ErrDeadlineExceeded)
	default:
		return 0, err
	}
}

func (s *stream) SetDeadline(t time.Time) error {
	s.deadline.Store(&t)
	return s.SetReadDeadline(t)
}

func (s *stream) SetReadDeadline(t time.Time) error {
	_ = s.Conn.SetReadDeadline(t) // It fails once either end has closed, which a read then says.
	return nil
}

func (s *stream) SetWriteDeadline(t time.Time) error {
	s.deadline.Store(&t)
	return nil
}

func (s *stream) Close() error {
	s.hangUp()
	return s.Conn.Close()
}
