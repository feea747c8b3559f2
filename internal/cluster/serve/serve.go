// Package serve offers the simulated API server over HTTP, on the real clock.
package serve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
	"github.com/reconsim/reconsim/internal/cluster/controlplane"
)

// DefaultAddr is where Run listens when Options.Addr is empty.
const DefaultAddr = "127.0.0.1:8001"

// startUp is how long a workload takes to start: about a second, and not the same for two Pods.
func startUp() time.Duration { return time.Second/2 + rand.N(time.Second) }

var (
	// ErrBadAddress means that the address is not of the form HOST:PORT.
	ErrBadAddress = errors.New("want HOST:PORT, such as " + DefaultAddr)
	// ErrNotLoopback means that other machines could reach the address.
	ErrNotLoopback = errors.New("not a loopback address, and the server has no authentication")
)

// Options configures Run.
type Options struct {
	// Addr is a loopback HOST:PORT. Port 0 picks a free one.
	Addr string
	// Kubeconfig, if set, is the path of a kubeconfig to write.
	Kubeconfig string
	// Workloads turns on the controllers of Deployments, Pods and the like.
	Workloads bool
	// Out is told the URL once the server is ready.
	Out io.Writer
	// Snapshot, if not nil, is served read-only and with no control plane.
	Snapshot []*unstructured.Unstructured
}

// Run serves until ctx ends, and then returns nil.
func Run(ctx context.Context, opts Options) error {
	addr, err := loopback(opts.Addr)
	if err != nil {
		return err
	}
	handler, stop, err := newHandler(ctx, opts)
	if err != nil {
		return err
	}
	defer stop()
	listener, err := net.Listen("tcp", addr.String())
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }() // Serve has closed it, if it ran
	base := "http://" + listener.Addr().String()
	if opts.Kubeconfig != "" {
		if err := writeKubeconfig(opts.Kubeconfig, base); err != nil {
			return err
		}
	}
	if opts.Out != nil {
		if _, err := fmt.Fprintln(opts.Out, "serving on", base); err != nil {
			return err
		}
	}
	server := &http.Server{Handler: front(handler), ReadHeaderTimeout: time.Minute}
	// Watches never end by themselves, so there is nothing to drain.
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// loopback parses addr without resolving it, since a name could lead anywhere.
func loopback(addr string) (netip.AddrPort, error) {
	if addr == "" {
		addr = DefaultAddr
	}
	host, portText, err := net.SplitHostPort(addr)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil {
		return netip.AddrPort{}, fmt.Errorf("address %q: %w", addr, ErrBadAddress)
	}
	ip, ok := loopbackIP(host)
	if !ok {
		return netip.AddrPort{}, fmt.Errorf("address %q: %w", addr, ErrNotLoopback)
	}
	return netip.AddrPortFrom(ip, uint16(port)), nil
}

func loopbackIP(host string) (netip.Addr, bool) {
	if host == "localhost" {
		host = "127.0.0.1"
	}
	ip, err := netip.ParseAddr(host)
	return ip, err == nil && ip.IsLoopback()
}

func newHandler(ctx context.Context, opts Options) (handler http.Handler, stop func(), err error) {
	if opts.Snapshot != nil {
		handler, err := snapshotHandler(ctx, opts.Snapshot)
		return handler, func() {}, err
	}
	var delay func() time.Duration
	if opts.Workloads {
		delay = startUp
	}
	server := apiserver.New(apiserver.Options{})
	_, stop = controlplane.Start(server, delay)
	return server, stop, nil
}

// front answers health checks, and keeps web pages out: a page can reach loopback
// under a name of its own that it points there, and that name is in the Host header.
func front(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, ok := loopbackIP((&url.URL{Host: r.Host}).Hostname()); !ok {
			refuse(w, apierrors.NewForbidden(schema.GroupResource{}, "", fmt.Errorf("host %q: %w", r.Host, ErrNotLoopback)).ErrStatus)
			return
		}
		switch r.URL.Path {
		case "/readyz", "/livez", "/healthz":
			_, _ = io.WriteString(w, "ok") // a client that has gone needs no answer
		default:
			next.ServeHTTP(w, r)
		}
	})
}
