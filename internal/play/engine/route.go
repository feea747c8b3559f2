package engine

import (
	"net/http"
	"strings"

	"github.com/reconsim/reconsim/internal/operator/callsite"
	"github.com/reconsim/reconsim/internal/operator/network"
	"github.com/reconsim/reconsim/internal/operator/process"
	"github.com/reconsim/reconsim/internal/play/lack"
)

// internet is everything that the default transport can reach during a run.
type internet struct{ run *run }

func (internet) Dialing() {
	if task := process.Current(); task != nil {
		if task.Process.Dead() {
			_ = task.Process.Refuse() // The call will be refused; only here can its caller be stopped.
		}
		task.Dialer.Store(callsite.Capture())
	}
}

func (n internet) Streams(address string) bool { return n.run.connections.streams(address) }

func (n internet) LookedUp(name string) {
	what := lack.Lack{Kind: lack.Host, Name: name, OwnDialer: true}
	if strings.HasPrefix(name, network.APIHost) {
		what = lack.Lack{Kind: lack.PodStream}
	}
	n.run.lack(process.Current(), what)
}

func (n internet) Escaping(address string) {
	n.run.lack(process.Current(), lack.Lack{Kind: lack.Address, Name: address, OwnDialer: true})
	n.run.giveUp("a limit of the simulator: the operator would have connected to " + address + " for real")
}

// noteRefusedDials finds the connections that only the kernel could stop, in the errors of a run that has ended.
func (r *run) noteRefusedDials() {
	for _, s := range r.recorder.Trace().Steps {
		if address := network.Refused(s.Error); address != "" {
			r.lacks.Add(lack.Lack{Kind: lack.Address, Name: address, OwnDialer: true, AtWork: true})
		}
	}
}

func (n internet) RoundTrip(req *http.Request) (*http.Response, error) {
	return n.run.route(process.Current(), req)
}

// route carries a request to the API server or to a remote. The task may be nil.
func (r *run) route(task *process.Task, req *http.Request) (*http.Response, error) {
	switch {
	case req.URL.Scheme == "tcp":
		return r.connections.request(req, task)
	case network.IsAPIHost(req.URL.Hostname()):
		return r.api.request(req, task)
	default:
		return r.remotes.request(req, task)
	}
}
