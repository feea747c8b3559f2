// Package network takes the place of the real network during a run. It captures
// http.DefaultTransport, clones of it, and transports that use Dial.
package network

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/reconsim/reconsim/internal/play/bubble"
)

// Run is the network of one run.
type Run interface {
	// RoundTrip answers a request to any host.
	http.RoundTripper
	// Dialing is called on the stack of a caller whose request will arrive on
	// another goroutine, which that caller starts.
	Dialing()
	// Streams reports whether the remote at an address takes bytes, and not requests.
	Streams(address string) bool
	// LookedUp is called for a name that code tries to resolve, which fails.
	LookedUp(name string)
	// Escaping is called by a goroutine that was about to connect to a real address, and that
	// ends after the call.
	Escaping(address string)
}

var current atomic.Pointer[Run]

// ErrReset and ErrRefused are the errors of a real connection.
var (
	ErrReset   error = &net.OpError{Op: "read", Net: "tcp", Err: os.NewSyscallError("read", syscall.ECONNRESET)}
	ErrRefused error = &net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("connect", syscall.ECONNREFUSED)}
)

// Attach sends the bubble's traffic to a run, until detach is called.
func Attach(run Run) (detach func()) {
	previous, names := http.DefaultTransport, net.DefaultResolver
	http.DefaultTransport, net.DefaultResolver = captured(), resolver()
	current.Store(&run)
	return func() {
		current.CompareAndSwap(&run, nil)
		http.DefaultTransport, net.DefaultResolver = previous, names
	}
}

// original is the default transport that the process started with.
var original = http.DefaultTransport

// captured is the one transport of the process. Operators assert its type and
// keep clones of it from run to run, so it is a real *http.Transport whose hooks
// look up the current run.
var captured = sync.OnceValue(func() *http.Transport {
	t := &http.Transport{}
	capture(t)
	// Clones lose these shortcuts and dial instead.
	t.RegisterProtocol("http", shortcut{})
	t.RegisterProtocol("https", shortcut{})
	return t
})

func capture(t *http.Transport) {
	t.DialContext, t.DialTLSContext = Dial, Dial
	t.DisableKeepAlives, t.ForceAttemptHTTP2 = true, false
	t.TLSClientConfig = &tls.Config{MinVersion: tls.VersionTLS12}
	t.Proxy = func(*http.Request) (*url.URL, error) {
		if run := inRun(); run != nil {
			run.Dialing()
		}
		return nil, nil
	}
}

// Seal also captures the transport that the process started with, which clients
// made at initialisation hold, stops name lookups and, on Linux, has the kernel refuse
// connections. It cannot be undone, so it
// is for workers.
func Seal() {
	if t, ok := original.(*http.Transport); ok {
		t.CloseIdleConnections()
		capture(t)
	}
	sealed.Store(true)
	refuseConnections()
	net.DefaultResolver = resolver()
}

func inRun() Run {
	if run := current.Load(); run != nil && bubble.Inside() {
		return *run
	}
	return nil
}

type shortcut struct{}

func (shortcut) RoundTrip(req *http.Request) (*http.Response, error) {
	if run := inRun(); run != nil {
		return run.RoundTrip(req)
	}
	return original.RoundTrip(req) // Another test of the same process.
}

// Dial returns a connection to the current run that speaks plain HTTP, whatever
// the port, unless its remote has a protocol of its own.
func Dial(ctx context.Context, _, address string) (net.Conn, error) {
	run := inRun()
	if run == nil {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: errors.New("no simulated run to take a connection to " + address)}
	}
	if run.Streams(address) {
		return dialStream(ctx, run, address)
	}
	client, server := net.Pipe()
	go serve(run, server, address)
	return client, nil
}

// serve answers the one request of a connection.
func serve(run Run, conn net.Conn, address string) {
	defer func() { _ = conn.Close() }()
	req, err := http.ReadRequest(bufio.NewReader(conn))
	if err != nil {
		return
	}
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return
	}
	ctx, hangUp := context.WithCancel(context.Background())
	defer hangUp()
	go func() {
		_, _ = io.Copy(io.Discard, conn) // Returns when either side closes.
		hangUp()
	}()
	req = req.WithContext(ctx)
	req.Body, req.RequestURI = io.NopCloser(bytes.NewReader(body)), ""
	req.URL.Scheme, req.URL.Host = "http", req.Host
	if _, port, _ := net.SplitHostPort(address); port == "443" {
		req.URL.Scheme = "https"
	}
	resp, err := run.RoundTrip(req) //nolint:bodyclose // Write closes it.
	if err != nil {
		return
	}
	resp.Close = true
	_ = resp.Write(conn) // The caller may have hung up.
}
