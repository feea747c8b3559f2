//go:build unix

package guest

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"os"
	"reflect"
	"strconv"
	"syscall"

	"github.com/reconsim/reconsim/internal/operator/build/wire"
)

var (
	listeners map[int]*listener
	// portsGiven keeps a port that was just closed from being given again.
	portsGiven int
)

// listener takes no port of the machine. Only the program itself can connect to it.
type listener struct {
	address *net.TCPAddr
	dialed  chan net.Conn
	closed  chan struct{}
	server  *http.Server
	handler http.Handler
}

// Listen takes the place of net.Listen.
func Listen(network, address string) (net.Listener, error) {
	host, service, err := net.SplitHostPort(address)
	if err != nil && network != "unix" {
		return nil, &net.OpError{Op: "listen", Net: network, Err: err}
	}
	port, _ := net.LookupPort("tcp", service) // An unknown one is as good as a free one.
	for ; port == 0; portsGiven++ {
		if free := wire.FreePorts + portsGiven%(1<<16-wire.FreePorts); listeners[free] == nil {
			port = free
		}
	}
	if testing && turns != nil { // A server that starts in a goroutine of its own races with the test.
		ask(context.Background(), wire.Request{Method: http.MethodConnect, URL: wire.Listening + ":" + strconv.Itoa(port)})
	}
	l := &listener{address: &net.TCPAddr{IP: net.ParseIP(host), Port: port}, dialed: make(chan net.Conn, 128), closed: make(chan struct{})}
	if listeners[port] != nil {
		return nil, &net.OpError{Op: "listen", Net: network, Addr: l.address, Err: os.NewSyscallError("bind", syscall.EADDRINUSE)}
	}
	if listeners == nil {
		listeners = map[int]*listener{}
	}
	listeners[port] = l
	return l, nil
}

func (l *listener) Addr() net.Addr { return l.address }

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.dialed:
		return conn, nil
	case <-l.closed:
		return nil, &net.OpError{Op: "accept", Net: "tcp", Addr: l.address, Err: net.ErrClosed}
	}
}

func (l *listener) Close() error {
	if listeners[l.address.Port] == l {
		delete(listeners, l.address.Port)
		close(l.closed)
		tell(wire.Event{Kind: wire.Closed, Number: int64(l.address.Port)})
	}
	return nil
}

// listenerAt returns the program's own listener at an address, or nil. A test first gives
// way to a server that is about to listen there.
func listenerAt(address string) *listener {
	port := wire.LocalPort(address)
	if testing && turns != nil && port != 0 && listeners[port] == nil && !apiServers[port] {
		ask(context.Background(), wire.Request{Method: http.MethodConnect, URL: wire.Knocking + ":" + strconv.Itoa(port)})
	}
	return listeners[port]
}

// Dial takes the place of net.Dial.
func Dial(network, address string) (net.Conn, error) {
	l := listenerAt(address)
	if l == nil {
		return dialOut(network, address)
	}
	client, server := connect(l.address)
	l.dialed <- server
	return client, nil
}

// LookUp takes the place of a name server.
func LookUp(name string) error {
	tellNow(wire.Event{Kind: wire.LookedUp, Text: name})
	return &net.DNSError{Err: "no such host", Name: name, IsNotFound: true}
}

// Serving is called when an http.Server starts on a listener.
func Serving(server *http.Server, handler http.Handler, on net.Listener) {
	if l := listeners[wire.LocalPort(":"+portOf(on.Addr()))]; l != nil {
		l.server, l.handler = server, handler
		secure := reflect.TypeOf(on) == reflect.TypeOf(tls.NewListener(nil, nil))
		tell(wire.Event{Kind: wire.Serving, Number: int64(l.address.Port), Flag: secure})
	}
}

func portOf(address net.Addr) string {
	_, port, _ := net.SplitHostPort(address.String()) // One with no port is not ours.
	return port
}

// serve answers a request of the simulator's, as a task.
func serve(request wire.Request) {
	enterTask(request.ID)
	w := &response{header: http.Header{}, reply: wire.Reply{ID: request.ID, Last: true, Failure: wire.Reset}}
	defer func() {
		if r := recover(); r != nil && r != http.ErrAbortHandler { //nolint:errorlint // net/http compares it so.
			Panicked(r)
		}
		tell(wire.Event{Kind: wire.Answered, Reply: &w.reply})
	}()
	l := listeners[request.Port]
	if l == nil || l.server == nil {
		return
	}
	ctx := context.Background()
	if l.server.BaseContext != nil {
		ctx = l.server.BaseContext(l)
	}
	ctx, cancel := context.WithCancel(context.WithValue(ctx, http.ServerContextKey, l.server))
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, request.Method, request.URL, bytes.NewReader(request.Body))
	if err != nil {
		panic(fmt.Errorf("reconsim sent a bad request: %w", err))
	}
	req.Header, req.RequestURI, req.RemoteAddr = request.Header.Fields(), req.URL.RequestURI(), "127.0.0.1:443"
	req.URL.Scheme, req.URL.Host, req.TLS = "", "", &tls.ConnectionState{HandshakeComplete: true}
	l.handler.ServeHTTP(w, req)
	w.WriteHeader(http.StatusOK)
	if w.header.Get("Content-Type") == "" {
		w.header.Set("Content-Type", http.DetectContentType(w.reply.Body))
	}
	w.reply.Header, w.reply.Failure = wire.HeaderOf(w.header), 0
}

type response struct {
	header http.Header
	reply  wire.Reply
}

func (w *response) Header() http.Header { return w.header }
func (w *response) Flush()              {}

func (w *response) WriteHeader(code int) {
	if w.reply.Code == 0 {
		w.reply.Code = code
	}
}

func (w *response) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	w.reply.Body = append(w.reply.Body, p...)
	return len(p), nil
}
