package conformance

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/reconsim/reconsim/internal/cluster/apiserver"
	"github.com/reconsim/reconsim/internal/cluster/controlplane"
)

// simulated returns a fresh server and control plane that use no socket.
func simulated(t *testing.T) Target {
	_, ca := certificate(t)
	hooks := &Hooks{URL: "https://127.0.0.1:1", DownURL: "https://127.0.0.1:2", CA: ca}
	server := apiserver.New(apiserver.Options{Webhooks: hookTransport{hooks}})
	_, stop := controlplane.Start(server, nil)
	t.Cleanup(stop)
	return Target{URL: "http://simulated", Transport: handlerTransport{server}, Hooks: hooks}
}

// certificate makes a self-signed certificate for 127.0.0.1.
func certificate(t *testing.T) (cert tls.Certificate, ca []byte) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}

type hookTransport struct{ hooks *Hooks }

func (h hookTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if (&url.URL{Scheme: r.URL.Scheme, Host: r.URL.Host}).String() != h.hooks.URL {
		return nil, fmt.Errorf("dial tcp %s: connect: %w", r.URL.Host, syscall.ECONNREFUSED)
	}
	recorder := httptest.NewRecorder()
	h.hooks.ServeHTTP(recorder, r)
	return recorder.Result(), nil
}

// handlerTransport streams a handler's reply through a pipe.
type handlerTransport struct{ handler http.Handler }

func (h handlerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	body, pipe := io.Pipe()
	w := &pipeWriter{PipeWriter: pipe, header: http.Header{}, code: make(chan int, 1)}
	go func() {
		defer context.AfterFunc(r.Context(), func() { _ = pipe.Close() })()
		h.handler.ServeHTTP(w, r)
		w.Flush()
		_ = pipe.Close()
	}()
	return &http.Response{StatusCode: <-w.code, Header: w.header, Body: body}, nil
}

type pipeWriter struct {
	*io.PipeWriter
	header http.Header
	code   chan int
	once   sync.Once
}

func (w *pipeWriter) Header() http.Header  { return w.header }
func (w *pipeWriter) WriteHeader(code int) { w.once.Do(func() { w.code <- code }) }
func (w *pipeWriter) Flush()               { w.WriteHeader(http.StatusOK) }

func (w *pipeWriter) Write(data []byte) (int, error) {
	w.Flush()
	return w.PipeWriter.Write(data)
}

// bare returns a fresh server that has no controllers and no webhooks.
func bare() Target {
	return Target{URL: "http://simulated", Transport: handlerTransport{apiserver.New(apiserver.Options{})}}
}
