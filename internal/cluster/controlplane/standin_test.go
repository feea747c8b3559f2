package controlplane_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/internal/cluster/controlplane"
)

func (w *world) define(group, kind, subresources string) {
	w.t.Helper()
	w.send(http.MethodPost, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", `
metadata: {name: %[2]ss.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {plural: %[2]ss, kind: %[3]s}
  versions: [{name: v1, served: true, storage: true, subresources: {%[4]s}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`,
		group, strings.ToLower(kind), kind, subresources)
}

func TestStatusRuleAnswersEachSpecOnce(t *testing.T) {
	for _, subresources := range []string{"status: {}", ""} {
		inAnyOrder(t, func(w *world) {
			w.plane.AddStatusRule(controlplane.StatusRule{Kind: schema.GroupKind{Group: "example.com", Kind: "Widget"}, Name: "a*", Status: map[string]any{
				"host": "$(name).$(namespace)", "conditions": []any{map[string]any{"type": "Ready", "status": "True"}},
			}})
			w.define("example.com", "Widget", subresources)
			for _, name := range []string{"a", "b"} {
				w.send(http.MethodPost, widgets, "{apiVersion: example.com/v1, kind: Widget, metadata: {name: %s}, spec: {size: 1}}", name)
			}
			w.settle()
			w.Expect(w.fields("widgets.example.com", "status")).To(HaveExactElements(And(HaveKeyWithValue("host", "a.default"), condition("Ready", "True")), BeNil()))
			edited := w.send(http.MethodPatch, widgets+"/a", "spec: {size: 2}")
			w.settle()
			w.Expect(w.status(widgets + "/a")).To(count("observedGeneration", edited.GetGeneration()))
			w.Expect(w.made).To(HaveLen(2))
		})
	}
}

func TestCertificateIsIssuedAndItsAuthorityInjected(t *testing.T) {
	const group = "/apis/cert-manager.io/v1/namespaces/default/"
	inAnyOrder(t, func(w *world) {
		w.define("cert-manager.io", "Issuer", "status: {}")
		w.define("cert-manager.io", "Certificate", "status: {}")
		w.block("DELETE", "none")
		w.send(http.MethodPatch, blocker+"/down", "metadata: {annotations: {cert-manager.io/inject-ca-from: default/c}}")
		w.send(http.MethodPost, group+"issuers", "{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: i}, spec: {selfSigned: {}}}")
		w.send(http.MethodPost, group+"certificates",
			"{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: c}, spec: {secretName: tls, dnsNames: [old.test], issuerRef: {name: i}}}")
		w.settle()
		w.send(http.MethodPatch, group+"certificates/c", "spec: {dnsNames: [new.test]}")
		w.settle()
		w.Expect([]any{w.status(group + "issuers/i"), w.status(group + "certificates/c")}).To(HaveEach(condition("Ready", "True")))

		decode := func(text any) []byte {
			data, err := base64.StdEncoding.DecodeString(text.(string))
			w.Expect(err).NotTo(HaveOccurred())
			return data
		}
		data := w.send(http.MethodGet, core+"secrets/tls", "").Object["data"].(map[string]any)
		pair, err := tls.X509KeyPair(decode(data["tls.crt"]), decode(data["tls.key"]))
		w.Expect(err).NotTo(HaveOccurred())
		hook := w.send(http.MethodGet, blocker+"/down", "").Object["webhooks"].([]any)[0].(map[string]any)
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(decode(at(hook, "clientConfig.caBundle")))
		w.Expect(pair.Leaf.Verify(x509.VerifyOptions{DNSName: "new.test", Roots: roots})).To(HaveLen(1))
	})
}
