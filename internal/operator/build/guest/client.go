//go:build unix

package guest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"syscall"

	"github.com/reconsim/reconsim/internal/operator/build/wire"
)

var (
	calls    map[uint32]*call
	lastCall uint32
)

// call is a request that the simulator has, and the body of its response.
type call struct {
	id     uint32
	code   int
	header wire.Header
	unread bytes.Buffer
	// err is what a reader gets after the unread bytes.
	err    error
	news   chan struct{}
	unhook func() bool
}

// RoundTrip takes the requests of every http.Transport, with no TLS and on the caller's
// stack. It leaves those for the program's own listeners to the transport.
func RoundTrip(req *http.Request) (resp *http.Response, taken bool, err error) {
	if req.URL == nil || req.URL.Host == "" || (req.URL.Scheme != "http" && req.URL.Scheme != "https") || listenerAt(req.URL.Host) != nil {
		return nil, false, nil
	}
	var body []byte
	if req.Body != nil {
		body, err = io.ReadAll(req.Body)
		_ = req.Body.Close() // A transport does not report this either.
	}
	ctx := req.Context()
	switch {
	case err != nil:
		return nil, true, err
	case ctx.Err() != nil:
		return nil, true, context.Cause(ctx)
	case turns == nil:
		_, err = dialOut("tcp", req.URL.Host)
		return nil, true, err
	}
	c := ask(ctx, wire.Request{Method: req.Method, URL: req.URL.String(), Header: wire.HeaderOf(req.Header), Body: body})
	if c.code == 0 {
		return nil, true, c.err
	}
	resp = &http.Response{
		StatusCode: c.code, Status: strconv.Itoa(c.code) + " " + http.StatusText(c.code),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: c.header.Fields(), Body: c, ContentLength: -1, Request: req,
	}
	if c.err == io.EOF { //nolint:errorlint // It is never wrapped.
		resp.ContentLength = int64(c.unread.Len())
	}
	return resp, true, nil
}

// ask hands a request to the simulator, and waits for the start of the answer.
func ask(ctx context.Context, request wire.Request) *call {
	if lastCall++; calls == nil {
		calls = map[uint32]*call{}
	}
	c := &call{id: lastCall, news: make(chan struct{}, 1)}
	calls[c.id], request.ID = c, c.id
	c.unhook = context.AfterFunc(ctx, func() { c.abandon(context.Cause(ctx)) })
	tell(wire.Event{Kind: wire.Sent, Stack: stack(), Request: &request})
	for c.code == 0 && c.err == nil {
		<-c.news
	}
	return c
}

func hear(reply wire.Reply) {
	c := calls[reply.ID]
	if c == nil {
		return
	}
	if reply.Code != 0 {
		c.code, c.header = reply.Code, reply.Header
	}
	if c.unread.Len() == 0 {
		c.unread = *bytes.NewBuffer(reply.Body)
	} else {
		c.unread.Write(reply.Body)
	}
	switch {
	case reply.Failure == wire.Refused:
		c.end(&net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("connect", syscall.ECONNREFUSED)})
	case reply.Failure == wire.Reset:
		c.end(&net.OpError{Op: "read", Net: "tcp", Err: os.NewSyscallError("read", syscall.ECONNRESET)})
	case reply.Last:
		c.end(io.EOF)
	default:
		c.wake()
	}
}

func (c *call) wake() {
	select {
	case c.news <- struct{}{}:
	default:
	}
}

func (c *call) end(err error) {
	c.err = err
	c.unhook()
	delete(calls, c.id)
	close(c.news)
}

func (c *call) abandon(err error) {
	if c.err == nil {
		tell(wire.Event{Kind: wire.Abandoned, ID: c.id})
		c.end(err)
	}
}

func (c *call) Read(p []byte) (int, error) {
	for c.unread.Len() == 0 {
		if c.err != nil {
			return 0, c.err
		}
		<-c.news
	}
	return c.unread.Read(p)
}

func (c *call) Close() error {
	c.abandon(errors.New("http2: response body closed"))
	return nil
}
