// Package bridge holds a real control plane in step with a run. It answers the
// calls of a link.Link one at a time, and each answer waits until every effect of
// the call is known: the writes in etcd, the events of the run's watches, and what
// kube-controller-manager wants to do next.
//
// One goroutine owns the state. The others hand it functions to run.
package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/reconsim/reconsim/internal/cluster/link"
	"github.com/reconsim/reconsim/internal/cluster/realcluster"
)

// patience bounds each wait for something that a healthy server does at once.
const patience = time.Minute

// ErrSecondRun ends a bridge whose run starts over, as it does when its worker dies.
var ErrSecondRun = errors.New("the operator ended its process during the run on the real control plane, which cannot be judged after that")

var serverFlags = map[string]string{
	// Reads and watches then come from etcd, so the only cache lag is the scheduler's.
	"watch-cache": "false",
	// The bridge reads objects from etcd.
	"storage-media-type": "application/json",
}

// Bridge is a real control plane that serves one run.
type Bridge struct {
	// Socket is where the run connects.
	Socket string
	// Version is that of kube-apiserver.
	Version string

	ctx     context.Context
	fail    context.CancelCauseFunc
	cluster *realcluster.Cluster
	client  *http.Client
	dir     string
	// closers undo the start, last first, and running counts the goroutines that
	// must end before the processes are stopped.
	closers []func() error
	running sync.WaitGroup

	inbox   chan func()
	calls   chan link.Call
	encoder *json.Encoder
	// turn gathers what the run has yet to hear of.
	turn   link.Turn
	lastID int

	front       front
	store       store
	catalog     catalog
	controllers controllers
	watches     map[int]*watch
	operations  map[int]*operation
	// current is the operation that the present call has started or resumed.
	current *operation
	// asked holds the admission reviews that the run is answering, and conversions
	// those that wait to be asked.
	asked       map[int]*review
	conversions []*review
}

// Start starts etcd and kube-apiserver. kube-controller-manager follows once the
// run has installed its manifests. The caller must call Stop, also after ctx ends.
func Start(ctx context.Context, assets string) (*Bridge, error) {
	cluster, err := realcluster.Start(ctx, realcluster.Options{Assets: assets, NoControllers: true, ServerFlags: serverFlags})
	if err != nil {
		return nil, err
	}
	b := &Bridge{
		cluster: cluster, closers: []func() error{cluster.Stop}, inbox: make(chan func()), calls: make(chan link.Call),
		watches: map[int]*watch{}, operations: map[int]*operation{}, asked: map[int]*review{}, controllers: newControllers(),
	}
	b.ctx, b.fail = context.WithCancelCause(ctx)
	for _, open := range []func() error{b.connect, b.discover, b.openStore, b.openFront, b.listen} {
		if err := open(); err != nil {
			return nil, errors.Join(err, b.Stop())
		}
	}
	return b, nil
}

// Context ends, with the cause, when the bridge can no longer keep the run faithful.
func (b *Bridge) Context() context.Context { return b.ctx }

// Stop ends every process and removes every file.
func (b *Bridge) Stop() error {
	b.fail(nil)
	b.running.Wait()
	var err error
	for _, undo := range slices.Backward(b.closers) {
		err = errors.Join(err, undo())
	}
	return err
}

func (b *Bridge) connect() (err error) {
	if b.dir, err = os.MkdirTemp("", "reconsim-"); err != nil {
		return err
	}
	b.closers = append(b.closers, func() error { return os.RemoveAll(b.dir) })
	b.client, err = rest.HTTPClientFor(b.cluster.Config)
	return err
}

func (b *Bridge) listen() error {
	b.Socket = filepath.Join(b.dir, "bridge")
	listener, err := net.Listen("unix", b.Socket)
	if err != nil {
		return err
	}
	b.closers = append(b.closers, listener.Close)
	accepted := make(chan net.Conn, 1)
	go func() {
		defer close(accepted)
		if conn, err := listener.Accept(); err == nil {
			accepted <- conn
		}
		if conn, err := listener.Accept(); err == nil {
			b.fail(ErrSecondRun)
			_ = conn.Close() // Nothing was sent.
		}
	}()
	b.running.Go(func() {
		select {
		case conn := <-accepted:
			b.serve(conn)
		case <-b.ctx.Done():
		}
	})
	return nil
}

func (b *Bridge) serve(conn net.Conn) {
	// Closing also ends a write to a run that has stopped reading.
	context.AfterFunc(b.ctx, func() { _ = conn.Close() })
	b.encoder = json.NewEncoder(conn)
	go b.read(conn)
	for first := true; ; {
		select {
		case f := <-b.inbox:
			f()
		case call := <-b.calls:
			if !first {
				b.handle(call)
			}
			b.send(b.turn)
			b.turn, b.current, first = link.Turn{}, nil, false
		case <-b.ctx.Done():
			return
		}
	}
}

func (b *Bridge) read(conn net.Conn) {
	for decoder := json.NewDecoder(conn); ; {
		var call link.Call
		if decoder.Decode(&call) != nil {
			return // The run is over, and its outcome says how it went.
		}
		select {
		case b.calls <- call:
		case <-b.ctx.Done():
			return
		}
	}
}

func (b *Bridge) send(turn link.Turn) {
	if err := b.encoder.Encode(turn); err != nil {
		b.fail(fmt.Errorf("answering the run: %w", err))
	}
}

func (b *Bridge) handle(call link.Call) {
	for _, id := range call.Stopped {
		b.endWatch(id)
	}
	var err error
	switch {
	case call.Answer != nil:
		b.resume(call.Answer)
	case call.Request != nil:
		err = b.request(call.Request)
	case call.Release != 0:
		err = b.release(call.Release)
	case call.Install != nil:
		err = b.install(call.Install)
	case call.Restore != nil:
		err = b.restore(call.Restore)
	default:
		b.catchUp()
	}
	if err != nil {
		b.turn.Error = err.Error()
	}
}

// post has the bridge's own goroutine run f. It reports false if the bridge has ended.
func (b *Bridge) post(f func()) bool {
	select {
	case b.inbox <- f:
		return true
	case <-b.ctx.Done():
		return false
	}
}

// await goes on taking news until a condition holds, and reports whether it did
// within the limit. It is for use during a call, when the run can serve conversions.
func (b *Bridge) await(limit time.Duration, holds func() bool) bool {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	for b.convert(); !holds(); b.convert() {
		select {
		case f := <-b.inbox:
			f()
		case <-timer.C:
			return false
		case <-b.ctx.Done():
			return false
		}
	}
	return true
}

// demand is await for a condition without which the run cannot go on.
func (b *Bridge) demand(what string, holds func() bool) {
	if !b.await(patience, holds) {
		b.fail(fmt.Errorf("the real control plane took more than %s to %s", patience, what))
	}
}

func (b *Bridge) pause(d time.Duration) { b.await(d, func() bool { return false }) }

func (b *Bridge) newID() int {
	b.lastID++
	return b.lastID
}
