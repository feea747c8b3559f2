package bridge

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	certutil "k8s.io/client-go/util/cert"

	"github.com/reconsim/reconsim/internal/confirm/link"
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
	b.front = front{url: "https://" + listener.Addr().String(), certificate: certificate, token: rand.Text()}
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

// hooksIn returns the parts of an object, or of a patch, that have a clientConfig.
func hooksIn(resource schema.GroupResource, content map[string]any) (hooks []map[string]any) {
	var candidates []any
	switch {
	case resource == crds:
		hook, _, _ := unstructured.NestedFieldNoCopy(content, "spec", "conversion", "webhook")
		candidates = []any{hook}
	case resource.Group == admissionGroup:
		candidates, _ = content["webhooks"].([]any)
	}
	for _, candidate := range candidates {
		if hook, _ := candidate.(map[string]any); hook["clientConfig"] != nil {
			hooks = append(hooks, hook)
		}
	}
	return hooks
}

// reroute points the webhooks in a request at the front, so that the server calls
// no other address.
func (f front) reroute(request *link.Request) error {
	resource := request.Info.Resource.GroupResource()
	if resource != crds && resource.Group != admissionGroup {
		return nil
	}
	o := request.Object()
	if o == nil {
		return nil
	}
	for _, hook := range hooksIn(resource, o.Object) {
		f.route(hook, resource != crds)
	}
	return request.SetObject(o)
}

// route keeps a webhook's own address and timeout in the path of its new one.
func (f front) route(hook map[string]any, admission bool) {
	seconds := int64(reviewSeconds)
	target := addressOf(hook)
	if admission && target != "" {
		seconds = number(hook, defaultSeconds, "timeoutSeconds")
		hook["timeoutSeconds"] = int64(reviewSeconds)
	}
	config := map[string]any{"caBundle": base64.StdEncoding.EncodeToString(f.certificate)}
	if strings.HasPrefix(target, f.url+hookPath) {
		config["url"] = target
	} else if target != "" {
		config["url"] = fmt.Sprintf("%s%s%d/%s", f.url, hookPath, seconds, strings.TrimPrefix(target, "https://"))
	}
	hook["clientConfig"] = config
}

// routed reports whether a stored webhook leads to the front.
func (f front) routed(hook map[string]any) bool {
	return strings.HasPrefix(addressOf(hook), f.url+hookPath) &&
		text(hook, "clientConfig", "caBundle") == base64.StdEncoding.EncodeToString(f.certificate)
}

func addressOf(hook map[string]any) string {
	field, _, _ := unstructured.NestedFieldNoCopy(hook, "clientConfig", "service")
	service, ok := field.(map[string]any)
	if !ok {
		return text(hook, "clientConfig", "url")
	}
	return fmt.Sprintf("https://%s.%s.svc:%d/%s", text(service, "name"), text(service, "namespace"),
		number(service, 443, "port"), strings.TrimPrefix(text(service, "path"), "/"))
}

func text(content map[string]any, path ...string) string {
	value, _, _ := unstructured.NestedString(content, path...)
	return value
}

func number(content map[string]any, otherwise int64, path ...string) int64 {
	if value, found, _ := unstructured.NestedInt64(content, path...); found {
		return value
	}
	return otherwise
}
