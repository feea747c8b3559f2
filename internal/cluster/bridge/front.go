package bridge

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime"
	certutil "k8s.io/client-go/util/cert"

	"github.com/reconsim/reconsim/internal/cluster/link"
)

const (
	hookPath = "/webhook/"
	// reviewSeconds is the longest that a server can be made to wait for a webhook,
	// and how long it waits for a conversion.
	reviewSeconds  = 30
	defaultSeconds = 10
)

// front is the listener that the real servers call: kube-apiserver for webhooks,
// and kube-controller-manager in place of kube-apiserver.
type front struct {
	url         string
	certificate []byte
	token       string
	// written holds each webhook's own settings, by the URL that took their place.
	written map[string]map[string]any
}

type review struct {
	link.Review
	ctx       context.Context
	operation *operation
	answer    chan *link.Reply
}

func (b *Bridge) openFront() error {
	certificate, key, err := certutil.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return err
	}
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12})
	if err != nil {
		return err
	}
	b.front = front{url: "https://" + listener.Addr().String(), certificate: certificate, token: rand.Text(), written: map[string]map[string]any{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+hookPath+"{seconds}/{target...}", b.serveReview)
	mux.HandleFunc("/", b.serveControllers)
	server := &http.Server{
		Handler: mux, ReadHeaderTimeout: patience, ErrorLog: log.New(io.Discard, "", 0),
		BaseContext: func(net.Listener) context.Context { return b.ctx },
	}
	b.closers = append(b.closers, server.Close)
	go func() { _ = server.Serve(listener) }() // It ends with Close.
	return nil
}

func (b *Bridge) serveReview(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	seconds, _ := strconv.Atoi(r.PathValue("seconds")) // route wrote it.
	var content admissionv1.AdmissionReview
	if err != nil || json.Unmarshal(body, &content) != nil || content.Request == nil {
		http.Error(w, "not a review", http.StatusBadRequest)
		return
	}
	asked := &review{ctx: r.Context(), answer: make(chan *link.Reply, 1), Review: link.Review{
		URL: "https://" + r.PathValue("target"), Timeout: time.Duration(seconds) * time.Second,
		Body: body, Conversion: content.Kind == "ConversionReview",
	}}
	b.post(func() { b.takeReview(asked, content) })
	select {
	case reply := <-asked.answer:
		if reply == nil {
			panic(http.ErrAbortHandler)
		}
		write(w, reply)
	case <-r.Context().Done():
	}
}

// takeReview queues a review for the run. One that no step of the run has caused,
// as when manifests are installed, is allowed unasked.
func (b *Bridge) takeReview(asked *review, content admissionv1.AdmissionReview) {
	id, _ := strconv.Atoi(strings.Join(content.Request.UserInfo.Extra[operationKey], "")) // No operation has the ID 0.
	switch asked.operation = b.operations[id]; {
	case asked.Conversion:
		b.conversions = append(b.conversions, asked)
	case asked.operation != nil:
		asked.operation.reviews = append(asked.operation.reviews, asked)
	case id != 0:
		asked.answer <- nil // Its request was abandoned.
	default:
		content.Request, content.Response = nil, &admissionv1.AdmissionResponse{UID: content.Request.UID, Allowed: true}
		body, _ := json.Marshal(content) // It holds only strings.
		asked.answer <- &link.Reply{Code: http.StatusOK, Header: http.Header{"Content-Type": {runtime.ContentTypeJSON}}, Body: body}
	}
}

// convert has the run answer the conversions that wait. They pass no gate.
func (b *Bridge) convert() {
	for _, asked := range b.conversions {
		b.send(link.Turn{Review: &asked.Review})
		select {
		case call := <-b.calls:
			asked.answer <- call.Answer.Reply
		case <-b.ctx.Done():
		}
	}
	b.conversions = nil
}

func write(w http.ResponseWriter, reply *link.Reply) {
	maps.Copy(w.Header(), reply.Header)
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body) // The caller may have left.
}
