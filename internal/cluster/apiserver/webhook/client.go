// Package webhook carries admission and conversion reviews to their servers.
package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

// Endpoint is where a webhook listens.
type Endpoint struct {
	URL      string
	CABundle []byte
}

// ServiceURL is the address of a webhook behind a Service.
func ServiceURL(namespace, name string, port *int32, path *string) string {
	return fmt.Sprintf("https://%s.%s.svc:%d%s", name, namespace, ptr.Deref(port, 443), ptr.Deref(path, ""))
}

// Client calls webhooks for one server.
type Client struct {
	// Transport carries the calls. If nil, they go over real HTTPS to loopback addresses only.
	Transport http.RoundTripper
	reviews   atomic.Int64
	// converters has the caBundle of each CRD's conversion webhook.
	converters sync.Map
}

// TrustConverter sets the caBundle of a CRD's conversion webhook, and reports whether it had another.
func (c *Client) TrustConverter(crd string, caBundle []byte) (changed bool) {
	before, known := c.converters.Swap(crd, string(caBundle))
	return known && before != string(caBundle)
}

// ConverterCA returns what TrustConverter has set.
func (c *Client) ConverterCA(crd string) []byte {
	caBundle, _ := c.converters.Load(crd)
	text, _ := caBundle.(string)
	return []byte(text)
}

// NextUID names a review. It is a count, so that a run can be repeated.
func (c *Client) NextUID() types.UID {
	return types.UID(fmt.Sprintf("00000000-0000-4000-9000-%012x", c.reviews.Add(1)))
}

// Post sends a review and returns the answer. Its errors read as client-go's do.
func (c *Client) Post(ctx context.Context, to Endpoint, timeout time.Duration, review []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	target, err := url.Parse(to.URL)
	if err != nil {
		return nil, err
	}
	// A real server cleans the path, and envtest counts on that: it writes two slashes.
	target.Path, target.RawQuery = path.Join("/", target.Path), "timeout="+timeout.String()
	address := target.String()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(review))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{
		"Content-Type": {"application/json"},
		"Accept":       {"application/json, */*"},
		"User-Agent":   {"kube-apiserver-admission"},
	}
	transport := c.Transport
	if transport == nil {
		if transport, err = loopbackTransport(to.CABundle); err != nil {
			return nil, err
		}
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, &url.Error{Op: "Post", URL: address, Err: err}
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	if code := response.StatusCode; code < http.StatusOK || code > http.StatusPartialContent {
		text := strings.TrimSpace(string(answer))
		return nil, apierrors.NewGenericServerResponse(code, http.MethodPost, schema.GroupResource{}, "", text, 0, true)
	}
	return answer, nil
}

func loopbackTransport(caBundle []byte) (http.RoundTripper, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if len(caBundle) > 0 {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(caBundle) {
			return nil, errors.New("unable to load root certificates: unable to parse bytes as PEM block")
		}
	}
	return &http.Transport{TLSClientConfig: config, DisableKeepAlives: true, DialContext: dialLoopback}, nil
}

func dialLoopback(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err == nil {
		host, err = loopbackAddress(host)
	}
	if err != nil {
		return nil, err
	}
	return new(net.Dialer).DialContext(ctx, network, net.JoinHostPort(host, port))
}

// loopbackAddress judges a host as it is written, so that no name is ever looked up.
func loopbackAddress(host string) (string, error) {
	if host == "localhost" {
		return "127.0.0.1", nil
	}
	if ip, err := netip.ParseAddr(host); err != nil || !ip.IsLoopback() {
		return "", fmt.Errorf("reconsim calls webhooks on loopback addresses only, and %s is not one", host)
	}
	return host, nil
}
