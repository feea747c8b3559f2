package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// reply is the answer to a call.
type reply struct {
	code   int
	header http.Header
	body   []byte
	// stream takes the place of body for a watch.
	stream io.ReadCloser
	// problem is what the trace shows for a refusal.
	problem string
}

func (p reply) response(req *http.Request) *http.Response {
	resp := &http.Response{
		StatusCode: p.code, Status: strconv.Itoa(p.code) + " " + http.StatusText(p.code),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: p.header, Request: req, Body: p.stream, ContentLength: -1,
	}
	if p.stream == nil {
		resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(p.body)), int64(len(p.body))
	}
	return resp
}

func statusReply(status metav1.Status) reply {
	status.APIVersion, status.Kind = "v1", "Status"
	answer := jsonReply(int(status.Code), status)
	answer.problem = status.Message
	if status.Details != nil && status.Details.RetryAfterSeconds > 0 {
		answer.header.Set("Retry-After", strconv.Itoa(int(status.Details.RetryAfterSeconds)))
	}
	return answer
}

func jsonReply[T any](code int, value T) reply {
	body, err := json.Marshal(value)
	if err != nil {
		return statusReply(apierrors.NewInternalError(err).ErrStatus)
	}
	return reply{code: code, header: http.Header{"Content-Type": {"application/json"}}, body: body}
}

// readBody takes a request's body, as a RoundTripper must.
func readBody(req *http.Request) ([]byte, error) {
	if req.Body == nil {
		return nil, nil
	}
	defer func() { _ = req.Body.Close() }()
	var body bytes.Buffer
	body.Grow(int(max(req.ContentLength, 0)) + bytes.MinRead)
	_, err := body.ReadFrom(req.Body)
	return body.Bytes(), err
}

// forward returns a copy of a request whose body has been read.
func forward(ctx context.Context, req *http.Request, body []byte) *http.Request {
	out := req.WithContext(ctx)
	out.Body, out.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return out
}
