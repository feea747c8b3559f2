package controlplane

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"strings"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconsim/reconsim/internal/cluster/authority"
)

// CertManager is the API group of cert-manager.
const CertManager = "cert-manager.io"

const definitionManifest = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]ss.` + CertManager + `}
spec:
  group: ` + CertManager + `
  names: {plural: %[1]ss, kind: %[2]s}
  scope: %[3]s
  versions: [{name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`

// CertManagerDefinitions returns CRDs that accept anything, for the kinds that the stand-in plays. They are shared.
var CertManagerDefinitions = sync.OnceValue(func() []*unstructured.Unstructured {
	define := func(kind string, scope apiextensionsv1.ResourceScope) *unstructured.Unstructured {
		return manifest(fmt.Sprintf(definitionManifest, strings.ToLower(kind), kind, scope))
	}
	return []*unstructured.Unstructured{
		define("Certificate", apiextensionsv1.NamespaceScoped), define("Issuer", apiextensionsv1.NamespaceScoped), define("ClusterIssuer", apiextensionsv1.ClusterScoped),
	}
})

var (
	issuers        = schema.GroupResource{Group: CertManager, Resource: "issuers"}
	clusterIssuers = schema.GroupResource{Group: CertManager, Resource: "clusterissuers"}
	certificates   = schema.GroupResource{Group: CertManager, Resource: "certificates"}

	mutatingKind   = kind[*admissionv1.MutatingWebhookConfiguration]{admissionv1.Resource("mutatingwebhookconfigurations"), "MutatingWebhookConfiguration"}
	validatingKind = kind[*admissionv1.ValidatingWebhookConfiguration]{admissionv1.Resource("validatingwebhookconfigurations"), "ValidatingWebhookConfiguration"}
	definitionKind = kind[*apiextensionsv1.CustomResourceDefinition]{crds, "CustomResourceDefinition"}
)

// certManager stands in for cert-manager, in a cluster that has its CRDs.
var certManager = map[schema.GroupResource]controller{
	issuers: nextForIssuer, clusterIssuers: nextForIssuer, certificates: nextForCertificate,
	mutatingKind.GroupResource: injector(mutatingKind, func(c *admissionv1.MutatingWebhookConfiguration) (bundles []*[]byte) {
		for i := range c.Webhooks {
			bundles = append(bundles, &c.Webhooks[i].ClientConfig.CABundle)
		}
		return bundles
	}),
	validatingKind.GroupResource: injector(validatingKind, func(c *admissionv1.ValidatingWebhookConfiguration) (bundles []*[]byte) {
		for i := range c.Webhooks {
			bundles = append(bundles, &c.Webhooks[i].ClientConfig.CABundle)
		}
		return bundles
	}),
	crds: injector(definitionKind, func(crd *apiextensionsv1.CustomResourceDefinition) []*[]byte {
		if c := crd.Spec.Conversion; c != nil && c.Webhook != nil && c.Webhook.ClientConfig != nil {
			return []*[]byte{&c.Webhook.ClientConfig.CABundle}
		}
		return nil
	}),
}

// certificate is the part of a Certificate that the stand-in reads.
type certificate struct {
	Spec struct {
		SecretName  string   `json:"secretName"`
		CommonName  string   `json:"commonName"`
		DNSNames    []string `json:"dnsNames"`
		IPAddresses []string `json:"ipAddresses"`
		IsCA        bool     `json:"isCA"`
		IssuerRef   struct {
			Name string `json:"name"`
			Kind string `json:"kind"`
		} `json:"issuerRef"`
		SecretTemplate struct {
			Labels      map[string]string `json:"labels"`
			Annotations map[string]string `json:"annotations"`
		} `json:"secretTemplate"`
	} `json:"spec"`
}

func readyStatus(reason, message string) map[string]any {
	return map[string]any{"conditions": []any{map[string]any{"type": "Ready", "status": "True", "reason": reason, "message": message}}}
}

func atOnce() time.Duration { return 0 }

func nextForIssuer(l *look) intent { return l.answer(readyStatus("IsReady", ""), atOnce) }

// nextForCertificate issues the Secret after a delay, and then says so. A Secret that someone
// else has filled is left as it is. The issuer need not be there: it is usually the cluster's own.
func nextForCertificate(l *look) intent {
	c, err := typed[certificate](l.node.obj)
	if err != nil || c.Spec.SecretName == "" || deleting(l.node.obj) {
		return intent{}
	}
	const nameMark = CertManager + "/certificate-name"
	key, spec := l.node.key, &c.Spec
	marks := merged(spec.SecretTemplate.Annotations, map[string]string{
		nameMark: key.name, CertManager + "/issuer-name": spec.IssuerRef.Name, CertManager + "/issuer-kind": cmp.Or(spec.IssuerRef.Kind, "Issuer"),
		CertManager + "/common-name": spec.CommonName, CertManager + "/alt-names": strings.Join(spec.DNSNames, ","), CertManager + "/ip-sans": strings.Join(spec.IPAddresses, ","),
	})
	request := authority.Request{ID: key.namespace + "/" + key.name, CommonName: spec.CommonName, DNSNames: spec.DNSNames, IsCA: spec.IsCA}
	for _, text := range spec.IPAddresses {
		request.Addresses = append(request.Addresses, net.ParseIP(text))
	}
	secret := secretKind.get(l, key.namespace, spec.SecretName)
	if secret != nil && len(secret.Data[corev1.TLSCertKey]) > 0 && (secret.Annotations[nameMark] != key.name || maps.Equal(secret.Annotations, merged(secret.Annotations, marks))) {
		if l.aim == "issued" {
			l.aim = ""
		}
		status := readyStatus("Ready", "Certificate is up to date and has not expired")
		status["notBefore"], status["notAfter"], status["revision"] = authority.NotBefore.Format(time.RFC3339), authority.NotAfter.Format(time.RFC3339), int64(1)
		return l.answer(status, atOnce)
	}
	pair, err := authority.Issue(request)
	fill := func(s *corev1.Secret) {
		s.Labels, s.Annotations = merged(s.Labels, spec.SecretTemplate.Labels), merged(s.Annotations, marks)
		s.Data = map[string][]byte{corev1.TLSCertKey: pair.Certificate, corev1.TLSPrivateKeyKey: pair.Key, corev1.ServiceAccountRootCAKey: authority.Root().Certificate}
	}
	var next intent
	switch {
	case err != nil:
		next.write = func(context.Context) error { return err }
	case secret != nil:
		next = secretKind.update(l, secret, fill)
	default:
		secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.namespace, Name: spec.SecretName}, Type: corev1.SecretTypeTLS}
		fill(secret)
		if next = secretKind.create(l, secret); next.isNone() {
			return next
		}
	}
	return next.named("issue").due(l.arrival("issued", l.opts.Delay), Onward)
}

// injector keeps the CA bundles of an object that asks for it with an annotation.
func injector[T object](k kind[T], bundles func(T) []*[]byte) controller {
	return controllerFor(func(l *look, obj T) intent {
		ca := l.injectedCA(obj.GetAnnotations())
		for _, bundle := range bundles(obj) {
			if len(ca) > 0 && !bytes.Equal(*bundle, ca) {
				return k.update(l, obj, func(obj T) {
					for _, bundle := range bundles(obj) {
						*bundle = ca
					}
				}).named("inject")
			}
		}
		return intent{}
	})
}

func (l *look) injectedCA(annotations map[string]string) []byte {
	namespace, name, _ := strings.Cut(annotations[CertManager+"/inject-ca-from-secret"], "/")
	if from, source, named := strings.Cut(annotations[CertManager+"/inject-ca-from"], "/"); named {
		if n := l.lookUp(objectKey{certificates, "Certificate", from, source}); n != nil {
			if c, err := typed[certificate](n.obj); err == nil {
				namespace, name = from, c.Spec.SecretName
			}
		}
	}
	if name == "" || l.lookUp(definitionKind.key("", certificates.String())) == nil {
		return nil
	}
	if secret := secretKind.get(l, namespace, name); secret != nil {
		return secret.Data[corev1.ServiceAccountRootCAKey]
	}
	return nil
}
