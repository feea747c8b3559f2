package fakeremote

import (
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"

	"github.com/jarcoal/httpmock"
)

// FromTransport serves the responders of an *httpmock.MockTransport, or any other
// RoundTripper.
func FromTransport(transport http.RoundTripper) http.Handler {
	return FromResponder(transport.RoundTrip)
}

// FromResponder answers every request with a responder, which sees the absolute
// URL that the client asked for. A responder's error, or the lack of a responder,
// becomes a 502 with the error as its body.
func FromResponder(responder httpmock.Responder) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// httpmock races two goroutines for each request that can be cancelled.
		req := r.WithContext(context.WithoutCancel(r.Context()))
		req.URL, req.RequestURI = absoluteURL(r), ""
		resp, err := responder(req)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		maps.Copy(w.Header(), resp.Header)
		w.WriteHeader(resp.StatusCode)
		if resp.Body != nil {
			// The status is sent, so a failure can only show as a short body.
			// io.Copy would take a buffer of 32 KiB for each reply.
			body, _ := io.ReadAll(resp.Body)
			_, _ = w.Write(body)
			_ = resp.Body.Close()
		}
	})
}

// absoluteURL puts back the scheme and host, which a server's request keeps
// outside its URL.
func absoluteURL(r *http.Request) *url.URL {
	u := *r.URL
	if !u.IsAbs() {
		u.Scheme, u.Host = "http", r.Host
		if r.TLS != nil {
			u.Scheme = "https"
		}
	}
	return &u
}
