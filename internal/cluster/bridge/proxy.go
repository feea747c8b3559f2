package bridge

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/reconsim/reconsim/internal/cluster/controlplane"
	"github.com/reconsim/reconsim/internal/cluster/link"
	"github.com/reconsim/reconsim/internal/cluster/realcluster"
)

// accounts holds the name that each controller has in its User-Agent and, in a
// cluster, as a ServiceAccount.
var accounts = map[string]string{
	controlplane.GarbageCollector:    "generic-garbage-collector",
	controlplane.NamespaceController: "namespace-controller",
}

// startControllers starts kube-controller-manager behind the front.
func (b *Bridge) startControllers() {
	kubeconfig := filepath.Join(b.dir, "kubeconfig")
	err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"bridge": {Server: b.front.url, CertificateAuthorityData: b.front.certificate}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"bridge": {Token: b.front.token}},
		Contexts:       map[string]*clientcmdapi.Context{"bridge": {Cluster: "bridge", AuthInfo: "bridge"}},
		CurrentContext: "bridge",
	}, kubeconfig)
	if err != nil {
		b.fail(err)
		return
	}
	b.running.Go(func() {
		if err := b.cluster.StartControllers(b.ctx, kubeconfig); err != nil {
			b.fail(err)
		}
		b.post(func() { b.controllers.started = true })
	})
	// The start has a time limit of its own.
	for !b.controllers.started && b.ctx.Err() == nil {
		b.await(patience, func() bool { return b.controllers.started })
	}
	b.store.reconfigured = false
}

// serveControllers passes on kube-controller-manager's reads, and holds its writes
// until the run releases them.
func (b *Bridge) serveControllers(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "Bearer "+b.front.token {
		http.Error(w, "Unauthorized", http.StatusUnauthorized)
		return
	}
	r.Header.Del("Authorization")
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	held := make(chan *move, 1)
	if !b.post(func() { held <- b.hold(r, body) }) {
		return
	}
	m := <-held
	if m == nil {
		b.forward(w, r)
		return
	}
	select {
	case reply := <-m.reply:
		write(w, reply)
	case <-r.Context().Done():
	}
}

func (b *Bridge) forward(w http.ResponseWriter, r *http.Request) {
	target, err := url.Parse(b.cluster.Config.Host)
	if err != nil {
		b.fail(fmt.Errorf("the address of kube-apiserver: %w", err))
		return
	}
	proxy := httputil.ReverseProxy{
		Rewrite:   func(p *httputil.ProxyRequest) { p.SetURL(target) },
		Transport: b.client.Transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
	}
	proxy.ServeHTTP(w, r)
}

// hold makes a move of a request that may change something, and otherwise returns nil.
func (b *Bridge) hold(r *http.Request, body []byte) *move {
	b.controllers.active = time.Now()
	info := link.Inspect(r, b.catalog.served)
	// The only things that these controllers create are Events.
	if r.Method == http.MethodGet || r.Method == http.MethodPost || (info.Namespace == metav1.NamespaceSystem && info.Name == realcluster.Probe) {
		return nil
	}
	actor := controlplane.GarbageCollector
	if strings.HasSuffix(r.UserAgent(), accounts[controlplane.NamespaceController]) {
		actor = controlplane.NamespaceController
	}
	request := &link.Request{
		Info: info, Method: r.Method, URI: r.URL.RequestURI(), Header: r.Header.Clone(), Body: body,
		User: "system:serviceaccount:kube-system:" + accounts[actor],
	}
	request.Header.Set("Accept", strings.ReplaceAll(r.Header.Get("Accept"), "application/vnd.kubernetes.protobuf", "application/json"))
	action, task := b.graph().name(actor, request)
	if action == "" {
		return nil
	}
	m := &move{Move: link.Move{Actor: actor, Action: action}, task: task, request: request, reply: make(chan *link.Reply, 1)}
	b.offer(m)
	return m
}
