package bridge

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/reconsim/reconsim/internal/cluster/link"
)

// operationKey is the extra of a request's user that names its operation. The server
// copies it into each admission review, which otherwise does not say what caused it.
const operationKey = "reconsim-operation"

// propagation is the time that the server gets to act on a new CRD, role or webhook,
// of which it learns through caches that cannot be observed.
const propagation = time.Second

// operation is a request on its way through the real server.
type operation struct {
	id      int
	request *link.Request
	cancel  context.CancelFunc
	// unreviewed requests get past every webhook.
	unreviewed bool
	// move is set for a write of kube-controller-manager.
	move *move

	reviews []*review
	done    bool
	// reply is nil if the request was abandoned.
	reply *link.Reply
	// stream is the body of an accepted watch.
	stream io.ReadCloser
}

func (b *Bridge) request(request *link.Request) error {
	if err := b.front.reroute(request); err != nil {
		return err
	}
	b.advance(b.begin(&operation{request: request}))
	return nil
}

func (b *Bridge) begin(op *operation) *operation {
	var ctx context.Context
	ctx, op.cancel = context.WithCancel(b.ctx)
	op.id = b.newID()
	b.operations[op.id], b.current = op, op
	go func() {
		reply, stream, err := b.roundTrip(ctx, op)
		if err != nil && ctx.Err() == nil {
			b.fail(fmt.Errorf("kube-apiserver did not answer: %w", err))
		}
		b.post(func() { op.done, op.reply, op.stream = true, reply, stream })
	}()
	return op
}

func (b *Bridge) roundTrip(ctx context.Context, op *operation) (*link.Reply, io.ReadCloser, error) {
	request := op.request
	req, err := http.NewRequestWithContext(ctx, request.Method, b.server(request.URI), bytes.NewReader(request.Body))
	if err != nil {
		return nil, nil, err
	}
	// A client's timeouts are in virtual time.
	query := req.URL.Query()
	query.Del("timeout")
	query.Del("timeoutSeconds")
	req.URL.RawQuery, req.Header = query.Encode(), request.Header.Clone()
	req.Header.Del("Authorization")
	req.Header.Del("Accept-Encoding")
	if req.Header.Get(authenticationv1.ImpersonateUserHeader) == "" {
		req.Header.Set(authenticationv1.ImpersonateUserHeader, cmp.Or(request.User, "admin"))
		if req.Header[authenticationv1.ImpersonateGroupHeader] = request.Groups; request.Groups == nil {
			req.Header.Set(authenticationv1.ImpersonateGroupHeader, user.SystemPrivilegedGroup)
		}
	}
	if !op.unreviewed {
		req.Header.Set(authenticationv1.ImpersonateUserExtraHeaderPrefix+operationKey, strconv.Itoa(op.id))
	}
	resp, err := b.client.Do(req)
	if err != nil {
		return nil, nil, err
	}
	resp.Header.Del("Content-Length")
	reply := &link.Reply{Code: resp.StatusCode, Header: resp.Header}
	if request.Info.Verb == "watch" && reply.Code == http.StatusOK {
		return reply, resp.Body, nil
	}
	defer func() { _ = resp.Body.Close() }()
	reply.Body, err = io.ReadAll(resp.Body)
	return reply, nil, err
}

// advance lets an operation go on until it ends or the server asks a webhook about it.
func (b *Bridge) advance(op *operation) {
	b.current = op
	b.demand("answer "+op.request.Method+" "+op.request.URI, func() bool { return op.done || len(op.reviews) > 0 })
	finished := op.done
	if op.stream != nil {
		b.openWatch(op)
	}
	if op.request.Method != http.MethodGet {
		b.sync()
	}
	b.awaitEvents()
	switch {
	case b.ctx.Err() != nil:
	case finished:
		b.finish(op)
	default:
		next := op.reviews[0]
		op.reviews, next.ID = op.reviews[1:], b.newID()
		b.asked[next.ID], b.turn.Review = next, &next.Review
	}
}

func (b *Bridge) finish(op *operation) {
	delete(b.operations, op.id)
	if op.stream == nil {
		op.cancel()
	}
	if b.store.reconfigured && b.controllers.started {
		b.store.reconfigured = false
		b.pause(propagation)
	}
	if b.turn.Reply = op.reply; op.reply == nil {
		b.turn.Error = context.Canceled.Error()
	} else if op.move != nil {
		b.moved(op.move, op.reply)
	}
}

func (b *Bridge) resume(answer *link.Answer) {
	asked := b.asked[answer.Review]
	delete(b.asked, answer.Review)
	if op := asked.operation; answer.Abandon {
		// Left unanswered, the review ends with its request, which then writes nothing.
		op.cancel()
		b.demand("give up a request", func() bool { return op.done })
	} else if asked.ctx.Err() != nil {
		b.fail(fmt.Errorf("the run holds a call to %s for longer than the %d seconds that a real server waits", asked.URL, reviewSeconds))
	} else {
		asked.answer <- answer.Reply
	}
	b.advance(asked.operation)
}
