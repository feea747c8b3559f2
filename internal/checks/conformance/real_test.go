//go:build realcluster

package conformance

import (
	"crypto/tls"
	"flag"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"syscall"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/reconsim/reconsim/internal/cluster/realcluster"
)

var record = flag.Bool("record", false, "write the real cluster's replies into the cases")

// genuine starts a real control plane, with webhooks on loopback.
func genuine(t *testing.T, options realcluster.Options) Target {
	cluster, err := realcluster.Start(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := cluster.Stop(); err != nil {
			t.Error(err)
		}
	})
	transport, err := rest.TransportFor(cluster.Config)
	if err != nil {
		t.Fatal(err)
	}
	cert, ca := certificate(t)
	hooks := &Hooks{CA: ca, DownURL: refusingURL(t)}
	server := httptest.NewUnstartedServer(hooks)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{cert}, MinVersion: tls.VersionTLS12}
	server.StartTLS()
	t.Cleanup(server.Close)
	hooks.URL = server.URL
	return Target{URL: strings.TrimSuffix(cluster.Config.Host, "/"), Transport: transport, Hooks: hooks}
}

// refusingURL holds a port without listening, so that nothing else can answer there.
func refusingURL(t *testing.T) string {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Close(socket) })
	if err := syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}); err != nil {
		t.Fatal(err)
	}
	bound, err := syscall.Getsockname(socket)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("https://127.0.0.1:%d", bound.(*syscall.SockaddrInet4).Port)
}

// TestRealCases checks the recordings against a real cluster, or makes them.
func TestRealCases(t *testing.T) {
	target := genuine(t, realcluster.Options{})
	eachCase(t, func(t *testing.T, file string, c *Case) {
		if slices.Contains(c.Needs, "watch-progress") {
			t.Skip("needs a newer etcd than conda-forge's")
		}
		t.Parallel()
		if err := play(t.Context(), target, c, *record); err != nil {
			t.Fatal(err)
		}
		if *record {
			if err := c.Save(file); err != nil {
				t.Fatal(err)
			}
		}
	})
}
