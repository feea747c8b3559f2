package network

import (
	"bytes"
	"context"
	"net"
	"net/http"

	"github.com/reconsim/reconsim/internal/operator/build/wire"
)

// dialStream connects to a remote that takes bytes in place of requests.
func dialStream(ctx context.Context, run Run, address string) (net.Conn, error) {
	ask := func(ctx context.Context, method string, header http.Header, data []byte) (*http.Response, error) {
		req, err := http.NewRequestWithContext(ctx, method, wire.StreamURL(address), bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		req.Header = header
		return run.RoundTrip(req)
	}
	// The connection outlives the context of its dial.
	opened, err := ask(context.WithoutCancel(ctx), http.MethodConnect, nil, nil) //nolint:bodyclose // The connection closes it.
	if err != nil {
		return nil, err
	}
	return wire.NewStream(address, opened.Body, func(ctx context.Context, data []byte) error {
		_, err := ask(ctx, wire.Send, opened.Header, data) //nolint:bodyclose // It has none.
		return err
	}), nil
}
