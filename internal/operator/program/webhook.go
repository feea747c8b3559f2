package program

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"

	"github.com/reconsim/reconsim/internal/operator/build/wire"
	"github.com/reconsim/reconsim/internal/operator/process"
)

// usualPorts are where webhook servers listen unless they are told otherwise.
var usualPorts = []int{9443, 443}

func (l *life) listen(port int, serving, secure bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if delete(l.servers, port); serving {
		l.servers[port] = secure
	}
}

// port returns that of the server that a webhook request reaches, or 0.
func (l *life) port(req *http.Request) int {
	port, reached := l.cfg.Pod.Port(req.URL)
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, serving := l.servers[port]; serving {
		return port
	}
	if reached && port == 0 {
		for _, port := range slices.Concat(usualPorts, slices.Sorted(maps.Keys(l.servers))) {
			if l.servers[port] {
				return port
			}
		}
	}
	return 0
}

// Serves implements process.Body.
func (l *life) Serves(req *http.Request) bool { return l.port(req) != 0 }

// Serve implements process.Body. It takes a turn itself, since its caller may be the
// scheduler: a watch needs a conversion in the middle of a delivery.
func (l *life) Serve(shared *process.Task, req *http.Request, reply chan<- *httptest.ResponseRecorder) {
	body, _ := io.ReadAll(req.Body) // It is in memory.
	t := &task{Task: shared, answer: func(answer *wire.Reply) {
		if answer.Failure == 0 {
			w := httptest.NewRecorder()
			maps.Copy(w.Header(), answer.Header.Fields())
			w.WriteHeader(answer.Code)
			w.Body.Write(answer.Body)
			reply <- w
		}
		close(reply)
	}}
	request := wire.Request{Method: req.Method, URL: req.URL.String(), Header: wire.HeaderOf(req.Header), Body: body, Port: l.port(req)}
	l.mu.Lock()
	request.ID = l.enter(t)
	l.mu.Unlock()
	l.turn(wire.Turn{Requests: []wire.Request{request}}, shared.Step)
	l.Scheduler.Poke()
	if shared.Step.Call == nil { // A conversion, which is no step of the run.
		l.answerNow(t, request.ID)
	}
}

// answerNow gives a task its answer, if the last turn brought one, without waiting for Run.
func (l *life) answerNow(t *task, id uint32) {
	l.turning.Lock()
	defer l.turning.Unlock()
	if at := slices.IndexFunc(l.unheard, func(e wire.Event) bool { return e.Kind == wire.Answered && e.Task == id }); at >= 0 {
		t.ended = true
		t.answer(l.unheard[at].Reply)
		l.unheard = slices.Delete(l.unheard, at, at+1)
	}
}
