//go:build unix

package guest

import (
	"net"
	"slices"
	"syscall"
	"time"
)

// connect returns the two ends of a connection to one of the program's own listeners.
func connect(to *net.TCPAddr) (client, server net.Conn) {
	const clientPort = 60000
	loopback := net.IPv4(127, 0, 0, 1)
	near, far := &net.TCPAddr{IP: loopback, Port: clientPort}, &net.TCPAddr{IP: loopback, Port: to.Port}
	a, b := net.Pipe()
	return &socket{Conn: a, local: near, remote: far}, &socket{Conn: b, local: far, remote: near}
}

// socket is an end of a pipe whose writes do not wait for the reader. With TLS both
// sides write at once, and each would wait for the other.
type socket struct {
	net.Conn
	local, remote *net.TCPAddr
	// unsent is not empty while a goroutine sends it.
	unsent [][]byte
	closed bool
	err    error
}

func (s *socket) LocalAddr() net.Addr  { return s.local }
func (s *socket) RemoteAddr() net.Addr { return s.remote }

// Only reads have a deadline. One for writes would hit those that have already returned.
func (s *socket) SetDeadline(t time.Time) error    { return s.SetReadDeadline(t) }
func (s *socket) SetWriteDeadline(time.Time) error { return nil }

func (s *socket) SetReadDeadline(t time.Time) error {
	if !s.closed {
		_ = s.Conn.SetReadDeadline(t) // It fails once the other end has closed, which a read then says.
	}
	return nil
}

func (s *socket) Read(p []byte) (int, error) {
	n, err := 0, net.ErrClosed
	if !s.closed {
		n, err = s.Conn.Read(p)
	}
	if s.closed {
		return 0, &net.OpError{Op: "read", Net: "tcp", Source: s.local, Addr: s.remote, Err: net.ErrClosed}
	}
	return n, err
}

func (s *socket) Write(p []byte) (int, error) {
	if s.err != nil {
		return 0, &net.OpError{Op: "write", Net: "tcp", Source: s.local, Addr: s.remote, Err: s.err}
	}
	if s.unsent = append(s.unsent, slices.Clone(p)); len(s.unsent) == 1 {
		go s.send()
	}
	return len(p), nil
}

func (s *socket) send() {
	for ; len(s.unsent) > 0; s.unsent = s.unsent[1:] {
		if _, err := s.Conn.Write(s.unsent[0]); err != nil && !s.closed {
			s.err = syscall.EPIPE
		}
	}
	if s.closed {
		_ = s.Conn.Close() // A pipe always closes.
	}
}

// Close lets the other end read what has been written.
func (s *socket) Close() error {
	if s.closed, s.err = true, net.ErrClosed; len(s.unsent) == 0 {
		return s.Conn.Close()
	}
	_ = s.Conn.SetReadDeadline(time.Unix(1, 0)) // This wakes a reader. If it fails, the other end has.
	return nil
}
