package servers

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/reconsim/reconsim/internal/oracle/objects"
	"github.com/reconsim/reconsim/scenarios"
)

// request is what a session asks of the broker. It begins with Server, and ends with End.
type request struct {
	Server *scenarios.Server
	// Open, Data and Close are about the connection with the number Conn.
	Conn             int
	Open, Close, End bool
	Data             []byte
}

// response answers it. Until then, one with Working comes at every heartbeat.
type response struct {
	Working bool
	Answer  Answer
	Err     string
}

const (
	heartbeat = 200 * time.Millisecond
	// maxRemembered bounds the answers that later ones are compared with.
	maxRemembered = 1 << 20
)

// Broker serves the sessions of a supervisor's runs, which may be in other processes.
type Broker struct {
	// Socket is where sessions find it.
	Socket string

	listener net.Listener
	ctx      context.Context
	cancel   context.CancelFunc
	serving  sync.WaitGroup

	mu sync.Mutex
	// idle has the instances that no run has. A server with an address has only one.
	idle map[scenarios.Server]chan *instance
	all  []*instance
	// answered has the hash of each answer, by that of all that was sent up to it.
	answered map[uint64]uint64
}

// Listen returns a broker that has started no server yet.
func Listen() (*Broker, error) {
	dir, err := os.MkdirTemp("", "reconsim-")
	if err != nil {
		return nil, err
	}
	b := &Broker{Socket: filepath.Join(dir, "servers"), idle: map[scenarios.Server]chan *instance{}, answered: map[uint64]uint64{}}
	b.ctx, b.cancel = context.WithCancel(context.Background())
	if b.listener, err = new(net.ListenConfig).Listen(b.ctx, "unix", b.Socket); err != nil {
		b.cancel()
		return nil, errors.Join(err, os.Remove(dir))
	}
	b.serving.Go(func() {
		for conn, err := b.listener.Accept(); err == nil; conn, err = b.listener.Accept() {
			b.serving.Go(func() { b.serve(conn) })
		}
	})
	return b, nil
}

// Close ends the sessions, and the servers that the broker has started.
func (b *Broker) Close() {
	b.cancel()
	_ = b.listener.Close() // It is closed once.
	b.serving.Wait()
	for _, i := range b.all {
		i.stop()
	}
	_ = os.RemoveAll(filepath.Dir(b.Socket)) // A leftover in the temporary folder does no harm.
}

func (b *Broker) serve(conn net.Conn) {
	defer context.AfterFunc(b.ctx, func() { _ = conn.Close() })()
	defer func() { _ = conn.Close() }()
	l := &lease{broker: b, conns: map[int]link{}}
	defer func() { _ = l.end() }() // If its run has died, nobody is left to tell.
	requests, responses := gob.NewDecoder(conn), gob.NewEncoder(conn)
	for {
		var req request
		if requests.Decode(&req) != nil {
			return
		}
		done := make(chan response)
		go func() {
			answer, err := l.do(req)
			if err != nil {
				done <- response{Err: err.Error()}
			} else {
				done <- response{Answer: answer}
			}
		}()
		for resp := (response{Working: true}); resp.Working; {
			select {
			case resp = <-done:
			case <-time.After(heartbeat):
			}
			_ = responses.Encode(resp) // The next read fails too.
		}
	}
}

// take waits for an instance of a server, or makes one.
func (b *Broker) take(spec *scenarios.Server) (*instance, error) {
	const mostInstances = 1024
	b.mu.Lock()
	idle, known := b.idle[*spec]
	if !known {
		idle = make(chan *instance, mostInstances)
		b.idle[*spec] = idle
	}
	if !known || (spec.Address == "" && len(idle) == 0) {
		defer b.mu.Unlock()
		b.all = append(b.all, &instance{spec: spec, protocol: protocols[spec.Protocol]})
		return b.all[len(b.all)-1], nil
	}
	b.mu.Unlock()
	select {
	case i := <-idle:
		return i, nil
	case <-b.ctx.Done():
		return nil, b.ctx.Err()
	}
}

// varies notes an answer, and reports whether the same history has had another.
func (b *Broker) varies(history uint64, a Answer) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	earlier, known := b.answered[history]
	if !known && len(b.answered) < maxRemembered {
		b.answered[history] = objects.Hash(a.Data)
	}
	return known && earlier != objects.Hash(a.Data)
}

// lease is one run's use of an instance.
type lease struct {
	broker   *Broker
	instance *instance
	// before is what the server held when the run began, if begun, and holds what it does now.
	before, holds []string
	begun         bool
	conns         map[int]link
	history       uint64
}

type link struct {
	net.Conn
	converse func([]byte) (Answer, error)
}

func (l *lease) do(req request) (Answer, error) {
	switch {
	case req.Server != nil:
		return Answer{}, l.begin(req.Server)
	case req.End:
		return Answer{}, l.end()
	case req.Open:
		conn, err := (&net.Dialer{Timeout: answerLimit}).DialContext(l.broker.ctx, "tcp", l.instance.address)
		if err == nil {
			l.conns[req.Conn] = link{conn, l.instance.protocol.converse(conn)}
		}
		return Answer{}, err
	case req.Close:
		l.hangUp(req.Conn)
		return Answer{}, nil
	default:
		return l.send(req)
	}
}

func (l *lease) begin(spec *scenarios.Server) (err error) {
	if l.instance, err = l.broker.take(spec); err == nil {
		err = l.instance.ready(l.broker.ctx)
	}
	if err == nil {
		l.before, err = l.instance.list(l.broker.ctx)
	}
	l.holds, l.begun, l.history = l.before, err == nil, objects.Hash(fmt.Sprint(*spec))
	return err
}

func (l *lease) send(req request) (Answer, error) {
	conn, open := l.conns[req.Conn]
	if !open {
		return Answer{Closed: true}, nil
	}
	defer context.AfterFunc(l.broker.ctx, func() { _ = conn.Close() })()
	_ = conn.SetDeadline(time.Now().Add(answerLimit)) // If it has closed, the write says so.
	a, err := conn.converse(req.Data)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return a, fmt.Errorf("it has not finished an answer in %s; it may wait for another connection, which cannot move meanwhile", answerLimit)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		a.Closed = true
	case err != nil:
		return a, err
	}
	if a.Closed {
		l.hangUp(req.Conn)
	}
	l.history = objects.Mix(objects.Mix(l.history, uint64(req.Conn)), objects.Hash(req.Data)) //nolint:gosec // It counts from 1.
	if a.Varies = l.broker.varies(l.history, a); len(a.Data) == 0 {
		return a, nil
	}
	now, err := l.instance.list(l.broker.ctx)
	if a.Changed = !slices.Equal(now, l.holds); a.Changed {
		// What was there before the run is nobody's doing.
		l.holds, a.Holds = now, slices.DeleteFunc(slices.Clone(now), func(name string) bool { return slices.Contains(l.before, name) })
	}
	return a, err
}

func (l *lease) hangUp(number int) {
	if conn, open := l.conns[number]; open {
		_ = conn.Close() // The server may have been first.
		delete(l.conns, number)
	}
}

// end resets the instance and gives it back. It goes on when the broker closes, since a
// server that is not ours must be left as it was.
func (l *lease) end() (err error) {
	i := l.instance
	if l.instance = nil; i == nil {
		return nil
	}
	for number := range l.conns {
		l.hangUp(number)
	}
	if l.begun && (i.process == nil || l.broker.ctx.Err() == nil) {
		err = i.reset(context.WithoutCancel(l.broker.ctx), l.before)
	}
	if err != nil {
		// One of ours starts afresh, which is a reset too.
		ours := i.process != nil && i.spec.Reset == ""
		if i.stop(); ours {
			err = nil
		}
	}
	l.broker.mu.Lock()
	defer l.broker.mu.Unlock()
	l.broker.idle[*i.spec] <- i
	return err
}
